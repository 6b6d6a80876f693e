//! Seeded random batches against RustCrypto.

use aes::cipher::consts::{U12, U13, U16};
use aes::cipher::{BlockCipherEncrypt, BlockModeEncrypt, KeyInit, KeyIvInit, StreamCipher};
use aes::{Aes128, Aes192, Aes256};
use aes_gcm::aead::AeadInOut;
use combcrypt_catalog::Algorithm;
use combcrypt_conformance::sizes::mode;
use combcrypt_conformance::{Case, announce, is_set, rng_for};
use hmac::{Hmac, Mac};
use sha1::Sha1;
use sha2::{Digest, Sha224, Sha256, Sha384, Sha512};

use crate::ways::{check_every_way, hurried};

/// Fills in a case's answer, given its message in place of its ciphertext.
type Oracle = fn(&mut Case);

fn ecb<C: KeyInit + BlockCipherEncrypt>(case: &mut Case) {
    let cipher = C::new_from_slice(&case.key).unwrap();
    case.ciphertext
        .chunks_mut(16)
        .for_each(|block| cipher.encrypt_block(block.try_into().unwrap()));
}

/// In CFB, a short last block is the start of a whole one.
fn chained<M: KeyIvInit + BlockModeEncrypt>(case: &mut Case) {
    let mut mode = M::new_from_slices(&case.key, &case.nonce).unwrap();
    case.ciphertext.resize(case.message.len().next_multiple_of(16), 0);
    case.ciphertext.chunks_mut(16).for_each(|block| mode.encrypt_block(block.try_into().unwrap()));
    case.ciphertext.truncate(case.message.len());
}

fn keystream<S: KeyIvInit + StreamCipher>(case: &mut Case) {
    S::new_from_slices(&case.key, &case.nonce).unwrap().apply_keystream(&mut case.ciphertext);
}

/// RustCrypto takes the counter as a position.
fn chacha20(case: &mut Case) {
    let (counter, nonce) = case.nonce.split_first_chunk().unwrap();
    let mut cipher = chacha20::ChaCha20::new_from_slices(&case.key, nonce).unwrap();
    aes::cipher::StreamCipherSeek::seek(&mut cipher, 64 * u64::from(u32::from_le_bytes(*counter)));
    cipher.apply_keystream(&mut case.ciphertext);
}

fn aead<A: KeyInit + AeadInOut>(case: &mut Case) {
    let (aead, nonce) = (A::new_from_slice(&case.key).unwrap(), case.nonce[..].try_into().unwrap());
    let buffer = (&mut case.ciphertext[..]).into();
    case.tag = aead.encrypt_inout_detached(nonce, &case.aad, buffer).unwrap().to_vec();
}

fn mac<M: KeyInit + Mac>(case: &mut Case) {
    let mac =
        M::new_from_slice(&case.key).unwrap().chain_update(std::mem::take(&mut case.ciphertext));
    case.tag = mac.finalize().into_bytes().to_vec();
}

fn hash<D: Digest>(case: &mut Case) {
    case.tag = D::digest(std::mem::take(&mut case.ciphertext)).to_vec();
}

/// A cipher and then HMAC, each from its own oracle.
fn encrypt_then_mac(case: &mut Case) {
    let (cipher, hmac) = case.algorithm.name().split_at("aes-128-cbc".len());
    let oracle = |name| oracle(Algorithm::by_name(name).unwrap()).unwrap();
    oracle(cipher)(case);
    let iv = if cipher.ends_with("cbc") { &case.nonce[..] } else { &[] };
    let covered = [&case.aad[..], iv, &case.ciphertext].concat();
    let mut signed = Case { key: case.mac_key.clone(), ciphertext: covered, ..case.clone() };
    oracle(&hmac[1..])(&mut signed);
    case.tag = signed.tag;
}

fn oracle(algorithm: Algorithm) -> Option<Oracle> {
    macro_rules! aes {
        ($oracle:expr) => {
            match &algorithm.name()[4..7] {
                "128" => {
                    type Aes = Aes128;
                    $oracle
                }
                "192" => {
                    type Aes = Aes192;
                    $oracle
                }
                _ => {
                    type Aes = Aes256;
                    $oracle
                }
            }
        };
    }
    Some(match mode(algorithm) {
        "ecb" => aes!(ecb::<Aes>),
        "cbc" => aes!(chained::<cbc::Encryptor<Aes>>),
        "cfb" => aes!(chained::<cfb_mode::Encryptor<Aes>>),
        "ofb" => aes!(keystream::<ofb::Ofb<Aes>>),
        "ctr" => aes!(keystream::<ctr::Ctr128BE<Aes>>),
        "cmac" => aes!(mac::<cmac::Cmac<Aes>>),
        "pmac" => aes!(mac::<pmac::Pmac<Aes>>),
        "ccm" => aes!(aead::<ccm::Ccm<Aes, U16, U12>>),
        "gcm" => aes!(aead::<aes_gcm::AesGcm<Aes, U12>>),
        "gcm-siv" => aes!(aead::<aes_gcm_siv::AesGcmSiv<Aes>>),
        "ocb" => aes!(aead::<ocb3::Ocb3<Aes>>),
        "siv" => aes!(|case: &mut Case| {
            let mut siv = aes_siv::siv::CmacSiv::<Aes>::new_from_slice(&case.key).unwrap();
            let strings = [&case.aad, &case.nonce].into_iter().filter(|string| !string.is_empty());
            let buffer = (&mut case.ciphertext[..]).into();
            case.tag = siv.encrypt_inout_detached(strings, buffer).unwrap().to_vec();
        }),
        "md5" => hash::<md5::Md5>,
        "sha1" => hash::<Sha1>,
        "sha224" => hash::<Sha224>,
        "sha256" => hash::<Sha256>,
        "sha384" => hash::<Sha384>,
        "sha512" => hash::<Sha512>,
        "sha512-256" => hash::<sha2::Sha512_256>,
        "sha3-224" => hash::<sha3::Sha3_224>,
        "sha3-256" => hash::<sha3::Sha3_256>,
        "sha3-384" => hash::<sha3::Sha3_384>,
        "sha3-512" => hash::<sha3::Sha3_512>,
        "keccak-256" => hash::<sha3::Keccak256>,
        "hmac-md5" => mac::<Hmac<md5::Md5>>,
        "hmac-sha1" => mac::<Hmac<Sha1>>,
        "hmac-sha224" => mac::<Hmac<Sha224>>,
        "hmac-sha256" => mac::<Hmac<Sha256>>,
        "hmac-sha384" => mac::<Hmac<Sha384>>,
        "hmac-sha512" => mac::<Hmac<Sha512>>,
        "chacha20" => chacha20,
        "chacha20-poly1305" => aead::<chacha20poly1305::ChaCha20Poly1305>,
        "xchacha20-poly1305" => aead::<chacha20poly1305::XChaCha20Poly1305>,
        "salsa20" => keystream::<salsa20::Salsa20>,
        "salsa20-12" => keystream::<salsa20::Salsa12>,
        "salsa20-8" => keystream::<salsa20::Salsa8>,
        "rabbit" => keystream::<rabbit::Rabbit>,
        "ccm-star-no-tag" => |case: &mut Case| {
            aead::<ccm::Ccm<Aes128, U16, U13>>(case);
            case.tag.clear();
        },
        _ if algorithm.hmac().is_some() => encrypt_then_mac,
        // These have only their published vectors.
        "xts" | "xcbc" | "hc-128" | "sosemanuk" => return None,
        _ if algorithm.is_research() => return None,
        _ => panic!("{algorithm} has no oracle, and is not listed as having none"),
    })
}

#[test]
fn random_batches_match_rustcrypto() {
    for (algorithm, oracle) in Algorithm::all().filter_map(|it| Some((it, oracle(it)?))) {
        if algorithm.name().ends_with("sha1") && is_set("COMBCRYPT_BROKEN_SHA1") {
            announce(&format!("SKIPPED: RustCrypto is no oracle for {} here", algorithm.name()));
            continue;
        }
        let rng = &mut rng_for(algorithm).fork();
        let case = |index| {
            let len = rng.usize(..if index % 10 == 9 { 9000 } else { 400 });
            let mut case = Case::usual(algorithm, len, rng);
            case.ciphertext = case.message.clone();
            oracle(&mut case);
            case
        };
        check_every_way(&Vec::from_iter((0..if hurried() { 10 } else { 40 }).map(case)));
    }
}
