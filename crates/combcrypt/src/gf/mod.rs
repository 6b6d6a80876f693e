//! Arithmetic in GF(2^128) modulo x^128 + x^7 + x^2 + x + 1, in constant time.

use std::hint::black_box;

use crate::arch::Block;

/// Multiplies a big-endian block by x, as CMAC and OCB do.
pub(crate) fn double(block: Block) -> Block {
    let value = block.to_be();
    let overflow = black_box((value >> 64) as i64 >> 63) as u128;
    Block::from_be(value << 1 ^ (overflow & 0x87))
}
