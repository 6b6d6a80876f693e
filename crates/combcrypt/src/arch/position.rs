//! The memory that one step of a walk may touch.

use std::mem::MaybeUninit;

use super::{Block, Blocks, GROUP_LANES, Register, hint, repeat};

/// A pointer for each lane. Only those of the registers in use need be initialised.
pub(super) type Pointers = [MaybeUninit<*mut u8>; GROUP_LANES];

/// A place in a window: `B` blocks in each lane.
pub(crate) struct Position<'w, R: Register, const N: usize, const B: usize, const WRITE: bool> {
    token: R::Token,
    from: &'w Pointers,
    to: &'w Pointers,
    /// A whole number of steps before `last`, or equal to it.
    at: usize,
    last: usize,
}

impl<'w, R: Register, const N: usize, const B: usize, const WRITE: bool>
    Position<'w, R, N, B, WRITE>
{
    /// # Safety
    ///
    /// `at` must be zero or more whole steps before `last`. From there to the end of the
    /// step at `last`, each lane must be able to read `from` and, with `WRITE`, write `to`.
    #[inline(always)]
    pub(super) unsafe fn new(
        token: R::Token,
        from: &'w Pointers,
        to: &'w Pointers,
        at: usize,
        last: usize,
    ) -> Self {
        Self { token, from, to, at: hint::hide(at), last }
    }

    /// Moves to the next step, unless the window ends here.
    #[inline(always)]
    pub fn advance(&mut self) -> bool {
        let more = self.at != self.last;
        if more {
            // Seen as a counter, it would be added to every pointer, doubling their number.
            self.at = hint::hide(self.at + 16 * B);
        }
        more
    }

    /// Calls `step` for this step and each later one in the window.
    #[inline(always)]
    pub fn each_step(mut self, mut step: impl FnMut(&Self)) {
        loop {
            step(&self);
            if !self.advance() {
                break;
            }
        }
    }

    /// The next step, or this one again at the end of the window.
    #[inline(always)]
    pub fn ahead(&self) -> Self {
        Self { at: self.last.min(self.at + 16 * B), ..*self }
    }

    /// The part of block `b` that belongs in register `n`.
    #[inline(always)]
    pub fn load_part(&self, b: usize, n: usize) -> Blocks<R, 1> {
        assert!(b < B && n < N);
        // SAFETY: the block lies within a step, in one of the lanes.
        Blocks::from_fn(self.token, |i| unsafe {
            let lane = self.from[n * R::BLOCKS + i].assume_init();
            lane.wrapping_add(self.at + 16 * b).cast::<Block>().read_unaligned()
        })
    }

    /// Register `n` of every block.
    #[inline(always)]
    pub fn load_parts(&self, n: usize) -> [Blocks<R, 1>; B] {
        let mut parts = repeat(self.load_part(0, n));
        for b in 1..B {
            parts[b] = self.load_part(b, n);
        }
        parts
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn load(&self) -> [Blocks<R, N>; B] {
        let mut blocks = repeat(Blocks::splat(self.token, Block::ZERO));
        unroll!(b < B => {
            unroll!(n < N => {
                // Unpinned, an XOR between this load and a store would be split by lane.
                let part = self.load_part(b, n);
                blocks[b].set_part(n, if const { WRITE } { part.pin() } else { part });
            });
        });
        blocks
    }

    /// Does nothing in a walk that only reads.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn store(&self, blocks: [Blocks<R, N>; B]) {
        unroll!(b < B => {
            unroll!(n < N => {
                self.store_part(b, n, blocks[b].part(n));
            });
        });
    }

    /// The first block XORed with `blocks`, one register at a time, since two vectors might not fit.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn xor(&self, mut blocks: Blocks<R, N>) -> Blocks<R, N> {
        unroll!(n < N => {
            blocks.set_part(n, (self.load_part(0, n).pin() ^ blocks.part(n)).pin());
        });
        blocks
    }

    /// The inverse of [`load_part`](Self::load_part).
    #[inline(always)]
    pub fn store_part(&self, b: usize, n: usize, part: Blocks<R, 1>) {
        assert!(b < B && n < N);
        if const { WRITE } {
            // SAFETY: the block lies within a step, in one of the lanes.
            part.for_each(|i, block| unsafe {
                let lane = self.to[n * R::BLOCKS + i].assume_init();
                lane.wrapping_add(self.at + 16 * b).cast::<Block>().write_unaligned(block);
            });
        }
    }
}
