//! The research modes against known answers, their models, forgeries and wrong arguments.

mod harness;

use combcrypt::research::{self, expanding};
use combcrypt::{Buffer, Config, ErrorKind, Family, aead};
use combcrypt_conformance::{backends, shared_json};
use combcrypt_reference::aes::Aes;
use combcrypt_reference::{double, xor};
use harness::{Case, FILLER, Key, modes, run};
use serde_json::Value;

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

fn parse(mode: &str, cases: &Value) -> Vec<Case> {
    let case = |case: &Value| {
        let [key, nonce, aad, message, ciphertext, tag] =
            ["key", "nonce", "aad", "msg", "ct", "tag"]
                .map(|field| hex::decode(case[field].as_str().unwrap()).unwrap());
        let (name, [.., usual_tag]) =
            modes().find(|(name, lens)| &name[8..] == mode && lens[0] == key.len()).unwrap();
        let tag_len = tag.len().min(usual_tag);
        Case { name, key, nonce, aad, message, sealed: [ciphertext, tag].concat(), tag_len }
    };
    let cases: Vec<Case> = cases.as_array().unwrap().iter().map(case).collect();
    assert!(!cases.is_empty());
    cases
}

/// Seals and opens on every back end, in place and not: alone, in narrow groups and in full ones.
fn assert_both_directions(cases: &[Case]) {
    for backend in backends(&[Family::Aes]) {
        for size in [1, 3, cases.len()] {
            for (batch, in_place) in cases.chunks(size).flat_map(|b| [(b, false), (b, true)]) {
                let sealed = run(&backend.config, batch, false, in_place);
                let opened = run(&backend.config, batch, true, in_place);
                for ((case, sealed), opened) in batch.iter().zip(sealed).zip(opened) {
                    let (name, len, aad) = (case.name, case.message.len(), case.aad.len());
                    let at = format!("{name} on {backend}, {len}+{aad} bytes, {size} at a time");
                    assert_eq!(sealed.0, Ok(case.sealed.len() - case.tag_len), "sealing {at}");
                    assert!(sealed.1 == case.sealed, "sealing {at}, in place: {in_place}");
                    assert_eq!(opened.0, Ok(len), "opening {at}, in place: {in_place}");
                    assert!(opened.1[..len] == case.message, "opening {at}, in place: {in_place}");
                }
            }
        }
    }
}

fn assert_known_answers(mode: &str, cases: &Value) {
    let cases = parse(mode, cases);
    assert_both_directions(&cases);
    for case in cases {
        assert!(case.model() == case.sealed, "the model is wrong for {case:?}");
    }
}

fn assert_refused(config: &Config, forgeries: &[Case], in_place: bool) {
    for (case, (result, output)) in forgeries.iter().zip(run(config, forgeries, true, in_place)) {
        assert_eq!(result, Err(ErrorKind::Authentication), "{case:?}");
        assert!(output.iter().all(|&byte| byte == 0), "output is left by {case:?}");
    }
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
    for (name, lens) in modes() {
        let cases: Vec<_> = (0..=130).map(|n| Case::random(name, lens, n * 7 % 50, n)).collect();
        assert_both_directions(&cases);
    }
}

#[test]
fn lengths_around_whole_chunks_agree_with_the_model() {
    for (name, lens) in modes() {
        let near =
            [255, 256, 257, 272, 288, 289, 511, 512, 513, 529, 544, 545, 576, 577, 1100, 5000];
        let case = |(&len, &aad)| Case::random(name, lens, aad, len);
        assert_both_directions(&near.iter().zip(near.iter().rev()).map(case).collect::<Vec<_>>());
    }
}

#[test]
fn modes_and_variants_share_a_batch() {
    let cases = |len| modes().map(move |(name, lens)| Case::random(name, lens, len / 2, len));
    assert_both_directions(&[600, 40, 620, 75].into_iter().flat_map(cases).collect::<Vec<_>>());
}

#[test]
fn a_change_to_any_bit_is_refused_and_zeroes_the_output() {
    type Field = fn(&mut Case) -> &mut Vec<u8>;
    let fields: [Field; 3] = [|c| &mut c.nonce, |c| &mut c.aad, |c| &mut c.sealed];
    for (name, lens) in modes() {
        for (aad_len, len) in
            [(0, 0), (16, 1), (3, 16), (20, 31), (0, 32), (1, 40), (0, 55), (0, 70)]
        {
            let (mut genuine, mut forgeries) = (Case::random(name, lens, aad_len, len), Vec::new());
            for field in fields {
                for bit in 0..8 * field(&mut genuine).len() {
                    let mut forgery = genuine.clone();
                    field(&mut forgery)[bit / 8] ^= 1 << (bit % 8);
                    forgeries.push(forgery);
                }
            }
            for backend in backends(&[Family::Aes]) {
                assert_refused(&backend.config, &forgeries, len % 2 == 0);
            }
        }
    }
}

#[test]
fn a_change_to_any_block_of_a_long_lone_message_is_refused() {
    for (name, lens) in modes() {
        let genuine = Case::random(name, lens, 600, 600);
        for backend in backends(&[Family::Aes]) {
            for at in (0..600).step_by(15) {
                let mut forgeries = [genuine.clone(), genuine.clone()];
                forgeries[0].sealed[at] ^= 1;
                forgeries[1].aad[at] ^= 1;
                forgeries.chunks(1).for_each(|lone| assert_refused(&backend.config, lone, true));
            }
        }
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
        let (key, nonce, aad, message) = (key.into(), vec![0; 16], Vec::new(), Vec::new());
        Case { name: "aes-128-copa", key, nonce, aad, message, sealed, tag_len: 0 }
    };
    let [empty, zeros, unmarked, trailing] = [0x80, 0, 0x81, 0x1_0080].map(u128::to_le_bytes);
    assert_both_directions(&[flagged(&[empty])]);
    let wrong = [&[zeros][..], &[unmarked], &[trailing], &[unmarked, empty]].map(flagged);
    assert_refused(&Config::new(), &wrong, true);
}

#[test]
fn only_parameter_sets_with_vectors_are_taken() {
    for (name, lens @ [key_len, nonce_len, tag_len]) in modes() {
        let mode = &name[8..];
        let mut case = Case::random(name, lens, 3, 20);
        for len in 0..=33 {
            let kind = |key: Result<Key, combcrypt::Error>| key.err().map(|error| error.kind());
            let refusal = (len != key_len).then_some(ErrorKind::KeyLength);
            assert_eq!(kind(Key::new(name, &vec![1; len], tag_len)), refusal, "{name}, {len}");

            let otr = mode.starts_with("otr");
            let known = tag_len == 0 || len == tag_len || otr && matches!(len, 4..=16);
            let refusal = (!known).then_some(ErrorKind::TagLength);
            assert_eq!(kind(Key::new(name, &case.key, len)), refusal, "{name}, {len}");

            let known = len == nonce_len
                || otr && matches!(len, 1..=15)
                || matches!(mode, "cloc" | "silc") && len == 8;
            case.nonce = vec![2; len];
            for open in [false, true] {
                let (result, output) = &run(&Config::new(), &[case.clone()], open, false)[0];
                assert_eq!(*result != Err(ErrorKind::NonceLength), known, "{name}, {len}");
                assert!(known || output.iter().all(|&byte| byte == FILLER), "{name}, {len}");
            }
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
    assert!(modes().all(|(name, _)| aead::Algorithm::by_name(name).is_none()));
}
