//! The portable back end: a single lane in an ordinary register.

use std::ops::{Add, BitAnd, BitOr, BitXor, Not};

use super::unit::entry_point;
use super::{WordKernel, WordToken, Words};
use crate::arch::{Bytes, Output, wipe};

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
