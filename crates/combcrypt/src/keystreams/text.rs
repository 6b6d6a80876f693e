//! A job's message as a sequence of packets, whether it is whole or in segments.

use super::keystream::Packet;
use crate::arch::{Segments, Span};
use crate::batch::Job;

/// The length of a job's message.
#[inline(always)]
pub(super) fn len(job: &Job<'_>) -> usize {
    job.segments().map_or(job.input.len(), Segments::len)
}

/// What is left of a message.
pub(super) struct Text<'a, I> {
    /// The rest of the current segment.
    packet: Packet<'a>,
    later: Option<I>,
    len: usize,
}

/// The message of a job, or an empty one.
#[inline(always)]
pub(super) fn of<'a>(job: Option<&Job<'a>>) -> Text<'a, impl Iterator<Item = Span<'a>> + use<'a>> {
    let later = job.and_then(Job::segments).map(Segments::spans);
    Text { packet: job.map_or(Packet::EMPTY, Packet::of), later, len: job.map_or(0, len) }
}

impl<'a, I: Iterator<Item = Span<'a>>> Text<'a, I> {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Moves past the next `most` bytes, or to the end of their segment.
    #[inline(always)]
    pub fn take(&mut self, most: usize) -> Packet<'a> {
        while self.packet.input.is_empty()
            && let Some(Span { input, output }) = self.later.as_mut().and_then(I::next)
        {
            self.packet = Packet { input, output };
        }
        let taken = Packet { input: self.packet.input.take(most), ..self.packet };
        self.packet = self.packet.skip(taken.input.len());
        self.len -= taken.input.len();
        taken
    }
}
