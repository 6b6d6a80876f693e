//! What is particular to the hashes, HMAC, and CBC with HMAC.

use combcrypt::hazmat::cbc_hmac;
use combcrypt::{Buffer, Config, ErrorKind, Family, Job, hash, mac};
use combcrypt_conformance::{Backend, backends, hurried};
use combcrypt_reference::{self as reference, Input};
use sha2::Digest;

fn sha_backends() -> Vec<Backend> {
    backends(&[Family::Md5, Family::Sha1, Family::Sha256, Family::Sha512, Family::Sha3])
}

fn bytes(text: &str) -> Vec<u8> {
    hex::decode(text.replace(' ', "")).unwrap()
}

fn noise(len: usize) -> Vec<u8> {
    let mut rng = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|_| rng.u8(..)).collect()
}

/// RustCrypto's digest of some pieces.
fn outside_digest<'a>(name: &str, pieces: impl IntoIterator<Item = &'a [u8]>) -> Vec<u8> {
    fn digest<'a, D: Digest>(pieces: impl IntoIterator<Item = &'a [u8]>) -> Vec<u8> {
        pieces.into_iter().fold(D::new(), D::chain_update).finalize().to_vec()
    }
    match name {
        "md5" => digest::<md5::Md5>(pieces),
        "sha1" => digest::<sha1::Sha1>(pieces),
        "sha224" => digest::<sha2::Sha224>(pieces),
        "sha256" => digest::<sha2::Sha256>(pieces),
        "sha384" => digest::<sha2::Sha384>(pieces),
        "sha512" => digest::<sha2::Sha512>(pieces),
        "sha512-256" => digest::<sha2::Sha512_256>(pieces),
        "sha3-224" => digest::<sha3::Sha3_224>(pieces),
        "sha3-256" => digest::<sha3::Sha3_256>(pieces),
        "sha3-384" => digest::<sha3::Sha3_384>(pieces),
        "sha3-512" => digest::<sha3::Sha3_512>(pieces),
        "keccak-256" => digest::<sha3::Keccak256>(pieces),
        _ => panic!("no outside digest for {name}"),
    }
}

/// Runs one job for each item, and returns what each wrote.
fn outputs<T>(
    config: Config,
    items: &[T],
    len: usize,
    job: impl for<'a> Fn(&'a T, &'a mut [u8]) -> Job<'a>,
) -> Vec<Vec<u8>> {
    let mut outputs = vec![vec![0; len]; items.len()];
    let mut jobs: Vec<_> =
        items.iter().zip(&mut outputs).map(|(item, out)| job(item, out)).collect();
    config.run(&mut jobs).unwrap();
    outputs
}

#[test]
fn every_length_up_to_three_blocks_is_padded_right_at_every_width() {
    let messages: Vec<_> = (0..=432).map(noise).collect();
    for algorithm in hash::Algorithm::all() {
        let name = algorithm.name();
        let expected: Vec<_> = messages.iter().map(|m| outside_digest(name, [&m[..]])).collect();
        for (message, expected) in messages.iter().zip(&expected) {
            assert_eq!(reference::hash::digest(name, message).as_ref(), Some(expected));
        }
        for backend in sha_backends() {
            for cap in [1, 2, 3, 4, 7, 16] {
                let (config, len) = (backend.config.with_max_lanes(cap), algorithm.digest_len());
                let digests =
                    outputs(config, &messages, len, |m, out| algorithm.digest_job(m, out));
                assert!(digests == expected, "{name} on {backend}, {cap} lanes");
            }
        }
    }
}

#[test]
fn groups_of_any_size_and_skew_give_the_right_digests() {
    let mut rng = fastrand::Rng::with_seed(4);
    for count in 1..=35 {
        let messages: Vec<_> =
            (0..count).map(|_| noise(rng.usize(..4000) >> rng.u8(..3))).collect();
        for algorithm in [&hash::MD5, &hash::SHA1, &hash::SHA256, &hash::SHA512, &hash::SHA3_256] {
            let (name, len) = (algorithm.name(), algorithm.digest_len());
            let expected: Vec<_> =
                messages.iter().map(|m| outside_digest(name, [&m[..]])).collect();
            for backend in sha_backends() {
                let digests =
                    outputs(backend.config, &messages, len, |m, out| algorithm.digest_job(m, out));
                assert!(digests == expected, "{count} of {name} on {backend}");
            }
        }
    }
}

#[test]
fn different_messages_of_one_whole_length_can_share_their_padding() {
    let key = mac::Key::new(&mac::HMAC_SHA256, b"key").unwrap();
    let runs = [(0, 5), (64, 23), (65, 2), (64, 3), (128, 18), (1024, 7), (1088, 1)];
    let lens = runs.into_iter().flat_map(|(len, count)| std::iter::repeat_n(len, count));
    let messages: Vec<_> =
        lens.enumerate().map(|(i, len)| noise(2000 + i)[..len].to_vec()).collect();
    for backend in sha_backends() {
        for algorithm in hash::Algorithm::all() {
            let (name, len) = (algorithm.name(), algorithm.digest_len());
            let digests =
                outputs(backend.config, &messages, len, |m, out| algorithm.digest_job(m, out));
            let expected = messages.iter().map(|m| outside_digest(name, [&m[..]]));
            assert!(digests.into_iter().eq(expected), "{name} on {backend}");
        }
        let cases: Vec<_> = messages.iter().map(|message| (&key, message)).collect();
        let tags = outputs(backend.config, &cases, 32, |(key, m), tag| key.sign_job(*m, tag));
        let expected = messages.iter().flat_map(|m| reference::hash::hmac("sha256", b"key", m));
        assert!(tags.into_iter().eq(expected), "HMAC on {backend}");
    }
}

/// Batches whose lengths are equal or nearly so take their own way, until one length crosses
/// into another block.
#[test]
fn batches_of_nearly_one_length_are_right_wherever_blocks_cut_them() {
    for (algorithm, block) in
        [(&mac::HMAC_MD5, 64), (&mac::HMAC_SHA256, 64), (&mac::HMAC_SHA384, 128)]
    {
        let full = mac::Key::new(algorithm, b"key").unwrap();
        let short = full.clone().with_tag_len(12).unwrap();
        let (hash, text) = (&algorithm.name()[5..], noise(6 * block));
        let backends = backends(&[algorithm.family()]);
        let ends = [(0, 0), (24, 0), (0, 4), (13, 50), (block, block)];
        let lens = (0..2 * block + 9).step_by(if hurried() { 17 } else { 1 });
        for (len, (before, after)) in lens.flat_map(|len| ends.map(|ends| (len, ends))) {
            let spread = [0, len % 3, 0, len % 5 / 3, 0];
            let cut = |i: usize| [before, len + spread[i], after].map(|n| &text[i..][..n]);
            let messages = [0, 1, 2, 3, 4].map(cut);
            let tags =
                messages.map(|parts| reference::hash::hmac(hash, b"key", &parts.concat()).unwrap());
            for backend in &backends {
                let keys = [&full, &full, &short, &full, &short];
                let mut made = keys.map(|key| vec![0; key.tag_len()]);
                let mut jobs = Vec::new();
                for (i, ([prefix, body, suffix], made)) in
                    messages.iter().zip(&mut made).enumerate()
                {
                    let message = mac::Message::new(body).with_prefix(prefix).with_suffix(suffix);
                    jobs.push(keys[i].verify_job(message, &tags[i][..made.len()]));
                    jobs.push(keys[i].sign_job(message, made));
                }
                let place = format!("{algorithm:?} of {before} + {len} + {after} on {backend}");
                backend.config.run(&mut jobs).expect(&place);
                assert!(made.iter().zip(&tags).all(|(made, tag)| tag.starts_with(made)), "{place}");
            }
        }
    }
}

#[test]
fn hmac_covers_prefix_body_and_suffix_wherever_blocks_cut_them() {
    for algorithm in [&mac::HMAC_MD5, &mac::HMAC_SHA1, &mac::HMAC_SHA224, &mac::HMAC_SHA384] {
        let block = if algorithm.tag_len() > 32 { 128 } else { 64 };
        let lens = [0, 1, 9, block - 9, block - 1, block, block + 1, 2 * block + 30];
        // In this order, the prefixes and suffixes that are short enough to copy come first.
        let short = lens[..6].iter().flat_map(|&a| lens[..6].iter().map(move |&c| (a, c)));
        let any = lens.iter().flat_map(|&a| lens.map(|c| (a, c)));
        let key = mac::Key::new(algorithm, b"key").unwrap();
        for ends in [short.collect::<Vec<_>>(), any.collect()] {
            let cut = |&(a, c)| lens.map(|b| (&key, [a, b, c].map(noise)));
            let cases: Vec<_> = ends.iter().flat_map(cut).collect();
            let model = |parts: &[Vec<u8>; 3]| {
                reference::hash::hmac(&algorithm.name()[5..], b"key", &parts.concat()).unwrap()
            };
            let expected: Vec<_> = cases.iter().map(|(_, parts)| model(parts)).collect();
            for backend in sha_backends() {
                let len = algorithm.tag_len();
                let tags = outputs(backend.config, &cases, len, |(key, [a, b, c]), tag| {
                    key.sign_job(mac::Message::new(b).with_prefix(a).with_suffix(c), tag)
                });
                assert!(tags == expected, "{algorithm:?} on {backend}");
            }
        }
    }
}

#[test]
fn hmac_keys_on_both_sides_of_a_block_expand_in_one_batch() {
    let keys: Vec<_> = (0..300).map(|i| noise(i * 7 % 300)).collect();
    let keys: Vec<_> = keys.iter().map(Vec::as_slice).collect();
    for algorithm in mac::Algorithm::all() {
        let Some(hash) = algorithm.name().strip_prefix("hmac-") else { continue };
        let model = |key: &&[u8]| reference::hash::hmac(hash, key, b"message").unwrap();
        let expected: Vec<_> = keys.iter().map(model).collect();
        for backend in sha_backends() {
            let keys = mac::Key::new_batch(algorithm, &keys, &backend.config);
            let tags = outputs(Config::new(), &keys, algorithm.tag_len(), |key, tag| {
                key.as_ref().unwrap().sign_job(b"message", tag)
            });
            assert!(tags == expected, "{algorithm:?} on {backend}");
        }
    }
}

#[test]
fn streams_advance_together_and_can_go_on_after_a_digest() {
    let mut rng = fastrand::Rng::with_seed(5);
    for backend in sha_backends() {
        let algorithms: Vec<_> = (0..18).flat_map(|_| hash::Algorithm::all()).collect();
        let mut streams: Vec<_> = algorithms.iter().map(|a| hash::Stream::new(a)).collect();
        let mut messages = vec![Vec::new(); streams.len()];
        for round in 0..6 {
            let mut piece = |_| noise(rng.usize(..20) * [1, 7, 32][round % 3]);
            let pieces: Vec<_> = (0..streams.len()).map(&mut piece).collect();
            let mut jobs: Vec<_> =
                streams.iter_mut().zip(&pieces).map(|(s, p)| s.update_job(p)).collect();
            backend.config.run(&mut jobs).unwrap();
            for (i, stream) in streams.iter_mut().enumerate() {
                messages[i].extend(&pieces[i]);
                let mut digest = vec![0; algorithms[i].digest_len()];
                stream.digest(&mut digest).unwrap();
                assert_eq!(
                    digest,
                    outside_digest(algorithms[i].name(), [&messages[i][..]]),
                    "{backend}"
                );
            }
        }
    }
}

#[test]
#[ignore = "slow: hashes 4 GiB eight times"]
fn streams_count_past_four_gibibytes() {
    let piece = noise((1 << 20) + 1);
    for algorithm in [&hash::MD5, &hash::SHA1, &hash::SHA256, &hash::SHA512] {
        let pieces = std::iter::repeat_n(&piece[..], 4096);
        let (mut stream, mut digest) =
            (hash::Stream::new(algorithm), vec![0; algorithm.digest_len()]);
        pieces.clone().for_each(|piece| stream.update(piece).unwrap());
        stream.digest(&mut digest).unwrap();
        assert_eq!(digest, outside_digest(algorithm.name(), pieces));
    }
}

#[test]
fn an_output_of_the_wrong_length_is_refused_untouched() {
    for (algorithm, name) in [(&hash::SHA256, "SHA-256"), (&hash::SHA3_256, "SHA3-256")] {
        for len in [0, 31, 33] {
            let mut output = vec![7; len];
            let error = algorithm.digest(b"abc", &mut output).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::OutputLength);
            let text = format!("{name} takes an output of 32 bytes, but this one has {len}");
            assert_eq!(error.to_string(), text);
            assert_eq!(output, vec![7; len]);
        }
    }
}

/// Seals and opens one block on every back end, with the IV that counts up from 0xa0.
fn check_layout(key: &cbc_hmac::Key, [aad, plaintext, suffix, ciphertext, tag]: [&str; 5]) {
    let [aad, plaintext, suffix, ciphertext, tag] =
        [aad, plaintext, suffix, ciphertext, tag].map(bytes);
    let iv: Vec<u8> = (0xa0..0xb0).collect();
    for backend in backends(&[Family::Aes, Family::Sha256]) {
        let (mut data, mut made) = (plaintext.clone(), vec![0; tag.len()]);
        let seal = key.seal_job(&iv, &aad, Buffer::in_place(&mut data), &suffix, &mut made);
        backend.config.run(&mut [seal]).unwrap();
        assert_eq!((&data, &made), (&ciphertext, &tag), "{backend}");
        let open = key.open_job(&iv, &aad, Buffer::in_place(&mut data), &suffix, &tag);
        backend.config.run(&mut [open]).unwrap();
        assert_eq!(data, plaintext, "{backend}");
    }
}

/// The packet is Scapy's.
#[test]
fn esp_packets_match_with_and_without_extended_sequence_numbers() {
    let material: Vec<u8> = (0..64).collect();
    let key =
        cbc_hmac::Key::new(&cbc_hmac::AES_128_CBC_HMAC_SHA256, &material[..16], &material[32..]);
    let key = key.unwrap().with_tag_len(16).unwrap();
    let (header, plaintext) = ("00000100 00000001", "68656c6c6f 010203040506070809 09 fd");
    let ciphertext = "5c4f05c732f9f8a80d1806b4e286630f";
    for (high, icv) in
        [("", "716b9201d9bfc30f1c9c250c654f2f51"), ("00000002", "259a5e62274e2f301c5296d8bf6fbb70")]
    {
        check_layout(&key, [header, plaintext, high, ciphertext, icv]);
    }
}

/// The token is pyca/cryptography's.
#[test]
fn a_fernet_token_matches() {
    let material: Vec<u8> = (0..32).collect();
    let key =
        cbc_hmac::Key::new(&cbc_hmac::AES_128_CBC_HMAC_SHA256, &material[16..], &material[..16]);
    let (header, plaintext) = ("80 000000006553f100", "68656c6c6f 0b0b0b0b0b0b0b0b0b0b0b");
    let ciphertext = "df909dea9c6b848432a44f7547318584";
    let tag = "df5be5a36cf35c61e2643a490aac54d48d67a19d60d31d39a50a0bfe8df470ea";
    check_layout(&key.unwrap(), [header, plaintext, "", ciphertext, tag]);
}

#[test]
fn a_forged_suffix_zeroes_its_own_packet_and_spares_a_mixed_batch() {
    let (iv, mac_key) = (noise(16), noise(50));
    let algorithms = (0..10).flat_map(|_| cbc_hmac::Algorithm::all()).enumerate();
    let packets: Vec<_> = algorithms
        .map(|(i, algorithm)| {
            let (key, [aad, message, suffix]) =
                (noise(algorithm.key_len()), [i, i % 23 * 16, 1 + i % 70].map(noise));
            let (nonce, tag_len, mac_key) = (&iv[..], algorithm.tag_len(), &mac_key[..]);
            let input = Input {
                key: &key,
                mac_key,
                nonce,
                aad: &aad,
                message: &message,
                suffix: &suffix,
                tag_len,
            };
            let sealed = reference::compute(algorithm.name(), &input).unwrap();
            (cbc_hmac::Key::new(algorithm, &key, mac_key).unwrap(), aad, message, suffix, sealed)
        })
        .collect();
    let forged = |i: usize| i % 7 == 3;
    for backend in sha_backends() {
        let mut opened: Vec<_> = packets.iter().map(|packet| vec![0xff; packet.2.len()]).collect();
        let mut jobs = Vec::new();
        for (i, ((key, aad, _, suffix, sealed), out)) in packets.iter().zip(&mut opened).enumerate()
        {
            let (buffer, suffix) =
                (Buffer::separate(&sealed.ciphertext, out), &suffix[forged(i).into()..]);
            jobs.push(key.open_job(&iv, aad, buffer, suffix, &sealed.tag));
        }
        let error = backend.config.run(&mut jobs).unwrap_err();
        assert_eq!((error.error().kind(), error.failed()), (ErrorKind::Authentication, 17));
        for (i, ((_, _, message, ..), out)) in packets.iter().zip(&opened).enumerate() {
            let expected = if forged(i) { &vec![0; message.len()] } else { message };
            assert_eq!(out, expected, "packet {i} on {backend}");
        }
    }
}

#[test]
fn a_cloned_stream_goes_on_by_itself_and_digests_come_by_value() {
    let start = noise(300);
    for (algorithm, len) in
        hash::Algorithm::all().flat_map(|it| [0, 5, 128, 300].map(|len| (it, len)))
    {
        let (start, mut first) = (&start[..len], hash::Stream::new(algorithm));
        first.update(start).unwrap();
        let second = first.clone();
        for (mut stream, end) in [(first, noise(200)), (second, noise(1))] {
            stream.update(&end).unwrap();
            let (digest, expected) =
                (stream.digest_so_far(), outside_digest(algorithm.name(), [start, &end]));
            assert_eq!(*digest, expected, "{algorithm:?} after {len} bytes");
            assert_eq!(digest.to_string(), hex::encode(expected));
            assert_eq!(digest, algorithm.digest_of(&[start, &end].concat()));
        }
    }
}
