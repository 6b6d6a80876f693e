//! What is particular to GCM, OCB, XTS, PMAC and SIV.

use combcrypt::{Buffer, Config, Error, ErrorKind, Family, aead, hazmat, mac};
use combcrypt_catalog::Direction::Decrypt;
use combcrypt_conformance::ways::{
    check_both_ways, check_every_way, check_model, named, on_backends, on_each_backend, turned,
    unhex,
};
use combcrypt_conformance::{
    Case, Form, Layout, Trial, backends, check_batch, check_pieces, random_bytes,
};
use combcrypt_reference::parallel;
use fastrand::Rng;

/// A case with only a key so far.
fn keyed(name: &str, key: &[u8]) -> Case {
    Case { key: key.into(), ..named(name, format!("key {}", hex::encode(key))) }
}

fn assert_refused(result: Result<(), Error>, kind: ErrorKind, limit: &str) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(limit), "`{error}` does not name `{limit}`");
}

fn xts_key(algorithm: &'static hazmat::Algorithm) -> hazmat::Key {
    hazmat::Key::new(algorithm, &Vec::from_iter(0..algorithm.key_len() as u8)).unwrap()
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
    for (algorithm, expected) in cases {
        let (tag_len, mut key) = (expected.len() / 2, vec![0; algorithm.key_len() - 1]);
        key.push(8 * tag_len as u8);
        let seal = |number: u128, aad: &[u8], message: &[u8]| {
            let [nonce, aad, message] = [&number.to_be_bytes()[4..], aad, message].map(Vec::from);
            Case { nonce, aad, message, tag_len, ..keyed(algorithm.name(), &key) }.modelled()
        };
        let mut cases = Vec::new();
        for i in 0..128 {
            let s = vec![0; i as usize];
            cases.push(seal(3 * i + 1, &s, &s));
            cases.push(seal(3 * i + 2, &[], &s));
            cases.push(seal(3 * i + 3, &s, &[]));
        }
        let all = cases.iter().flat_map(|case| case.ciphertext.iter().chain(&case.tag));
        let last = seal(385, &Vec::from_iter(all.copied()), &[]);
        assert_eq!(hex::encode(&last.tag), expected);
        cases.push(last);
        check_every_way(&cases);
    }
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
    let cases = cases.map(|(key, strings, message, expected)| {
        let (tag, ciphertext) = expected.split_at(32);
        let blank =
            keyed("aes-128-siv", &unhex(key)).with_strings(strings.iter().map(|it| unhex(it)));
        Case { message, tag: unhex(tag), ciphertext: unhex(ciphertext), ..blank }
    });
    check_model(&cases);
    check_every_way(&cases);
}

#[test]
fn siv_lists_of_unequal_length_share_a_batch() {
    let rng = &mut Rng::with_seed(1);
    let blank = keyed("aes-192-siv", &random_bytes(rng, 48));
    let mut string = |longest| {
        let len = rng.usize(..=longest);
        random_bytes(rng, len)
    };
    let cases = Vec::from_iter((0..40).map(|i| {
        let message = string(if i % 4 == 0 { 500 } else { 40 });
        let strings = (0..if i == 7 { 126 } else { i % 6 }).map(|_| string(35));
        Case { message, ..blank.clone() }.with_strings(strings).modelled()
    }));
    check_every_way(&cases);
}

#[test]
fn siv_leaves_out_an_empty_aad_or_nonce_but_keeps_empty_strings_in_a_list() {
    let blank = Case { message: b"message".into(), ..keyed("aes-128-siv", &[3; 32]) };
    let listed = |strings: &[&str]| blank.clone().with_strings(strings).modelled();
    let mut cases = vec![listed(&[""]), listed(&["aad", ""])];
    assert_ne!(cases[0].tag, listed(&[]).tag);
    for (aad, nonce, strings) in [
        ("aad", "nonce", &["aad", "nonce"][..]),
        ("aad", "", &["aad"]),
        ("", "nonce", &["nonce"]),
        ("", "", &[]),
    ] {
        let paired =
            Case { form: Form::Plain, aad: aad.into(), nonce: nonce.into(), ..listed(strings) };
        cases.extend([paired, listed(strings)]);
    }
    check_every_way(&cases);

    let key = aead::Key::new(&aead::AES_128_SIV, &blank.key).unwrap();
    let (mut data, mut tag) = (*b"message", [0; 16]);
    key.seal_strings(&[b"aad", b""], Buffer::in_place(&mut data), &mut tag).unwrap();
    assert_eq!((&data[..], &tag[..]), (&cases[1].ciphertext[..], &cases[1].tag[..]));
    let opened = key.open_strings(&[b"aad"], Buffer::in_place(&mut data), &tag);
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
    let rng = &mut Rng::with_seed(2);
    let lens = [0, 1, 15, 16, 17, 32, 255, 256, 257, 271, 272, 273, 527, 528, 529, 1100];
    for algorithm in [&aead::AES_128_GCM, &aead::AES_192_OCB, &aead::AES_256_SIV] {
        let blank = keyed(algorithm.name(), &random_bytes(rng, algorithm.key_len()));
        // With an empty message, GCM is GMAC.
        let lens = lens.iter().flat_map(|&aad| [0, 40, aad].map(|len| (aad, len)));
        check_every_way(&Vec::from_iter(lens.map(|(aad, len)| {
            let [nonce, aad, message] =
                [rng.usize(11..=13), aad, len].map(|len| random_bytes(rng, len));
            Case { nonce, aad, message, ..blank.clone() }.modelled()
        })));
    }
}

/// Neighbours of up to 64 bytes share a register, unless a key size, nonce or header stops that.
#[test]
fn short_gcm_packets_match_the_model_whatever_their_neighbours_are() {
    let rng = &mut Rng::with_seed(6);
    let algorithms = [&aead::AES_128_GCM, &aead::AES_192_GCM, &aead::AES_256_GCM];
    let mut packets = Vec::from_iter((0..260).map(|index| {
        let algorithm = algorithms[index / 29 % 3];
        let nonce_len = if index % 32 == 30 { 11 } else { 12 };
        let aad_len = if index % 64 == 20 { 17 } else { rng.usize(..=16) };
        let [key, nonce, aad, message] =
            [algorithm.key_len(), nonce_len, aad_len, index % 65].map(|len| random_bytes(rng, len));
        let tag_len = [16, 12, 8][index % 3];
        Case { nonce, aad, message, tag_len, ..keyed(algorithm.name(), &key) }.modelled()
    }));
    let backends = backends(&[Family::Aes]);
    on_backends(&backends, &packets, check_both_ways);
    packets.iter_mut().step_by(5).for_each(|packet| *packet = packet.forged(0).unwrap());
    on_backends(&backends, &packets, check_both_ways);
}

#[test]
fn pmac_does_not_depend_on_where_a_message_is_cut() {
    let bytes = random_bytes(&mut Rng::with_seed(3), 1100);
    for message in [&bytes[..], &bytes[..1024]] {
        let whole = Case { message: message.into(), ..keyed("aes-128-pmac", &bytes[..16]) };
        on_each_backend(&[whole.modelled()], |backend, trials| {
            let whole = turned(trials, Decrypt, Layout::Separate)[0];
            for cut in (0..message.len()).step_by(8) {
                let (prefix, rest) = message.split_at(cut);
                let (body, suffix) = rest.split_at(cut * 37 % rest.len());
                let parts = [prefix, body, suffix];
                let [aad, message, suffix] = parts.map(Vec::from);
                let case = &Case { form: Form::Parts, aad, message, suffix, ..whole.case.clone() };
                check_batch(backend, &[Trial { case, ..whole }, whole]);
                check_pieces(backend, &[whole], |_, piece| parts[piece].len());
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
    let rng = &mut Rng::with_seed(4);
    for algorithm in [&hazmat::AES_128_XTS, &hazmat::AES_256_XTS] {
        let blank = keyed(algorithm.name(), &random_bytes(rng, algorithm.key_len()));
        check_every_way(&runs.map(|(first, len, count)| {
            let (nonce, message) =
                (u128::from(first).to_le_bytes().into(), random_bytes(rng, len * count));
            Case { form: Form::Sectors(len), nonce, message, ..blank.clone() }.modelled()
        }));
    }
}

#[test]
fn a_bad_run_of_sectors_is_refused_whole_in_both_directions() {
    let (xts, cbc) = (xts_key(&hazmat::AES_128_XTS), xts_key(&hazmat::AES_128_CBC));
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
    let (key, mut data) = (xts_key(&hazmat::AES_128_XTS), vec![5; (1 << 24) + 1]);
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
        let half = random_bytes(&mut Rng::with_seed(5), algorithm.key_len() / 2);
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
