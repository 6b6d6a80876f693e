//! ChaCha20, Poly1305 and their AEAD (RFC 8439), and XChaCha20 (draft-irtf-cfrg-xchacha).

use super::{sum, words};
use crate::{Input, Output, xor_bytes};

const COLUMNS: [[usize; 4]; 4] = [[0, 4, 8, 12], [1, 5, 9, 13], [2, 6, 10, 14], [3, 7, 11, 15]];
const DIAGONALS: [[usize; 4]; 4] = [[0, 5, 10, 15], [1, 6, 11, 12], [2, 7, 8, 13], [3, 4, 9, 14]];

/// The grid before and after the twenty rounds.
fn grids(key: &[u8], last_row: &[u8]) -> [Vec<u32>; 2] {
    let grid = words(&[b"expand 32-byte k", key, last_row].concat());
    let mut x = grid.clone();
    for [a, b, c, d] in [COLUMNS, DIAGONALS].repeat(10).concat() {
        for (to, from, turned, bits) in [(a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7)] {
            x[to] = sum([x[to], x[from]]);
            x[turned] = (x[turned] ^ x[to]).rotate_left(bits);
        }
    }
    [grid, x]
}

/// The keystream to its end. `iv` is the first counter and then the nonce.
pub fn keystream(key: &[u8], iv: &[u8]) -> impl Iterator<Item = u8> {
    (words(iv)[0]..=u32::MAX).flat_map(move |counter| {
        let [grid, x] = grids(key, &[&counter.to_le_bytes(), &iv[4..]].concat());
        (0..16).flat_map(move |i| sum([x[i], grid[i]]).to_le_bytes())
    })
}

/// A number below 2^130 - 5, as its bits from 2^128 up and those below.
type Residue = (u8, u128);

fn add(a: Residue, b: Residue) -> Residue {
    const MODULUS: Residue = (3, u128::MAX - 4);
    let (low, carry) = a.1.overflowing_add(b.1);
    let total = (a.0 + b.0 + u8::from(carry), low);
    if total < MODULUS {
        return total;
    }
    let (low, borrow) = total.1.overflowing_sub(MODULUS.1);
    (total.0 - MODULUS.0 - u8::from(borrow), low)
}

/// Poly1305 of whole blocks, multiplying one bit at a time.
fn poly1305(key: &[u8], message: &[u8]) -> [u8; 16] {
    let [r, s] = [0, 1].map(|half| u128::from_le_bytes(key.as_chunks().0[half]));
    let r = r & 0x0ffffffc_0ffffffc_0ffffffc_0fffffff;
    let mut hash = (0, 0);
    for &block in message.as_chunks().0 {
        let term = add(hash, (1, u128::from_le_bytes(block)));
        hash = (0..128).rev().fold((0, 0), |product, bit| {
            add(add(product, product), if r >> bit & 1 == 1 { term } else { (0, 0) })
        });
    }
    hash.1.wrapping_add(s).to_le_bytes()
}

/// ChaCha20-Poly1305.
pub fn seal(&Input { key, nonce, aad, message, .. }: &Input<'_>) -> Output {
    let stream =
        Vec::from_iter(keystream(key, &[&[0; 4], nonce].concat()).take(64 + message.len()));
    let ciphertext = xor_bytes(message, &stream[64..]);
    let mut covered = Vec::new();
    for part in [aad, &ciphertext] {
        covered.extend(part);
        covered.resize(covered.len().next_multiple_of(16), 0);
    }
    covered.extend([aad.len(), message.len()].iter().flat_map(|&len| (len as u64).to_le_bytes()));
    Output { ciphertext, tag: poly1305(&stream[..32], &covered).into() }
}

/// XChaCha20-Poly1305.
pub fn seal_extended(input: &Input<'_>) -> Output {
    let [_, x] = grids(input.key, &input.nonce[..16]);
    let subkey = Vec::from_iter(x[..4].iter().chain(&x[12..]).flat_map(|word| word.to_le_bytes()));
    seal(&Input { key: &subkey, nonce: &[&[0; 4], &input.nonce[16..]].concat(), ..*input })
}
