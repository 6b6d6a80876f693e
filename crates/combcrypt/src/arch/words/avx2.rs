//! Word vectors of 256 bits.

use std::arch::x86_64::*;

use super::tiled::{Tiled, declare_vector, reversal, with_intrinsics, words_in_memory};
use super::unit::entry_point;
use super::{Word, WordKernel, WordToken, Words};
use crate::arch::{Block, Features};

#[derive(Clone, Copy)]
pub(crate) struct Token(());

impl Token {
    #[inline]
    pub fn new(features: Features) -> Option<Self> {
        features.has(Features::AVX2).then_some(Self(()))
    }
}

entry_point!(Token, "avx2,bmi1,bmi2");

impl WordToken for Token {
    type U32 = U32x8;
    type U64 = U64x4;

    #[inline(always)]
    fn enter<K: WordKernel<A>, A>(self, args: A) {
        // SAFETY: the token proves every feature that these need.
        unsafe { K::entry(self, args).erase_avx() }
    }
}

declare_vector!(U32x8(__m256i): _mm256_add_epi32, _mm256_xor_si256, _mm256_and_si256, _mm256_or_si256);
declare_vector!(U64x4(__m256i): _mm256_add_epi64, _mm256_xor_si256, _mm256_and_si256, _mm256_or_si256);

/// Declares the part of [`Words`] that differs between word sizes only in names.
macro_rules! words {
    ($word:ty: $splat:ident, $shl:ident, $shr:ident) => {
        words_in_memory!($word);

        with_intrinsics! {
            fn splat(_: Token, word: $word) -> Self {
                Self($splat(word as _))
            }

            fn shl(self, bits: u32) -> Self {
                Self($shl(self.0, _mm_cvtsi32_si128(bits as i32)))
            }

            fn shr(self, bits: u32) -> Self {
                Self($shr(self.0, _mm_cvtsi32_si128(bits as i32)))
            }

            fn swap_bytes(self) -> Self {
                Self(_mm256_shuffle_epi8(self.0, _mm256_broadcastsi128_si256(reversal::<$word>().0)))
            }
        }
    };
}

impl Words for U32x8 {
    words!(u32: _mm256_set1_epi32, _mm256_sll_epi32, _mm256_srl_epi32);
}

impl Words for U64x4 {
    words!(u64: _mm256_set1_epi64x, _mm256_sll_epi64, _mm256_srl_epi64);
}

/// Declares the part of [`Tiled`] that does not depend on the word size.
macro_rules! blocks {
    () => {
        with_intrinsics! {
            fn from_blocks(_: Token, blocks: [Block; 4]) -> Self {
                Self(_mm256_set_m128i(blocks[1].0, blocks[0].0))
            }

            fn block(self, index: usize) -> Block {
                Block(match index {
                    0 => _mm256_castsi256_si128(self.0),
                    _ => _mm256_extracti128_si256::<1>(self.0),
                })
            }
        }
    };
}

impl Tiled<4> for U32x8 {
    blocks!();

    with_intrinsics! {
        fn transpose(tile: [Self; 4]) -> [Self; 4] {
            let [Self(a), Self(b), Self(c), Self(d)] = tile;
            let (ab, cd) = (_mm256_unpacklo_epi32(a, b), _mm256_unpacklo_epi32(c, d));
            let (first, second) = (_mm256_unpacklo_epi64(ab, cd), _mm256_unpackhi_epi64(ab, cd));
            let (ab, cd) = (_mm256_unpackhi_epi32(a, b), _mm256_unpackhi_epi32(c, d));
            let (third, fourth) = (_mm256_unpacklo_epi64(ab, cd), _mm256_unpackhi_epi64(ab, cd));
            [Self(first), Self(second), Self(third), Self(fourth)]
        }
    }
}

impl Tiled<2> for U64x4 {
    blocks!();

    with_intrinsics! {
        fn transpose(tile: [Self; 2]) -> [Self; 2] {
            let [Self(a), Self(b)] = tile;
            [Self(_mm256_unpacklo_epi64(a, b)), Self(_mm256_unpackhi_epi64(a, b))]
        }
    }
}
