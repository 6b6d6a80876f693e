//! Stream ciphers, one message per lane.
//!
//! A [`Cipher`] says how to start a keystream and how to make its next 64 bytes, on any
//! vector of words. [`batch`] sends each job to one of two drivers: [`across`] gives it a
//! lane, and [`alone`] runs it by itself.
//!
//! [`chacha20`] has drivers of its own, which give out lanes block by block, and
//! [`chacha20_poly1305`] joins it to [`poly1305`].

mod across;
mod alone;
mod batch;
pub(crate) mod chacha20;
pub(crate) mod chacha20_poly1305;
mod hc128;
mod keys;
mod keystream;
mod poly1305;
mod rabbit;
#[cfg(feature = "research")]
pub(crate) mod rc4;
mod salsa20;
mod saved;
mod serpent;
mod sosemanuk;
mod text;

pub(crate) use batch::{pieces, whole};
pub(crate) use hc128::Hc128;
use keystream::Keystream;
pub(crate) use rabbit::Rabbit;
pub(crate) use salsa20::Salsa20;
pub(crate) use saved::begin;
pub(crate) use sosemanuk::Sosemanuk;

use crate::arch::words::{CipherWords, Ifma, MAX_LANES, Scalar, WordToken, WordUnit};
use crate::arch::{Backend, Bytes, Features};
use crate::error::Error;

/// The bytes of keystream that a cipher makes at a time.
const BLOCK: usize = 64;

pub(crate) fn backend(features: Features) -> Backend {
    let backend = WordUnit::best(features).backend::<u32>();
    if Ifma::new(features).is_some() { Backend { name: "avx512-ifma", ..backend } } else { backend }
}

/// A keystream generator. Its methods on vectors must be `#[inline(always)]`.
pub(crate) trait Cipher: Copy {
    /// Everything that the rest of a keystream depends on.
    type State<V: CipherWords>: State<V>;

    /// Whether keystreams that stand at different blocks can advance side by side.
    const MIXES_POSITIONS: bool = true;

    /// Whether the state of 16 lanes suits a small stack. If not, the cipher keeps to AVX2.
    const SMALL_STATE: bool = true;

    fn check_nonce(self, len: usize) -> Result<(), Error>;

    /// Sets the state from each lane's expanded key and checked nonce.
    fn start<'a, V: CipherWords>(
        self,
        state: &mut Self::State<V>,
        key: impl Fn(usize) -> Bytes<'a> + Copy,
        nonce: impl Fn(usize) -> Bytes<'a> + Copy,
    );

    /// Sets the state of a single keystream.
    #[inline(always)]
    fn start_alone<T: WordToken>(
        self,
        _: T,
        state: &mut Self::State<Scalar<u32>>,
        key: Bytes<'_>,
        nonce: Bytes<'_>,
    ) {
        self.start(state, |_| key, |_| nonce);
    }

    /// The next block of each lane's keystream.
    fn next<V: CipherWords>(self, state: &mut Self::State<V>) -> [V; 16];

    /// Puts the next `blocks` blocks of a single keystream into the first rows.
    #[inline(always)]
    fn next_alone<T: WordToken>(
        self,
        _: T,
        state: &mut Self::State<Scalar<u32>>,
        keystream: &mut Keystream,
        blocks: usize,
    ) {
        keystream.fill_by_words(self, state, 0..blocks);
    }

    /// Roughly how many cycles a group takes whose longest message has `blocks` blocks.
    /// The figures are for AVX2, and only decide between the two drivers.
    fn cost_across(self, blocks: usize) -> usize;

    /// The same for one message by itself, on a back end with `lanes` lanes.
    fn cost_alone(self, blocks: usize, lanes: usize) -> usize;
}

/// An array of vectors.
pub(crate) trait State<V>: AsMut<[V]> {
    fn filled(with: V) -> Self;
}

impl<V: Copy, const N: usize> State<V> for [V; N] {
    #[inline(always)]
    fn filled(with: V) -> Self {
        [with; N]
    }
}

/// The two words of each lane's 8-byte nonce.
#[inline(always)]
fn short_nonce<'a, V: CipherWords>(token: V::Token, nonce: impl Fn(usize) -> Bytes<'a>) -> [V; 2] {
    let (mut low, mut high) = ([0; MAX_LANES], [0; MAX_LANES]);
    for lane in 0..V::LANES {
        let nonce = nonce(lane).slice(0, 8);
        low[lane] = u32::from_le_bytes(nonce.array(0));
        high[lane] = u32::from_le_bytes(nonce.array(4));
    }
    [V::load(token, &low), V::load(token, &high)]
}
