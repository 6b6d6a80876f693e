//! Hands a message to a kernel step by step, whether it is whole or chained.

use crate::arch::{Output, Place, Span};
use crate::batch::view::AeadJob;

/// What is left of a message.
///
/// A step that straddles a cut between segments is a copy in scratch space. Two copies take turns,
/// so a step's output can still be read during the next step.
pub(crate) struct Steps<'a, const CHAINED: bool> {
    place: Place<'a>,
    left: usize,
    scratch: [Output<'a>; 2],
}

impl<'a, const CHAINED: bool> Steps<'a, CHAINED> {
    /// For a chained message, `scratch` must hold two of the largest step, on a stack that will
    /// be wiped.
    #[inline(always)]
    pub fn new(job: &AeadJob<'a>, scratch: Output<'a>) -> Self {
        let (left, half) = (job.message_len::<CHAINED>(), scratch.len() / 2);
        let place = match CHAINED {
            true => Place::new(Span::EMPTY, job.segments()),
            false => {
                Place::new(Span { input: job.input(), output: job.output().slice(0, left) }, None)
            }
        };
        Self { place, left, scratch: [scratch.take(half), scratch.skip(half)] }
    }

    #[inline(always)]
    pub fn left(&self) -> usize {
        self.left
    }

    /// Calls `step` with the next `len` bytes, which must exist. It must write all their output.
    #[inline(always)]
    pub fn take<T>(&mut self, len: usize, step: impl FnOnce(Span<'a>) -> T) -> T {
        self.left -= len;
        let mut seam = None;
        let span = if !CHAINED || self.place.in_segment() >= len {
            self.place.take_exactly(len)
        } else {
            self.scratch = [self.scratch[1], self.scratch[0]];
            let copy = self.scratch[0].slice(0, len);
            seam = Some(self.place);
            self.place.gather(copy);
            Span { input: copy.as_bytes(), output: copy }
        };
        let result = step(span);
        if let Some(place) = seam {
            place.scatter(span.input);
        }
        result
    }
}
