//! Doubling in GF(2^128). The variants that branch leak the value, and are only for comparison.

use std::arch::asm;
use std::arch::x86_64::*;
use std::hint::black_box;

use anyhow::ensure;
use combcrypt_measure::Subject;

use super::{Row, cast, plain_double, timed};
use crate::table::Table;

/// As many doublings as a message of 2048 bytes needs.
const STEPS: usize = 128;
const START: u128 = 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c834;

#[inline]
#[target_feature(enable = "pclmulqdq,avx2")]
fn shift_and_branch(value: __m128i, top_bit: bool) -> __m128i {
    let carry = _mm_slli_si128(_mm_srli_epi64(value, 63), 8);
    let mut shifted = _mm_or_si128(_mm_slli_epi64(value, 1), carry);
    if top_bit {
        // SAFETY: it does nothing, but keeps the compiler from removing the branch.
        unsafe { asm!("/* {} */", inout(xmm_reg) shifted, options(nomem, nostack)) };
        shifted = _mm_xor_si128(shifted, cast(0x87_u128));
    }
    shifted
}

#[inline(never)]
#[target_feature(enable = "pclmulqdq,avx2")]
fn chain(start: u128, double: impl Fn(__m128i) -> __m128i) -> u128 {
    let mut value = cast(start);
    for _ in 0..black_box(STEPS) {
        value = double(value);
    }
    cast(value)
}

#[target_feature(enable = "pclmulqdq,avx2")]
fn row(
    name: &'static str,
    double: impl Fn(__m128i) -> __m128i + Copy + 'static,
) -> anyhow::Result<Row> {
    let expected = (0..STEPS).fold(START, |value, _| plain_double(value));
    ensure!(chain(START, double) == expected, "{name} is wrong");
    // Both cells make each chain wait for the one before. Only one lets the value change.
    let cell = |keep: u128| -> Box<dyn Subject> {
        let (mut value, keep) = (START, black_box(keep));
        Box::new(move || {
            value = (chain(value, double) & keep) | (START & !keep);
            STEPS
        })
    };
    Ok((name, vec![cell(u128::MAX), cell(0)]))
}

#[target_feature(enable = "pclmulqdq,avx2")]
pub fn study() -> anyhow::Result<Table> {
    // Opaque, or the compiler turns all the tests into the same instruction.
    let (top, zero): (__m128i, __m128i) = black_box((cast(1_u128 << 127), cast(0_u128)));
    let rows = [
        row("Branch on `ptest`", move |v| shift_and_branch(v, _mm_testz_si128(v, top) == 0))?,
        row("Branch on `pmovmskb`", |v| shift_and_branch(v, _mm_movemask_epi8(v) >> 15 != 0))?,
        row("Branch on an extracted word", |v| shift_and_branch(v, _mm_extract_epi64(v, 1) < 0))?,
        row("Branch on compare, then extract", move |v| {
            shift_and_branch(v, _mm_extract_epi8(_mm_cmpgt_epi8(zero, v), 15) != 0)
        })?,
        row("No branch: a mask from the sign bits", |v| {
            let signs = _mm_srai_epi32(_mm_shuffle_epi32(v, 0x13), 31);
            _mm_xor_si128(_mm_add_epi64(v, v), _mm_and_si128(signs, cast(1_u128 << 64 | 0x87)))
        })?,
        row("No branch: a carry-less multiply", |v| {
            let carries = _mm_srli_epi64(v, 63);
            let shifted = _mm_or_si128(_mm_add_epi64(v, v), _mm_slli_si128(carries, 8));
            _mm_xor_si128(shifted, _mm_clmulepi64_si128(carries, cast(0x87_u128), 0x01))
        })?,
    ];
    Ok(timed(&["Cycles per doubling", "Fresh values", "The same 128 values again"], rows))
}
