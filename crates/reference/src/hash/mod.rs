//! MD5, SHA-1, SHA-2, SHA-3, HMAC, and CBC and CTR with HMAC.

pub mod kdf;
mod md5;
mod sha1;
mod sha2;
mod sha3;

use crate::aes::Aes;
use crate::{Input, Output, aes_mode, nist};

/// See [`crate::compute`].
pub fn compute(name: &str, input: &Input<'_>) -> Option<Output> {
    if let Some(hash) = aes_mode(name).and_then(|mode| mode.strip_prefix("cbc-hmac-")) {
        let iv = input.nonce.try_into().expect("an IV of 16 bytes");
        let ciphertext = nist::cbc(&Aes::new(input.key), iv, input.message);
        let covered = [input.aad, input.nonce, &ciphertext, input.suffix].concat();
        Some(Output { tag: hmac(hash, input.mac_key, &covered)?, ciphertext })
    } else if let Some(hash) = aes_mode(name).and_then(|mode| mode.strip_prefix("ctr-hmac-")) {
        let counter = input.nonce.try_into().expect("a counter block");
        let ciphertext = nist::ctr(&Aes::new(input.key), counter, input.message);
        let covered = [input.aad, &ciphertext, input.suffix].concat();
        Some(Output { tag: hmac(hash, input.mac_key, &covered)?, ciphertext })
    } else if let Some(hash) = name.strip_prefix("hmac-") {
        hmac(hash, input.key, input.message).map(Output::tag)
    } else {
        digest(name, input.message).map(Output::tag)
    }
}

/// The digest under the hash of this name, if there is one.
pub fn digest(hash: &str, message: &[u8]) -> Option<Vec<u8>> {
    Some(match hash {
        "md5" => md5::md5(message),
        "sha1" => sha1::sha1(message),
        "sha224" => sha2::sha224(message),
        "sha256" => sha2::sha256(message),
        "sha384" => sha2::sha384(message),
        "sha512" => sha2::sha512(message),
        "sha512-256" => sha2::sha512_256(message),
        "sha3-224" => sha3::sha3(28, message),
        "sha3-256" => sha3::sha3(32, message),
        "sha3-384" => sha3::sha3(48, message),
        "sha3-512" => sha3::sha3(64, message),
        "keccak-256" => sha3::keccak(32, message),
        _ => return None,
    })
}

/// `H(K ^ opad || H(K ^ ipad || message))` (RFC 2104)
pub fn hmac(hash: &str, key: &[u8], message: &[u8]) -> Option<Vec<u8>> {
    let block_len = if matches!(hash, "sha384" | "sha512") { 128 } else { 64 };
    let mut key = if key.len() > block_len { digest(hash, key)? } else { key.to_vec() };
    key.resize(block_len, 0);
    let padded = |pad: u8| key.iter().map(|byte| byte ^ pad).collect::<Vec<_>>();
    let inner = digest(hash, &[&padded(0x36), message].concat())?;
    digest(hash, &[padded(0x5c), inner].concat())
}

/// The padded message as blocks of 16 words of `word_len` bytes (FIPS 180-4, sections 5.1 and 5.2).
fn parse(message: &[u8], word_len: usize) -> Vec<Vec<u64>> {
    let mut bytes = [message, &[0x80]].concat();
    while bytes.len() % (16 * word_len) != 14 * word_len {
        bytes.push(0);
    }
    bytes.extend(&(8 * message.len() as u128).to_be_bytes()[16 - 2 * word_len..]);
    let word = |bytes: &[u8]| bytes.iter().fold(0, |word, &byte| word << 8 | u64::from(byte));
    bytes.chunks(16 * word_len).map(|block| block.chunks(word_len).map(word).collect()).collect()
}
