//! GCM (NIST SP 800-38D).

use crate::aes::Aes;
use crate::{Block, Input, Output, pad_zeros, xor};

/// Algorithm 1.
fn multiply(x: u128, y: u128) -> u128 {
    let (mut z, mut v) = (0, y);
    for i in 0..128 {
        z ^= v * (x >> (127 - i) & 1);
        v = (v >> 1) ^ ((0xe1 << 120) * (v & 1));
    }
    z
}

/// GHASH of two strings, each padded with zeros, and then of their lengths in bits.
fn ghash(h: Block, first: &[u8], second: &[u8]) -> Block {
    let lengths = [first, second].map(|s| (8 * s.len() as u64).to_be_bytes()).concat();
    let blocks = [first, second, &lengths].into_iter().flat_map(|s| s.chunks(16)).map(pad_zeros);
    let step = |y, x| multiply(y ^ u128::from_be_bytes(x), u128::from_be_bytes(h));
    blocks.fold(0, step).to_be_bytes()
}

fn inc32(block: Block) -> Block {
    let value = u128::from_be_bytes(block);
    (value >> 32 << 32 | u128::from((value as u32).wrapping_add(1))).to_be_bytes()
}

/// Algorithm 4.
pub fn seal(aes: &Aes, &Input { nonce, aad, message, .. }: &Input<'_>) -> Output {
    let h = aes.encrypt([0; 16]);
    let j0 = match nonce.len() {
        12 => pad_zeros(&[nonce, &[0, 0, 0, 1]].concat()),
        _ => ghash(h, &[], nonce),
    };
    let counters = std::iter::successors(Some(inc32(j0)), |&counter| Some(inc32(counter)));
    let keystream = counters.flat_map(|counter| aes.encrypt(counter));
    let ciphertext: Vec<u8> = message.iter().zip(keystream).map(|(p, k)| p ^ k).collect();
    let tag = xor(ghash(h, aad, &ciphertext), aes.encrypt(j0));
    Output { ciphertext, tag: tag.into() }
}
