//! The experiments on 128-bit x86 vectors, which is what the papers used.

pub mod comb;
pub mod doubling;
pub mod field;
pub mod hc;
pub mod salsa;

use std::arch::x86_64::*;
use std::time::Duration;

use anyhow::ensure;
use combcrypt::{Buffer, hazmat};
use combcrypt_measure::{Subject, compare};

use crate::table::Table;

/// Runs a study if the CPU has the features that all of them enable.
pub fn checked(study: unsafe fn() -> anyhow::Result<Table>) -> anyhow::Result<Table> {
    use std::is_x86_feature_detected as has;
    ensure!(has!("aes") && has!("pclmulqdq") && has!("avx2"), "needs AES-NI, PCLMULQDQ and AVX2");
    // SAFETY: a study is unsafe to call only because it enables those features.
    unsafe { study() }
}

/// A named row of things to time.
type Row = (&'static str, Vec<Box<dyn Subject>>);

/// Times all cells in turns. A star marks one that never had a quiet core.
fn timed(headings: &[&str], rows: impl IntoIterator<Item = Row>) -> Table {
    let (names, rows): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
    let mut subjects: Vec<_> = rows.into_iter().flatten().collect();
    let costs = compare(&mut subjects, Duration::from_millis(200));
    let mut table = Table::new(headings);
    for (name, costs) in names.into_iter().zip(costs.chunks(headings.len() - 1)) {
        let cells = costs.iter().map(|cost| {
            format!("{:.2}{}", cost.cycles_per_byte, if cost.disturbed { "*" } else { "" })
        });
        table.push(name, cells);
    }
    table
}

/// The library's first 4096 bytes of keystream, for a key of sevens and a nonce of ones.
fn keystream(algorithm: &'static hazmat::Algorithm) -> anyhow::Result<Vec<u32>> {
    let key = hazmat::Key::new(algorithm, &vec![7; algorithm.key_len()])?;
    let mut bytes = [0; 4096];
    key.encrypt(&vec![1; algorithm.nonce_len()], Buffer::in_place(&mut bytes))?;
    Ok(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect())
}

/// Types of 16 bytes for which any bits are valid.
trait Plain: Copy {}
impl Plain for __m128i {}
impl Plain for u128 {}
impl Plain for [u8; 16] {}
impl Plain for [u32; 4] {}

#[inline(always)]
fn cast<A: Plain, B: Plain>(value: A) -> B {
    // SAFETY: both types have 16 bytes, and any bits are valid.
    unsafe { std::mem::transmute_copy(&value) }
}

/// Rotates each word left. The compiler makes one byte shuffle of a multiple of 8.
#[inline]
#[target_feature(enable = "avx2")]
fn rotate(words: __m128i, bits: u32) -> __m128i {
    let (left, right) = (_mm_set1_epi32(bits as i32), _mm_set1_epi32(32 - bits as i32));
    _mm_or_si128(_mm_sllv_epi32(words, left), _mm_srlv_epi32(words, right))
}

/// Doubles in GF(2^128) modulo x^128 + x^7 + x^2 + x + 1, as the specifications do.
fn plain_double(value: u128) -> u128 {
    (value << 1) ^ ((value >> 127) * 0x87)
}
