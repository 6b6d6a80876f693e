//! The inner loop for messages of any lengths.
//!
//! ```text
//! give each lane a task
//! loop:
//!     load the chaining values
//!     compress, a block of each lane at a time, until the first task ends
//!     store the chaining values
//!     give each lane whose task has ended the next that waits
//! ```
//!
//! One turn of that loop is a window. Within it no step has a branch, because a lane without a
//! task repeats another's, down to storing the same result.

use std::cell::Cell;
use std::hint::select_unpredictable;
use std::marker::PhantomData;

use super::{Compress, Loop, MAX_LANES};
use crate::arch::{Bytes, Output};

/// A chaining value, and the blocks of `B` bytes that wait to be mixed into it: the whole
/// ones of three runs of bytes, addressed as if they lay end to end.
#[derive(Clone)]
pub(crate) struct Task<'a, const B: usize> {
    /// Half a block of cells.
    chain: *const Cell<u8>,
    /// Half a block: the chaining value after HMAC's outer pad.
    outer: *const u8,
    /// Where each run would start if the earlier ones lay before it.
    origins: [*const u8; 3],
    /// The number of bytes up to the end of each run, and how many are mixed in.
    ends: [usize; 3],
    done: Cell<usize>,
    borrow: PhantomData<Output<'a>>,
}

impl<'a, const B: usize> Task<'a, B> {
    #[inline(always)]
    pub(super) fn new(chain: Output<'a>, outer: Bytes<'a>, runs: [Bytes<'a>; 3]) -> Self {
        let (mut origins, mut ends, mut end) = ([std::ptr::null(); 3], [0; 3], 0);
        for i in 0..3 {
            origins[i] = runs[i].as_ptr().wrapping_sub(end);
            end += runs[i].len() / B * B;
            ends[i] = end;
        }
        let (chain, outer) =
            (chain.slice(0, B / 2).as_ptr().cast(), outer.slice(0, B / 2).as_ptr());
        Self { chain, outer, origins, ends, done: Cell::new(0), borrow: PhantomData }
    }

    #[inline(always)]
    pub fn is_done(&self) -> bool {
        self.done.get() == self.ends[2]
    }

    #[inline(always)]
    pub fn chain(&self) -> Output<'a> {
        // SAFETY: `new` took the pointer from this many cells, which live for `'a`.
        unsafe { std::slice::from_raw_parts(self.chain, B / 2) }.into()
    }

    #[inline(always)]
    pub(super) fn outer(&self) -> Bytes<'a> {
        // SAFETY: `new` took the pointer from this many bytes, which live for `'a`.
        unsafe { Bytes::from_raw(self.outer, B / 2) }
    }

    /// Finds the block that starts at byte `at`, without a branch.
    ///
    /// # Safety
    ///
    /// `at` must be a multiple of `B`, and before the end of the last run.
    #[inline(always)]
    unsafe fn block(&self, at: usize) -> Bytes<'a> {
        let later = select_unpredictable(at < self.ends[1], self.origins[1], self.origins[2]);
        let origin = select_unpredictable(at < self.ends[0], self.origins[0], later);
        // SAFETY: `at` falls within that run, so the block is one of its whole ones.
        unsafe { Bytes::from_raw(origin.wrapping_add(at), B) }
    }
}

/// Mixes the blocks of each task into its chaining value. Tasks of any lengths work, and
/// decreasing ones keep the most lanes busy.
///
/// If half the lanes fall idle with much still to do, it leaves the rest to a narrower unit.
pub(crate) struct Walk<'t, 'a, const B: usize>(pub &'t [Task<'a, B>]);

/// The fewest steps that repay a change of unit.
const WORTH_A_CHANGE: usize = 3;

impl<const B: usize> Loop for Walk<'_, '_, B> {
    #[inline(always)]
    fn run<C: Compress>(self, unit: C, lanes: usize) {
        assert!(C::LANES <= MAX_LANES && lanes <= C::LANES);
        let tasks = self.0;
        // The index of each lane's task. It is past the end if the lane is idle.
        let (mut held, mut next) = ([usize::MAX; MAX_LANES], lanes);
        for lane in 0..C::LANES {
            held[lane] = if lane < lanes { lane } else { usize::MAX };
        }
        loop {
            let oldest = held[..C::LANES].iter().fold(usize::MAX, |least, &index| least.min(index));
            let Some(first) = tasks.get(oldest) else { return };
            let (mut current, mut done) = ([first; MAX_LANES], [0; MAX_LANES]);
            let mut window = usize::MAX;
            for lane in 0..C::LANES {
                let index = select_unpredictable(held[lane] < tasks.len(), held[lane], oldest);
                // SAFETY: either index is that of a task.
                current[lane] = unsafe { tasks.get_unchecked(index) };
                done[lane] = current[lane].done.get();
                window = window.min(current[lane].ends[2] - done[lane]);
            }
            if next > tasks.len() && window >= WORTH_A_CHANGE * B {
                let busy = held[..C::LANES].iter().filter(|&&index| index < tasks.len());
                if 2 * busy.count() <= lanes {
                    return;
                }
            }

            let mut state = unit.load(|lane| current[lane].chain().as_bytes());
            // SAFETY: only whole blocks within the window are asked for, which every lane has.
            let block = |lane: usize, at: usize| unsafe { current[lane].block(done[lane] + at) };
            let mut at = 0;
            while at < window {
                unit.compress::<false>(&mut state, |lane| block(lane, at));
                at += B;
            }
            unit.store(&state, |lane| current[lane].chain());

            for lane in 0..C::LANES {
                current[lane].done.set(done[lane] + window);
                let refill = current[lane].is_done() & (lane < lanes);
                held[lane] = select_unpredictable(refill, next, held[lane]);
                next += usize::from(refill);
            }
        }
    }
}
