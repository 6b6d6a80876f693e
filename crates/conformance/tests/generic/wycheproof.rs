//! Project Wycheproof's cases, valid and invalid.

use combcrypt::{Buffer, ErrorKind};
use combcrypt_catalog::{Algorithm, Key};
use combcrypt_conformance::sizes::{takes_key, takes_nonce, takes_tag};
use combcrypt_conformance::{Case, Form};
use serde_json::Value;
use wycheproof::{aead, cipher, mac, mac_with_nonce};

use crate::siv_strings::check_with_strings;
use crate::ways::{check_every_way, check_model, sample, unhex};

/// Every case of a file, which has at least `least`. `name` has `N` in place of the AES key size.
fn parse(json: &str, name: &str, least: usize) -> Vec<Case> {
    let file: Value = serde_json::from_str(json).unwrap();
    let groups = file["testGroups"].as_array().unwrap();
    let tests = groups
        .iter()
        .flat_map(|group| group["tests"].as_array().unwrap().iter().map(move |test| (group, test)));
    let keys =
        if name == "aes-N-siv" || name == "aes-N-xts" || name.contains("cbc-") { 2 } else { 1 };
    let mut cases = Vec::new();
    for (group, test) in tests {
        let [key, nonce, aad, message, ciphertext, tag] = ["key", "iv", "aad", "msg", "ct", "tag"]
            .map(|field| unhex(test[field].as_str().unwrap_or("")));
        let origin = format!("Wycheproof {} {}", test["tcId"], test["comment"]);
        let sized = |bits: usize| Algorithm::by_name(&name.replace('N', &bits.to_string()));
        let algorithm = sized(8 * key.len() / keys).or_else(|| sized(128)).unwrap();
        let blank = Case::blank(algorithm, origin);
        let tag_len = group["tagSize"].as_u64().unwrap_or(0) as usize / 8;
        let failure = (test["result"] == "invalid").then_some(ErrorKind::Authentication);
        cases.push(Case { key, nonce, aad, message, ciphertext, tag, tag_len, failure, ..blank });
    }
    assert!(cases.len() >= least, "only {} cases of {name}", cases.len());
    cases
}

/// Runs a file. `adapt` brings a case into this library's conventions. It may hold one back
/// only if that case is checked in another way.
fn check(json: &str, name: &str, least: usize, adapt: impl Fn(Case) -> Option<Case>) {
    let mut cases = Vec::from_iter(parse(json, name, least).into_iter().filter_map(adapt));
    cases.retain_mut(has_a_key);
    let cases = Vec::from_iter(sample(cases, 5));
    check_model(&cases);
    check_every_way(&cases);
}

/// Works out why an invalid case is so. One that must get no key is checked here.
fn has_a_key(case: &mut Case) -> bool {
    let refusal = if !takes_key(case.algorithm, case.key.len()) {
        ErrorKind::KeyLength
    } else if !takes_tag(case.algorithm, case.tag_len) {
        ErrorKind::TagLength
    } else {
        if !takes_nonce(case.algorithm, case.nonce.len()) {
            case.failure = case.failure.and(Some(ErrorKind::NonceLength));
            case.tag.resize(case.tag_len, 0);
        }
        return true;
    };
    assert!(case.failure.is_some(), "{} is valid", case.origin);
    assert_eq!(case.expand().unwrap_err().kind(), refusal, "{}", case.origin);
    false
}

#[test]
fn ccm_passes_wycheproof() {
    check(aead::TestName::AesCcm.json_data(), "aes-N-ccm", 552, Some);
}

#[test]
fn chacha20_poly1305_passes_wycheproof() {
    check(aead::TestName::ChaCha20Poly1305.json_data(), "chacha20-poly1305", 325, Some);
    check(aead::TestName::XChaCha20Poly1305.json_data(), "xchacha20-poly1305", 315, Some);
}

#[test]
fn gcm_and_gmac_pass_wycheproof() {
    check(aead::TestName::AesGcm.json_data(), "aes-N-gcm", 316, Some);
    let gmac = |case: Case| Some(Case { aad: case.message, message: Vec::new(), ..case });
    check(mac_with_nonce::TestName::Gmac.json_data(), "aes-N-gcm", 414, gmac);
}

#[test]
fn gcm_siv_passes_wycheproof() {
    check(aead::TestName::AesGcmSiv.json_data(), "aes-N-gcm-siv", 202, Some);
}

/// These always have two strings. The plain call leaves out an empty one, so it can run only
/// the others.
#[test]
fn siv_passes_wycheproof() {
    let json = aead::TestName::AesSivCmac.json_data();
    let listed = |case: Case| case.clone().with_strings([case.aad, case.nonce]);
    check_with_strings(&Vec::from_iter(parse(json, "aes-N-siv", 900).into_iter().map(listed)));
    let both = |case: Case| (!case.aad.is_empty() && !case.nonce.is_empty()).then_some(case);
    check(json, "aes-N-siv", 900, both);
}

#[test]
fn macs_pass_wycheproof() {
    use mac::TestName::*;
    check(AesCmac.json_data(), "aes-N-cmac", 311, Some);
    for (file, name) in [
        (HmacSha1, "hmac-sha1"),
        (HmacSha224, "hmac-sha224"),
        (HmacSha256, "hmac-sha256"),
        (HmacSha384, "hmac-sha384"),
        (HmacSha512, "hmac-sha512"),
    ] {
        check(file.json_data(), name, 160, Some);
    }
}

#[test]
fn padded_cbc_passes_wycheproof() {
    check(cipher::TestName::AesCbcPkcs5.json_data(), "aes-N-cbc", 200, |case| {
        let failure = case.failure.and(Some(ErrorKind::Padding));
        if case.ciphertext.is_empty() {
            // Only decryption refuses this length, and a trial would encrypt too.
            let Ok(Key::Cipher(key)) = case.expand() else { panic!("{} has no key", case.origin) };
            let error = key.decrypt_padded(&case.nonce, Buffer::in_place(&mut [])).unwrap_err();
            assert_eq!((error.kind(), failure.is_some()), (ErrorKind::MessageLength, true));
            return None;
        }
        Some(Case { form: Form::Padded, failure, ..case })
    });
}

/// Short tweaks are padded with zeros. IEEE 1619 has no AES-192, so those keys must be refused.
#[test]
fn xts_passes_wycheproof() {
    check(cipher::TestName::AesXts.json_data(), "aes-N-xts", 123, |mut case| {
        case.nonce.resize(16, 0);
        let failure = (case.key.len() == 48).then_some(ErrorKind::KeyLength).or(case.failure);
        Some(Case { failure, ..case })
    });
}

/// RFC 7518 builds on CBC+HMAC: a padded message, and the header's length as the suffix.
#[test]
fn cbc_with_hmac_passes_wycheproof() {
    use aead::TestName::*;
    for (file, name) in [
        (Aes128CbcHmacSha256, "aes-N-cbc-hmac-sha256"),
        (Aes192CbcHmacSha384, "aes-N-cbc-hmac-sha384"),
        (Aes256CbcHmacSha512, "aes-N-cbc-hmac-sha512"),
    ] {
        check(file.json_data(), name, 90, |mut case| {
            case.mac_key = case.key.drain(..case.key.len() / 2).collect();
            case.message = combcrypt_reference::nist::pkcs7(&case.message);
            case.suffix = (8 * case.aad.len() as u64).to_be_bytes().into();
            Some(Case { form: Form::Parts, ..case })
        });
    }
}
