//! Takes a group of messages through the comb's windows.
//!
//! The inner loop is bound by memory operations, not by AES. So it always works in place, with
//! one pointer per lane, and most pointers stay in registers. A separate input is copied
//! to its output first, a stretch at a time.

use std::mem::MaybeUninit;

use super::{Block, Blocks, Bytes, MAX_LANES, Output, Register, Step, hint};
use crate::comb::Windows;

/// How far the lanes advance, in bytes, before their pointers are moved up. Idle lanes
/// use this much scratch space, however long the others are.
const STRETCH: usize = 1536;

/// What idle lanes read in a walk that writes nothing.
static ZEROS: [Block; STRETCH / 16] = [Block::ZERO; STRETCH / 16];

/// One lane's share of a walk: all the whole steps that fit in `input`.
#[derive(Clone, Copy)]
pub(crate) struct Span<'a> {
    pub input: Bytes<'a>,
    /// At least as long, unless the walk writes nothing.
    pub output: Output<'a>,
}

impl Span<'_> {
    pub const EMPTY: Self = Self { input: Bytes::EMPTY, output: Output::EMPTY };

    /// The first `count` bytes of both sides, or all if there are fewer.
    #[inline(always)]
    pub fn take(self, count: usize) -> Self {
        Self { input: self.input.take(count), output: self.output.take(count) }
    }

    /// All but the first `count` bytes of both sides.
    #[inline(always)]
    pub fn skip(self, count: usize) -> Self {
        Self { input: self.input.skip(count), output: self.output.skip(count) }
    }
}

/// Advances the first `lanes` lanes through their spans, `B` blocks at a step, and returns
/// each lane's state as it was after its own last step. `window` must take all the steps
/// that it is given, of which there is at least one.
///
/// Lanes that have finished go on computing on scratch space, so that a step has no branches.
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
    mut window: impl FnMut(&mut [Blocks<R, N>; S], Step<'_, R, N, B, WRITE>),
) -> [Blocks<R, N>; S] {
    const { assert!(Blocks::<R, N>::LANES <= MAX_LANES && STRETCH.is_multiple_of(16 * B)) };
    assert!(0 < lanes && lanes <= Blocks::<R, N>::LANES);

    // A lone message needs no schedule.
    if const { Blocks::<R, N>::LANES == 1 } {
        let Span { input, output } = span_of(0);
        assert!(!WRITE || input.len() <= output.len());
        let (from, to) = ([input.as_ptr().cast_mut(); MAX_LANES], [output.as_ptr(); MAX_LANES]);
        if let Some(last) = (input.len() / (16 * B)).checked_sub(1) {
            // SAFETY: the last step lies within the input, and so within the output.
            window(&mut state, unsafe { Step::new(token, &from, &to, 0, 16 * B * last) });
        }
        return state;
    }

    let mut scratch = MaybeUninit::<[Block; STRETCH / 16]>::uninit();
    let mut idle = Idle { start: ZEROS.as_ptr().cast::<u8>().cast_mut(), readable: STRETCH };
    if WRITE {
        idle = Idle { start: scratch.as_mut_ptr().cast(), readable: 0 };
    }
    let mut pointers = [idle.start; MAX_LANES];
    let mut apart = 0;
    let mut windows = Windows::<MAX_LANES>::EMPTY;
    windows.plan(lanes, |lane| {
        // Hidden, or on AVX-512 the compiler would use gather instructions, which are slower.
        let Span { input, output } = span_of(hint::hide(lane));
        pointers[lane] = input.as_ptr().cast_mut();
        if WRITE {
            assert!(input.len() <= output.len());
            apart |= input.as_ptr().addr() ^ output.as_ptr().addr();
            pointers[lane] = output.as_ptr();
        }
        input.len() / (16 * B)
    });

    // The final states of the lanes that finish before the longest.
    let mut early = state;
    let mut state = state;
    hint::escape(&mut state);
    let mut any_early = false;
    let (mut stretch, mut at) = (0, 0);
    while !windows.finished() {
        if let Some(mut lane) = windows.retire() {
            any_early = true;
            loop {
                pointers[lane] = idle.start;
                for s in 0..S {
                    early[s].as_blocks_mut()[lane] = state[s].as_blocks()[lane];
                }
                let Some(next) = windows.retire() else { break };
                lane = next;
            }
        }
        if at == STRETCH {
            (stretch, at) = (stretch + STRETCH, 0);
            for lane in windows.busy() {
                pointers[lane] = pointers[lane].wrapping_add(STRETCH);
            }
        }
        if WRITE && apart != 0 && at == 0 {
            for lane in windows.busy() {
                let Span { input, output } = span_of(lane);
                let rest = input.skip(stretch).take(STRETCH);
                output.skip(stretch).copy_from(rest.take(rest.len() / (16 * B) * (16 * B)));
            }
        }

        let end = at + 16 * B * windows.advance((STRETCH - at) / (16 * B));
        assert!(at < end && end <= STRETCH);
        if WRITE && windows.busy().len() < Blocks::<R, N>::LANES {
            // SAFETY: `idle` points at `scratch`, and `end` is within a stretch.
            unsafe { idle.initialise(end) }
        }
        hint::forget_memory();
        let pointers = pointers;
        // SAFETY: a busy lane has whole steps up to `end`, since no window outlasts one, and
        // with `WRITE` it points at cells. An idle lane has a stretch, initialised up to `end`.
        let step = unsafe { Step::new(token, &pointers, &pointers, at, end - 16 * B) };
        // The state rests in memory between windows. Kept in registers throughout, it gets
        // spilled inside the loop as well.
        let mut registers = state;
        window(&mut registers, step);
        state = registers;
        hint::forget_memory();
        at = end;
    }

    if any_early {
        for s in 0..S {
            for lane in windows.busy() {
                early[s].as_blocks_mut()[lane] = state[s].as_blocks()[lane];
            }
            state[s] = early[s].reload();
        }
    }
    state
}

/// Where idle lanes point: a stretch of memory, of which `readable` bytes are initialised.
struct Idle {
    start: *mut u8,
    readable: usize,
}

impl Idle {
    /// Short messages never pay for zeroing a whole stretch.
    ///
    /// # Safety
    ///
    /// The stretch must be writable, and `end` within it.
    #[inline(always)]
    unsafe fn initialise(&mut self, end: usize) {
        const LINE: usize = 128;
        const { assert!(STRETCH.is_multiple_of(LINE)) };
        while self.readable < end {
            // SAFETY: a line that starts before `end` ends within the stretch.
            unsafe { self.start.add(self.readable).write_bytes(0, LINE) }
            self.readable += LINE;
            // Keeps this from becoming a call, which would spill the state.
            hint::forget_memory();
        }
    }
}
