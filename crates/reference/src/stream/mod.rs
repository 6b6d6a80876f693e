//! ChaCha20 with its AEADs, HC-128, Rabbit, Salsa20, Sosemanuk and RC4.

pub mod chacha20;
mod hc128;
mod rabbit;
mod rc4;
pub mod salsa20;
mod sosemanuk;

use crate::{Input, Output};

/// See [`crate::compute`].
pub fn compute(name: &str, input: &Input<'_>) -> Option<Output> {
    let Input { key, nonce, message, .. } = *input;
    let keystream: Box<dyn Iterator<Item = u8>> = match name {
        "chacha20" => Box::new(chacha20::keystream(key, nonce)),
        "chacha20-poly1305" => return Some(chacha20::seal(input)),
        "xchacha20-poly1305" => return Some(chacha20::seal_extended(input)),
        "hc-128" => Box::new(hc128::keystream(key, nonce)),
        "rabbit" => Box::new(rabbit::keystream(key, nonce)),
        "rc4" => Box::new(rc4::keystream(key)),
        "salsa20" => Box::new(salsa20::keystream(20, key, nonce, 0)),
        "salsa20-12" => Box::new(salsa20::keystream(12, key, nonce, 0)),
        "salsa20-8" => Box::new(salsa20::keystream(8, key, nonce, 0)),
        "sosemanuk" => Box::new(sosemanuk::keystream(key, nonce)),
        _ => return None,
    };
    Some(Output::ciphertext(message.iter().zip(keystream).map(|(a, b)| a ^ b).collect()))
}

/// Little-endian words.
fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

/// The sum modulo 2^32.
fn sum<const N: usize>(terms: [u32; N]) -> u32 {
    terms.into_iter().fold(0, u32::wrapping_add)
}
