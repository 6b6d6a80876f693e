//! Takes a group of messages through their blocks, one message in each lane.
//!
//! Every lane has an input and an output pointer, and all share one offset. A lane that has
//! finished is aimed at scratch space and goes on computing, so a step has no branch per lane.
//!
//! ```text
//! lane 0   A0 A1 | A2 A3 | A4 A5     while any lane is busy:
//! lane 1   B0 B1 | B2 B3 | .. ..         take steps until the shortest busy lane ends (a window)
//! lane 2   C0 C1 | .. .. | .. ..         keep that lane's state, and aim it at scratch
//! ```

use std::mem::MaybeUninit;

use super::position::Pointers;
use super::{Block, Blocks, GROUP_LANES, Position, Register, Span, hint, repeat};
use crate::comb::Windows;

/// The size of the scratch space in bytes. Idle lanes go back to its start this often.
const SCRATCH: usize = 512;

/// What idle lanes read in a walk that writes nothing.
static ZEROS: [Block; SCRATCH / 16] = [Block::ZERO; SCRATCH / 16];

const CACHE_LINE: usize = 64;

/// How many lanes may use one set of the first-level cache. A set has 8 or 12 lines, and
/// round keys and separate outputs need some of them.
const LANES_PER_SET: usize = 4;

/// Advances the first `lanes` lanes through the whole steps of their spans, `B` blocks at a step,
/// and returns each lane's `S` blocks of state as they were after its own last step. `window`
/// must take all the steps that it is given, of which there is at least one.
#[inline(always)]
pub(crate) fn walk<
    'a,
    R: Register,
    const N: usize,
    const S: usize,
    const B: usize,
    const WRITE: bool,
>(
    token: R::Token,
    lanes: usize,
    span_of: impl Fn(usize) -> Span<'a>,
    mut state: [Blocks<R, N>; S],
    mut window: impl FnMut(&mut [Blocks<R, N>; S], Position<'_, R, N, B, WRITE>),
) -> [Blocks<R, N>; S] {
    if const { Blocks::<R, N>::LANES > 1 } {
        return Walk::<R, N, S, B, WRITE>::all::<false>(
            lanes,
            span_of,
            state,
            #[inline(always)]
            |walk| {
                walk.run::<N>(
                    0,
                    false,
                    #[inline(always)]
                    |state, position| window(state, position),
                )
            },
        );
    }
    // A lone message needs no schedule.
    let Span { input, output } = span_of(0);
    assert!(!WRITE || input.len() <= output.len());
    let from = [MaybeUninit::new(input.as_ptr().cast_mut()); GROUP_LANES];
    let to = [MaybeUninit::new(output.as_ptr()); GROUP_LANES];
    if let Some(last) = (input.len() / (16 * B)).checked_sub(1) {
        // SAFETY: the last step lies within the input, and so within the output.
        window(&mut state, unsafe { Position::new(token, &from, &to, 0, 16 * B * last) });
    }
    state
}

/// A walk in progress.
pub(crate) struct Walk<R, const N: usize, const S: usize, const B: usize, const WRITE: bool> {
    /// A busy lane's pointers are to the start of its span. An idle lane's are such that offset
    /// `scratch_end` is the end of `scratch`.
    from: Pointers,
    to: Pointers,
    /// Whether `from` and `to` are the same.
    in_place: bool,
    windows: Windows<GROUP_LANES>,
    /// The offset of the next step, at most [`SCRATCH`] bytes before `scratch_end`.
    at: usize,
    scratch_end: usize,
    /// [`SCRATCH`] bytes, which are initialised if any lane will be idle.
    scratch: *mut u8,
    state: [Blocks<R, N>; S],
    /// The final states of the lanes that have been retired.
    retired: MaybeUninit<[Blocks<R, N>; S]>,
}

/// Which part of its span each lane walks.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Whole,
    HeadStart,
    Rest,
}

impl<R: Register, const N: usize, const S: usize, const B: usize, const WRITE: bool>
    Walk<R, N, S, B, WRITE>
{
    /// Like [`walk`], where `stages` calls [`run`](Self::run) with fewer and fewer registers.
    ///
    /// Buffers that lie a multiple of a page apart all fall in one cache set, and would evict
    /// each other at every step. With `SPREAD` some lanes then get a head start of a few cache
    /// lines. That suits only steps which do not assume that all lanes are at the same block.
    #[inline(always)]
    pub fn all<'a, const SPREAD: bool>(
        lanes: usize,
        span_of: impl Fn(usize) -> Span<'a>,
        mut state: [Blocks<R, N>; S],
        mut stages: impl FnMut(&mut Self),
    ) -> [Blocks<R, N>; S] {
        const { assert!(Blocks::<R, N>::LANES <= GROUP_LANES && SCRATCH.is_multiple_of(16 * B)) };
        assert!(0 < lanes && lanes <= Blocks::<R, N>::LANES);
        let mut scratch = MaybeUninit::<[Block; SCRATCH / 16]>::uninit();
        let scratch = if WRITE { scratch.as_mut_ptr() } else { (&raw const ZEROS).cast_mut() };
        let mut walk = Self {
            from: [MaybeUninit::uninit(); GROUP_LANES],
            to: [MaybeUninit::uninit(); GROUP_LANES],
            in_place: false,
            windows: Windows::EMPTY,
            at: 0,
            scratch_end: SCRATCH,
            scratch: scratch.cast(),
            state,
            retired: MaybeUninit::uninit(),
        };
        hint::escape(&mut walk);
        let mut part = Part::Whole;
        loop {
            walk.plan(
                lanes,
                #[inline(always)]
                |lane| {
                    let head_start = (lanes - 1 - lane) / LANES_PER_SET * CACHE_LINE;
                    let span = span_of(lane);
                    match part {
                        Part::Whole => span,
                        Part::HeadStart => span.take(head_start),
                        Part::Rest => span.skip(head_start),
                    }
                },
            );
            if const { SPREAD && Blocks::<R, N>::LANES > 8 }
                && part == Part::Whole
                && walk.is_crowded(lanes)
            {
                part = Part::HeadStart;
                continue;
            }
            stages(&mut walk);
            state = walk.finish(lanes);
            if part != Part::HeadStart {
                return state;
            }
            (part, walk.state) = (Part::Rest, state);
        }
    }

    #[inline(always)]
    fn plan<'a>(&mut self, lanes: usize, span_of: impl Fn(usize) -> Span<'a>) {
        (self.at, self.scratch_end) = (0, SCRATCH);
        let mut apart = 0;
        self.windows.plan(
            lanes,
            #[inline(always)]
            |lane| {
                // Hidden, or on AVX-512 the compiler would use gather instructions, which are slower.
                let Span { input, output } = span_of(hint::hide(lane));
                self.from[lane].write(input.as_ptr().cast_mut());
                if WRITE {
                    assert!(input.len() <= output.len());
                    self.to[lane].write(output.as_ptr());
                    apart |= input.as_ptr().addr() ^ output.as_ptr().addr();
                }
                input.len() / (16 * B)
            },
        );
        self.in_place = apart == 0;
        if WRITE && (lanes < Blocks::<R, N>::LANES || !self.windows.is_level()) {
            // SAFETY: with `WRITE`, the scratch space is ours.
            unsafe {
                self.scratch.cast::<[Block; SCRATCH / 16]>().write([Block::ZERO; SCRATCH / 16])
            }
        }
        if lanes < Blocks::<R, N>::LANES {
            self.park_idle_lanes();
        }
        if !self.windows.finished() {
            self.retire();
        }
    }

    /// Whether long messages share so few cache sets that a head start pays.
    #[inline(always)]
    fn is_crowded(&self, lanes: usize) -> bool {
        if self.windows.longest() * 16 * B < 6 * CACHE_LINE {
            return false;
        }
        let set = |from: &MaybeUninit<*mut u8>| {
            // SAFETY: planning gave every lane a pointer.
            1u64 << (unsafe { from.assume_init() }.addr() / CACHE_LINE % 64)
        };
        let sets = self.from[..Blocks::<R, N>::LANES].iter().fold(0, |sets, from| sets | set(from));
        // Idle lanes add a set of their own.
        let idle = u32::from(self.windows.busy_count() < Blocks::<R, N>::LANES);
        (sets.count_ones() - idle).max(1) as usize * (LANES_PER_SET + 2) < lanes
    }

    #[inline(always)]
    pub fn is_in_place(&self) -> bool {
        self.in_place
    }

    /// Whether no lane has steps left, apart from those in the first `registers`.
    #[inline(always)]
    pub fn is_within(&self, registers: usize) -> bool {
        self.windows.finished() || self.windows.width() <= registers * R::BLOCKS
    }

    /// Runs windows on the first `W` registers, until only lanes in the first `until` are busy.
    ///
    /// `in_place` must be a constant. It saves loading a second pointer for each lane, and is only
    /// for a walk that [is](Self::is_in_place).
    #[inline(always)]
    pub fn run<const W: usize>(
        &mut self,
        until: usize,
        in_place: bool,
        mut window: impl FnMut(&mut [Blocks<R, W>; S], Position<'_, R, W, B, WRITE>),
    ) {
        if self.is_within(until) {
            return;
        }
        assert!(self.windows.width() <= W * R::BLOCKS && (self.in_place || !in_place));
        let mut state = self.first_registers::<W>();
        loop {
            if self.at == self.scratch_end {
                self.scratch_end += SCRATCH;
                self.park_idle_lanes();
            }
            let at = self.at;
            self.at += 16 * B * self.windows.advance((self.scratch_end - at) / (16 * B));
            assert!(at < self.at && self.at <= self.scratch_end);
            hint::forget_memory();
            // A copy can live in registers, where most of up to 16 pointers fit.
            let copy = self.from;
            let from = if const { W * R::BLOCKS <= 16 } { &copy } else { &self.from };
            let to = if in_place { from } else { &self.to };
            // SAFETY: a busy lane has whole steps up to `self.at`, since no window outlasts
            // one. An idle lane has the scratch space up to `scratch_end`.
            let position =
                unsafe { Position::new(state[0].token(), from, to, at, self.at - 16 * B) };
            window(&mut state, position);
            unroll!(s < S => {
                self.state[s].set_first(state[s]);
            });
            hint::forget_memory();
            if self.windows.finished() {
                return;
            }
            self.retire();
            if self.windows.width() <= until * R::BLOCKS {
                return;
            }
            // A large state that stayed in registers here would be spilled inside the window.
            if const { S * W > 8 } {
                state = self.first_registers::<W>();
            }
        }
    }

    #[inline(always)]
    fn first_registers<const W: usize>(&self) -> [Blocks<R, W>; S] {
        let mut state = repeat(self.state[0].first_registers::<W>());
        unroll!(s < S => {
            state[s] = self.state[s].first_registers::<W>();
        });
        state
    }

    /// Takes out the lanes that have run all their steps.
    #[inline(always)]
    fn retire(&mut self) {
        while let Some(lane) = self.windows.retire() {
            self.park(lane);
            self.keep_state(lane);
        }
    }

    #[inline(always)]
    fn keep_state(&mut self, lane: usize) {
        unroll!(s < S => {
            let block = self.state[s].as_blocks()[lane];
            let at = s * Blocks::<R, N>::LANES + lane;
            // SAFETY: `retired` is `S` rows of blocks, and `state` has just shown that `lane` exists.
            unsafe { self.retired.as_mut_ptr().cast::<Block>().add(at).write(block) }
        });
    }

    #[inline(always)]
    fn park(&mut self, lane: usize) {
        let idle = self.scratch.wrapping_sub(self.scratch_end - SCRATCH);
        self.from[lane].write(idle);
        if WRITE {
            self.to[lane].write(idle);
        }
    }

    #[inline(always)]
    fn park_idle_lanes(&mut self) {
        for lane in self.windows.idle(Blocks::<R, N>::LANES) {
            self.park(lane);
        }
    }

    #[inline(always)]
    fn finish(&mut self, lanes: usize) -> [Blocks<R, N>; S] {
        assert!(self.windows.finished());
        if self.windows.busy_count() == lanes {
            return self.state;
        }
        for lane in self.windows.busy() {
            self.keep_state(lane);
        }
        for lane in lanes..Blocks::<R, N>::LANES {
            self.keep_state(lane);
        }
        let mut state = self.state;
        unroll!(s < S => {
            // SAFETY: every lane was retired, is still busy or had no job, so its state was kept.
            state[s] = unsafe { self.retired.assume_init_ref() }[s].reload();
        });
        state
    }
}
