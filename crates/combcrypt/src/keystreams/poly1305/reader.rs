//! Reads what a tag covers in steps of any size, wherever its segments are cut.
//!
//! Unlike a [`Cursor`](crate::arch::Cursor) it writes nothing back, and can read a job's output.

use crate::arch::{Bytes, Output, Segments, Span};
use crate::batch::view::AeadJob;

/// One of the byte strings of a job.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Part {
    Aad,
    Input,
    Output,
}

/// Consecutive rows of a [`Part`]: some that lie together, and then perhaps one in a seam.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    pub in_place: Bytes<'a>,
    /// How many bytes they have, with the seam.
    pub len: usize,
}

/// What is left of a [`Part`].
pub(super) struct Reader<'a, I> {
    /// The rest of the current segment.
    bytes: Bytes<'a>,
    later: I,
    /// How many bytes the later segments hold.
    later_len: usize,
    part: Part,
}

#[inline(always)]
pub(super) fn of<'a>(
    job: &AeadJob<'a>,
    part: Part,
) -> Reader<'a, impl Iterator<Item = Span<'a>> + use<'a>> {
    let segments = job.segments().filter(|_| part != Part::Aad).unwrap_or(Segments::NONE);
    Reader { bytes: whole(job, part), later: segments.spans(), later_len: segments.len(), part }
}

/// All of a part, unless it is in segments.
#[inline(always)]
pub(super) fn whole<'a>(job: &AeadJob<'a>, part: Part) -> Bytes<'a> {
    if part == Part::Aad { job.aad() } else { side(job.span(), part) }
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

    /// Moves past the whole rows of the current segment, and the row that straddles its end, if a
    /// whole one does. That row is copied to `seam`, which gives the length of a row.
    #[inline(always)]
    pub fn rows(&mut self, seam: Output<'_>) -> Rows<'a> {
        self.refill();
        let in_place = self.take(self.bytes.len() / seam.len() * seam.len());
        let mut len = in_place.len();
        if self.len() >= seam.len() {
            self.gather(seam);
            len += seam.len();
        }
        Rows { in_place, len }
    }

    /// All that is left, which must fit in `seam`. It is copied there if it straddles a cut.
    #[inline(always)]
    pub fn rest<'s>(&mut self, seam: Output<'s>) -> Bytes<'s>
    where
        'a: 's,
    {
        self.next(seam.take(self.len())).unwrap_or(Bytes::EMPTY)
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
            && let Some(span) = self.later.next()
        {
            self.bytes = side(span, self.part);
            self.later_len -= self.bytes.len();
        }
    }
}
