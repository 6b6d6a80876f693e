//! The inner loop of the hashes: finds each lane's next block, and compresses them all.

use std::cell::Cell;
use std::marker::PhantomData;

use super::MAX_LANES;
use crate::arch::{Block, Bytes, Output, wipe};
use crate::comb::Windows;
use crate::sha::Task;

/// A compression function on several lanes. A value proves that the CPU can run it.
///
/// Every method must be `#[inline(always)]`.
pub(crate) trait Compress {
    /// A chaining value in each lane.
    type State;

    const LANES: usize;

    /// Loads each lane's chaining value, which is big-endian like a digest.
    fn load<'a>(&self, chain: impl Fn(usize) -> Bytes<'a>) -> Self::State;
    fn store<'a>(&self, state: &Self::State, chain: impl Fn(usize) -> Output<'a>);
    fn compress<'a>(&self, state: &mut Self::State, block: impl Fn(usize) -> Bytes<'a>);
}

/// Tasks, to be taken `lanes` at a time.
pub(crate) struct Groups<'t, 'a, const B: usize> {
    pub tasks: &'t [Task<'a, B>],
    pub lanes: usize,
}

/// The whole blocks of three runs of bytes, addressed as if they lay end to end.
#[derive(Clone, Copy)]
struct Route<'a, const B: usize> {
    /// Where each run would start if the earlier ones lay before it.
    origins: [*const [u8; B]; 3],
    /// The number of blocks up to the end of each run.
    ends: [usize; 3],
    borrow: PhantomData<Bytes<'a>>,
}

impl<'a, const B: usize> Route<'a, B> {
    #[inline(always)]
    fn new(runs: [Bytes<'a>; 3]) -> Self {
        let (mut origins, mut ends, mut end) = ([std::ptr::null(); 3], [0; 3], 0);
        for i in 0..3 {
            origins[i] = runs[i].as_ptr().cast::<[u8; B]>().wrapping_sub(end);
            end += runs[i].len() / B;
            ends[i] = end;
        }
        Self { origins, ends, borrow: PhantomData }
    }

    /// Finds a block without a branch.
    ///
    /// # Safety
    ///
    /// `step` must be less than the last of `ends`.
    #[inline(always)]
    unsafe fn block(&self, step: usize) -> Bytes<'a> {
        let run = usize::from(step >= self.ends[0]) + usize::from(step >= self.ends[1]);
        // SAFETY: `step` falls within that run, so the block is one of its whole ones. No
        // cell changes while a walk holds a block, since only chaining values are written.
        unsafe { (&*self.origins[run].wrapping_add(step))[..].into() }
    }
}

#[inline(always)]
fn cells(chain: &[Cell<Block>; 4]) -> Output<'_> {
    // SAFETY: a block is 16 bytes of plain data, and a cell has the layout of its content.
    Output::from(unsafe { &*std::ptr::from_ref(chain).cast::<[Cell<u8>; 64]>() }.as_slice())
}

/// Mixes each task's whole blocks into its chaining value.
///
/// A step has no branches: lanes without a task repeat the last one, and lanes that have
/// finished follow the longest.
#[inline(always)]
pub(crate) fn walk<C: Compress, const B: usize>(unit: C, groups: Groups<'_, '_, B>) {
    assert!(C::LANES <= MAX_LANES && groups.lanes <= C::LANES);
    let discarded = [const { Cell::new(Block::ZERO) }; 4];
    let mut routes = [Route::<B>::new([Bytes::EMPTY; 3]); MAX_LANES];
    let mut chains = [&discarded; MAX_LANES];
    for tasks in groups.tasks.chunks(groups.lanes) {
        let mut windows = Windows::<MAX_LANES>::new(
            C::LANES,
            #[inline(always)]
            |lane| {
                let task = &tasks[lane.min(tasks.len() - 1)];
                (routes[lane], chains[lane]) = (Route::new(task.runs()), task.chain());
                routes[lane].ends[2]
            },
        );
        let mut state = unit.load(|lane| cells(chains[lane]).as_bytes());
        let mut step = 0;
        while !windows.finished() {
            while let Some(lane) = windows.retire() {
                let longest = windows.busy().next().expect("an unfinished group has a busy lane");
                (routes[lane], chains[lane]) = (routes[longest], &discarded);
            }
            let end = step + windows.advance(usize::MAX);
            while step != end {
                // The routes outnumber the registers, so they are best read where they lie.
                let routes = wipe::opaque(&routes);
                // SAFETY: every lane follows the route of a busy one, which no window outlasts.
                unit.compress(&mut state, |lane| unsafe { routes[..C::LANES][lane].block(step) });
                step += 1;
            }
            unit.store(&state, |lane| cells(chains[lane]));
        }
    }
}
