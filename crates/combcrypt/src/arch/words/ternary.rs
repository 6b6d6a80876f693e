//! `vpternlog` spelled out, for the MemorySanitizer build alone.
//!
//! The sanitizer does not know this intrinsic, so it reports every secret that enters it,
//! although the instruction neither branches nor touches memory. It does follow secrets through
//! AND, OR and XOR. With these stand-ins it still checks all the code around the instruction.

use std::arch::x86_64::*;

pub(super) use {ternary as _mm512_ternarylogic_epi32, ternary as _mm512_ternarylogic_epi64};

/// Each bit of the result is bit `4a + 2b + c` of `TABLE`.
#[inline]
#[target_feature(enable = "avx512f")]
pub(super) fn ternary<const TABLE: i32>(a: __m512i, b: __m512i, c: __m512i) -> __m512i {
    let bit = |at: i32| _mm512_set1_epi32(-(TABLE >> at & 1));
    let choose = |by, set, clear| {
        _mm512_xor_si512(_mm512_and_si512(_mm512_xor_si512(set, clear), by), clear)
    };
    let pair = |at| choose(c, bit(at + 1), bit(at));
    choose(a, choose(b, pair(6), pair(4)), choose(b, pair(2), pair(0)))
}
