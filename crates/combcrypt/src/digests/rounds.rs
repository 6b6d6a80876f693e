//! The compression functions of SHA-1 and SHA-2 (FIPS 180-4, section 6), written once over word
//! vectors, and what makes a unit of such a function.

use std::marker::PhantomData;

use crate::arch::sha::constants::{SHA1_K, SHA256_K, SHA512_K};
use crate::arch::sha::{ByteOrder, Compress, Enter, Loop, Work};
use crate::arch::words::{MAX_LANES, Pair, Portable, Word, WordKernel, WordToken, WordUnit, Words};
use crate::arch::{Bytes, Features, Output, hint};

/// A compression function, for any number of lanes.
pub(super) trait Rounds {
    type Word: Word + From<u32>;

    /// The words in a chaining value.
    const WORDS: usize;
    const ORDER: ByteOrder = ByteOrder::Big;
    /// Whether it takes a [`Pair`] of vectors to keep the CPU busy.
    const PAIRED: bool = false;

    /// Mixes a block into the state. `w` starts as the block, and holds the last 16 words
    /// of the message schedule from then on.
    fn compress<V: Words<Word = Self::Word>>(state: &mut [V; 8], w: [V; 16]);
}

pub(super) struct Sha1;

impl Rounds for Sha1 {
    type Word = u32;

    const WORDS: usize = 5;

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
    type Word: Word + From<u32>;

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

    const WORDS: usize = 8;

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
pub(super) fn feed_forward<V: Words, const N: usize>(state: &mut [V; 8], mixed: [V; N]) {
    for i in 0..N {
        state[i] = state[i] + mixed[i];
    }
}

/// Converts between little-endian words and those of the rounds `R`.
#[inline(always)]
fn reorder<R: Rounds, V: Words, const N: usize>(mut words: [V; N]) -> [V; N] {
    for i in 0..if R::ORDER == ByteOrder::Big { N } else { 0 } {
        words[i] = words[i].swap_bytes();
    }
    words
}

/// How many lanes a function runs on a back end whose vectors have `width`.
pub(super) const fn lanes(width: usize, paired: bool) -> usize {
    if paired && width > 1 && 2 * width <= MAX_LANES { 2 * width } else { width }
}

/// The rounds `R` on vectors of the type `V`.
struct OnWords<R, V: Words>(V::Token, PhantomData<R>);

type Vector<R, T> = <<R as Rounds>::Word as Word>::Vector<T>;

impl<R: Rounds, V: Words<Word = R::Word>> Compress for OnWords<R, V> {
    type State = [V; 8];

    const LANES: usize = V::LANES;

    #[inline(always)]
    fn load<'a>(&self, chain: impl Fn(usize) -> Bytes<'a>) -> Self::State {
        reorder::<R, V, 8>(V::load_rows(self.0, chain))
    }

    #[inline(always)]
    fn store<'a>(&self, state: &Self::State, chain: impl Fn(usize) -> Output<'a>) {
        let words @ [a, b, c, d, ..] = reorder::<R, V, 8>(*state);
        if const { R::WORDS == 4 } {
            V::store_rows([a, b, c, d], chain);
        } else {
            V::store_rows(words, chain);
        }
    }

    #[inline(always)]
    fn xor(&self, state: &mut Self::State, other: &Self::State) {
        for i in 0..R::WORDS {
            state[i] = state[i] ^ other[i];
        }
    }

    #[inline(always)]
    fn compress_digest(&self, state: &mut Self::State, digest: &Self::State, len: usize) {
        // Only SHA-2 cuts digests short, and under HMAC by at most two words.
        let words = if R::WORDS < 8 { R::WORDS } else { (len / R::Word::BYTES).clamp(6, 8) };
        let zero = V::splat(self.0, R::Word::ZERO);
        let [one_bit] = reorder::<R, V, 1>([V::splat(self.0, 0x80.into())]);
        let mut w = [zero; 16];
        unrolled!(i in [0 1 2 3 4 5 6 7 8] {
            w[i] = if i < words { digest[i % 8] } else if i == words { one_bit } else { zero };
        });
        let bits = (8 * R::Word::BYTES * (16 + words)) as u32;
        w[if R::ORDER == ByteOrder::Big { 15 } else { 14 }] = V::splat(self.0, bits.into());
        R::compress(state, w);
    }

    #[inline(always)]
    fn compress<'a, const SHARED: bool>(
        &self,
        state: &mut Self::State,
        block: impl Fn(usize) -> Bytes<'a>,
    ) {
        R::compress(state, reorder::<R, V, 16>(V::load_rows(self.0, block)));
    }
}

/// The way into the rounds `R`, on this many lanes.
struct Entry<R>(Features, usize, PhantomData<R>);

/// The kernels for one lane in ordinary registers, and for the back end's vectors.
struct OnScalars<R>(PhantomData<R>);
struct OnVectors<R>(PhantomData<R>);

impl<R: Rounds, L: Loop> WordKernel<L> for OnScalars<R> {
    #[inline(always)]
    fn run<T: WordToken>(_: T, work: L) {
        work.run(OnWords::<R, Vector<R, Portable>>(Portable, PhantomData), 1);
    }
}

impl<R: Rounds, L: Loop> WordKernel<(L, usize)> for OnVectors<R> {
    #[inline(always)]
    fn run<T: WordToken>(token: T, (work, lanes): (L, usize)) {
        // Vectors of one lane are scalars, which have the kernel above.
        if const { self::lanes(Vector::<R, T>::LANES, R::PAIRED) > Vector::<R, T>::LANES } {
            work.run(OnWords::<R, Pair<Vector<R, T>>>(token, PhantomData), lanes);
        } else if const { Vector::<R, T>::LANES > 1 } {
            work.run(OnWords::<R, Vector<R, T>>(token, PhantomData), lanes);
        } else {
            unreachable!("the portable back end has one lane");
        }
    }
}

impl<R: Rounds> Enter for Entry<R> {
    #[inline(always)]
    fn enter(self, work: impl Loop) {
        let Self(features, lanes, _) = self;
        if lanes == 1 {
            super::scalar_unit(features).run::<OnScalars<R>, _>(work);
        } else {
            WordUnit::best(features).run::<OnVectors<R>, _>((work, lanes));
        }
    }
}

/// Runs work on the widest vectors, or a single lane on ordinary registers.
pub(super) fn run<R: Rounds, const B: usize>(
    features: Features,
    lanes: usize,
    work: Work<'_, '_, B>,
) {
    work.run_in(Entry::<R>(features, lanes, PhantomData));
}
