//! The inner loop of the hashes: finds each lane's next block, and compresses them all.

use super::{Chain, Compress, Loop, MAX_LANES};
use crate::arch::{Bytes, Output};

/// A chaining value, and the blocks of `B` bytes that wait to be mixed into it: the whole
/// ones of three runs of bytes, addressed as if they lay end to end.
#[derive(Clone, Copy)]
pub(crate) struct Task<'a, const B: usize> {
    chain: &'a Chain,
    /// Where each run would start if the earlier ones lay before it. They live for `'a`.
    origins: [*const [u8; B]; 3],
    /// The number of blocks up to the end of each run.
    ends: [usize; 3],
}

impl<'a, const B: usize> Task<'a, B> {
    #[inline(always)]
    pub fn new(chain: &'a Chain, runs: [Bytes<'a>; 3]) -> Self {
        let (mut origins, mut ends, mut end) = ([std::ptr::null(); 3], [0; 3], 0);
        for i in 0..3 {
            origins[i] = runs[i].as_ptr().cast::<[u8; B]>().wrapping_sub(end);
            end += runs[i].len() / B;
            ends[i] = end;
        }
        Self { chain, origins, ends }
    }

    /// A task that has `blocks` in place of the first two runs, which must be as long.
    #[inline(always)]
    pub fn sibling(&self, chain: &'a Chain, blocks: Bytes<'a>) -> Self {
        assert!(blocks.len() / B == self.ends[1]);
        let start = blocks.as_ptr().cast();
        Self { chain, origins: [start, start, self.origins[2]], ends: self.ends }
    }

    #[inline(always)]
    pub fn steps(&self) -> usize {
        self.ends[2]
    }

    #[inline(always)]
    fn chain(&self) -> Output<'a> {
        self.chain.output()
    }

    /// Finds a block without a branch.
    ///
    /// # Safety
    ///
    /// `step` must be less than [`steps`](Self::steps), and no cell may be written while
    /// the block is in use.
    #[inline(always)]
    unsafe fn block(&self, step: usize) -> Bytes<'a> {
        let run = usize::from(step >= self.ends[0]) + usize::from(step >= self.ends[1]);
        // SAFETY: `step` falls within that run, so the block is one of its whole ones.
        Bytes::from(unsafe { &*self.origins[run].wrapping_add(step) }.as_slice())
    }
}

/// Tasks, to be taken as many at a time as there are lanes.
pub(crate) struct Groups<'t, 'a, const B: usize>(pub &'t [Task<'a, B>]);

impl<const B: usize> Loop for Groups<'_, '_, B> {
    #[inline(always)]
    fn run<C: Compress>(self, unit: C, lanes: usize) {
        walk(unit, self.0, lanes);
    }
}

/// Mixes each task's blocks into its chaining value.
///
/// A group is cut into windows, in which no task ends. Lanes with nothing to do repeat the
/// longest task, down to storing the same result, so that a step has no branches.
#[inline(always)]
fn walk<C: Compress, const B: usize>(unit: C, tasks: &[Task<'_, B>], lanes: usize) {
    assert!(C::LANES <= MAX_LANES && lanes <= C::LANES);
    for tasks in tasks.chunks(lanes) {
        let mut longest = &tasks[0];
        for lane in 1..C::LANES {
            longest =
                tasks.get(lane).filter(|task| task.steps() > longest.steps()).unwrap_or(longest);
        }
        let mut step = 0;
        while step < longest.steps() {
            let (mut lanes, mut end) = ([longest; MAX_LANES], usize::MAX);
            for lane in 0..C::LANES {
                lanes[lane] = tasks.get(lane).filter(|task| task.steps() > step).unwrap_or(longest);
                end = end.min(lanes[lane].steps());
            }
            let mut state = unit.load(|lane| lanes[lane].chain().as_bytes());
            // SAFETY: only steps before `end` are asked for, which every lane's task has, and
            // compressing writes no cell.
            let block = |lane: usize, step| unsafe { lanes[lane].block(step) };
            // Siblings end on one and the same block.
            let same_tail =
                |lane: &&Task<'_, B>| lane.origins[2] == longest.origins[2] && lane.ends[1] < end;
            let shared = C::SHARES && lanes[..C::LANES].iter().rev().all(same_tail);
            while step < end - usize::from(shared) {
                unit.compress::<false>(&mut state, |lane| block(lane, step));
                step += 1;
            }
            if shared {
                unit.compress::<true>(&mut state, |lane| block(lane, step));
                step += 1;
            }
            unit.store(&state, |lane| lanes[lane].chain());
        }
    }
}
