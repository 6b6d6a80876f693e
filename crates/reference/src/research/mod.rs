//! The research modes and RC4. Blocks are big-endian numbers.

mod parallel;
mod sequential;

use crate::aes::Aes;
use crate::{Input, Output, aes_mode, pad_zeros};

/// See [`crate::compute`].
pub fn compute(name: &str, input: &Input<'_>) -> Option<Output> {
    Some(match aes_mode(name)? {
        "cloc" => sequential::cloc(input),
        "silc" => sequential::silc(input),
        "jambu" => sequential::jambu(input),
        "mcoe-g" => sequential::mcoe_g(input),
        "poet" => sequential::poet(input),
        "otr" => parallel::otr(input, false),
        "otr-serial" => parallel::otr(input, true),
        "cobra" => parallel::cobra(input),
        "copa" => parallel::copa(input),
        "julius" => parallel::julius(input),
        _ => return None,
    })
}

fn cipher(key: &[u8]) -> impl Fn(u128) -> u128 + use<> {
    let aes = Aes::new(key);
    move |block| u128::from_be_bytes(aes.encrypt(block.to_be_bytes()))
}

/// Up to 16 bytes, followed by zeros.
fn fill(bytes: &[u8]) -> u128 {
    u128::from_be_bytes(pad_zeros(bytes))
}

/// Up to 16 bytes, followed by a one bit if there is room.
fn pad(bytes: &[u8]) -> u128 {
    fill(bytes) | (1u128 << 127).unbounded_shr(8 * bytes.len() as u32)
}

/// Cuts off the last 1 to `unit` bytes, so that a multiple of `unit` is left.
fn split_last(bytes: &[u8], unit: usize) -> (&[u8], &[u8]) {
    bytes.split_at(bytes.len().saturating_sub(1) / unit * unit)
}

fn blocks(bytes: &[u8]) -> impl Iterator<Item = u128> {
    bytes.chunks(16).map(fill)
}

/// The product in GF(2^128), where bit `i` stands for x^i.
fn mul(a: u128, b: u128) -> u128 {
    (0..128 - a.leading_zeros())
        .rev()
        .fold(0, |product, bit| (product << 1) ^ ((product >> 127) * 0x87) ^ ((a >> bit & 1) * b))
}

/// The product in GCM's bit order.
fn mul_reflected(a: u128, b: u128) -> u128 {
    mul(a.reverse_bits(), b.reverse_bits()).reverse_bits()
}

fn sealed(ciphertext: Vec<u8>, tag: u128) -> Output {
    Output { ciphertext, tag: tag.to_be_bytes().into() }
}
