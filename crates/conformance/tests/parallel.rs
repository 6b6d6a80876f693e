//! What is particular to GCM, OCB, XTS, PMAC and SIV.

use combcrypt::{Buffer, Config, Error, ErrorKind, Family, Job, aead, hazmat, mac};
use combcrypt_conformance::backends;
use combcrypt_reference::{Input, Output, compute, parallel};
use fastrand::Rng;

fn unhex(text: &str) -> Vec<u8> {
    hex::decode(text).unwrap()
}

fn random(rng: &mut Rng, len: usize) -> Vec<u8> {
    std::iter::repeat_with(|| rng.u8(..)).take(len).collect()
}

/// Runs `test` on every AES back end, and prints its name for a failure to show.
fn on_each_backend(mut test: impl FnMut(&Config)) {
    for backend in backends(&[Family::Aes]) {
        println!("on {}", backend.name);
        test(&backend.config);
    }
}

fn run_one(config: &Config, job: Job<'_>) -> Result<(), Error> {
    config.run(&mut [job]).map_err(|batch| batch.error())
}

/// The ciphertext and then the tag, once they have been seen to open again.
fn sealed(config: &Config, key: &aead::Key, nonce: &[u8], aad: &[u8], message: &[u8]) -> Vec<u8> {
    let (mut data, mut tag) = (message.to_vec(), vec![0; key.tag_len()]);
    run_one(config, key.seal_job(nonce, aad, Buffer::in_place(&mut data), &mut tag)).unwrap();
    let sealed = [&data[..], &tag].concat();
    run_one(config, key.open_job(nonce, aad, Buffer::in_place(&mut data), &tag)).unwrap();
    assert_eq!(data, message);
    sealed
}

fn assert_refused(result: Result<(), Error>, kind: ErrorKind, limit: &str) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(limit), "`{error}` does not name `{limit}`");
}

fn xts_key(algorithm: &'static hazmat::Algorithm) -> (Vec<u8>, hazmat::Key) {
    let bytes: Vec<u8> = (0..algorithm.key_len() as u8).collect();
    let key = hazmat::Key::new(algorithm, &bytes).unwrap();
    (bytes, key)
}

#[test]
fn ocb_gives_the_iterated_results_of_rfc_7253() {
    let cases = [
        (&aead::AES_128_OCB, "67e944d23256c5e0b6c61fa22fdf1ea2"),
        (&aead::AES_192_OCB, "f673f2c3e7174aae7bae986ca9f29e17"),
        (&aead::AES_256_OCB, "d90eb8e9c977c88b79dd793d7ffa161c"),
        (&aead::AES_128_OCB, "77a3d8e73589158d25d01209"),
        (&aead::AES_192_OCB, "05d56ead2752c86be6932c5e"),
        (&aead::AES_256_OCB, "5458359ac23b0cba9e6330dd"),
        (&aead::AES_128_OCB, "192c9b7bd90ba06a"),
        (&aead::AES_192_OCB, "0066bc6e0ef34e24"),
        (&aead::AES_256_OCB, "7d4ea5d445501cbe"),
    ];
    on_each_backend(|config| {
        for (algorithm, expected) in cases {
            let (tag_len, mut bytes) = (expected.len() / 2, vec![0; algorithm.key_len() - 1]);
            bytes.push(8 * tag_len as u8);
            let key = aead::Key::new(algorithm, &bytes).unwrap().with_tag_len(tag_len).unwrap();
            let seal = |number: u128, aad: &[u8], message: &[u8]| {
                sealed(config, &key, &number.to_be_bytes()[4..], aad, message)
            };
            let mut all = Vec::new();
            for i in 0..128 {
                let s = vec![0; i as usize];
                all.extend(seal(3 * i + 1, &s, &s));
                all.extend(seal(3 * i + 2, &[], &s));
                all.extend(seal(3 * i + 3, &s, &[]));
            }
            assert_eq!(hex::encode(seal(385, &all, &[])), expected);
        }
    });
}

#[test]
fn siv_gives_the_examples_of_rfc_5297() {
    let cases: [(_, &[_], _, _); 2] = [
        (
            "fffefdfcfbfaf9f8f7f6f5f4f3f2f1f0f0f1f2f3f4f5f6f7f8f9fafbfcfdfeff",
            &["101112131415161718191a1b1c1d1e1f2021222324252627"],
            unhex("112233445566778899aabbccddee"),
            "85632d07c6e8f37f950acd320a2ecc9340c02b9690c4dc04daef7f6afe5c",
        ),
        (
            "7f7e7d7c7b7a79787776757473727170404142434445464748494a4b4c4d4e4f",
            &[
                "00112233445566778899aabbccddeeffdeaddadadeaddadaffeeddccbbaa99887766554433221100",
                "102030405060708090a0",
                "09f911029d74e35bd84156c5635688c0",
            ],
            b"this is some plaintext to encrypt using SIV-AES".to_vec(),
            "7bdb6e3b432667eb06f4d14bff2fbd0fcb900f2fddbe404326601965c889bf17\
             dba77ceb094fa663b7a3f748ba8af829ea64ad544a272e9c485b62a3fd5c0d",
        ),
    ];
    on_each_backend(|config| {
        for (key, strings, message, expected) in &cases {
            let key = aead::Key::new(&aead::AES_128_SIV, &unhex(key)).unwrap();
            let strings: Vec<_> = strings.iter().map(|string| unhex(string)).collect();
            let strings: Vec<_> = strings.iter().map(Vec::as_slice).collect();
            let (mut data, mut v) = (message.clone(), [0; 16]);
            run_one(config, key.seal_strings_job(&strings, Buffer::in_place(&mut data), &mut v))
                .unwrap();
            assert_eq!(hex::encode([&v[..], &data].concat()), *expected);
        }
    });
}

#[test]
fn siv_lists_of_unequal_length_share_a_batch() {
    let mut rng = Rng::with_seed(1);
    let (bytes, pool) = (random(&mut rng, 48), random(&mut rng, 600));
    let key = aead::Key::new(&aead::AES_192_SIV, &bytes).unwrap();
    let mut string = |longest| &pool[rng.usize(..100)..][..rng.usize(..=longest)];
    let lists: Vec<Vec<&[u8]>> = (0..40)
        .map(|i| if i == 7 { 126 } else { i % 6 })
        .map(|n| (0..n).map(|_| string(35)).collect())
        .collect();
    let messages: Vec<&[u8]> = (0..40).map(|i| string(if i % 4 == 0 { 500 } else { 40 })).collect();
    on_each_backend(|config| {
        let blank = |message: &&[u8]| Output { ciphertext: message.to_vec(), tag: vec![0; 16] };
        let mut outputs: Vec<_> = messages.iter().map(blank).collect();
        let jobs = lists.iter().zip(&mut outputs).map(|(list, Output { ciphertext, tag })| {
            key.seal_strings_job(list, Buffer::in_place(ciphertext), tag)
        });
        config.run(&mut jobs.collect::<Vec<_>>()).unwrap();
        for ((list, message), output) in lists.iter().zip(&messages).zip(&outputs) {
            assert_eq!(*output, parallel::siv(&bytes, list, message));
        }
        let jobs = lists.iter().zip(&mut outputs).map(|(list, Output { ciphertext, tag })| {
            key.open_strings_job(list, Buffer::in_place(ciphertext), tag)
        });
        config.run(&mut jobs.collect::<Vec<_>>()).unwrap();
        assert!(outputs.iter().map(|output| &output.ciphertext).eq(&messages));
    });
}

#[test]
fn siv_leaves_out_an_empty_aad_or_nonce_but_keeps_empty_strings_in_a_list() {
    let key = aead::Key::new(&aead::AES_128_SIV, &[3; 32]).unwrap();
    let listed = |strings: &[&[u8]]| {
        let (mut data, mut v) = (*b"message", [0; 16]);
        key.seal_strings(strings, Buffer::in_place(&mut data), &mut v).unwrap();
        [&data[..], &v].concat()
    };
    let paired = |aad, nonce| sealed(&Config::new(), &key, nonce, aad, b"message");
    assert_eq!(paired(b"aad", b"nonce"), listed(&[b"aad", b"nonce"]));
    assert_eq!(paired(b"aad", b""), listed(&[b"aad"]));
    assert_eq!(paired(b"", b"nonce"), listed(&[b"nonce"]));
    assert_eq!(paired(b"", b""), listed(&[]));
    assert_ne!(listed(&[b""]), listed(&[]));

    let mut stored = listed(&[b"aad", b""]);
    let (data, v) = stored.split_at_mut(7);
    let opened = key.open_strings(&[b"aad"], Buffer::in_place(data), v);
    assert_refused(opened, ErrorKind::Authentication, "authentication failed");
    assert_eq!(data, [0; 7]);
}

#[test]
fn lists_of_strings_are_refused_past_126_and_outside_siv() {
    let strings = [&b"s"[..]; 127];
    let cases = [
        (&aead::AES_128_SIV, &strings[..], ErrorKind::AadLength, "at most 126"),
        (&aead::AES_256_GCM, &strings[..1], ErrorKind::Unsupported, "only AES-SIV"),
    ];
    for (algorithm, strings, kind, limit) in cases {
        let key = aead::Key::new(algorithm, &[3; 32]).unwrap();
        let (mut data, mut tag) = ([5; 20], [5; 16]);
        assert_refused(
            key.seal_strings(strings, Buffer::in_place(&mut data), &mut tag),
            kind,
            limit,
        );
        assert_refused(key.open_strings(strings, Buffer::in_place(&mut data), &tag), kind, limit);
        assert_eq!((data, tag), ([5; 20], [5; 16]));
    }
}

#[test]
fn nonce_lengths_are_enforced_alike_in_both_directions() {
    let cases = [
        (&aead::AES_256_GCM, 1..=40, "at least 1 byte"),
        (&aead::AES_256_OCB, 6..=15, "6 to 15 bytes"),
        (&aead::AES_128_SIV, 0..=40, ""),
    ];
    for (algorithm, allowed, limit) in cases {
        let key = aead::Key::new(algorithm, &[3; 32]).unwrap();
        for nonce in (0..=40).map(|len| vec![9; len]) {
            let (mut data, mut tag) = ([5; 20], [5; 16]);
            let sealed = key.seal(&nonce, b"", Buffer::in_place(&mut data), &mut tag);
            let opened = key.open(&nonce, b"", Buffer::in_place(&mut data), &tag);
            assert_eq!((sealed, data), (opened, [5; 20]));
            if allowed.contains(&nonce.len()) {
                sealed.unwrap();
            } else {
                assert_refused(sealed, ErrorKind::NonceLength, limit);
            }
        }
    }
}

#[test]
fn keys_take_exactly_the_tag_lengths_of_their_standard() {
    let allowed = |algorithm| -> Vec<usize> {
        let key = aead::Key::new(algorithm, &[3; 32]).unwrap();
        (0..40).filter(|&len| key.clone().with_tag_len(len).is_ok()).collect()
    };
    assert_eq!(allowed(&aead::AES_256_GCM), [4, 8, 12, 13, 14, 15, 16]);
    assert_eq!(allowed(&aead::AES_256_OCB), Vec::from_iter(8..=16));
    assert_eq!(allowed(&aead::AES_128_SIV), [16]);
    let pmac = mac::Key::new(&mac::AES_128_PMAC, &[3; 16]).unwrap();
    assert!((0..40).filter(|&len| pmac.clone().with_tag_len(len).is_ok()).eq(4..=16));
}

#[test]
fn associated_data_and_messages_match_the_model_on_both_sides_of_each_chunk() {
    let mut rng = Rng::with_seed(2);
    let lens = [0, 1, 15, 16, 17, 32, 255, 256, 257, 271, 272, 273, 527, 528, 529, 1100];
    for algorithm in [&aead::AES_128_GCM, &aead::AES_192_OCB, &aead::AES_256_SIV] {
        let (bytes, pool) = (random(&mut rng, algorithm.key_len()), random(&mut rng, 1200));
        let key = aead::Key::new(algorithm, &bytes).unwrap();
        // With an empty message, GCM is GMAC.
        let inputs: Vec<_> = (lens.iter().flat_map(|&aad| [0, 40, aad].map(|len| (aad, len))))
            .map(|(aad, len)| Input {
                key: &bytes,
                nonce: &pool[rng.usize(..99)..][..rng.usize(11..=13)],
                aad: &pool[..aad],
                message: &pool[1200 - len..],
                tag_len: 16,
                ..Input::default()
            })
            .collect();
        let expected: Vec<_> =
            inputs.iter().map(|input| compute(algorithm.name(), input).unwrap()).collect();
        on_each_backend(|config| {
            let mut opened: Vec<_> =
                expected.iter().map(|output| output.ciphertext.clone()).collect();
            let mut jobs = Vec::new();
            for ((input, output), data) in inputs.iter().zip(&expected).zip(&mut opened) {
                let alone = sealed(config, &key, input.nonce, input.aad, input.message);
                assert_eq!(alone, [&output.ciphertext[..], &output.tag].concat(), "{algorithm:?}");
                jobs.push(key.open_job(
                    input.nonce,
                    input.aad,
                    Buffer::in_place(data),
                    &output.tag,
                ));
            }
            config.run(&mut jobs).unwrap();
            assert!(opened.iter().eq(inputs.iter().map(|input| input.message)));
        });
    }
}

/// Neighbours of up to 64 bytes share a register, unless a key size, nonce or header stops that.
#[test]
fn short_gcm_packets_match_the_model_whatever_their_neighbours_are() {
    let mut rng = Rng::with_seed(6);
    let pool = random(&mut rng, 400);
    let algorithms = [&aead::AES_128_GCM, &aead::AES_192_GCM, &aead::AES_256_GCM];
    let packets = Vec::from_iter((0..260).map(|index| {
        let algorithm = algorithms[index / 29 % 3];
        let input = Input {
            key: &pool[index..][..algorithm.key_len()],
            nonce: &pool[index + 1..][..if index % 32 == 30 { 11 } else { 12 }],
            aad: &pool[index + 2..][..if index % 64 == 20 { 17 } else { rng.usize(..=16) }],
            message: &pool[index + 3..][..index % 65],
            tag_len: [16, 12, 8][index % 3],
            ..Input::default()
        };
        let key = aead::Key::new(algorithm, input.key).unwrap().with_tag_len(input.tag_len);
        (key.unwrap(), compute(algorithm.name(), &input).unwrap(), input)
    }));
    on_each_backend(|config| {
        let mut outputs = Vec::from_iter(packets.iter().map(|(_, _, input)| Output {
            ciphertext: input.message.to_vec(),
            tag: vec![0; input.tag_len],
        }));
        let jobs = packets.iter().zip(&mut outputs).map(|((key, _, input), it)| {
            key.seal_job(input.nonce, input.aad, Buffer::in_place(&mut it.ciphertext), &mut it.tag)
        });
        config.run(&mut Vec::from_iter(jobs)).unwrap();
        assert!(outputs.iter().eq(packets.iter().map(|(_, expected, _)| expected)));

        outputs.iter_mut().step_by(5).for_each(|output| output.tag[0] ^= 1);
        let mut jobs =
            Vec::from_iter(packets.iter().zip(&mut outputs).map(|((key, _, input), it)| {
                key.open_job(input.nonce, input.aad, Buffer::in_place(&mut it.ciphertext), &it.tag)
            }));
        config.run(&mut jobs).unwrap_err();
        let passed = Vec::from_iter(jobs.iter().map(|job| job.result().is_ok()));
        for (index, ((_, _, input), output)) in packets.iter().zip(&outputs).enumerate() {
            assert_eq!(passed[index], index % 5 != 0, "packet {index}");
            let zeros = vec![0; input.message.len()];
            assert_eq!(output.ciphertext, if passed[index] { input.message } else { &zeros });
        }
    });
}

#[test]
fn pmac_does_not_depend_on_where_a_message_is_cut() {
    let message = random(&mut Rng::with_seed(3), 1100);
    let key = mac::Key::new(&mac::AES_128_PMAC, &message[..16]).unwrap();
    let expected = |message: &[u8]| {
        parallel::pmac(&combcrypt_reference::aes::Aes::new(&message[..16]), message)
    };
    for message in [&message[..], &message[..1024]] {
        let tag = expected(message);
        on_each_backend(|config| {
            for cut in (0..message.len()).step_by(8) {
                let (prefix, rest) = message.split_at(cut);
                let (body, suffix) = rest.split_at(cut * 37 % rest.len());
                let parts = mac::Message::new(body).with_prefix(prefix).with_suffix(suffix);
                config
                    .run(&mut [key.verify_job(parts, &tag), key.verify_job(message, &tag)])
                    .unwrap();

                let mut stream = mac::Stream::new(&key);
                for piece in [prefix, body, suffix] {
                    run_one(config, stream.update_job(piece)).unwrap();
                }
                run_one(config, stream.verify_job(&tag)).unwrap();
            }
        });
    }
}

#[test]
fn a_run_of_sectors_equals_its_sectors_one_by_one() {
    // The first sector's number, the sector length and the count. One run passes 2^64.
    let runs = [
        (0, 512, 70),
        (u64::MAX - 1, 520, 5),
        (9, 16, 300),
        (255, 17, 3),
        (4, 4096, 2),
        (1, 64, 0),
        (7, 271, 1),
    ];
    let mut rng = Rng::with_seed(4);
    let plain = runs.map(|(_, len, count)| random(&mut rng, len * count));
    for algorithm in [&hazmat::AES_128_XTS, &hazmat::AES_256_XTS] {
        let (bytes, key) = xts_key(algorithm);
        let mut expected = Vec::new();
        for (&(first, len, _), run) in runs.iter().zip(&plain) {
            for (sector, number) in run.chunks(len).zip(u128::from(first)..) {
                expected.extend(parallel::xts(&bytes, number.to_le_bytes(), sector));
            }
        }
        on_each_backend(|config| {
            let mut data = plain.clone().map(|run| vec![0; run.len()]);
            let mut jobs = Vec::new();
            for ((&(first, len, _), run), output) in runs.iter().zip(&plain).zip(&mut data) {
                jobs.push(key.encrypt_sectors_job(first, len, Buffer::separate(run, output)));
            }
            config.run(&mut jobs).unwrap();
            assert!(jobs.iter().map(Job::result).eq(plain.iter().map(|run| Ok(run.len()))));
            assert_eq!(data.concat(), expected);

            for (&(first, len, _), run) in runs.iter().zip(&mut data) {
                run_one(config, key.decrypt_sectors_job(first, len, Buffer::in_place(run)))
                    .unwrap();
            }
            assert_eq!(data, plain);
        });
    }
}

#[test]
fn a_bad_run_of_sectors_is_refused_whole_in_both_directions() {
    let (xts, cbc) = (xts_key(&hazmat::AES_128_XTS).1, xts_key(&hazmat::AES_128_CBC).1);
    let cases = [
        (&xts, 0, ErrorKind::MessageLength, "16 to 16777216"),
        (&xts, 15, ErrorKind::MessageLength, "16 to 16777216"),
        (&xts, usize::MAX, ErrorKind::MessageLength, "16 to 16777216"),
        (&xts, 32, ErrorKind::MessageLength, "multiple of the sector length"),
        (&cbc, 16, ErrorKind::Unsupported, "only AES-XTS"),
    ];
    for (key, sector_len, kind, limit) in cases {
        let mut data = [5; 240];
        assert_refused(
            key.encrypt_sectors(0, sector_len, Buffer::in_place(&mut data)),
            kind,
            limit,
        );
        assert_refused(
            key.decrypt_sectors(0, sector_len, Buffer::in_place(&mut data)),
            kind,
            limit,
        );
        assert_eq!(data, [5; 240]);
    }
}

#[test]
fn xts_takes_16_bytes_to_16_mib_in_both_directions() {
    let (key, mut data) = (xts_key(&hazmat::AES_128_XTS).1, vec![5; (1 << 24) + 1]);
    for len in [0, 15, 16, 1 << 24, (1 << 24) + 1] {
        let encrypted = key.encrypt(&[1; 16], Buffer::in_place(&mut data[..len]));
        assert_eq!(key.decrypt(&[1; 16], Buffer::in_place(&mut data[..len])), encrypted);
        assert!(data.iter().all(|&byte| byte == 5));
        match len {
            16 | 0x100_0000 => encrypted.unwrap(),
            _ => assert_refused(encrypted, ErrorKind::MessageLength, "16 to 16777216"),
        }
    }
}

#[test]
fn an_xts_key_with_equal_halves_decrypts_but_does_not_encrypt() {
    for algorithm in [&hazmat::AES_128_XTS, &hazmat::AES_256_XTS] {
        let half = random(&mut Rng::with_seed(5), algorithm.key_len() / 2);
        let bytes = half.repeat(2);
        let mut keys = [hazmat::Key::new(algorithm, &bytes).unwrap()];
        let mut data = parallel::xts(&bytes, [0; 16], &[5; 32]);
        keys[0].decrypt(&[0; 16], Buffer::in_place(&mut data)).unwrap();
        let whole = keys[0].encrypt(&[0; 16], Buffer::in_place(&mut data));
        assert_refused(whole, ErrorKind::WeakKey, "halves are equal");
        assert_eq!(keys[0].encrypt_sectors(0, 16, Buffer::in_place(&mut data)), whole);
        assert_eq!(data, [5; 32]);

        for at in 0..bytes.len() {
            let mut unequal = bytes.clone();
            unequal[at] ^= 1;
            hazmat::Key::rekey_batch(&mut keys, &[&unequal], &Config::new()).unwrap();
            keys[0].encrypt(&[0; 16], Buffer::in_place(&mut data)).unwrap();
        }
    }
}
