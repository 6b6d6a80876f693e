//! What the stream ciphers need of a vector besides [`Words`].

use super::Words;
use crate::arch::{Block, Bytes, Output};

/// Further operations on 32-bit words. All but [`gather`](Self::gather) take the same
/// time for all values.
pub(crate) trait CipherWords: Words<Word = u32> {
    /// Whether the registers hold only 16 such vectors.
    const FEW_REGISTERS: bool = false;
    /// How many bits of an index [`select`](Self::select) reads, from 1 to 4.
    const INDEX_BITS: usize;
    /// Whether it has [`load_masked`](Self::load_masked) and [`store_masked`](Self::store_masked).
    const MASKED: bool = false;

    fn wrapping_sub(self, other: Self) -> Self;
    fn wrapping_mul(self, other: Self) -> Self;
    /// The XOR of the two halves of each word's 64-bit square.
    fn folded_square(self) -> Self;
    /// All ones where `self` is less than `other`, and zero elsewhere.
    fn below(self, other: Self) -> Self;

    /// XORs in `other`, rotated left.
    #[inline(always)]
    fn xor_rotated(self, other: Self, bits: u32) -> Self {
        self ^ other.rotate_left(bits)
    }

    /// Rotates left by 8 or 16 `bits`.
    #[inline(always)]
    fn rotate_bytes(self, bits: u32) -> Self {
        self.rotate_left(bits)
    }

    /// The entry of `table` that each word's low [`INDEX_BITS`](Self::INDEX_BITS) bits
    /// name. The index decides no address.
    fn select(self, table: &[u32; 16]) -> Self;

    /// For each lane, its word of the entry that the lane's low byte names.
    /// **The index decides an address.**
    #[inline(always)]
    fn gather(self, table: &[Self; 256]) -> Self {
        let indices = self.to_array();
        // SAFETY: a vector is `LANES` words and nothing else, and the borrow carries over.
        let words: &[u32] =
            unsafe { std::slice::from_raw_parts(table.as_ptr().cast(), 256 * Self::LANES) };
        Self::from_fn(
            self.token(),
            #[inline(always)]
            |lane| words[indices[lane] as usize % 256 * Self::LANES + lane],
        )
    }

    /// Within each four lanes, drops the first `count` words, from 1 to 3, and appends as
    /// many from the start of `next`. This is for vectors of at least four lanes.
    fn slide(self, next: Self, count: usize) -> Self;

    /// Loads lane `i` from the `i`th little-endian word of `bytes`, which must exist.
    fn load_bytes(token: Self::Token, bytes: Bytes<'_>) -> Self;
    fn store_bytes(self, output: Output<'_>);

    /// Loads the first 64 bytes, with zeros for any that are missing.
    #[inline(always)]
    fn load_masked(_: Self::Token, _: Bytes<'_>) -> Self {
        unreachable!("this back end has no masks")
    }

    /// Stores as many of the 64 bytes as fit.
    #[inline(always)]
    fn store_masked(self, _: Output<'_>) {
        unreachable!("this back end has no masks")
    }

    /// The block in each four lanes. This is for vectors of at least four lanes.
    fn splat_block(token: Self::Token, block: Block) -> Self;

    /// Fills one of the first rows from each four lanes, with 16 bytes of each vector in turn.
    /// This is for vectors of at least four lanes.
    fn store_blocks(vectors: [Self; 4], rows: &mut [[u8; 64]]);

    /// Like [`store_rows`](Words::store_rows) into the first rows of `rows`, but with
    /// stores that are as wide as the vector, so that loads of that width can follow at once.
    fn store_lanes(words: [Self; 16], rows: &mut [[u8; 64]]);
}
