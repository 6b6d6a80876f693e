//! The compression functions (FIPS 180-4, section 6), written once over word vectors.

use std::marker::PhantomData;

use crate::arch::sha::constants::{SHA1_K, SHA256_K, SHA512_K};
use crate::arch::sha::{Compress, Groups, walk};
use crate::arch::words::{Portable, Word, WordKernel, WordToken, WordUnit, Words};
use crate::arch::{Bytes, Features, Output, hint};

/// A compression function, for any number of lanes.
pub(super) trait Rounds {
    type Word: Word;

    /// Mixes a block into the state. `w` starts as the block, and holds the last 16 words
    /// of the message schedule from then on.
    fn compress<V: Words<Word = Self::Word>>(state: &mut [V; 8], w: [V; 16]);
}

pub(super) struct Sha1;

impl Rounds for Sha1 {
    type Word = u32;

    #[inline(always)]
    fn compress<V: Words<Word = u32>>(state: &mut [V; 8], mut w: [V; 16]) {
        let [mut a, mut b, mut c, mut d, mut e, ..] = *state;
        let mut k = a;
        unrolled!(fifth in [0 1 2 3 4] {
            unrolled!(i in 0..16 {
                let t = 16 * fifth + i;
                if t >= 16 {
                    let sum = w[(i + 13) % 16].xor3(w[(i + 8) % 16], w[(i + 2) % 16]) ^ w[i];
                    w[i] = sum.rotate_left(1).pin();
                }
                let f = match t / 20 {
                    0 => b.choose(c, d),
                    2 => b.majority(c, d),
                    _ => b.xor3(c, d),
                };
                if t.is_multiple_of(20) {
                    // Fetched here, or all four would hold on to a vector register each.
                    let table = if V::LANES > 1 { hint::opaque(&SHA1_K) } else { &SHA1_K };
                    k = V::splat(a.token(), table[t / 20]);
                }
                let new = e + k + w[i] + f + a.rotate_left(5);
                (a, b, c, d, e) = (new.pin(), a, b.rotate_left(30), c, d);
            });
        });
        feed_forward(state, [a, b, c, d, e]);
    }
}

/// What SHA-256 and SHA-512 differ in.
pub(super) trait Sha2 {
    type Word: Word;

    const K: &'static [Self::Word];
    /// The three rotations of Σ0 and of Σ1.
    const BIG_SIGMA: [[u32; 3]; 2];
    /// The two rotations and the shift of σ0 and of σ1.
    const SMALL_SIGMA: [[u32; 3]; 2];
}

pub(super) struct Sha256;

impl Sha2 for Sha256 {
    type Word = u32;

    const K: &'static [u32] = &SHA256_K;
    const BIG_SIGMA: [[u32; 3]; 2] = [[2, 13, 22], [6, 11, 25]];
    const SMALL_SIGMA: [[u32; 3]; 2] = [[7, 18, 3], [17, 19, 10]];
}

pub(super) struct Sha512;

impl Sha2 for Sha512 {
    type Word = u64;

    const K: &'static [u64] = &SHA512_K;
    const BIG_SIGMA: [[u32; 3]; 2] = [[28, 34, 39], [14, 18, 41]];
    const SMALL_SIGMA: [[u32; 3]; 2] = [[1, 8, 7], [19, 61, 6]];
}

impl<S: Sha2> Rounds for S {
    type Word = S::Word;

    #[inline(always)]
    fn compress<V: Words<Word = S::Word>>(state: &mut [V; 8], mut w: [V; 16]) {
        let (mut mixed, mut k) = (*state, S::K);
        // Weaving the schedule into the rounds pays only on vectors of 64-bit words.
        while const { V::LANES > 1 && S::Word::BYTES == 8 } && k.len() >= 32 {
            unrolled!(i in 0..16 {
                mixed = round::<S, V>(mixed, k[i], w[i]);
                w[i] = next_word::<S, V>(&w, i);
            });
            k = &k[16..];
        }
        loop {
            unrolled!(i in 0..16 { mixed = round::<S, V>(mixed, k[i], w[i]) });
            if k.len() < 32 {
                break;
            }
            unrolled!(i in 0..16 { w[i] = next_word::<S, V>(&w, i) });
            k = &k[16..];
        }
        feed_forward(state, mixed);
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn round<S: Sha2, V: Words<Word = S::Word>>(state: [V; 8], k: S::Word, w: V) -> [V; 8] {
    let [a, b, c, d, e, f, g, h] = state;
    let t1 = h + V::splat(a.token(), k) + w + e.choose(f, g) + big_sigma(e, S::BIG_SIGMA[1]);
    let t2 = a.majority(b, c) + big_sigma(a, S::BIG_SIGMA[0]);
    [t1 + t2, a, b, c, d + t1, e, f, g]
}

/// The word of the schedule that replaces `w[i]`, 16 rounds later.
#[cfg_attr(not(debug_assertions), inline(always))]
fn next_word<S: Sha2, V: Words>(w: &[V; 16], i: usize) -> V {
    let early = w[i] + small_sigma(w[(i + 1) % 16], S::SMALL_SIGMA[0]);
    early + w[(i + 9) % 16] + small_sigma(w[(i + 14) % 16], S::SMALL_SIGMA[1])
}

#[inline(always)]
fn big_sigma<V: Words>(x: V, [p, q, r]: [u32; 3]) -> V {
    x.rotate_right(p).xor3(x.rotate_right(q), x.rotate_right(r))
}

#[inline(always)]
fn small_sigma<V: Words>(x: V, [p, q, shift]: [u32; 3]) -> V {
    x.rotate_right(p).xor3(x.rotate_right(q), x.shr(shift))
}

#[inline(always)]
fn feed_forward<V: Words, const N: usize>(state: &mut [V; 8], mixed: [V; N]) {
    for i in 0..N {
        state[i] = state[i] + mixed[i];
    }
}

#[inline(always)]
fn swap_bytes<V: Words, const N: usize>(mut words: [V; N]) -> [V; N] {
    for i in 0..N {
        words[i] = words[i].swap_bytes();
    }
    words
}

/// The rounds `R` on the vectors of the back end `T`.
struct OnWords<R, T>(T, PhantomData<R>);

type Vector<R, T> = <<R as Rounds>::Word as Word>::Vector<T>;

impl<R: Rounds, T: WordToken> Compress for OnWords<R, T> {
    type State = [Vector<R, T>; 8];

    const LANES: usize = Vector::<R, T>::LANES;

    #[inline(always)]
    fn load<'a>(&self, chain: impl Fn(usize) -> Bytes<'a>) -> Self::State {
        swap_bytes(Words::load_rows(self.0, chain))
    }

    #[inline(always)]
    fn store<'a>(&self, state: &Self::State, chain: impl Fn(usize) -> Output<'a>) {
        Words::store_rows(swap_bytes(*state), chain);
    }

    #[inline(always)]
    fn compress<'a, const SHARED: bool>(
        &self,
        state: &mut Self::State,
        block: impl Fn(usize) -> Bytes<'a>,
    ) {
        R::compress(state, swap_bytes(Words::load_rows(self.0, block)));
    }
}

impl<R: Rounds, const B: usize> WordKernel<Groups<'_, '_, B>> for R {
    #[inline(always)]
    fn run<T: WordToken>(token: T, groups: Groups<'_, '_, B>) {
        walk(OnWords::<R, T>(token, PhantomData), groups);
    }
}

/// Runs groups on the widest vectors, or lone tasks on ordinary registers.
pub(super) fn run<R: Rounds, const B: usize>(features: Features, groups: Groups<'_, '_, B>) {
    match groups.lanes {
        1 => Portable.enter::<R, _>(groups),
        _ => WordUnit::best(features).run::<R, _>(groups),
    }
}
