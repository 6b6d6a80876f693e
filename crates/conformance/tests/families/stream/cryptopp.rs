//! eSTREAM's vectors as Crypto++ ships them, in Debian's `libcrypto++-utils`.

use std::collections::HashMap;

use combcrypt::Buffer;
use combcrypt::hazmat::Stream;
use combcrypt_catalog::Key;
use combcrypt_conformance::ways::named;
use combcrypt_conformance::{Case, announce, is_set};

use super::{check_at_every_width, ways};

type Fields = HashMap<String, String>;

/// The fields in force at each test of a file, if it is installed.
fn tests(file: &str) -> Option<Vec<Fields>> {
    let path = format!("/usr/share/crypto++/TestVectors/{file}.txt");
    let Ok(text) = std::fs::read_to_string(&path) else {
        assert!(!is_set("CI"), "{path} is missing, and CI needs it");
        announce(&format!("SKIPPED: {path} is missing"));
        return None;
    };
    let (mut fields, mut tests) = (Fields::new(), Vec::new());
    for line in text.replace('\r', "").replace("\\\n", "").lines() {
        match line.split_once(':').map(|(name, value)| (name, value.trim())) {
            Some(("AlgorithmType", _)) => fields.clear(),
            Some(("Test", kind)) => tests
                .push(fields.clone().into_iter().chain([("Test".into(), kind.into())]).collect()),
            Some((name, value)) => _ = fields.insert(name.replace("64", ""), value.into()),
            None => {}
        }
    }
    Some(tests)
}

/// Hex digits, which `rN` in front repeats.
fn bytes(fields: &Fields, name: &str) -> Vec<u8> {
    let value = fields.get(name).map_or("", String::as_str);
    let repeated = value.strip_prefix('r').and_then(|rest| rest.split_once(' '));
    let (count, digits) = repeated.unwrap_or(("1", value));
    hex::decode(digits.replace(' ', "")).unwrap().repeat(count.parse().unwrap())
}

fn case(name: &str, fields: &Fields) -> Case {
    let mut key = bytes(fields, "Key");
    // One key is shorter than Sosemanuk allows. This is the padding that its key schedule adds.
    if name == "sosemanuk" && key.len() < 16 {
        key.push(1);
        key.resize(32, 0);
    }
    let [nonce, message] = ["IV", "Plaintext"].map(|name| bytes(fields, name));
    let case = Case { key, nonce, message, ..named(name, "Crypto++".into()) };
    let ciphertext = match &fields["Test"][..] {
        "Encrypt" => bytes(fields, "Ciphertext"),
        // The file gives only the XOR of the ciphertext's blocks.
        "EncryptXorDigest" => {
            let (text, mut digest) = (case.model().ciphertext, [0; 64]);
            text.iter().enumerate().for_each(|(at, byte)| digest[at % 64] ^= byte);
            assert_eq!(digest[..], bytes(fields, "CiphertextXorDigest"), "{name}");
            text
        }
        other => panic!("{name} has a test of the kind {other}"),
    };
    Case { ciphertext, ..case }
}

#[test]
fn hc_128_rabbit_and_sosemanuk_agree_with_cryptopp() {
    for (file, name, count) in
        [("hc128", "hc-128", 80), ("rabbit", "rabbit", 260), ("sosemanuk", "sosemanuk", 2)]
    {
        let Some(tests) = tests(file) else { continue };
        assert!(tests.len() >= count);
        check_at_every_width(&tests.iter().map(|fields| case(name, fields)).collect::<Vec<_>>());
    }
}

#[test]
fn salsa20_agrees_with_cryptopp_after_seeking() {
    let Some(mut tests) = tests("salsa") else { return };
    // The library has no XSalsa20.
    tests.retain(|fields| fields["Name"] != "XSalsa20");
    assert!(tests.len() >= 14);
    for fields in tests {
        let rounds = fields.get("Rounds").map_or("20", String::as_str);
        let case = case(format!("salsa20-{rounds}").trim_end_matches("-20"), &fields);
        let position = match fields["Seek"].strip_prefix("0x") {
            Some(digits) => u128::from_str_radix(digits, 16),
            None => fields["Seek"].parse(),
        };
        let Ok(Key::Cipher(key)) = case.expand() else { panic!("no key for {case:?}") };
        for way in ways() {
            let mut stream = Stream::encrypting(&key, &case.nonce).unwrap();
            stream.seek(position.clone().unwrap()).unwrap();
            let mut text = case.message.clone();
            way.config.run(&mut [stream.update_job(Buffer::in_place(&mut text))]).unwrap();
            assert!(text == case.ciphertext, "{key:?} from {position:?}, on {way}");
        }
    }
}
