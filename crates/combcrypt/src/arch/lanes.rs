//! The inner loop of the comb: loads a block of each message, steps, and stores the results.

use std::mem::MaybeUninit;

use super::{Block, Blocks, Bytes, MAX_LANES, Output, Register, wipe};
use crate::comb::Windows;

/// How far the lanes advance, in bytes, before their pointers are moved up. Idle lanes
/// read and write this much scratch space, however long the others are.
const STRETCH: usize = 1024;

/// What idle lanes read.
static ZEROS: [Block; STRETCH / 16] = [Block::ZERO; STRETCH / 16];

/// One lane's share of a walk: all the whole steps that fit in `input`.
#[derive(Clone, Copy)]
pub(crate) struct Span<'a> {
    pub input: Bytes<'a>,
    /// At least as long, unless the walk writes nothing.
    pub output: Output<'a>,
}

/// Advances the first `lanes` lanes through their spans, `B` blocks at a step, and returns
/// each lane's state as it was after its own last step.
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
    mut step: impl FnMut(&mut [Blocks<R, N>; S], [Blocks<R, N>; B]) -> [Blocks<R, N>; B],
) -> [Blocks<R, N>; S] {
    const { assert!(Blocks::<R, N>::LANES <= MAX_LANES && STRETCH.is_multiple_of(16 * B)) };
    assert!(0 < lanes && lanes <= Blocks::<R, N>::LANES);

    // A lone message needs no schedule.
    if const { Blocks::<R, N>::LANES == 1 } {
        let Span { input, output } = span_of(0);
        assert!(!WRITE || input.len() <= output.len());
        let (inputs, outputs) = ([input.as_ptr(); MAX_LANES], [output.as_ptr(); MAX_LANES]);
        for index in 0..input.len() / (16 * B) {
            // SAFETY: the step lies within the input, and so within the output.
            unsafe {
                step_at::<R, N, S, B, WRITE>(
                    token,
                    &inputs,
                    &outputs,
                    16 * B * index,
                    &mut state,
                    &mut step,
                )
            }
        }
        return state;
    }

    let mut scratch = MaybeUninit::<[Block; STRETCH / 16]>::uninit();
    let idle_input = ZEROS.as_ptr().cast::<u8>();
    let idle_output = if WRITE { scratch.as_mut_ptr().cast::<u8>() } else { std::ptr::null_mut() };
    let mut inputs = [idle_input; MAX_LANES];
    let mut outputs = [idle_output; MAX_LANES];
    let mut windows = Windows::<MAX_LANES>::new(lanes, |lane| {
        let Span { input, output } = span_of(lane);
        inputs[lane] = input.as_ptr();
        if WRITE {
            assert!(input.len() <= output.len());
            outputs[lane] = output.as_ptr();
        }
        input.len() / (16 * B)
    });

    // The final states of the lanes that finish before the longest.
    let mut early = state;
    let mut any_early = false;
    let mut at = 0;
    while !windows.finished() {
        if let Some(mut lane) = windows.retire() {
            let now = state;
            any_early = true;
            loop {
                (inputs[lane], outputs[lane]) = (idle_input, idle_output);
                for s in 0..S {
                    early[s].as_blocks_mut()[lane] = now[s].as_blocks()[lane];
                }
                let Some(next) = windows.retire() else { break };
                lane = next;
            }
        }
        if at == STRETCH {
            at = 0;
            for lane in windows.busy() {
                inputs[lane] = inputs[lane].wrapping_add(STRETCH);
                outputs[lane] = outputs[lane].wrapping_add(STRETCH);
            }
        }

        let end = at + 16 * B * windows.advance((STRETCH - at) / (16 * B));
        while at != end {
            // The pointers outnumber the registers, so they are best read where they lie.
            let inputs = wipe::opaque(&inputs);
            let outputs =
                if WRITE { wipe::opaque(&outputs) } else { &[std::ptr::null_mut(); MAX_LANES] };
            // SAFETY: a busy lane has a whole step left at `at`, since no window outlasts
            // one. An idle lane points at `ZEROS` and `scratch`, and `at` stays within a stretch.
            unsafe {
                step_at::<R, N, S, B, WRITE>(token, inputs, outputs, at, &mut state, &mut step)
            }
            at += 16 * B;
        }
    }

    if any_early {
        let now = state;
        for s in 0..S {
            for lane in windows.busy() {
                early[s].as_blocks_mut()[lane] = now[s].as_blocks()[lane];
            }
            state[s] = early[s].reload();
        }
    }
    state
}

/// # Safety
///
/// Each lane must be able to read, and with `WRITE` to write, `B` blocks at `at`.
#[inline(always)]
unsafe fn step_at<
    R: Register,
    const N: usize,
    const S: usize,
    const B: usize,
    const WRITE: bool,
>(
    token: R::Token,
    inputs: &[*const u8; MAX_LANES],
    outputs: &[*mut u8; MAX_LANES],
    at: usize,
    state: &mut [Blocks<R, N>; S],
    step: &mut impl FnMut(&mut [Blocks<R, N>; S], [Blocks<R, N>; B]) -> [Blocks<R, N>; B],
) {
    let mut blocks = [Blocks::splat(token, Block::ZERO); B];
    for b in 0..B {
        // SAFETY: the caller vouches for these bytes.
        blocks[b] = Blocks::from_fn(token, |lane| unsafe {
            inputs[lane].add(at + 16 * b).cast::<Block>().read_unaligned()
        });
    }
    let blocks = (*step)(state, blocks);
    if WRITE {
        for b in 0..B {
            // SAFETY: the caller vouches for these bytes.
            blocks[b].for_each(|lane, block| unsafe {
                outputs[lane].add(at + 16 * b).cast::<Block>().write_unaligned(block);
            });
        }
    }
}
