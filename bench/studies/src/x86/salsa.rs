//! Salsa20/12 within one stream, and an altered cipher with two whole-byte rotations.
//! The altered one has had no analysis and must not be used.

use std::arch::x86_64::*;
use std::hint::black_box;

use anyhow::ensure;
use combcrypt::hazmat::SALSA20_12;

use super::{Row, cast, keystream, rotate, timed};
use crate::table::Table;

const WORDS: usize = 1024;
/// The state by diagonals: each vector holds one operand of four quarter-rounds.
const DIAGONALS: [[usize; 4]; 4] = [[0, 5, 10, 15], [4, 9, 14, 3], [8, 13, 2, 7], [12, 1, 6, 11]];

const fn rotations(altered: bool) -> [u32; 4] {
    if altered { [8, 9, 13, 16] } else { [7, 9, 13, 18] }
}

/// For the key and nonce of [`keystream`].
fn first_state() -> [u32; 16] {
    let mut state = [0x0707_0707; 16];
    for (at, word) in DIAGONALS[0].into_iter().zip(b"expand 32-byte k".as_chunks().0) {
        state[at] = u32::from_le_bytes(*word);
    }
    state[6..10].copy_from_slice(&[0x0101_0101, 0x0101_0101, 0, 0]);
    state
}

#[inline(never)]
fn scalar<const ALTERED: bool>(mut state: [u32; 16], data: &mut [u32; WORDS]) {
    let quarter = |x: &mut [u32; 16], at: [usize; 4]| {
        for (step, bits) in rotations(ALTERED).into_iter().enumerate() {
            x[at[(step + 1) % 4]] ^=
                x[at[step]].wrapping_add(x[at[(step + 3) % 4]]).rotate_left(bits);
        }
    };
    for block in data.as_chunks_mut::<16>().0 {
        let mut x = state;
        for _ in 0..6 {
            for column in 0..4 {
                quarter(&mut x, [0, 4, 8, 12].map(|down| (5 * column + down) % 16));
            }
            for row in 0..4 {
                quarter(&mut x, [0, 1, 2, 3].map(|across| 4 * row + (row + across) % 4));
            }
        }
        for at in 0..16 {
            block[at] ^= x[at].wrapping_add(state[at]);
        }
        state[8] += 1;
    }
}

#[inline(never)]
#[target_feature(enable = "avx2")]
fn vector<const ALTERED: bool>(state: [u32; 16], data: &mut [u32; WORDS]) {
    let mut state: [__m128i; 4] = DIAGONALS.map(|diagonal| cast(diagonal.map(|at| state[at])));
    let bits = rotations(ALTERED);
    for block in data.as_chunks_mut::<4>().0.as_chunks_mut::<4>().0 {
        let [mut a, mut b, mut c, mut d] = state;
        for _ in 0..12 {
            b = _mm_xor_si128(b, rotate(_mm_add_epi32(a, d), bits[0]));
            c = _mm_xor_si128(c, rotate(_mm_add_epi32(b, a), bits[1]));
            d = _mm_xor_si128(d, rotate(_mm_add_epi32(c, b), bits[2]));
            a = _mm_xor_si128(a, rotate(_mm_add_epi32(d, c), bits[3]));
            // Transposes the state, so that columns and rows take turns.
            (b, c, d) = (
                _mm_shuffle_epi32(d, 0x39),
                _mm_shuffle_epi32(c, 0x4e),
                _mm_shuffle_epi32(b, 0x93),
            );
        }
        let add = |vector, index: usize| _mm_add_epi32(vector, state[index]);
        let sums = [add(a, 0), add(b, 1), add(c, 2), add(d, 3)];
        for (row, words) in block.iter_mut().enumerate() {
            // The word in a column comes from the diagonal `row - column`.
            let low = _mm_blend_epi32(sums[row], sums[(row + 3) % 4], 0b0010);
            let high = _mm_blend_epi32(sums[(row + 2) % 4], sums[(row + 1) % 4], 0b1000);
            *words = cast(_mm_xor_si128(cast(*words), _mm_blend_epi32(low, high, 0b1100)));
        }
        state[2] = _mm_add_epi32(state[2], cast(1_u128));
    }
}

#[target_feature(enable = "avx2")]
fn row<const ALTERED: bool>(name: &'static str) -> anyhow::Result<Row> {
    let (state, mut plain, mut wide) = (first_state(), [0; WORDS], [0; WORDS]);
    scalar::<ALTERED>(state, &mut plain);
    vector::<ALTERED>(state, &mut wide);
    ensure!(plain == wide && (plain[..] == keystream(&SALSA20_12)?) != ALTERED, "{name} is wrong");
    let plain = move || {
        scalar::<ALTERED>(black_box(state), black_box(&mut plain));
        4 * WORDS
    };
    let wide = move || {
        vector::<ALTERED>(black_box(state), black_box(&mut wide));
        4 * WORDS
    };
    Ok((name, vec![Box::new(plain), Box::new(wide)]))
}

#[target_feature(enable = "avx2")]
pub fn study() -> anyhow::Result<Table> {
    let rows = [row::<false>("Salsa20/12")?, row::<true>("Altered: rotations 8, 9, 13, 16")?];
    Ok(timed(&["Cycles per byte", "Scalar", "One block by diagonals"], rows))
}
