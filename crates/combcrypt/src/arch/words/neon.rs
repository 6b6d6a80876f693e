//! Word vectors of 128 bits on Arm.

use std::arch::aarch64::*;

use super::tiled::{Tiled, bytes_in_memory, declare_vector, with_intrinsics, words_in_memory};
use super::unit::entry_point;
use super::{CipherWords, ProductWords, Word, WordKernel, WordToken, Words};
use crate::arch::{Block, Bytes, Features};

#[derive(Clone, Copy)]
pub(crate) struct Token(());

impl Token {
    #[inline]
    pub fn new(features: Features) -> Option<Self> {
        features.has(Features::BASELINE).then_some(Self(()))
    }
}

entry_point!(Token, "neon");

impl WordToken for Token {
    type U32 = U32x4;
    type U64 = U64x2;

    #[inline(always)]
    fn enter<K: WordKernel<A>, A>(self, args: A) {
        // SAFETY: the token proves NEON.
        unsafe { K::entry(self, args) }.erase();
    }
}

declare_vector!(U32x4(uint32x4_t): vaddq_u32, veorq_u32, vandq_u32, vorrq_u32);
declare_vector!(U64x2(uint64x2_t): vaddq_u64, veorq_u64, vandq_u64, vorrq_u64);

/// Declares the part of [`Words`] that differs between word sizes only in names.
macro_rules! words {
    ($word:ty: $splat:ident, $count:ident, $shift:ident, $reverse:ident, $select:ident) => {
        words_in_memory!($word);

        with_intrinsics! {
            fn splat(_: Token, word: $word) -> Self {
                Self($splat(word))
            }

            fn shl(self, bits: u32) -> Self {
                Self($shift(self.0, $count(bits as _)))
            }

            fn shr(self, bits: u32) -> Self {
                Self($shift(self.0, $count(-(bits as i32) as _)))
            }

            fn swap_bytes(self) -> Self {
                Self::from_blocks(self.token(), [Block($reverse(self.block(0).0)); 4])
            }

            fn choose(self, set: Self, clear: Self) -> Self {
                Self($select(self.0, set.0, clear.0))
            }
        }

        #[inline(always)]
        fn majority(self, b: Self, c: Self) -> Self {
            (self ^ b).choose(c, b)
        }
    };
}

impl Words for U32x4 {
    words!(u32: vdupq_n_u32, vdupq_n_s32, vshlq_u32, vrev32q_u8, vbslq_u32);
}

impl Words for U64x2 {
    words!(u64: vdupq_n_u64, vdupq_n_s64, vshlq_u64, vrev64q_u8, vbslq_u64);
}

impl Tiled<4> for U32x4 {
    with_intrinsics! {
        fn from_blocks(_: Token, blocks: [Block; 4]) -> Self {
            Self(vreinterpretq_u32_u8(blocks[0].0))
        }

        fn block(self, _: usize) -> Block {
            Block(vreinterpretq_u8_u32(self.0))
        }

        fn transpose(tile: [Self; 4]) -> [Self; 4] {
            let [Self(a), Self(b), Self(c), Self(d)] = tile;
            let (ac, bd) = (vzipq_u32(a, c), vzipq_u32(b, d));
            let (low, high) = (vzipq_u32(ac.0, bd.0), vzipq_u32(ac.1, bd.1));
            [Self(low.0), Self(low.1), Self(high.0), Self(high.1)]
        }
    }
}

impl Tiled<2> for U64x2 {
    with_intrinsics! {
        fn from_blocks(_: Token, blocks: [Block; 4]) -> Self {
            Self(vreinterpretq_u64_u8(blocks[0].0))
        }

        fn block(self, _: usize) -> Block {
            Block(vreinterpretq_u8_u64(self.0))
        }

        fn transpose(tile: [Self; 2]) -> [Self; 2] {
            let [Self(a), Self(b)] = tile;
            [Self(vzip1q_u64(a, b)), Self(vzip2q_u64(a, b))]
        }
    }
}

impl CipherWords for U32x4 {
    const INDEX_BITS: usize = 4;

    bytes_in_memory!();

    with_intrinsics! {
        fn wrapping_sub(self, other: Self) -> Self {
            Self(vsubq_u32(self.0, other.0))
        }

        fn wrapping_mul(self, other: Self) -> Self {
            Self(vmulq_u32(self.0, other.0))
        }

        fn folded_square(self) -> Self {
            let low = vreinterpretq_u32_u64(vmull_u32(vget_low_u32(self.0), vget_low_u32(self.0)));
            let high = vreinterpretq_u32_u64(vmull_high_u32(self.0, self.0));
            Self(vuzp1q_u32(low, high)) ^ Self(vuzp2q_u32(low, high))
        }

        fn below(self, other: Self) -> Self {
            Self(vcltq_u32(self.0, other.0))
        }

        fn select(self, table: &[u32; 16]) -> Self {
            let mut parts = [Block::ZERO.0; 4];
            for i in 0..4 {
                parts[i] = Self::load(self.token(), &table[4 * i..]).block(0).0;
            }
            let table = uint8x16x4_t(parts[0], parts[1], parts[2], parts[3]);
            let entries = vandq_u32(self.0, vdupq_n_u32(15));
            let bytes = Self(vmlaq_n_u32(vdupq_n_u32(0x0302_0100), entries, 0x0404_0404));
            Self(vreinterpretq_u32_u8(vqtbl4q_u8(table, bytes.block(0).0)))
        }

        fn slide(self, next: Self, count: usize) -> Self {
            Self(match count {
                1 => vextq_u32::<1>(self.0, next.0),
                2 => vextq_u32::<2>(self.0, next.0),
                _ => vextq_u32::<3>(self.0, next.0),
            })
        }
    }
}

impl ProductWords for U64x2 {
    with_intrinsics! {
        fn add_product(self, a: Self, b: Self) -> Self {
            Self(vmlal_u32(self.0, vmovn_u64(a.0), vmovn_u64(b.0)))
        }

        fn if_above(self, bound: u64, then: Self, otherwise: Self) -> Self {
            Self(vbslq_u64(vcgtq_u64(self.0, vdupq_n_u64(bound)), then.0, otherwise.0))
        }
    }

    #[inline(always)]
    fn load_halves(token: Token, bytes: Bytes<'_>) -> [Self; 2] {
        super::tiled::load_halves(bytes, token)
    }
}
