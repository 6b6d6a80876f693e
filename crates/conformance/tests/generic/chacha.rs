//! ChaCha20 and its AEADs: the examples of their specifications, and the end of the counter.

use combcrypt::hazmat::{self, Key, Stream};
use combcrypt::{Buffer, ErrorKind, Family};
use combcrypt_conformance::{Case, backends};
use combcrypt_reference::stream::chacha20::keystream;
use fastrand::Rng;

use crate::ways::{check_every_way, check_model, named, sample, unhex};

const SUNSCREEN: &[u8] = b"Ladies and Gentlemen of the class of '99: If I could offer you only \
                           one tip for the future, sunscreen would be it.";

#[test]
fn the_chacha20_family_gives_the_examples_of_its_specifications() {
    let sealed = |name, origin: &str, nonce, ciphertext, tag| Case {
        key: (0x80..0xa0).collect(),
        nonce: unhex(nonce),
        aad: unhex("50515253c0c1c2c3c4c5c6c7"),
        message: SUNSCREEN.into(),
        ciphertext: unhex(ciphertext),
        tag: unhex(tag),
        ..named(name, origin.into())
    };
    let cases = [
        Case {
            key: (0..32).collect(),
            nonce: unhex("01000000000000000000004a00000000"),
            message: SUNSCREEN.into(),
            ciphertext: unhex(
                "6e2e359a2568f98041ba0728dd0d6981e97e7aec1d4360c20a27afccfd9fae0bf91b65c5524733ab\
                 8f593dabcd62b3571639d624e65152ab8f530c359f0861d807ca0dbf500d6a6156a38e088a22b65e\
                 52bc514d16ccf806818ce91ab77937365af90bbf74a35be6b40b8eedf2785e42874d",
            ),
            ..named("chacha20", "RFC 8439, 2.4.2".into())
        },
        sealed(
            "chacha20-poly1305",
            "RFC 8439, 2.8.2",
            "070000004041424344454647",
            "d31a8d34648e60db7b86afbc53ef7ec2a4aded51296e08fea9e2b5a736ee62d63dbea45e8ca96712\
             82fafb69da92728b1a71de0a9e060b2905d6a5b67ecd3b3692ddbd7f2d778b8c9803aee328091b58\
             fab324e4fad675945585808b4831d7bc3ff4def08e4b7a9de576d26586cec64b6116",
            "1ae10b594f09e26a7e902ecbd0600691",
        ),
        sealed(
            "xchacha20-poly1305",
            "draft-irtf-cfrg-xchacha-03, A.3.1",
            "404142434445464748494a4b4c4d4e4f5051525354555657",
            "bd6d179d3e83d43b9576579493c0e939572a1700252bfaccbed2902c21396cbb731c7f1b0b4aa644\
             0bf3a82f4eda7e39ae64c6708c54c216cb96b72e1213b4522f8c9ba40db5d945b11b69b982c1bb9e\
             3f3fac2bc369488f76b2383565d3fff921f9664c97637da9768812f615c68b13b52e",
            "c0875924c1c7987947deafd8780acf49",
        ),
    ];
    check_model(&cases);
    check_every_way(&cases);
}

fn iv(counter: u32) -> Vec<u8> {
    [&counter.to_le_bytes()[..], b"twelve bytes"].concat()
}

#[test]
fn chacha20s_counter_reaches_its_last_value_in_every_lane_and_is_refused_beyond() {
    let (algorithm, rng) = (named("chacha20", String::new()).algorithm, &mut Rng::with_seed(20));
    let mut cases = Vec::new();
    for blocks in sample(1..=34, 5) {
        let mut case =
            |counter, len| Case { nonce: iv(counter), ..Case::usual(algorithm, len, rng) };
        let (counter, len) = (u32::MAX - (blocks - 1), 64 * blocks as usize);
        cases.extend([case(counter, len), case(counter / 2, len + 200)].map(Case::modelled));
        let failure = Some(ErrorKind::MessageLength);
        cases.push(Case { failure, ciphertext: vec![7; len + 1], ..case(counter, len + 1) });
    }
    check_every_way(&cases);
}

#[test]
fn a_chacha20_stream_ends_instead_of_repeating() {
    let (key, iv) = (Key::new(&hazmat::CHACHA20, &[9; 32]).unwrap(), iv(u32::MAX - 1));
    let mut stream = Stream::encrypting(&key, &iv).unwrap();
    let mut data = [0; 129];
    stream.update(Buffer::in_place(&mut data[..100])).unwrap();
    let refusal = stream.update(Buffer::in_place(&mut data[100..])).unwrap_err();
    assert_eq!((refusal.kind(), &data[100..]), (ErrorKind::MessageLength, &[0; 29][..]));

    stream.update(Buffer::in_place(&mut data[100..128])).unwrap();
    assert!(keystream(&[9; 32], &iv).eq(data[..128].iter().copied()));
    stream.update(Buffer::in_place(&mut [])).unwrap();
    assert_eq!(stream.update(Buffer::in_place(&mut [0])).unwrap_err(), refusal);
}

/// Either part of what Poly1305 covers can be the long one, in a lane or by itself.
#[test]
fn poly1305_takes_long_associated_data_beside_long_messages() {
    let algorithm = named("chacha20-poly1305", String::new()).algorithm;
    let rng = &mut Rng::with_seed(1305);
    let case = |len: usize| {
        let aad = Vec::from_iter((0..len).map(|_| rng.u8(..)));
        Case { aad, ..Case::usual(algorithm, rng.usize(..1500), rng) }.modelled()
    };
    check_every_way(&Vec::from_iter(sample((0..1500).step_by(37).chain([20_000]), 7).map(case)));
}

#[test]
fn chacha20_makes_quics_masks_for_any_counter_in_the_sample() {
    // RFC 9001, A.5.
    let bytes = unhex("25a282b9e82f06f21f488917a4fc8f1b73573685608597d0efcb076b0ab7a7a4");
    let key = Key::new(&hazmat::CHACHA20, &bytes).unwrap();
    let mask = key.quic_mask(&unhex("5e5cd55c41f69080575d7999c25a5bfb")).unwrap();
    assert_eq!(mask[..], unhex("aefefe7d03"));

    let samples = Vec::from_iter((0..37).map(|i| iv(u32::MAX - i * 0x0700_0001)));
    for backend in backends(&[Family::StreamCipher]) {
        let mut masks = vec![[0; 5]; samples.len()];
        let jobs = samples.iter().zip(&mut masks).map(|(it, mask)| key.quic_mask_job(it, mask));
        backend.config.run(&mut Vec::from_iter(jobs)).unwrap();
        for (sample, mask) in samples.iter().zip(masks) {
            assert!(keystream(&bytes, sample).take(5).eq(mask), "{sample:?} on {backend}");
        }
    }
}
