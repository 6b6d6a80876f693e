//! AES calls under [`RoundKeys`], shaped by what the compiler knows of them.
//!
//! A branch among the rounds makes the compiler spill the lanes around it. So a loop decides
//! once, outside, and carries the answers in a [`Cipher`], where inlining makes them constants.

use super::register::LAST_SLOT;
use super::{Blocks, Register, RoundKeys, SCHEDULE, hint, repeat};

#[derive(Clone, Copy)]
pub(crate) struct Cipher<'k, R, const N: usize, const HOLDS: bool = false> {
    keys: &'k RoundKeys<R, N>,
    /// With `HOLDS`, copies of the last round keys, which stay in registers. See [`Held`].
    held: &'k [R],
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
    /// The rounds are a loop, with nothing between them.
    const ROLLED: bool = false;
}

/// The whole cipher, or with `DECRYPT` its inverse.
pub(crate) struct Full<const DECRYPT: bool>;

impl<const DECRYPT: bool> Call for Full<DECRYPT> {
    const WHITENED: bool = false;
    const INVERSE: bool = DECRYPT;
}

/// Like [`Full`], and [`ROLLED`](Call::ROLLED). That is a fifth of the code, and about as fast
/// where nothing has to run beside the rounds.
pub(super) struct Rolled<const DECRYPT: bool>;

impl<const DECRYPT: bool> Call for Rolled<DECRYPT> {
    const WHITENED: bool = false;
    const INVERSE: bool = DECRYPT;
    const ROLLED: bool = true;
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

/// Round keys that stay in the registers which a loop does not need.
///
/// With a key in each lane, a step loads a register of keys for every AES instruction, and those
/// loads take longer than the instructions. The last round's keys come first, then those before.
pub(crate) struct Held<R>([R; MOST_HELD]);

const MOST_HELD: usize = 24;

impl<R: Register> Held<R> {
    #[inline(always)]
    pub fn new<const N: usize>(aes: Cipher<'_, R, N>) -> Self {
        assert!(MOST_HELD <= 10 * N);
        // SAFETY: every number of rounds uses the last ten slots.
        let key = |at: usize| unsafe { aes.key(LAST_SLOT - at / N, at % N) };
        let mut held = [key(0); MOST_HELD];
        unroll!(row < MOST_HELD / 8 => {
            unroll!(at < 8 => {
                held[8 * row + at] = key(8 * row + at);
            });
        });
        Self(held)
    }
}

impl<'k, R: Register, const N: usize> Cipher<'k, R, N> {
    #[inline(always)]
    pub(super) fn new(keys: &'k RoundKeys<R, N>, shared: bool) -> Self {
        assert!(keys.rounds >= 10);
        Self { keys, held: &[], shared, rounds: keys.rounds }
    }

    /// Takes round keys from `held`, in a loop that needs its `N` registers of lanes and two more.
    #[inline(always)]
    pub fn holding(self, held: &'k Held<R>) -> Cipher<'k, R, N, true> {
        let Self { keys, shared, rounds, .. } = self;
        let registers = if R::ROOMY { 32 } else { 16 };
        let spare = registers - N - 2;
        Cipher { keys, held: &held.0[..spare.min(MOST_HELD)], shared, rounds }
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
}

impl<R: Register, const N: usize, const HOLDS: bool> Cipher<'_, R, N, HOLDS> {
    /// # Safety
    ///
    /// `slot` must be one that `rounds` uses, and `n` less than `N`.
    #[inline(always)]
    unsafe fn key(self, slot: usize, n: usize) -> R {
        if HOLDS && let Some(&key) = self.held.get((LAST_SLOT - slot) * N + n) {
            return key;
        }
        let at = if self.shared { slot } else { n * SCHEDULE + slot };
        // SAFETY: there is a row of slots for each register, and loading the keys initialised those.
        unsafe { *self.keys.slots.as_ptr().cast::<R>().add(at) }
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
        assert!(n < N);
        // SAFETY: every number of rounds uses slot 0.
        (part ^ Blocks([unsafe { self.key(0, n) }])).pin()
    }

    #[inline(always)]
    pub fn encrypt(self, blocks: Blocks<R, N>) -> Blocks<R, N> {
        self.call::<Full<false>, 1>([blocks])[0]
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
        assert!(n < N);
        // SAFETY: every number of rounds uses the last slot.
        addend ^ Blocks([unsafe { self.key(LAST_SLOT, n) }])
    }

    /// Several independent calls per lane, interleaved.
    #[inline(always)]
    pub fn call<C: Call, const M: usize>(self, blocks: [Blocks<R, N>; M]) -> [Blocks<R, N>; M] {
        self.interleave::<C, M>(blocks, |_| {}, no_addend)
    }

    /// Like [`call`](Self::call), with `between(0)` to `between(8)` among the rounds.
    /// `C` must then not be [rolled](Call::ROLLED).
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
        let mut sets = repeat(blocks[0].0);
        unroll!(m < M => {
            sets[m] = blocks[m].0;
        });
        let sets = R::cipher::<C, N, M>(
            sets,
            self.rounds,
            #[inline(always)]
            // SAFETY: back ends ask only for their `N` registers, and the slots that `rounds` uses.
            |slot, n| unsafe { self.key(slot, n) },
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
