//! Messages that lie in several segments, and a cursor that hands them to a kernel in spans.
//!
//! A kernel works on whole steps of some size, but a segment can end anywhere. So the cursor
//! gives out the whole steps of each segment where they lie, and the step that straddles a cut,
//! the *seam*, as a copy which it writes back afterwards:
//!
//! ```text
//! segments  |-------------- 150 --------------|-------- 100 --------|
//! spans     |---------- 128 -----------|- 64, a seam -|----- 58 ----|     with steps of 64
//! ```

use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;

use super::{Block, Bytes, Output, Span};

/// One part of a [chained](super::Buffer::chained) message.
///
/// ```
/// use combcrypt::{Buffer, Segment, aead};
///
/// let key = aead::Key::new(&aead::AES_128_GCM, &[7; 16])?;
/// let (mut head, mut rest, mut tag) = (*b"cut any", *b"where", [0; 16]);
/// let mut segments = [Segment::in_place(&mut head), Segment::in_place(&mut rest)];
/// key.seal(&[1; 12], b"header", Buffer::chained(&mut segments), &mut tag)?;
///
/// let mut whole = [&head[..], &rest].concat();
/// key.open(&[1; 12], b"header", Buffer::in_place(&mut whole), &tag)?;
/// assert_eq!(whole, b"cut anywhere");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
// The C library casts its callers' arrays to this, so the layout is fixed.
#[repr(C)]
pub struct Segment<'a> {
    /// Readable for `len` bytes during `'a`, and either `output` or apart from every output.
    input: *const u8,
    /// Writable for `len` bytes during `'a`. If `len` is 0, both pointers may be null.
    output: *mut u8,
    len: usize,
    borrow: PhantomData<&'a mut [u8]>,
}

impl<'a> Segment<'a> {
    /// The output replaces the input.
    #[inline]
    pub fn in_place(bytes: &'a mut [u8]) -> Self {
        let (len, output) = (bytes.len(), bytes.as_mut_ptr());
        Self { input: output, output, len, borrow: PhantomData }
    }

    /// The input stays as it is, and its result goes to the start of `output`. Gives `None`
    /// if `output` is shorter than `input`.
    #[inline]
    pub fn separate(input: &'a [u8], output: &'a mut [u8]) -> Option<Self> {
        let (len, output) = (input.len(), output.get_mut(..input.len())?.as_mut_ptr());
        Some(Self { input: input.as_ptr(), output, len, borrow: PhantomData })
    }

    #[inline(always)]
    fn span(&self) -> Span<'_> {
        if self.len == 0 {
            return Span::EMPTY;
        }
        // SAFETY: the fields say so. Neither view makes a reference to plain bytes, so they may alias.
        unsafe {
            let cells = std::slice::from_raw_parts(self.output.cast::<Cell<u8>>(), self.len);
            Span { input: Bytes::from_raw(self.input, self.len), output: cells.into() }
        }
    }
}

impl fmt::Debug for Segment<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Segment").field("len", &self.len).finish_non_exhaustive()
    }
}

// SAFETY: a segment stands for a `&mut [u8]` and perhaps a `&[u8]`, which are `Send`.
unsafe impl Send for Segment<'_> {}

/// The segments of one message, which a job has borrowed exclusively.
#[derive(Clone, Copy)]
pub(crate) struct Segments<'a>(&'a [Segment<'a>]);

impl<'a> Segments<'a> {
    pub const NONE: Self = Self(&[]);

    #[inline]
    pub(super) fn new(segments: &'a mut [Segment<'_>]) -> Self {
        Self(segments)
    }

    /// The length of the message. Outputs cannot overlap, so the sum fits.
    #[inline(always)]
    pub fn len(self) -> usize {
        // Segments are few, and a vectorized sum would only take room in every kernel.
        self.0.iter().fold(0, |len, segment| super::hint::hide(len + segment.len))
    }

    /// Each segment as it is.
    #[inline(always)]
    pub fn spans(self) -> impl DoubleEndedIterator<Item = Span<'a>> {
        self.0.iter().map(Segment::span)
    }

    /// A block that ends with the last `len` bytes of the input, at most 16.
    #[inline(always)]
    pub fn last_bytes(self, len: usize) -> Block {
        let mut block = [Block::ZERO];
        let to = Output::from(Block::flatten_mut(&mut block)).skip(16 - len);
        self.each_at_end(len, |at, span| to.skip(at).copy_short(span.input));
        block[0]
    }

    /// Makes the first `len` bytes of `block` the last of the output.
    #[inline(always)]
    pub fn store_end(self, len: usize, block: &Block) {
        let from = Bytes::from(Block::flatten(std::slice::from_ref(block)));
        self.each_at_end(len, |at, span| span.output.copy_short(from.slice(at, span.input.len())));
    }

    /// Calls `each` with every part of the last `len` bytes, and its place among them.
    #[inline(always)]
    fn each_at_end(self, mut len: usize, mut each: impl FnMut(usize, Span<'a>)) {
        for span in self.spans().rev().filter(|span| !span.input.is_empty()) {
            if len == 0 {
                break;
            }
            let part = span.skip(span.input.len().saturating_sub(len));
            len -= part.input.len();
            each(len, part);
        }
    }
}

/// The most that [`Output::copy_short`] takes.
const SHORT_COPY: usize = 128;

/// How far a message has been read.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    /// What is left of the current segment.
    span: Span<'a>,
    later: &'a [Segment<'a>],
}

impl<'a> Place<'a> {
    /// The start of `first`, which `segments` follow. Either may be all of a message.
    #[inline(always)]
    pub fn new(first: Span<'a>, segments: Option<Segments<'a>>) -> Self {
        Self { span: first, later: segments.map_or(&[], |segments| segments.0) }
    }

    /// How many bytes follow before the next cut.
    #[inline(always)]
    pub fn in_segment(&mut self) -> usize {
        self.skip_empty();
        self.span.input.len()
    }

    /// Moves past `len` bytes, which must come before the next cut.
    #[inline(always)]
    pub fn take_exactly(&mut self, len: usize) -> Span<'a> {
        let Span { input, output } = self.span;
        let left = input.len() - len;
        self.span = Span { input: input.slice(len, left), output: output.slice(len, left) };
        Span { input: input.slice(0, len), output: output.slice(0, len) }
    }

    /// Moves past as much input as there is and fits in `copy`, and returns how much it copied.
    #[inline(always)]
    pub fn gather(&mut self, copy: Output<'_>) -> usize {
        let mut len = 0;
        while len < copy.len()
            && let part = self.take((copy.len() - len).min(SHORT_COPY)).input
            && !part.is_empty()
        {
            copy.skip(len).copy_short(part);
            len += part.len();
        }
        len
    }

    /// Writes `bytes` to the output from here on, which must be long enough.
    #[inline(always)]
    pub fn scatter(mut self, mut bytes: Bytes<'_>) {
        while !bytes.is_empty() {
            let part = self.take(bytes.len().min(SHORT_COPY)).output;
            part.copy_short(bytes.slice(0, part.len()));
            bytes = bytes.skip(part.len());
        }
    }

    /// Moves past the next `most` bytes, or to the end of their segment. The span that it
    /// returns is empty only at the end of the message.
    #[inline(always)]
    fn take(&mut self, most: usize) -> Span<'a> {
        self.skip_empty();
        let taken = self.span.take(most);
        self.span = self.span.skip(most);
        taken
    }

    #[inline(always)]
    fn skip_empty(&mut self) {
        while self.span.input.is_empty()
            && let [next, later @ ..] = self.later
        {
            *self = Self { span: next.span(), later };
        }
    }
}

/// Cuts a message into spans that are whole steps of `STEP` bytes, all but the last.
///
/// A seam passes through the cursor, so it belongs on a stack that will be wiped.
pub(crate) struct Cursor<'a, const STEP: usize> {
    place: Cell<Place<'a>>,
    /// Where the seam came from, and how many of its bytes wait to be written back.
    pending: Cell<(Place<'a>, usize)>,
    seam: [Cell<u8>; STEP],
}

impl<'a, const STEP: usize> Cursor<'a, STEP> {
    /// A cursor on `first` and then on `segments`. Either may be all of a message.
    #[inline(always)]
    pub fn new(first: Span<'a>, segments: Option<Segments<'a>>) -> Self {
        let place = Place::new(first, segments);
        let seam = [const { Cell::new(0) }; STEP];
        Self { place: Cell::new(place), pending: Cell::new((place, 0)), seam }
    }

    /// The next span, or an empty one at the end. The output of the span before must have
    /// been written in full, and reaches the caller's memory no later than in this call.
    #[inline(always)]
    pub fn next(&self) -> Span<'_> {
        let seam = Output::from(&self.seam[..]);
        let (to, len) = self.pending.get();
        to.scatter(seam.as_bytes().take(len));

        let mut place = self.place.get();
        place.skip_empty();
        let (from, left, mut len) = (place, place.span.input.len(), 0);
        let mut span = place.take(if place.later.is_empty() { left } else { left / STEP * STEP });
        if span.input.is_empty() {
            len = place.gather(seam);
            span = Span { input: seam.take(len).as_bytes(), output: seam.take(len) };
        }
        self.place.set(place);
        self.pending.set((from, len));
        span
    }
}
