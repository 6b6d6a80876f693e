//! The research modes against known answers, their models, forgeries and wrong arguments.

use combcrypt::research::{self, expanding};
use combcrypt::{Buffer, ErrorKind, Family, aead};
use combcrypt_catalog::Direction::Decrypt;
use combcrypt_catalog::{Algorithm, Key, Kind};
use combcrypt_conformance::sizes::mode;
use combcrypt_conformance::ways::{
    check_both_ways, check_model, named, on_backends, on_each_backend, turned, unhex,
};
use combcrypt_conformance::{Case, Layout, backends, check_batch, random_bytes, shared_json};
use combcrypt_reference::aes::Aes;
use combcrypt_reference::{double, xor};
use serde_json::Value;

/// What fills a buffer before a call.
const FILLER: u8 = 0xa5;

/// Each file of vectors, and its algorithm without the `aes-N-`.
const FILES: [(&str, &str); 16] = [
    ("aes128n12t8clocv3", "cloc"),
    ("aes128n8t8clocv2", "cloc"),
    ("aes128n12t8silcv3", "silc"),
    ("aes128n8t8silcv2", "silc"),
    ("aesjambuv2", "jambu"),
    ("mcoe-g", "mcoe-g"),
    ("poet-v2-aes128", "poet"),
    ("aes128otrpv3", "otr"),
    ("aes256otrpv3", "otr"),
    ("aesotrpv3-mixed", "otr"),
    ("aes128otrsv3", "otr-serial"),
    ("aes256otrsv3", "otr-serial"),
    ("aesotrsv3-mixed", "otr-serial"),
    ("cobra", "cobra"),
    ("aes-copa-v2", "copa"),
    ("julius-ecb-regular", "julius"),
];

fn modes() -> impl Iterator<Item = Algorithm> {
    let names = research::aeads().map(|it| it.name());
    let names = names.chain(expanding::Algorithm::all().map(|it| it.name()));
    names.map(|name| Algorithm::by_name(name).unwrap())
}

/// Random inputs of these lengths, sealed by the reference model.
fn random(algorithm: Algorithm, aad_len: usize, len: usize) -> Case {
    let rng = &mut fastrand::Rng::with_seed((aad_len << 20 | len) as u64);
    Case { aad: random_bytes(rng, aad_len), ..Case::usual(algorithm, len, rng) }.modelled()
}

fn parse(wanted: &str, cases: &Value) -> Vec<Case> {
    let case = |(index, case): (usize, &Value)| {
        let [key, nonce, aad, message, mut ciphertext, mut tag] =
            ["key", "nonce", "aad", "msg", "ct", "tag"].map(|it| unhex(case[it].as_str().unwrap()));
        let algorithm =
            modes().find(|&it| mode(it) == wanted && it.key_len() == key.len()).unwrap();
        if algorithm.kind() == Kind::Expanding {
            ciphertext.append(&mut tag);
        }
        let blank = Case::blank(algorithm, format!("vector {index}"));
        Case { key, nonce, aad, message, ciphertext, tag_len: tag.len(), tag, ..blank }
    };
    let cases: Vec<Case> = cases.as_array().unwrap().iter().enumerate().map(case).collect();
    assert!(!cases.is_empty());
    cases
}

/// Seals and opens on every back end, in place and not: alone, in narrow groups and in full ones.
fn assert_both_directions(cases: &[Case]) {
    on_backends(&backends(&[Family::Aes]), cases, |backend, trials| {
        for batch in [1, 3, trials.len()].into_iter().flat_map(|size| trials.chunks(size)) {
            check_both_ways(backend, batch);
        }
    });
}

fn assert_known_answers(mode: &str, cases: &Value) {
    let cases = parse(mode, cases);
    assert_both_directions(&cases);
    check_model(&cases);
}

/// Opens the forgeries on every back end, in batches of this size.
fn assert_refused(forgeries: &[Case], size: usize, layout: Layout) {
    let refused = |case: &Case| Case { failure: Some(ErrorKind::Authentication), ..case.clone() };
    on_each_backend(&Vec::from_iter(forgeries.iter().map(refused)), |backend, trials| {
        turned(trials, Decrypt, layout).chunks(size).for_each(|batch| check_batch(backend, batch));
    });
}

#[test]
fn embedded_vectors_pass_in_both_directions() {
    let files: Value = serde_json::from_str(include_str!("vectors.json")).unwrap();
    for (file, mode) in FILES {
        assert_known_answers(mode, &files[file]);
    }
}

#[test]
fn all_vectors_pass_in_both_directions() {
    for (file, mode) in FILES {
        if let Some(file) = shared_json(&format!("caesar/{file}.json")) {
            assert_known_answers(mode, &file["cases"]);
        }
    }
}

#[test]
fn every_short_length_agrees_with_the_model() {
    for algorithm in modes() {
        let cases: Vec<_> = (0..=130).map(|n| random(algorithm, n * 7 % 50, n)).collect();
        assert_both_directions(&cases);
    }
}

#[test]
fn lengths_around_whole_chunks_agree_with_the_model() {
    for algorithm in modes() {
        let near =
            [255, 256, 257, 272, 288, 289, 511, 512, 513, 529, 544, 545, 576, 577, 1100, 5000];
        let case = |(&len, &aad)| random(algorithm, aad, len);
        assert_both_directions(&near.iter().zip(near.iter().rev()).map(case).collect::<Vec<_>>());
    }
}

#[test]
fn modes_and_variants_share_a_batch() {
    let cases = |len| modes().map(move |algorithm| random(algorithm, len / 2, len));
    assert_both_directions(&[600, 40, 620, 75].into_iter().flat_map(cases).collect::<Vec<_>>());
}

#[test]
fn a_change_to_any_bit_is_refused_and_zeroes_the_output() {
    type Field = fn(&mut Case) -> &mut Vec<u8>;
    let fields: [Field; 4] =
        [|c| &mut c.nonce, |c| &mut c.aad, |c| &mut c.ciphertext, |c| &mut c.tag];
    for algorithm in modes() {
        for (aad_len, len) in
            [(0, 0), (16, 1), (3, 16), (20, 31), (0, 32), (1, 40), (0, 55), (0, 70)]
        {
            let (mut genuine, mut forgeries) = (random(algorithm, aad_len, len), Vec::new());
            for field in fields {
                for bit in 0..8 * field(&mut genuine).len() {
                    let mut forgery = genuine.clone();
                    field(&mut forgery)[bit / 8] ^= 1 << (bit % 8);
                    forgeries.push(forgery);
                }
            }
            assert_refused(
                &forgeries,
                forgeries.len(),
                [Layout::InPlace, Layout::Separate][len % 2],
            );
        }
    }
}

#[test]
fn a_change_to_any_block_of_a_long_lone_message_is_refused() {
    for algorithm in modes() {
        let genuine = random(algorithm, 600, 600);
        let forge = |at: usize| {
            let mut forgeries = [genuine.clone(), genuine.clone()];
            forgeries[0].ciphertext[at] ^= 1;
            forgeries[1].aad[at] ^= 1;
            forgeries
        };
        assert_refused(&Vec::from_iter((0..600).step_by(15).flat_map(forge)), 1, Layout::InPlace);
    }
}

/// Only a holder of the key can make these: the tag is right, and the padding is not.
#[test]
fn copa_refuses_wrong_padding_under_a_right_tag() {
    let key = [7; 16];
    let aes = Aes::new(&key);
    let triple = |x| xor(x, double(x));
    let seven = |x| xor(x, double(triple(x)));
    let l = aes.encrypt([0; 16]);
    let flagged = |blocks: &[[u8; 16]]| {
        let mut s = xor(l, aes.encrypt((0..4).fold(l, |mask, _| triple(mask))));
        let (mut sealed, mut sum, mut alpha, mut beta) = (Vec::new(), [0; 16], l, l);
        for (index, &block) in blocks.iter().enumerate() {
            alpha = if index + 1 == blocks.len() { seven(triple(beta)) } else { triple(beta) };
            (s, sum, beta) =
                (xor(s, aes.encrypt(xor(block, alpha))), xor(sum, block), double(beta));
            sealed.extend(xor(aes.encrypt(s), beta));
        }
        sealed.extend(xor(aes.encrypt(xor(s, aes.encrypt(xor(sum, triple(alpha))))), seven(beta)));
        sealed.push(1);
        let blank = named("aes-128-copa", format!("padded as {blocks:02x?}"));
        Case { key: key.into(), nonce: vec![0; 16], ciphertext: sealed, ..blank }
    };
    let [empty, zeros, unmarked, trailing] = [0x80, 0, 0x81, 0x1_0080].map(u128::to_le_bytes);
    assert_both_directions(&[flagged(&[empty])]);
    let wrong = [&[zeros][..], &[unmarked], &[trailing], &[unmarked, empty]].map(flagged);
    assert_refused(&wrong, wrong.len(), Layout::InPlace);
}

#[test]
fn only_parameter_sets_with_vectors_are_taken() {
    for algorithm in modes() {
        let (sound, otr) = (random(algorithm, 3, 20), mode(algorithm).starts_with("otr"));
        let kind = |key: Result<Key, combcrypt::Error>| key.err().map(|error| error.kind());
        for len in 0..=33 {
            let refusal = (len != algorithm.key_len()).then_some(ErrorKind::KeyLength);
            assert_eq!(
                kind(Key::new(algorithm, &vec![1; len], &[])),
                refusal,
                "{algorithm}, {len}"
            );

            if algorithm.kind() != Kind::Expanding {
                let known = len == algorithm.tag_len() || otr && matches!(len, 4..=16);
                let refusal = (!known).then_some(ErrorKind::TagLength);
                let key = sound.expand().unwrap().with_tag_len(len);
                assert_eq!(kind(key), refusal, "{algorithm}, {len}");
            }

            let known = len == algorithm.nonce_len()
                || otr && matches!(len, 1..=15)
                || matches!(mode(algorithm), "cloc" | "silc") && len == 8;
            let failure = (!known).then_some(ErrorKind::NonceLength);
            let case = Case { nonce: vec![2; len], failure, ..sound.clone() };
            on_each_backend(&[if known { case.modelled() } else { case }], check_both_ways);
        }
    }
}

#[test]
fn expanding_modes_use_exactly_the_room_that_they_ask_for() {
    for mode in expanding::Algorithm::all() {
        let key = expanding::Key::new(mode, &[7; 16]).unwrap();
        assert_eq!(mode.sealed_len(usize::MAX), usize::MAX);
        for len in 0..50 {
            let (message, needed) = (vec![3; len], mode.sealed_len(len));
            let mut sealed = vec![FILLER; needed + 40];
            let short = Buffer::separate(&message, &mut sealed[..needed - 1]);
            assert_eq!(key.seal(&[1; 16], b"", short).unwrap_err().kind(), ErrorKind::OutputLength);
            assert!(sealed.iter().all(|&byte| byte == FILLER));

            let roomy = Buffer::separate(&message, &mut sealed);
            assert_eq!(key.seal(&[1; 16], b"", roomy), Ok(needed));
            let roomy = Buffer::in_place_with_room(&mut sealed, needed);
            assert_eq!(key.open(&[1; 16], b"", roomy), Ok(len));
            assert_eq!((&sealed[..len], &sealed[needed..]), (&message[..], &[FILLER; 40][..]));
        }
    }
}

#[test]
fn expanding_modes_refuse_lengths_that_sealing_never_gives() {
    for mode in expanding::Algorithm::all() {
        let key = expanding::Key::new(mode, &[7; 16]).unwrap();
        for len in (0..100).filter(|&len| (0..100).all(|from| mode.sealed_len(from) != len)) {
            let mut buffer = vec![FILLER; len];
            let error = key.open(&[1; 16], b"", Buffer::in_place(&mut buffer)).unwrap_err();
            assert_eq!((error.kind(), buffer), (ErrorKind::MessageLength, vec![FILLER; len]));
        }
    }
}

#[test]
fn standard_look_up_does_not_find_research_modes() {
    assert_eq!(research::aeads().count(), 12);
    assert!(modes().all(|it| aead::Algorithm::by_name(it.name()).is_none()));
}
