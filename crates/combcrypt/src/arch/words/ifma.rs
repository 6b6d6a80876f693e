//! The 52-bit multiplications of AVX-512 IFMA.
//!
//! They lie behind a trait, so that tests can run the same algorithms on any CPU, with plain
//! integers in place of the two instructions.

#![cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]

use super::WordToken;
use crate::arch::Features;

type Vector<M> = <<M as Multiply52>::Token as WordToken>::U64;

/// Multiplies the low 52 bits of the words of two vectors, to products of 104 bits.
pub(crate) trait Multiply52: Copy {
    type Token: WordToken;

    fn token(self) -> Self::Token;
    /// Adds the low 52 bits of each product to `sum`.
    fn add_low(self, sum: Vector<Self>, a: Vector<Self>, b: Vector<Self>) -> Vector<Self>;
    /// Adds the high 52 bits of each product to `sum`.
    fn add_high(self, sum: Vector<Self>, a: Vector<Self>, b: Vector<Self>) -> Vector<Self>;
}

/// Like a [`WordKernel`](super::WordKernel), for work that needs such a multiplier.
pub(crate) trait Kernel52<A> {
    /// Must be `#[inline(always)]`.
    fn run<M: Multiply52>(multiplier: M, args: A);
}

pub(crate) use target::Ifma;

#[cfg(target_arch = "x86_64")]
mod target {
    use std::arch::x86_64::{_mm512_madd52hi_epu64, _mm512_madd52lo_epu64};

    use super::super::avx512::{Token, U64x8};
    use super::{Features, Kernel52, Multiply52};
    use crate::arch::wipe::{Floor, stack_floor};

    /// Proof that the CPU has IFMA, and the rest of the AVX-512 back end.
    #[derive(Clone, Copy)]
    pub(crate) struct Ifma(Token);

    impl Ifma {
        #[inline]
        pub fn new(features: Features) -> Option<Self> {
            Token::new(features).filter(|_| features.has(Features::IFMA)).map(Self)
        }

        /// Runs a kernel with the instructions enabled, then wipes its stack and registers.
        #[inline(always)]
        pub fn run<K: Kernel52<A>, A>(self, args: A) {
            // SAFETY: the token proves every feature that these need.
            unsafe { K::entry(self, args).erase_avx512() }
        }
    }

    trait Entry<A>: Kernel52<A> {
        /// # Safety
        ///
        /// The CPU must have the enabled features, which the token proves.
        #[target_feature(enable = "avx2,bmi1,bmi2,avx512f,avx512bw,avx512vl,avx512ifma")]
        #[inline(never)]
        unsafe fn entry(ifma: Ifma, args: A) -> Floor {
            let floor = stack_floor();
            Self::run(ifma, args);
            floor
        }
    }

    impl<A, K: Kernel52<A>> Entry<A> for K {}

    impl Multiply52 for Ifma {
        type Token = Token;

        #[inline(always)]
        fn token(self) -> Token {
            self.0
        }

        #[inline(always)]
        fn add_low(self, sum: U64x8, a: U64x8, b: U64x8) -> U64x8 {
            // SAFETY: `self` proves the instruction.
            U64x8(unsafe { _mm512_madd52lo_epu64(sum.0, a.0, b.0) })
        }

        #[inline(always)]
        fn add_high(self, sum: U64x8, a: U64x8, b: U64x8) -> U64x8 {
            // SAFETY: `self` proves the instruction.
            U64x8(unsafe { _mm512_madd52hi_epu64(sum.0, a.0, b.0) })
        }
    }
}

#[cfg(not(target_arch = "x86_64"))]
mod target {
    use super::{Features, Kernel52};

    /// No other architecture has the instructions.
    #[derive(Clone, Copy)]
    pub(crate) enum Ifma {}

    impl Ifma {
        #[inline]
        pub fn new(_: Features) -> Option<Self> {
            None
        }

        #[inline(always)]
        pub fn run<K: Kernel52<A>, A>(self, _: A) {
            match self {}
        }
    }
}
