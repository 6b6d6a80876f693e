//! Word vectors of 512 bits, with native rotations and three-way logic.

use std::arch::x86_64::*;

#[cfg(memory_sanitizer)]
use super::ternary::{_mm512_ternarylogic_epi32, _mm512_ternarylogic_epi64};
use super::tiled::{
    Tiled, add_product, bytes_in_memory, declare_vector, reversal, with_intrinsics, words_in_memory,
};
use super::unit::entry_point;
use super::{CipherWords, ProductWords, Word, WordKernel, WordToken, Words};
use crate::arch::{Block, Bytes, Features, Output};

#[derive(Clone, Copy)]
pub(crate) struct Token(());

impl Token {
    #[inline]
    pub fn new(features: Features) -> Option<Self> {
        features.has(Features::AVX2 | Features::AVX512).then_some(Self(()))
    }
}

entry_point!(Token, "avx2,bmi1,bmi2,avx512f,avx512bw,avx512vl");

impl WordToken for Token {
    type U32 = U32x16;
    type U64 = U64x8;

    #[inline(always)]
    fn enter<K: WordKernel<A>, A>(self, args: A) {
        // SAFETY: the token proves every feature that these need.
        unsafe { K::entry(self, args).erase_avx512() }
    }
}

declare_vector!(U32x16(__m512i): _mm512_add_epi32, _mm512_xor_si512, _mm512_and_si512, _mm512_or_si512);
declare_vector!(U64x8(__m512i): _mm512_add_epi64, _mm512_xor_si512, _mm512_and_si512, _mm512_or_si512);

#[inline]
#[target_feature(enable = "avx512f")]
#[cfg_attr(memory_sanitizer, allow(unused_mut))]
fn pin(mut x: __m512i) -> __m512i {
    // MemorySanitizer would take this for a use of the secret.
    #[cfg(not(memory_sanitizer))]
    // SAFETY: the template is empty.
    unsafe {
        std::arch::asm!("/* {0} */", inout(zmm_reg) x, options(nomem, nostack, preserves_flags));
    }
    x
}

/// Declares the part of [`Words`] that differs between word sizes only in names.
macro_rules! words {
    ($word:ty: $splat:ident, $shl:ident, $shr:ident, $rotate:ident, $logic:ident) => {
        words_in_memory!($word);

        with_intrinsics! {
            fn pin(self) -> Self {
                Self(pin(self.0))
            }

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
                Self(_mm512_shuffle_epi8(self.0, _mm512_broadcast_i32x4(reversal::<$word>().0)))
            }

            fn rotate_left(self, bits: u32) -> Self {
                Self($rotate(self.0, $splat(bits as _)))
            }

            fn xor3(self, b: Self, c: Self) -> Self {
                Self($logic::<0x96>(self.0, b.0, c.0))
            }

            fn choose(self, set: Self, clear: Self) -> Self {
                Self($logic::<0xca>(self.0, set.0, clear.0))
            }

            fn majority(self, b: Self, c: Self) -> Self {
                Self($logic::<0xe8>(self.0, b.0, c.0))
            }
        }
    };
}

impl Words for U32x16 {
    words!(u32: _mm512_set1_epi32, _mm512_sll_epi32, _mm512_srl_epi32, _mm512_rolv_epi32, _mm512_ternarylogic_epi32);
}

impl Words for U64x8 {
    words!(u64: _mm512_set1_epi64, _mm512_sll_epi64, _mm512_srl_epi64, _mm512_rolv_epi64, _mm512_ternarylogic_epi64);
}

/// Declares the part of [`Tiled`] that does not depend on the word size.
macro_rules! blocks {
    () => {
        with_intrinsics! {
            fn from_blocks(_: Token, blocks: [Block; 4]) -> Self {
                let low = _mm256_set_m128i(blocks[1].0, blocks[0].0);
                let high = _mm256_set_m128i(blocks[3].0, blocks[2].0);
                Self(_mm512_inserti64x4::<1>(_mm512_castsi256_si512(low), high))
            }

            fn block(self, index: usize) -> Block {
                Block(match index {
                    0 => _mm512_castsi512_si128(self.0),
                    1 => _mm512_extracti32x4_epi32::<1>(self.0),
                    2 => _mm512_extracti32x4_epi32::<2>(self.0),
                    _ => _mm512_extracti32x4_epi32::<3>(self.0),
                })
            }
        }
    };
}

impl Tiled<4> for U32x16 {
    blocks!();

    with_intrinsics! {
        fn transpose(tile: [Self; 4]) -> [Self; 4] {
            let [Self(a), Self(b), Self(c), Self(d)] = tile;
            let (ab, cd) = (_mm512_unpacklo_epi32(a, b), _mm512_unpacklo_epi32(c, d));
            let (first, second) = (_mm512_unpacklo_epi64(ab, cd), _mm512_unpackhi_epi64(ab, cd));
            let (ab, cd) = (_mm512_unpackhi_epi32(a, b), _mm512_unpackhi_epi32(c, d));
            let (third, fourth) = (_mm512_unpacklo_epi64(ab, cd), _mm512_unpackhi_epi64(ab, cd));
            [Self(first), Self(second), Self(third), Self(fourth)]
        }

        fn interleave(vectors: [Self; 4]) -> [Self; 4] {
            let mut all = vectors;
            for _ in 0..2 {
                let [Self(a), Self(b), Self(c), Self(d)] = all;
                let even = [_mm512_shuffle_i32x4::<0x88>(a, b), _mm512_shuffle_i32x4::<0x88>(c, d)];
                let odd = [_mm512_shuffle_i32x4::<0xdd>(a, b), _mm512_shuffle_i32x4::<0xdd>(c, d)];
                all = [Self(even[0]), Self(even[1]), Self(odd[0]), Self(odd[1])];
            }
            all
        }
    }
}

impl Tiled<2> for U64x8 {
    blocks!();

    with_intrinsics! {
        fn transpose(tile: [Self; 2]) -> [Self; 2] {
            let [Self(a), Self(b)] = tile;
            [Self(_mm512_unpacklo_epi64(a, b)), Self(_mm512_unpackhi_epi64(a, b))]
        }
    }
}

impl CipherWords for U32x16 {
    const INDEX_BITS: usize = 4;
    const MASKED: bool = true;

    bytes_in_memory!();

    #[inline(always)]
    fn load_masked(_: Token, bytes: Bytes<'_>) -> Self {
        // SAFETY: the token proves the instructions, and the mask covers only bytes that exist.
        Self(unsafe {
            let mask = _bzhi_u64(!0, bytes.len().min(64) as u32);
            _mm512_maskz_loadu_epi8(mask, bytes.as_ptr().cast())
        })
    }

    #[inline(always)]
    fn store_masked(self, output: Output<'_>) {
        // SAFETY: the vector proves the instructions, and the mask covers only cells that exist.
        unsafe {
            let mask = _bzhi_u64(!0, output.len().min(64) as u32);
            _mm512_mask_storeu_epi8(output.as_ptr().cast(), mask, self.0);
        }
    }

    with_intrinsics! {
        fn wrapping_sub(self, other: Self) -> Self {
            Self(_mm512_sub_epi32(self.0, other.0))
        }

        fn wrapping_mul(self, other: Self) -> Self {
            Self(_mm512_mullo_epi32(self.0, other.0))
        }

        fn folded_square(self) -> Self {
            let odd = _mm512_srli_epi64::<32>(self.0);
            let (even, odd) = (_mm512_mul_epu32(self.0, self.0), _mm512_mul_epu32(odd, odd));
            // One half of each square is in its lane already, and the other one lane off.
            let (near, far) = (_mm512_mask_blend_epi32(0xaaaa, even, odd), _mm512_mask_blend_epi32(0xaaaa, odd, even));
            Self(near) ^ Self(_mm512_shuffle_epi32::<0b10_11_00_01>(far))
        }

        fn below(self, other: Self) -> Self {
            Self(_mm512_maskz_set1_epi32(_mm512_cmplt_epu32_mask(self.0, other.0), -1))
        }

        fn select(self, table: &[u32; 16]) -> Self {
            Self(_mm512_permutexvar_epi32(self.0, Self::load(self.token(), table).0))
        }

        fn slide(self, next: Self, count: usize) -> Self {
            Self(match count {
                1 => _mm512_alignr_epi8::<4>(next.0, self.0),
                2 => _mm512_alignr_epi8::<8>(next.0, self.0),
                _ => _mm512_alignr_epi8::<12>(next.0, self.0),
            })
        }
    }

    #[inline(always)]
    fn gather(self, table: &[Self; 256]) -> Self {
        let token = self.token();
        let entries = (self & Self::splat(token, 255)).shl(Self::LANES.ilog2());
        let indices = entries | Self::from_fn(token, |lane| lane as u32);
        // Two halves fetch as many words as one 512-bit gather, which Bochs refuses to run
        // whenever its indices land in an upper register.
        // SAFETY: the vector proves the instructions, and each index names a word of one
        // of the 256 entries.
        Self(unsafe {
            let (words, high) = (table.as_ptr().cast(), _mm512_extracti64x4_epi64::<1>(indices.0));
            let low = _mm256_i32gather_epi32::<4>(words, _mm512_castsi512_si256(indices.0));
            let high = _mm256_i32gather_epi32::<4>(words, high);
            _mm512_inserti64x4::<1>(_mm512_castsi256_si512(low), high)
        })
    }
}

add_product!(__m512i, zmm_reg, "avx512f", _mm512_mul_epu32, _mm512_add_epi64);

impl ProductWords for U64x8 {
    with_intrinsics! {
        fn add_product(self, a: Self, b: Self) -> Self {
            Self(add_product(self.0, a.0, b.0))
        }

        fn if_above(self, bound: u64, then: Self, otherwise: Self) -> Self {
            let above = _mm512_cmpgt_epu64_mask(self.0, _mm512_set1_epi64(bound as i64));
            Self(_mm512_mask_blend_epi64(above, otherwise.0, then.0))
        }
    }

    #[inline(always)]
    fn load_halves(token: Token, bytes: Bytes<'_>) -> [Self; 2] {
        super::tiled::load_halves(bytes, token)
    }
}
