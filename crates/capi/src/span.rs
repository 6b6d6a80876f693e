//! From a caller's pointers and lengths to references that Rust may trust.

use std::slice;

use combcrypt::Buffer;

use crate::status::*;

/// A pointer and a length, as C gave them.
#[derive(Clone, Copy)]
pub(crate) struct Span(pub *const u8, pub usize);

impl Span {
    pub const NONE: Self = Self(std::ptr::dangling(), 0);

    /// Replaces null, which no slice may start at, and which only an empty span may.
    #[inline(always)]
    pub fn non_null(self) -> Checked<Self> {
        if self.0.is_null() {
            cold();
            require(self.1 == 0, COMBCRYPT_ERROR_NULL)?;
            return Ok(Self(Self::NONE.0, self.1));
        }
        Ok(self)
    }

    /// Requires that no byte lies in both of two spans that passed [`check_len`].
    #[inline(always)]
    pub fn apart_from(self, other: Self) -> Checked<()> {
        // One comparison, and no branch taken, however the buffers are ordered: they can meet
        // only if the other's last byte lies past our start by less than this sum.
        let last = other.1.wrapping_sub(1);
        let reach = other.0.addr().wrapping_add(last).wrapping_sub(self.0.addr());
        if reach < last.wrapping_add(self.1) {
            cold();
            return require(self.1 == 0 || other.1 == 0, COMBCRYPT_ERROR_OVERLAP);
        }
        Ok(())
    }

    /// # Safety
    ///
    /// The pointer is null, or readable for its length and unchanged during `'a`.
    #[inline(always)]
    pub unsafe fn read<'a>(self) -> Checked<&'a [u8]> {
        check_len(self.1)?;
        let Self(start, len) = self.non_null()?;
        // SAFETY: it is neither null nor too long, and the caller vouches for the rest.
        Ok(unsafe { slice::from_raw_parts(start, len) })
    }
}

/// Requires that a slice can be this long. Lengths that are ORed together pass only if each does.
#[inline(always)]
pub(crate) fn check_len(len: usize) -> Checked<()> {
    require(len <= isize::MAX as usize, COMBCRYPT_ERROR_TOO_LONG)
}

/// A job's reads, its buffer and its tag.
pub(crate) type Borrowed<'a, const N: usize> = ([&'a [u8]; N], Buffer<'a>, &'a mut [u8]);

/// The buffers of one job.
pub(crate) struct Spans<const N: usize> {
    /// What the job only reads.
    pub reads: [Span; N],
    pub input: Span,
    pub output: Span,
    /// The tag or digest that the job writes.
    pub tag: Span,
}

impl<const N: usize> Spans<N> {
    /// For a job that turns an input into an output, and writes no tag.
    #[inline(always)]
    pub fn new(reads: [Span; N], input: Span, output: Span) -> Self {
        Self { reads, input, output, tag: Span::NONE }
    }

    /// For a job that turns an input into an output, and writes a tag.
    #[inline(always)]
    pub fn sealing(reads: [Span; N], input: Span, output: Span, tag: Span) -> Self {
        Self { reads, input, output, tag }
    }

    /// For a job that writes only a tag or digest.
    #[inline(always)]
    pub fn tagging(reads: [Span; N], tag: Span) -> Self {
        Self { reads, input: Span::NONE, output: Span::NONE, tag }
    }

    /// Checks the spans against each other.
    ///
    /// # Safety
    ///
    /// Each pointer is null or valid for its length during `'a`, and nothing outside these
    /// spans changes any of them or reads the output or tag.
    #[inline(always)]
    pub unsafe fn borrow<'a>(self) -> Checked<Borrowed<'a, N>> {
        let written = self.input.1;
        // SAFETY: as the caller vouches.
        unsafe { self.borrow_writing(written) }
    }

    /// Like [`borrow`](Self::borrow), for a job that writes `written` bytes of its output, which
    /// are at least as many as it reads.
    #[inline(always)]
    pub unsafe fn borrow_writing<'a>(self, written: usize) -> Checked<Borrowed<'a, N>> {
        let lens = self.input.1 | self.output.1 | self.tag.1;
        check_len(self.reads.iter().fold(lens, |lens, span| lens | span.1))?;
        require(written <= self.output.1, COMBCRYPT_ERROR_OUTPUT_LENGTH)?;
        let (input, tag) = (self.input.non_null()?, self.tag.non_null()?);
        let output = Span(self.output.non_null()?.0, written);
        let in_place = input.0 == output.0;
        if !in_place {
            input.apart_from(output)?;
            input.apart_from(tag)?;
        }
        output.apart_from(tag)?;

        let mut reads = [&[][..]; N];
        for (slice, span) in reads.iter_mut().zip(self.reads) {
            let span = span.non_null()?;
            span.apart_from(output)?;
            span.apart_from(tag)?;
            // SAFETY: the span is checked and valid, and the job writes none of it.
            *slice = unsafe { slice::from_raw_parts(span.0, span.1) };
        }
        // SAFETY: the spans are checked and valid. The two that are written share no byte with
        // any other, except for an input at the same place, which gets no reference of its own.
        unsafe {
            let output = slice::from_raw_parts_mut(output.0.cast_mut(), output.1);
            let buffer = match in_place {
                true => Buffer::in_place_with_room(output, input.1),
                false => Buffer::separate(slice::from_raw_parts(input.0, input.1), output),
            };
            Ok((reads, buffer, slice::from_raw_parts_mut(tag.0.cast_mut(), tag.1)))
        }
    }
}

/// # Safety
///
/// `handle` is null, or points to a `T` that lives during `'a`.
#[inline(always)]
pub(crate) unsafe fn handle<'a, T>(handle: *const T) -> Checked<&'a T> {
    // SAFETY: as the caller vouches.
    unsafe { handle.as_ref() }.ok_or(COMBCRYPT_ERROR_NULL).inspect_err(|_| cold())
}

/// The caller's array of `count` structs.
///
/// # Safety
///
/// `start` is null, or points to that many, which nothing else uses during `'a`.
#[inline(always)]
pub(crate) unsafe fn array<'a, T>(start: *mut T, count: usize) -> Checked<&'a mut [T]> {
    require(count <= isize::MAX as usize / size_of::<T>(), COMBCRYPT_ERROR_TOO_LONG)?;
    if start.is_null() {
        return require(count == 0, COMBCRYPT_ERROR_NULL).map(|()| &mut [][..]);
    }
    // SAFETY: it is neither null nor too long, and the caller vouches for the rest.
    Ok(unsafe { slice::from_raw_parts_mut(start, count) })
}

/// Starts to fetch the cache line at any address.
#[inline(always)]
pub(crate) fn prefetch(_address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch cannot fault, and every x86-64 CPU has it.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address.cast());
    }
}
