//! The caller's description of where a message is, and where its result goes.

use std::fmt;

use super::{Bytes, Output, Segment, Segments};

/// A job's input, and where its output goes.
///
/// The output may be longer than the result, whose length [`Job::result`](crate::Job::result) gives. A job
/// whose output is shorter than its input, or than its result, fails. [The crate's page](crate#buffers) has an example.
pub struct Buffer<'a> {
    input: Bytes<'a>,
    output: Output<'a>,
    shape: Shape<'a>,
}

/// What kind of buffer a job was given.
#[derive(Clone, Copy)]
pub(crate) enum Shape<'a> {
    /// One input, and an output that is at least as long.
    Whole,
    /// The output is shorter than the input.
    Short,
    /// The message is in segments, and the buffer's own input and output are empty.
    Chained(Segments<'a>),
}

impl Shape<'_> {
    #[inline]
    fn of(input_len: usize, output_len: usize) -> Self {
        if input_len <= output_len { Self::Whole } else { Self::Short }
    }
}

impl<'a> Buffer<'a> {
    /// The output replaces the input.
    #[inline]
    pub fn in_place(bytes: &'a mut [u8]) -> Self {
        let len = bytes.len();
        Self::in_place_with_room(bytes, len)
    }

    /// The input is the first `len` bytes, and the output may also use the rest. This
    /// is for results that are longer than their input.
    #[inline]
    pub fn in_place_with_room(bytes: &'a mut [u8], len: usize) -> Self {
        let output = Output::from(bytes);
        Self { input: output.take(len).as_bytes(), output, shape: Shape::of(len, output.len()) }
    }

    /// The input stays as it is, even if the job fails.
    #[inline]
    pub fn separate(input: &'a [u8], output: &'a mut [u8]) -> Self {
        let shape = Shape::of(input.len(), output.len());
        Self { shape, input: input.into(), output: output.into() }
    }

    /// A message that lies in several segments, one after another. They may have any lengths,
    /// and each may be in place or not. A wrong tag zeroes the output of every segment.
    ///
    /// GCM, CCM, the ChaCha20-Poly1305s and the ciphers with HMAC take chained buffers. Other
    /// algorithms fail the job with [`Unsupported`](crate::ErrorKind::Unsupported).
    #[inline]
    pub fn chained(segments: &'a mut [Segment<'_>]) -> Self {
        let shape = Shape::Chained(Segments::new(segments));
        Self { input: Bytes::EMPTY, output: Output::EMPTY, shape }
    }

    #[inline]
    pub(crate) fn shape(&self) -> Shape<'a> {
        self.shape
    }

    #[inline]
    pub(crate) fn into_parts(self) -> (Bytes<'a>, Output<'a>) {
        (self.input, self.output)
    }
}

impl fmt::Debug for Buffer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let len = if let Shape::Chained(all) = self.shape { all.len() } else { self.input.len() };
        f.debug_struct("Buffer").field("len", &len).finish_non_exhaustive()
    }
}

// SAFETY: a buffer is made from exclusive borrows of its outputs and shared borrows of its
// inputs, which are `Send`, and
// it cannot be cloned, so no other thread has a view of its cells.
unsafe impl Send for Buffer<'_> {}
