//! Word vectors of 256 bits.

use std::arch::x86_64::*;

use super::tiled::{
    Tiled, add_product, bytes_in_memory, declare_vector, reversal, with_intrinsics, words_in_memory,
};
use super::unit::entry_point;
use super::{CipherWords, ProductWords, Word, WordKernel, WordToken, Words};
use crate::arch::{Block, Bytes, Features};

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

/// The shuffle that rotates each word left by 8 or 16 `bits`. It is hidden from the compiler,
/// which would make two instructions of the second.
#[inline]
#[target_feature(enable = "avx2")]
fn byte_rotation(bits: u32) -> __m256i {
    const BY_8: u128 = 0x0e0d0c0f_0a09080b_06050407_02010003;
    const BY_16: u128 = 0x0d0c0f0e_09080b0a_05040706_01000302;
    let mut shuffle =
        _mm256_broadcastsi128_si256(Block::from_le(if bits == 8 { BY_8 } else { BY_16 }).0);
    // SAFETY: the template is empty.
    unsafe {
        std::arch::asm!("/* {0} */", inout(ymm_reg) shuffle, options(pure, nomem, nostack, preserves_flags));
    }
    shuffle
}

impl CipherWords for U32x8 {
    const FEW_REGISTERS: bool = true;
    const INDEX_BITS: usize = 2;

    bytes_in_memory!();

    with_intrinsics! {
        fn wrapping_sub(self, other: Self) -> Self {
            Self(_mm256_sub_epi32(self.0, other.0))
        }

        fn wrapping_mul(self, other: Self) -> Self {
            Self(_mm256_mullo_epi32(self.0, other.0))
        }

        fn folded_square(self) -> Self {
            let odd = _mm256_srli_epi64::<32>(self.0);
            let (even, odd) = (_mm256_mul_epu32(self.0, self.0), _mm256_mul_epu32(odd, odd));
            // One half of each square is in its lane already, and the other one lane off.
            let (near, far) = (_mm256_blend_epi32::<0xaa>(even, odd), _mm256_blend_epi32::<0xaa>(odd, even));
            Self(near) ^ Self(_mm256_shuffle_epi32::<0b10_11_00_01>(far))
        }

        fn below(self, other: Self) -> Self {
            let sign = Self::splat(self.token(), 1 << 31);
            Self(_mm256_cmpgt_epi32((other ^ sign).0, (self ^ sign).0))
        }

        fn select(self, table: &[u32; 16]) -> Self {
            let table = _mm256_castsi256_ps(Self::from_fn(self.token(), |lane| table[lane % 4]).0);
            Self(_mm256_castps_si256(_mm256_permutevar_ps(table, self.0)))
        }

        fn slide(self, next: Self, count: usize) -> Self {
            Self(match count {
                1 => _mm256_alignr_epi8::<4>(next.0, self.0),
                2 => _mm256_alignr_epi8::<8>(next.0, self.0),
                _ => _mm256_alignr_epi8::<12>(next.0, self.0),
            })
        }
    }

    #[inline(always)]
    fn rotate_bytes(self, bits: u32) -> Self {
        // SAFETY: the vector proves the instruction.
        Self(unsafe { _mm256_shuffle_epi8(self.0, byte_rotation(bits)) })
    }

    /// Where one shift has to wait for its unit, only one XOR then follows it.
    #[inline(always)]
    fn xor_rotated(self, other: Self, bits: u32) -> Self {
        self ^ other.shr(32 - bits) ^ other.shl(bits)
    }

    #[inline(always)]
    fn gather(self, table: &[Self; 256]) -> Self {
        let token = self.token();
        let entries = (self & Self::splat(token, 255)).shl(Self::LANES.ilog2());
        let indices = entries | Self::from_fn(token, |lane| lane as u32);
        // SAFETY: the vector proves the instruction, and each index names a word of one
        // of the 256 entries.
        Self(unsafe { _mm256_i32gather_epi32::<4>(table.as_ptr().cast(), indices.0) })
    }
}

add_product!(__m256i, ymm_reg, "avx2", _mm256_mul_epu32, _mm256_add_epi64);

impl ProductWords for U64x4 {
    with_intrinsics! {
        fn add_product(self, a: Self, b: Self) -> Self {
            Self(add_product(self.0, a.0, b.0))
        }

        fn if_above(self, bound: u64, then: Self, otherwise: Self) -> Self {
            let above = _mm256_cmpgt_epi64(self.0, _mm256_set1_epi64x(bound as i64));
            Self(_mm256_blendv_epi8(otherwise.0, then.0, above))
        }
    }

    #[inline(always)]
    fn load_halves(token: Token, bytes: Bytes<'_>) -> [Self; 2] {
        super::tiled::load_halves(bytes, token)
    }
}
