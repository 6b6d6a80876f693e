//! AES calls under [`RoundKeys`], shaped by what the compiler knows of them.
//!
//! A branch among the rounds makes the compiler spill the lanes around it. So a loop decides
//! once, outside, and carries the answers in a [`Cipher`], where inlining makes them constants.

use super::register::LAST_SLOT;
use super::{Block, Blocks, Register, RoundKeys, hint};

#[derive(Clone, Copy)]
pub(crate) struct Cipher<'k, R, const N: usize> {
    keys: &'k RoundKeys<R, N>,
    /// Every register uses the keys of the first.
    shared: bool,
    /// That of the keys, which have been loaded.
    rounds: usize,
}

/// What kind of call [`Cipher::interleave`] makes.
pub(crate) trait Call {
    /// The blocks have been through [`whiten`](Cipher::whiten).
    const WHITENED: bool;
    /// Every register finishes a round before any starts the next. Short of registers, the
    /// compiler may otherwise run them one after another.
    const PACED: bool = false;
    const INVERSE: bool = false;
}

/// The whole cipher, or with `DECRYPT` its inverse.
pub(super) struct Full<const DECRYPT: bool>;

impl<const DECRYPT: bool> Call for Full<DECRYPT> {
    const WHITENED: bool = false;
    const INVERSE: bool = DECRYPT;
}

/// The rest of an encryption, after [`whiten`](Cipher::whiten).
pub(crate) struct Whitened;

impl Call for Whitened {
    const WHITENED: bool = true;
}

/// Like [`Whitened`] in either direction, and [`PACED`](Call::PACED).
pub(crate) struct Paced<const DECRYPT: bool>;

impl<const DECRYPT: bool> Call for Paced<DECRYPT> {
    const WHITENED: bool = true;
    const PACED: bool = true;
    const INVERSE: bool = DECRYPT;
}

/// For a [`Cipher::interleave`] that adds nothing to its results.
#[inline(always)]
pub(super) fn no_addend<R>(_: usize, _: usize) -> Option<Blocks<R, 1>> {
    None
}

impl<'k, R: Register, const N: usize> Cipher<'k, R, N> {
    #[inline(always)]
    pub(super) fn new(keys: &'k RoundKeys<R, N>, shared: bool) -> Self {
        assert!(keys.rounds >= 10);
        Self { keys, shared, rounds: keys.rounds }
    }

    /// For modes that take only 128-bit keys.
    #[inline(always)]
    pub fn aes128(self) -> Self {
        assert!(self.rounds == 10);
        Self { rounds: 10, ..self }
    }

    /// The same shape with other keys, which must have it.
    #[inline(always)]
    pub fn with(self, keys: &'k RoundKeys<R, N>) -> Self {
        assert!(keys.rounds == self.rounds && keys.shared == self.keys.shared);
        Self { keys, ..self }
    }

    /// Whether all lanes are known to have the same key.
    #[inline(always)]
    pub fn is_shared(self) -> bool {
        self.shared
    }

    /// # Safety
    ///
    /// `slot` must be one that `rounds` uses.
    #[inline(always)]
    unsafe fn key(self, slot: usize, n: usize) -> R {
        // SAFETY: loading the keys initialised those slots.
        unsafe { self.keys.slots[if self.shared { 0 } else { n }][slot].assume_init() }
    }

    /// The part of an encryption that can be done ahead: XORing in round key 0, where that
    /// is an instruction of its own. Other values may be XORed in before or after it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn whiten(self, mut blocks: Blocks<R, N>) -> Blocks<R, N> {
        unroll!(n < N => {
            blocks.set_part(n, self.whiten_part(n, blocks.part(n)));
        });
        blocks
    }

    /// [`whiten`](Self::whiten) for register `n` alone.
    #[inline(always)]
    pub fn whiten_part(self, n: usize, part: Blocks<R, 1>) -> Blocks<R, 1> {
        if const { !R::WHITENS_FIRST } {
            return part;
        }
        // SAFETY: every number of rounds uses slot 0.
        (part ^ Blocks([unsafe { self.key(0, n) }])).pin()
    }

    #[inline(always)]
    pub fn encrypt(self, blocks: Blocks<R, N>) -> Blocks<R, N> {
        self.call(false, [blocks])[0]
    }

    /// Finishes what [`whiten`](Self::whiten) began.
    #[inline(always)]
    pub fn encrypt_whitened<const M: usize>(self, blocks: [Blocks<R, N>; M]) -> [Blocks<R, N>; M] {
        self.interleave::<Whitened, M>(blocks, |_| {}, no_addend)
    }

    /// Prepares an addend of [`interleave`](Self::interleave) for register `n`, by XORing in the last
    /// round key where that saves an instruction. Other values may be XORed in before or after.
    #[inline(always)]
    pub fn fold(self, n: usize, addend: Blocks<R, 1>) -> Blocks<R, 1> {
        if const { !R::ADDS_LAST_KEY } {
            return addend;
        }
        // SAFETY: every number of rounds uses the last slot.
        addend ^ Blocks([unsafe { self.key(LAST_SLOT, n) }])
    }

    /// Several independent calls per lane, interleaved. `inverse` must be a constant.
    #[inline(always)]
    pub fn call<const M: usize>(
        self,
        inverse: bool,
        blocks: [Blocks<R, N>; M],
    ) -> [Blocks<R, N>; M] {
        match inverse {
            false => self.interleave::<Full<false>, M>(blocks, |_| {}, no_addend),
            true => self.interleave::<Full<true>, M>(blocks, |_| {}, no_addend),
        }
    }

    /// Like [`call`](Self::call), with `between(0)` to `between(8)` woven into the rounds.
    ///
    /// If `addend(m, n)` gives a value that has been through [`fold`](Self::fold), that value
    /// is XORed into register `n` of result `m`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn interleave<C: Call, const M: usize>(
        self,
        mut blocks: [Blocks<R, N>; M],
        mut between: impl FnMut(usize),
        addend: impl Fn(usize, usize) -> Option<Blocks<R, 1>>,
    ) -> [Blocks<R, N>; M] {
        // Otherwise the keys would be hoisted out of the caller's loop, only to be spilled.
        hint::forget_memory();
        let zero = R::splat(blocks[0].token(), Block::ZERO);
        let mut sets = [blocks[0].0; M];
        unroll!(m < M => {
            sets[m] = blocks[m].0;
        });
        let sets = R::cipher::<C, N, M>(
            sets,
            self.rounds,
            #[inline(always)]
            |slot, n| match slot {
                0 if C::WHITENED && R::WHITENS_FIRST => zero,
                // SAFETY: back ends ask only for the slots that `rounds` uses.
                _ => unsafe { self.key(slot, n) },
            },
            #[inline(always)]
            |sets, round| {
                if const { C::PACED || R::ROOMY && N * M > 1 } {
                    unroll!(m < M => {
                        sets[m] = Blocks(sets[m]).pin().0;
                    });
                }
                between(round);
            },
            #[inline(always)]
            |m, n| addend(m, n).map(|part| part.0[0]),
        );
        unroll!(m < M => {
            // Unpinned, a result that only the next step needs is computed there, with no
            // other register's rounds beside its own.
            blocks[m] = if const { N > 1 } { Blocks(sets[m]).pin() } else { Blocks(sets[m]) };
        });
        blocks
    }
}
