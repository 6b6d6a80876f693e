//! A job's message as a sequence of spans, whether it is whole or in segments.

use super::BLOCK;
use crate::arch::words::CipherWords;
use crate::arch::{Bytes, Segments, Span};
use crate::batch::view::CipherJob;

/// The length of a job's message.
#[inline(always)]
pub(super) fn len(job: &CipherJob<'_>) -> usize {
    job.segments().map_or(job.input().len(), Segments::len)
}

/// What is left of a message.
pub(super) struct Text<'a, I> {
    /// The rest of the current segment.
    span: Span<'a>,
    later: I,
}

/// The message of a job, or an empty one.
#[inline(always)]
pub(super) fn of<'a>(
    job: Option<&CipherJob<'a>>,
) -> Text<'a, impl Iterator<Item = Span<'a>> + use<'a>> {
    let mut later = job.and_then(CipherJob::segments).unwrap_or(Segments::NONE).spans();
    Text { span: later.next().or(job.map(CipherJob::span)).unwrap_or(Span::EMPTY), later }
}

impl<'a, I: Iterator<Item = Span<'a>>> Text<'a, I> {
    /// Starts to fetch so many blocks, as if the current segment had them all.
    #[inline(always)]
    pub fn prefetch(&self, blocks: usize) {
        if !self.span.input.is_empty() {
            for block in 0..blocks {
                self.span.input.prefetch(block * BLOCK);
            }
        }
    }

    /// Encrypts the next bytes, until they or the keystream end.
    #[inline(always)]
    pub fn xor<V: CipherWords>(&mut self, token: V::Token, mut keystream: Bytes<'_>) {
        loop {
            let input = self.span.input.take(keystream.len());
            if !input.is_empty() {
                Span { input, ..self.span }.xor::<V>(token, keystream);
            }
            if input.len() < self.span.input.len() {
                return self.span = self.span.skip(input.len());
            }
            let Some(next) = self.later.next() else {
                return self.span = Span::EMPTY;
            };
            (self.span, keystream) = (next, keystream.skip(input.len()));
        }
    }
}
