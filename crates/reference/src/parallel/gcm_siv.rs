//! AES-GCM-SIV (RFC 8452).

use crate::aes::Aes;
use crate::{Input, Output, pad_zeros, xor, xor_bytes};

/// `a * b * x^-128` modulo x^128 + x^127 + x^126 + x^121 + 1, where bit `i` stands for x^i.
fn dot(a: u128, b: u128) -> u128 {
    const X_INVERSE: u128 = 1 << 127 | 1 << 126 | 1 << 125 | 1 << 120;
    (0..128).fold(0, |sum, i| {
        let sum = sum ^ (a * (b >> i & 1));
        (sum >> 1) ^ (X_INVERSE * (sum & 1))
    })
}

/// Section 4.
pub fn seal(&Input { key, nonce, aad, message, .. }: &Input<'_>) -> Output {
    let master = Aes::new(key);
    let half =
        |i: u32| master.encrypt(pad_zeros(&[&i.to_le_bytes(), nonce].concat()))[..8].to_vec();
    let derived: Vec<u8> = (0..).flat_map(half).take(16 + key.len()).collect();
    let (h, aes) = (u128::from_le_bytes(pad_zeros(&derived[..16])), Aes::new(&derived[16..]));

    let lengths = [aad, message].map(|s| (8 * s.len() as u64).to_le_bytes()).concat();
    let blocks = [aad, message, &lengths].into_iter().flat_map(|s| s.chunks(16)).map(pad_zeros);
    let polyval = blocks.fold(0, |s, x| dot(s ^ u128::from_le_bytes(x), h));
    let mut s = xor(polyval.to_le_bytes(), pad_zeros(nonce));
    s[15] &= 0x7f;
    let tag = aes.encrypt(s);

    let first = u128::from_le_bytes(tag) | 1 << 127;
    let counter = |j: u32| first >> 32 << 32 | u128::from((first as u32).wrapping_add(j));
    let blocks = message.chunks(16).zip(0..);
    let ciphertext = blocks.flat_map(|(p, j)| xor_bytes(p, &aes.encrypt(counter(j).to_le_bytes())));
    Output { ciphertext: ciphertext.collect(), tag: tag.into() }
}
