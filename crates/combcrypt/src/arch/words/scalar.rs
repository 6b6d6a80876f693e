//! The portable back end: a single lane in an ordinary register.

use std::ops::{Add, BitAnd, BitOr, BitXor, Not};

use super::unit::entry_point;
use super::{CipherWords, ProductWords, WordKernel, WordToken, Words};
use crate::arch::{Block, Bytes, Output, wipe};

/// The token that proves nothing.
#[derive(Clone, Copy)]
pub(crate) struct Portable;

entry_point!(Portable);

impl WordToken for Portable {
    type U32 = Scalar<u32>;
    type U64 = Scalar<u64>;

    #[inline(always)]
    fn enter<K: WordKernel<A>, A>(self, args: A) {
        // SAFETY: this entry point enables no features.
        unsafe { K::entry(self, args) }.below(wipe::CALLEES).erase();
    }
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Scalar<W>(pub W);

macro_rules! scalar {
    ($word:ty) => {
        scalar!($word: Add add wrapping_add, BitXor bitxor bitxor, BitAnd bitand bitand, BitOr bitor bitor);

        impl Not for Scalar<$word> {
            type Output = Self;

            #[inline(always)]
            fn not(self) -> Self {
                Self(!self.0)
            }
        }

        impl Words for Scalar<$word> {
            type Word = $word;
            type Token = Portable;

            #[inline(always)]
            fn token(self) -> Portable {
                Portable
            }

            #[inline(always)]
            fn splat(_: Portable, word: $word) -> Self {
                Self(word)
            }

            #[inline(always)]
            fn load(_: Portable, words: &[$word]) -> Self {
                Self(words[0])
            }

            #[inline(always)]
            fn store(self, words: &mut [$word]) {
                words[0] = self.0;
            }

            #[inline(always)]
            fn load_rows<'a, const N: usize>(
                _: Portable,
                mut row: impl FnMut(usize) -> Bytes<'a>,
            ) -> [Self; N] {
                let mut words = [Self(0); N];
                let row = row(0).slice(0, size_of_val(&words));
                for i in 0..N {
                    words[i].0 = <$word>::from_le_bytes(row.array(i * size_of::<$word>()));
                }
                words
            }

            #[inline(always)]
            fn store_rows<'a, const N: usize>(
                words: [Self; N],
                mut row: impl FnMut(usize) -> Output<'a>,
            ) {
                let row = row(0).slice(0, size_of_val(&words));
                for i in 0..N {
                    row.set_array(i * size_of::<$word>(), words[i].0.to_le_bytes());
                }
            }

            #[inline(always)]
            fn shl(self, bits: u32) -> Self {
                Self(self.0 << bits)
            }

            #[inline(always)]
            fn shr(self, bits: u32) -> Self {
                Self(self.0 >> bits)
            }

            #[inline(always)]
            fn swap_bytes(self) -> Self {
                Self(self.0.swap_bytes())
            }

            #[inline(always)]
            fn rotate_left(self, bits: u32) -> Self {
                Self(self.0.rotate_left(bits))
            }
        }
    };
    ($word:ty: $($trait:ident $method:ident $plain:ident),+) => {$(
        impl $trait for Scalar<$word> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$plain(other.0))
            }
        }
    )+};
}

scalar!(u32);
scalar!(u64);

impl CipherWords for Scalar<u32> {
    const INDEX_BITS: usize = 1;

    #[inline(always)]
    fn wrapping_sub(self, other: Self) -> Self {
        Self(self.0.wrapping_sub(other.0))
    }

    #[inline(always)]
    fn wrapping_mul(self, other: Self) -> Self {
        Self(self.0.wrapping_mul(other.0))
    }

    #[inline(always)]
    fn folded_square(self) -> Self {
        let square = u64::from(self.0) * u64::from(self.0);
        Self((square ^ square >> 32) as u32)
    }

    #[inline(always)]
    fn below(self, other: Self) -> Self {
        hidden((u64::from(self.0).wrapping_sub(other.0.into()) >> 32) as u32)
    }

    #[inline(always)]
    fn select(self, table: &[u32; 16]) -> Self {
        hidden((self.0 & 1).wrapping_neg()).choose(Self(table[1]), Self(table[0]))
    }

    #[inline(always)]
    fn slide(self, _: Self, _: usize) -> Self {
        unreachable!("a single lane cannot slide")
    }

    #[inline(always)]
    fn load_bytes(_: Portable, bytes: Bytes<'_>) -> Self {
        Self(u32::from_le_bytes(bytes.array(0)))
    }

    #[inline(always)]
    fn store_bytes(self, output: Output<'_>) {
        output.set_array(0, self.0.to_le_bytes());
    }

    #[inline(always)]
    fn splat_block(_: Portable, _: Block) -> Self {
        unreachable!("a single lane holds no block")
    }

    #[inline(always)]
    fn store_blocks(_: [Self; 4], _: &mut [[u8; 64]]) {
        unreachable!("a single lane holds no block")
    }

    #[inline(always)]
    fn store_lanes(words: [Self; 16], rows: &mut [[u8; 64]]) {
        let row = Output::from(&mut rows[0][..]);
        Self::store_rows(words, |_| row);
    }
}

impl ProductWords for Scalar<u64> {
    #[inline(always)]
    fn add_product(self, a: Self, b: Self) -> Self {
        self + Self(u64::from(a.0 as u32).wrapping_mul(u64::from(b.0 as u32)))
    }

    #[inline(always)]
    fn if_above(self, bound: u64, then: Self, otherwise: Self) -> Self {
        if self.0 > bound { then } else { otherwise }
    }

    #[inline(always)]
    fn load_halves(token: Portable, bytes: Bytes<'_>) -> [Self; 2] {
        Self::load_rows(token, |_| bytes)
    }
}

/// Hides from the compiler that a word is a mask, lest it branch on it.
#[inline(always)]
fn hidden(mut mask: u32) -> Scalar<u32> {
    #[cfg(all(target_arch = "x86_64", not(memory_sanitizer)))]
    // SAFETY: the template is empty.
    unsafe {
        std::arch::asm!("/* {0:e} */", inout(reg) mask, options(pure, nomem, nostack, preserves_flags));
    }
    #[cfg(all(target_arch = "aarch64", not(memory_sanitizer)))]
    // SAFETY: the template is empty.
    unsafe {
        std::arch::asm!("/* {0:w} */", inout(reg) mask, options(pure, nomem, nostack, preserves_flags));
    }
    #[cfg(any(memory_sanitizer, not(any(target_arch = "x86_64", target_arch = "aarch64"))))]
    std::hint::black_box(&mut mask);
    Scalar(mask)
}
