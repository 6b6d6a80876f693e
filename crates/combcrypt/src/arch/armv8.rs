//! The Armv8 AES and PMULL instructions on NEON vectors.

use std::arch::aarch64::*;
use std::arch::asm;

use super::register::{LAST_SLOT, each_register, entry_point, middle_rounds};
use super::{Block, Bytes, Features, Kernel, Output, Register};

#[derive(Clone, Copy)]
pub(crate) struct Token(());

impl Token {
    #[inline]
    pub fn new(features: Features) -> Option<Self> {
        features.has(Features::AES).then_some(Self(()))
    }
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Armv8(uint8x16_t);

entry_point!(Armv8, "neon,aes");

/// Declares methods whose body is intrinsics on registers.
macro_rules! intrinsics {
    ($(fn $name:ident($($arg:tt)*) { $($body:tt)* })+) => {$(
        #[inline(always)]
        fn $name($($arg)*) -> Self {
            // SAFETY: a register is made only from a token, which proves the instructions.
            Self(unsafe { $($body)* })
        }
    )+};
}

impl Register for Armv8 {
    type Token = Token;

    const BLOCKS: usize = 1;

    #[inline(always)]
    fn enter<K: Kernel<A>, A, const N: usize>(token: Token, args: A) {
        // SAFETY: the token proves every feature that the entry point enables.
        unsafe { K::entry::<N>(token, args) }.erase();
    }

    #[inline(always)]
    fn token(self) -> Token {
        Token(())
    }

    #[inline(always)]
    fn splat(_: Token, block: Block) -> Self {
        Self(block.0)
    }

    #[inline(always)]
    fn from_fn(_: Token, mut block: impl FnMut(usize) -> Block) -> Self {
        Self(block(0).0)
    }

    #[inline(always)]
    fn block(self, _: usize) -> Block {
        Block(self.0)
    }

    #[inline(always)]
    fn load(_: Token, bytes: Bytes<'_>) -> Self {
        Self(bytes.block(0).0)
    }

    #[inline(always)]
    fn store(self, output: Output<'_>) {
        output.set_block(0, Block(self.0));
    }

    #[inline(always)]
    fn pin(mut self) -> Self {
        // SAFETY: the template is empty.
        unsafe {
            asm!("/* {0:v} */", inout(vreg) self.0, options(nomem, nostack, preserves_flags))
        };
        self
    }

    intrinsics! {
        fn xor(self, other: Self) { veorq_u8(self.0, other.0) }
        fn and(self, other: Self) { vandq_u8(self.0, other.0) }
        fn or(self, other: Self) { vorrq_u8(self.0, other.0) }
        fn add32(self, other: Self) {
            vreinterpretq_u8_u32(vaddq_u32(vreinterpretq_u32_u8(self.0), vreinterpretq_u32_u8(other.0)))
        }
        fn add64(self, other: Self) {
            vreinterpretq_u8_u64(vaddq_u64(vreinterpretq_u64_u8(self.0), vreinterpretq_u64_u8(other.0)))
        }
        fn eq64(self, other: Self) {
            vreinterpretq_u8_u64(vceqq_u64(vreinterpretq_u64_u8(self.0), vreinterpretq_u64_u8(other.0)))
        }
        fn shl64(self, bits: u32) {
            vreinterpretq_u8_u64(vshlq_u64(vreinterpretq_u64_u8(self.0), vdupq_n_s64(bits.into())))
        }
        fn shr64(self, bits: u32) {
            vreinterpretq_u8_u64(vshlq_u64(vreinterpretq_u64_u8(self.0), vdupq_n_s64(-i64::from(bits))))
        }
        fn sign32(self) { vreinterpretq_u8_s32(vshrq_n_s32::<31>(vreinterpretq_s32_u8(self.0))) }
        fn shuffle(self, control: Self) { vqtbl1q_u8(self.0, control.0) }
        fn clmul(self, high: bool, other: Self, other_high: bool) {
            let (a, mut b) = (vreinterpretq_p64_u8(self.0), vreinterpretq_p64_u8(other.0));
            if high != other_high {
                // Hidden, so that both cross products share one swap.
                b = vextq_p64::<1>(b, b);
                asm!("/* {0:v} */", inout(vreg) b, options(pure, nomem, nostack, preserves_flags));
            }
            vreinterpretq_u8_p128(if high {
                vmull_high_p64(a, b)
            } else {
                vmull_p64(vgetq_lane_p64::<0>(a), vgetq_lane_p64::<0>(b))
            })
        }
        fn sub_shift(self) { vaeseq_u8(self.0, vdupq_n_u8(0)) }
        fn inv_mix(self) { vaesimcq_u8(self.0) }
    }

    /// Arm adds the round key first and mixes last. Each `aese` is written next to its
    /// `aesmc`, because cores fuse the pair into one operation.
    #[inline(always)]
    fn cipher<C: crate::arch::Call, const N: usize, const M: usize>(
        mut sets: [[Self; N]; M],
        rounds: usize,
        key: impl Fn(usize, usize) -> Self,
        between: impl FnMut(&mut [[Self; N]; M], usize),
        addend: impl Fn(usize, usize) -> Option<Self>,
    ) -> [[Self; N]; M] {
        macro_rules! full_round {
            ($sets:ident, $slot:expr) => {
                // SAFETY: a register is made only from a token, which proves the instructions.
                each_register!($sets, key($slot), |x, k| unsafe {
                    Self(match C::INVERSE {
                        false => vaesmcq_u8(vaeseq_u8(x.0, k.0)),
                        true => vaesimcq_u8(vaesdq_u8(x.0, k.0)),
                    })
                })
            };
        }
        full_round!(sets, 0);
        middle_rounds::<C, 1, _>(
            &mut sets,
            rounds,
            #[inline(always)]
            |sets, slot| full_round!(sets, slot),
            between,
        );
        // SAFETY: a register is made only from a token, which proves the instructions.
        each_register!(sets, key(LAST_SLOT - 1), |x, k| unsafe {
            Self(if C::INVERSE { vaesdq_u8(x.0, k.0) } else { vaeseq_u8(x.0, k.0) })
        });
        each_register!(sets, key(LAST_SLOT) or addend, |x, k| x.xor(k));
        sets
    }
}
