//! Two vectors that act as one of twice the width.
//!
//! A function whose every step waits for the one before leaves most of the CPU idle. On a pair,
//! the steps of the two halves alternate, and each fills the other's waits.

use std::ops::{Add, BitAnd, BitOr, BitXor, Not};

use super::Words;
use crate::arch::{Bytes, Output};

/// The lanes of the first vector, followed by those of the second.
#[derive(Clone, Copy)]
pub(crate) struct Pair<V>(V, V);

/// Declares methods that apply to each half, given their other vectors or their count of bits.
macro_rules! on_each_half {
    ($($method:ident($($vector:ident),*)),+) => {$(
        #[inline(always)]
        fn $method(self, $($vector: Self),*) -> Self {
            Self(self.0.$method($($vector.0),*), self.1.$method($($vector.1),*))
        }
    )+};
    (bits: $($method:ident),+) => {$(
        #[inline(always)]
        fn $method(self, bits: u32) -> Self {
            Self(self.0.$method(bits), self.1.$method(bits))
        }
    )+};
}

macro_rules! operators {
    ($($trait:ident $method:ident($($other:ident)?)),+) => {$(
        impl<V: Words> $trait for Pair<V> {
            type Output = Self;

            on_each_half!($method($($other)?));
        }
    )+};
}

operators!(Add add(other), BitXor bitxor(other), BitAnd bitand(other), BitOr bitor(other), Not not());

impl<V: Words> Words for Pair<V> {
    type Word = V::Word;
    type Token = V::Token;

    on_each_half!(swap_bytes(), pin(), xor3(b, c), choose(set, clear), majority(b, c));
    on_each_half!(bits: shl, shr, rotate_left);

    #[inline(always)]
    fn token(self) -> V::Token {
        self.0.token()
    }

    #[inline(always)]
    fn splat(token: V::Token, word: V::Word) -> Self {
        Self(V::splat(token, word), V::splat(token, word))
    }

    #[inline(always)]
    fn load(token: V::Token, words: &[V::Word]) -> Self {
        Self(V::load(token, words), V::load(token, &words[V::LANES..]))
    }

    #[inline(always)]
    fn store(self, words: &mut [V::Word]) {
        self.0.store(words);
        self.1.store(&mut words[V::LANES..]);
    }

    #[inline(always)]
    #[expect(clippy::redundant_closure, reason = "the closure forces the call inline")]
    fn load_rows<'a, const N: usize>(
        token: V::Token,
        mut row: impl FnMut(usize) -> Bytes<'a>,
    ) -> [Self; N] {
        let first: [V; N] = V::load_rows(
            token,
            #[inline(always)]
            |lane| row(lane),
        );
        let second: [V; N] = V::load_rows(
            token,
            #[inline(always)]
            |lane| row(V::LANES + lane),
        );
        let mut pairs = [Self(first[0], second[0]); N];
        for i in 0..N {
            pairs[i] = Self(first[i], second[i]);
        }
        pairs
    }

    #[inline(always)]
    fn store_rows<'a, const N: usize>(words: [Self; N], mut row: impl FnMut(usize) -> Output<'a>) {
        let (mut first, mut second) = ([words[0].0; N], [words[0].1; N]);
        for i in 0..N {
            Self(first[i], second[i]) = words[i];
        }
        V::store_rows(first, &mut row);
        V::store_rows(second, |lane| row(V::LANES + lane));
    }
}
