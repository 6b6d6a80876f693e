//! Multiplication in GF(2^128), as the chain `y = (y + block) * h` of a polynomial hash.

use std::arch::x86_64::*;
use std::hint::black_box;

use anyhow::ensure;
use combcrypt_measure::Subject;

use super::{Row, cast, plain_double, timed};
use crate::table::Table;

const BLOCKS: usize = 512;
const MANY: usize = 8;

fn plain_multiply(a: u128, b: u128) -> u128 {
    (0..128).rev().fold(0, |sum, bit| plain_double(sum) ^ (a * (b >> bit & 1)))
}

/// The low, middle and high parts of a product. Sums of them can be reduced together.
#[inline]
#[target_feature(enable = "pclmulqdq,avx2")]
fn product<const KARATSUBA: bool>(a: __m128i, b: __m128i) -> [__m128i; 3] {
    let middle = if KARATSUBA {
        let halves = |v| _mm_xor_si128(v, _mm_shuffle_epi32(v, 0x4e));
        _mm_clmulepi64_si128(halves(a), halves(b), 0x00)
    } else {
        _mm_xor_si128(_mm_clmulepi64_si128(a, b, 0x01), _mm_clmulepi64_si128(a, b, 0x10))
    };
    [_mm_clmulepi64_si128(a, b, 0x00), middle, _mm_clmulepi64_si128(a, b, 0x11)]
}

#[inline]
#[target_feature(enable = "pclmulqdq,avx2")]
fn reduce<const KARATSUBA: bool, const SHIFTS: bool>(parts: [__m128i; 3]) -> __m128i {
    let xor = |a, b| _mm_xor_si128(a, b);
    let [low, middle, high] = parts;
    let middle = if KARATSUBA { xor(middle, xor(low, high)) } else { middle };
    if SHIFTS {
        let (low, high) =
            (xor(low, _mm_slli_si128(middle, 8)), xor(high, _mm_srli_si128(middle, 8)));
        let carry = xor(_mm_srli_epi64(high, 63), _mm_srli_epi64(high, 62));
        let carry = xor(carry, _mm_srli_epi64(high, 57));
        let high = xor(high, _mm_srli_si128(carry, 8));
        let shifted = xor(_mm_slli_epi64(high, 1), _mm_slli_epi64(high, 2));
        let shifted = xor(shifted, xor(high, _mm_slli_epi64(high, 7)));
        xor(xor(low, _mm_slli_si128(carry, 8)), shifted)
    } else {
        let modulus = cast(0x87_u128);
        let middle = xor(middle, _mm_clmulepi64_si128(high, modulus, 0x01));
        let folded = _mm_clmulepi64_si128(xor(high, _mm_srli_si128(middle, 8)), modulus, 0x00);
        xor(xor(low, _mm_slli_si128(middle, 8)), folded)
    }
}

/// Hashes `MESSAGES` interleaved messages, reducing once in `STRIDE` blocks. `powers` starts at h.
#[inline(never)]
#[target_feature(enable = "pclmulqdq,avx2")]
fn hash<const KARATSUBA: bool, const SHIFTS: bool, const MESSAGES: usize, const STRIDE: usize>(
    blocks: &[u128],
    powers: &[u128; MANY],
) -> [u128; MESSAGES] {
    let mut sums = [_mm_setzero_si128(); MESSAGES];
    for rows in blocks.as_chunks::<MESSAGES>().0.as_chunks::<STRIDE>().0 {
        for (lane, sum) in sums.iter_mut().enumerate() {
            let mut parts = [_mm_setzero_si128(); 3];
            for row in (0..STRIDE).rev() {
                let block = cast(rows[row][lane]);
                let block = if row == 0 { _mm_xor_si128(block, *sum) } else { block };
                let next = product::<KARATSUBA>(block, cast(powers[STRIDE - 1 - row]));
                for (part, next) in parts.iter_mut().zip(next) {
                    *part = _mm_xor_si128(*part, next);
                }
            }
            *sum = reduce::<KARATSUBA, SHIFTS>(parts);
        }
    }
    sums.map(cast)
}

#[target_feature(enable = "pclmulqdq,avx2")]
fn cell<const KARATSUBA: bool, const SHIFTS: bool, const MESSAGES: usize, const STRIDE: usize>()
-> anyhow::Result<Box<dyn Subject>> {
    let mut rng = fastrand::Rng::with_seed(128);
    let blocks: Vec<u128> = (0..BLOCKS).map(|_| rng.u128(..)).collect();
    let mut powers = [rng.u128(..); MANY];
    for index in 1..MANY {
        powers[index] = plain_multiply(powers[index - 1], powers[0]);
    }
    let expected: [u128; MESSAGES] = std::array::from_fn(|lane| {
        let message = blocks.iter().skip(lane).step_by(MESSAGES);
        message.fold(0, |sum, block| plain_multiply(sum ^ block, powers[0]))
    });
    let run = move || hash::<KARATSUBA, SHIFTS, MESSAGES, STRIDE>(black_box(&blocks), &powers);
    ensure!(run() == expected, "a multiplication is wrong");
    Ok(Box::new(move || {
        black_box(run());
        BLOCKS
    }))
}

#[target_feature(enable = "pclmulqdq,avx2")]
fn row<const KARATSUBA: bool, const SHIFTS: bool>(name: &'static str) -> anyhow::Result<Row> {
    let one = cell::<KARATSUBA, SHIFTS, 1, 1>()?;
    let many = cell::<KARATSUBA, SHIFTS, MANY, 1>()?;
    Ok((name, vec![one, many, cell::<KARATSUBA, SHIFTS, 1, MANY>()?]))
}

#[target_feature(enable = "pclmulqdq,avx2")]
pub fn study() -> anyhow::Result<Table> {
    let rows = [
        row::<true, true>("Karatsuba, reduced by shifts (3 multiplies)")?,
        row::<true, false>("Karatsuba, reduced by multiplies (5)")?,
        row::<false, true>("Schoolbook, reduced by shifts (4)")?,
        row::<false, false>("Schoolbook, reduced by multiplies (6)")?,
    ];
    let headings = ["Cycles per block", "One message", "8 messages", "One, reduced every 8 blocks"];
    Ok(timed(&headings, rows))
}
