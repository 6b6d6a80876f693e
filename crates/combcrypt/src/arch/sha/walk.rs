//! The inner loop of the hashes: finds each lane's next block, and compresses them all.

use std::cell::Cell;

use super::MAX_LANES;
use crate::arch::{Block, Bytes, Output};

/// A compression function on several lanes. A value proves that the CPU can run it.
///
/// Every method must be `#[inline(always)]`.
pub(crate) trait Compress {
    /// A chaining value in each lane.
    type State;

    const LANES: usize;
    /// Whether it pays to know that all lanes have the same block, and so the same schedule.
    const SHARES: bool = false;

    /// Loads each lane's chaining value, which is big-endian like a digest.
    fn load<'a>(&self, chain: impl Fn(usize) -> Bytes<'a>) -> Self::State;
    fn store<'a>(&self, state: &Self::State, chain: impl Fn(usize) -> Output<'a>);
    /// `SHARED` promises that every lane has the same block.
    fn compress<'a, const SHARED: bool>(
        &self,
        state: &mut Self::State,
        block: impl Fn(usize) -> Bytes<'a>,
    );
}

/// A chaining value, and the blocks of `B` bytes that wait to be mixed into it: the whole
/// ones of three runs of bytes, addressed as if they lay end to end.
#[derive(Clone, Copy)]
pub(crate) struct Task<'a, const B: usize> {
    chain: &'a [Cell<Block>; 4],
    /// Where each run would start if the earlier ones lay before it. They live for `'a`.
    origins: [*const [u8; B]; 3],
    /// The number of blocks up to the end of each run.
    ends: [usize; 3],
}

impl<'a, const B: usize> Task<'a, B> {
    #[inline(always)]
    pub fn new(chain: &'a [Cell<Block>; 4], runs: [Bytes<'a>; 3]) -> Self {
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
    pub fn sibling(&self, chain: &'a [Cell<Block>; 4], blocks: Bytes<'a>) -> Self {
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
        // SAFETY: a block is 16 bytes of plain data, and a cell has the layout of its content.
        let cells = unsafe { &*std::ptr::from_ref(self.chain).cast::<[Cell<u8>; 64]>() };
        cells[..].into()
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

/// Tasks, to be taken `lanes` at a time.
pub(crate) struct Groups<'t, 'a, const B: usize> {
    pub tasks: &'t [Task<'a, B>],
    pub lanes: usize,
}

/// Mixes each task's blocks into its chaining value.
///
/// A group is cut into windows, in which no task ends. Lanes with nothing to do repeat the
/// longest task, down to storing the same result, so that a step has no branches.
#[inline(always)]
pub(crate) fn walk<C: Compress, const B: usize>(unit: C, groups: Groups<'_, '_, B>) {
    assert!(C::LANES <= MAX_LANES && groups.lanes <= C::LANES);
    for tasks in groups.tasks.chunks(groups.lanes) {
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
