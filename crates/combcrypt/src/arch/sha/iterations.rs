//! The inner loop of PBKDF2, in which a digest becomes the next message without leaving the
//! registers.
//!
//! Lanes that have no task repeat the last one, down to storing the same result.

use super::{Chain, Compress, Loop};
use crate::arch::hint;

/// One block of PBKDF2's output in the making (RFC 8018, section 5.2).
pub(crate) struct Iteration {
    /// The chaining values after the password's inner and outer pad.
    pub pads: [Chain; 2],
    /// The latest U.
    pub last: Chain,
    /// The XOR of every U so far.
    pub sum: Chain,
}

/// Advances each task by `count` iterations, with digests of `len` bytes.
pub(crate) struct Iterations<'t> {
    pub tasks: &'t [&'t Iteration],
    pub count: u32,
    pub len: usize,
}

impl Loop for Iterations<'_> {
    #[inline(always)]
    fn run<C: Compress>(self, unit: C, lanes: usize) {
        for tasks in self.tasks.chunks(lanes) {
            let task = |lane: usize| tasks[lane.min(tasks.len() - 1)];
            let inner = unit.load(|lane| task(lane).pads[0].bytes());
            let pads = [inner, unit.load(|lane| task(lane).pads[1].bytes())];
            let mut last = unit.load(|lane| task(lane).last.bytes());
            let mut sum = unit.load(|lane| task(lane).sum.bytes());
            for _ in 0..self.count {
                // Unrolled, the two hashes would overflow the cache of decoded instructions.
                for pad in 0..hint::hide(2) {
                    let mut state = pads[pad % 2];
                    unit.compress_digest(&mut state, &last, self.len);
                    last = state;
                }
                unit.xor(&mut sum, &last);
            }
            unit.store(&last, |lane| task(lane).last.output());
            unit.store(&sum, |lane| task(lane).sum.output());
        }
    }
}
