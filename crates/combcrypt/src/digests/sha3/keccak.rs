//! The permutation Keccak-f\[1600\] (FIPS 202, section 3), written once over word vectors.
//!
//! The state is 25 words of 64 bits, and the word in column `x` of row `y` has the index
//! `x + 5 * y`. The standard calls these words lanes, but here a lane is one message's part
//! of a vector.

use crate::arch::words::Words;

/// The words in a state.
pub(super) const WORDS: usize = 25;

/// How far ρ rotates each word.
#[rustfmt::skip]
const OFFSETS: [u32; WORDS] = [
     0,  1, 62, 28, 27,
    36, 44,  6, 55, 20,
     3, 10, 43, 25, 39,
    41, 45, 15, 21,  8,
    18,  2, 61, 56, 14,
];

/// What ι adds in each round.
#[rustfmt::skip]
static ROUND_CONSTANTS: [u64; 24] = [
    0x0000000000000001, 0x0000000000008082, 0x800000000000808a, 0x8000000080008000,
    0x000000000000808b, 0x0000000080000001, 0x8000000080008081, 0x8000000000008009,
    0x000000000000008a, 0x0000000000000088, 0x0000000080008009, 0x000000008000000a,
    0x000000008000808b, 0x800000000000008b, 0x8000000000008089, 0x8000000000008003,
    0x8000000000008002, 0x8000000000000080, 0x000000000000800a, 0x800000008000000a,
    0x8000000080008081, 0x8000000000008080, 0x0000000080000001, 0x8000000080008008,
];

#[inline(always)]
pub(super) fn permute<V: Words<Word = u64>>(state: &mut [V; WORDS]) {
    // A round moves every word, so two of them go there and back without a copy.
    for &[first, second] in ROUND_CONSTANTS.as_chunks().0 {
        *state = round(&round(state, first), second);
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn round<V: Words<Word = u64>>(a: &[V; WORDS], constant: u64) -> [V; WORDS] {
    // θ adds to each word the parities of the two columns beside it.
    let (mut parity, mut theta) = ([a[0]; 5], [a[0]; 5]);
    unroll!(x < 5 => {
        parity[x] = a[x].xor3(a[x + 5], a[x + 10]).xor3(a[x + 15], a[x + 20]);
    });
    unroll!(x < 5 => { theta[x] = parity[(x + 4) % 5] ^ parity[(x + 1) % 5].rotate_left(1) });

    let mut next = *a;
    unroll!(y < 5 => {
        // π gathers the row from five columns, and ρ rotates each word.
        let mut row = [a[0]; 5];
        unroll!(x < 5 => {
            let column = (x + 3 * y) % 5;
            let (word, bits) = (a[column + 5 * x] ^ theta[column], OFFSETS[column + 5 * x]);
            row[x] = if bits == 0 { word } else { word.rotate_left(bits) };
        });
        // χ mixes the row.
        unroll!(x < 5 => { next[x + 5 * y] = row[x] ^ (!row[(x + 1) % 5] & row[(x + 2) % 5]) });
    });
    next[0] = next[0] ^ V::splat(a[0].token(), constant);
    next
}
