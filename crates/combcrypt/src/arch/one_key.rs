//! AES calls with the same key in every lane.
//!
//! A load can copy a round key to all lanes of a register, so the schedule is read where it lies.
//! Unlike [`RoundKeys`](super::RoundKeys), a new key then costs nothing before its first call.

use std::marker::PhantomData;

use super::cipher::{Call, Full, no_addend};
use super::register::{LAST_SLOT, slot_of};
use super::{Block, Blocks, Register, SCHEDULE, hint, repeat};

/// One key schedule, for calls on any number of registers.
#[derive(Clone, Copy)]
pub(crate) struct OneKey<'k, R: Register> {
    token: R::Token,
    /// Readable for [`SCHEDULE`] blocks during `'k`.
    schedule: *const Block,
    /// From 10 to 14.
    rounds: usize,
    /// The round keys by slot, if the back end [prepares](Register::PREPARES_KEYS) them.
    prepared: [R; SCHEDULE],
    borrow: PhantomData<&'k [Block]>,
}

impl<'k, R: Register> OneKey<'k, R> {
    /// The schedule that starts at block `at`.
    #[inline(always)]
    pub fn new(token: R::Token, rounds: usize, blocks: &'k [Block], at: usize) -> Self {
        // Keys have 10, 12 or 14 rounds. The range is enough to keep reads in bounds, and quicker to test.
        assert!(matches!(rounds, 10..=14) && at + SCHEDULE <= blocks.len());
        let (schedule, mut prepared) = (&blocks[at..], [R::splat(token, Block::ZERO); SCHEDULE]);
        if const { R::PREPARES_KEYS } {
            for round in 0..rounds + 1 {
                prepared[slot_of(round, rounds)] = R::splat(token, schedule[round]).prepare_key();
            }
        }
        Self { token, schedule: schedule.as_ptr(), rounds, prepared, borrow: PhantomData }
    }

    /// # Safety
    ///
    /// `slot` must be one that `rounds` uses.
    #[inline(always)]
    unsafe fn block(&self, slot: usize) -> Block {
        // SAFETY: such a slot is 0 or at most `rounds` before the last, so this is one of the
        // first `rounds + 1` blocks of the schedule.
        unsafe {
            if slot == 0 {
                *self.schedule
            } else {
                *self.schedule.add(self.rounds).sub(LAST_SLOT - slot)
            }
        }
    }

    /// # Safety
    ///
    /// As for [`block`](Self::block).
    #[inline(always)]
    unsafe fn key(&self, slot: usize) -> R {
        if const { R::PREPARES_KEYS } {
            return self.prepared[slot];
        }
        // SAFETY: the caller vouches for the slot.
        R::splat(self.token, unsafe { self.block(slot) })
    }

    #[inline(always)]
    pub fn encrypt<const N: usize>(&self, blocks: Blocks<R, N>) -> Blocks<R, N> {
        self.interleave::<Full<false>, N>(blocks, |_| {}, no_addend)
    }

    /// The schedule must be an inverse one.
    #[inline(always)]
    pub fn decrypt<const N: usize>(&self, blocks: Blocks<R, N>) -> Blocks<R, N> {
        self.interleave::<Full<true>, N>(blocks, |_| {}, no_addend)
    }

    /// Encrypts `M` blocks in each lane under that lane's key. All must have the same rounds.
    #[inline(always)]
    pub fn encrypt_by_lane<const M: usize>(keys: &[Self], blocks: Blocks<R, M>) -> Blocks<R, M> {
        let (token, rounds) = (keys[0].token, keys[0].rounds);
        unroll!(lane < R::BLOCKS => {
            assert!(keys[lane].rounds == rounds);
        });
        Self::call::<Full<false>, M>(
            blocks,
            rounds,
            #[inline(always)]
            |slot| {
                // SAFETY: `call` asks only for the slots that `rounds` uses.
                let key = |lane: usize| unsafe { keys[lane].block(slot) };
                R::from_fn(token, key).prepare_key()
            },
            |_| {},
            no_addend,
        )
    }

    /// XORs in round key 0, where that is an instruction of its own, for a
    /// [whitened](Call::WHITENED) call. Other values may be XORed in before or after it.
    #[inline(always)]
    pub fn whiten(&self, blocks: Blocks<R, 1>) -> Blocks<R, 1> {
        if const { !R::WHITENS_FIRST } {
            return blocks;
        }
        // SAFETY: every number of rounds uses slot 0.
        (blocks ^ Blocks([unsafe { self.key(0) }])).pin()
    }

    /// Prepares an addend of [`interleave`](Self::interleave), by XORing in the last round key where
    /// that saves an instruction. Other values may be XORed in before or after it.
    #[inline(always)]
    pub fn fold(&self, addend: Blocks<R, 1>) -> Blocks<R, 1> {
        if const { !R::ADDS_LAST_KEY } {
            return addend;
        }
        // SAFETY: every number of rounds uses the last slot.
        addend ^ Blocks([unsafe { self.key(LAST_SLOT) }])
    }

    /// A call with `between(0)` to `between(8)` among its rounds, for work that can run beside them.
    ///
    /// If `addend(n, 0)` gives a value that has been through [`fold`](Self::fold), that value is
    /// XORed into register `n` of the result.
    #[inline(always)]
    pub fn interleave<C: Call, const N: usize>(
        &self,
        blocks: Blocks<R, N>,
        between: impl FnMut(usize),
        addend: impl Fn(usize, usize) -> Option<Blocks<R, 1>>,
    ) -> Blocks<R, N> {
        Self::call::<C, N>(
            blocks,
            self.rounds,
            #[inline(always)]
            // SAFETY: `call` asks only for the slots that `rounds` uses.
            |slot| unsafe { self.key(slot) },
            between,
            addend,
        )
    }

    /// Takes its round keys from `key(slot)`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn call<C: Call, const N: usize>(
        mut blocks: Blocks<R, N>,
        rounds: usize,
        key: impl Fn(usize) -> R,
        mut between: impl FnMut(usize),
        addend: impl Fn(usize, usize) -> Option<Blocks<R, 1>>,
    ) -> Blocks<R, N> {
        // Otherwise the keys would be hoisted out of the caller's loop, only to be spilled.
        hint::forget_memory();
        let mut sets = repeat([blocks.0[0]]);
        unroll!(n < N => {
            sets[n] = [blocks.0[n]];
        });
        let sets = R::cipher::<C, 1, N>(
            sets,
            rounds,
            #[inline(always)]
            |slot, _| key(slot),
            #[inline(always)]
            |sets, round| {
                // In a plain wide call, a few pins are enough to keep the registers side by side.
                if const { C::PACED || R::ROOMY && N > 1 }
                    || const { !C::WHITENED && N >= 4 } && round % 4 == 0
                {
                    unroll!(n < N => {
                        sets[n][0] = sets[n][0].pin();
                    });
                }
                between(round);
            },
            #[inline(always)]
            |n, _| addend(n, 0).map(|part| part.0[0]),
        );
        unroll!(n < N => {
            blocks.0[n] = sets[n][0];
        });
        blocks
    }
}
