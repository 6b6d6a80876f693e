//! Reads what a tag covers in steps of any size, wherever its segments are cut.
//!
//! Unlike a [`Cursor`](crate::arch::Cursor) it writes nothing back, and can read a job's output.

use crate::arch::words::{CipherWords, WordToken, Words};
use crate::arch::{Bytes, Output, Segments, Span};
use crate::batch::Job;

/// One of the byte strings of a job.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Part {
    Aad,
    Input,
    Output,
}

/// What is left of a [`Part`].
pub(super) struct Reader<'a, I> {
    /// The rest of the current segment.
    bytes: Bytes<'a>,
    later: Option<I>,
    /// How many bytes the later segments hold.
    later_len: usize,
    part: Part,
}

#[inline(always)]
pub(super) fn of<'a>(
    job: &Job<'a>,
    part: Part,
) -> Reader<'a, impl Iterator<Item = Span<'a>> + use<'a>> {
    let (bytes, segments) = match part {
        Part::Aad => (job.aad, None),
        _ => (side(job.span(), part), job.segments()),
    };
    let later_len = segments.map_or(0, Segments::len);
    Reader { bytes, later: segments.map(Segments::spans), later_len, part }
}

#[inline(always)]
fn side(span: Span<'_>, part: Part) -> Bytes<'_> {
    if part == Part::Output { span.output.as_bytes().take(span.input.len()) } else { span.input }
}

impl<'a, I: Iterator<Item = Span<'a>>> Reader<'a, I> {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.bytes.len() + self.later_len
    }

    /// The next `len` bytes, if they lie together.
    #[inline(always)]
    pub fn next_in_place(&mut self, len: usize) -> Option<Bytes<'a>> {
        (self.bytes.len() >= len).then(
            #[inline(always)]
            || self.take(len),
        )
    }

    /// As many bytes as `seam` holds, if so many are left. If they straddle a cut, they are copied
    /// there.
    #[inline(always)]
    pub fn next<'s>(&mut self, seam: Output<'s>) -> Option<Bytes<'s>>
    where
        'a: 's,
    {
        if let Some(bytes) = self.next_in_place(seam.len()) {
            Some(bytes)
        } else if self.len() >= seam.len() {
            self.gather(seam);
            Some(seam.as_bytes())
        } else {
            None
        }
    }

    /// Copies what is left, at most 64 bytes, into a row of that many, and pads it with zeros.
    #[inline(always)]
    pub fn pad<T: WordToken>(&mut self, token: T, row: Output<'_>) {
        if T::U32::MASKED && self.later_len == 0 && !self.bytes.is_empty() {
            return T::U32::load_masked(token, self.take(64)).store_bytes(row);
        }
        for part in 0..16 / T::U32::LANES {
            T::U32::splat(token, 0).store_bytes(row.skip(part * size_of::<T::U32>()));
        }
        self.gather(row);
    }

    /// Copies the next bytes, until they end or `to` is full.
    #[inline(always)]
    pub fn gather(&mut self, mut to: Output<'_>) {
        while to.len() > 0 && self.len() > 0 {
            self.refill();
            let bytes = self.take(to.len().min(128));
            to.copy_short(bytes);
            to = to.skip(bytes.len());
        }
    }

    /// The last bytes as a little-endian number, if they are in one segment and less than a block.
    #[inline(always)]
    pub fn last(&mut self) -> Option<u128> {
        (self.later_len == 0).then(
            #[inline(always)]
            || self.take(15).padded_le(),
        )
    }

    #[inline(always)]
    fn take(&mut self, most: usize) -> Bytes<'a> {
        let taken = self.bytes.take(most);
        self.bytes = self.bytes.skip(most);
        taken
    }

    /// Goes on to the next segment that is not empty, if the current one is used up.
    #[inline(always)]
    fn refill(&mut self) {
        while self.bytes.is_empty()
            && let Some(span) = self.later.as_mut().and_then(I::next)
        {
            self.bytes = side(span, self.part);
            self.later_len -= self.bytes.len();
        }
    }
}
