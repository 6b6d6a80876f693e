//! Views of a caller's memory that may alias each other, so that one piece of code works
//! both in place and into a separate buffer.
//!
//! They behave like slices of `Cell<u8>`: bytes are copied in and out, no reference to
//! them is ever made, and every access is checked against the length. A failed check is a
//! bug in this crate, since arguments are validated first.

use std::cell::Cell;
use std::marker::PhantomData;

use super::Block;

/// Bytes to read. An [`Output`] may change them meanwhile.
#[derive(Clone, Copy)]
pub(crate) struct Bytes<'a> {
    /// Readable for `len` bytes during `'a`.
    start: *const u8,
    len: usize,
    borrow: PhantomData<&'a [Cell<u8>]>,
}

impl<'a> From<&'a [u8]> for Bytes<'a> {
    #[inline(always)]
    fn from(bytes: &'a [u8]) -> Self {
        Self { start: bytes.as_ptr(), len: bytes.len(), borrow: PhantomData }
    }
}

impl Bytes<'_> {
    pub const EMPTY: Self = Self { start: std::ptr::dangling(), len: 0, borrow: PhantomData };

    /// # Safety
    ///
    /// The bytes must be readable for as long as the result lives.
    #[inline(always)]
    pub(super) unsafe fn from_raw(start: *const u8, len: usize) -> Self {
        Self { start, len, borrow: PhantomData }
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    #[inline(always)]
    pub(super) fn as_ptr(self) -> *const u8 {
        self.start
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.start.addr()
    }

    /// Starts to fetch the cache line that holds byte `at`, which need not exist.
    #[inline(always)]
    pub fn prefetch(self, at: usize) {
        super::hint::prefetch(self.start.wrapping_add(at));
    }

    /// The first `count` bytes, or all if there are fewer.
    #[inline(always)]
    pub fn take(self, count: usize) -> Self {
        Self { len: count.min(self.len), ..self }
    }

    /// All but the first `count` bytes, or none if there are fewer.
    #[inline(always)]
    pub fn skip(self, count: usize) -> Self {
        let count = count.min(self.len);
        Self { start: self.start.wrapping_add(count), len: self.len - count, ..self }
    }

    /// The `len` bytes from `at`, which must exist.
    #[inline(always)]
    pub fn slice(self, at: usize, len: usize) -> Self {
        assert!(len <= self.len && at <= self.len - len);
        Self { start: self.start.wrapping_add(at), len, ..self }
    }

    /// As many bytes from `at` as `other` has if they exist, and otherwise `other`, without a branch.
    #[inline(always)]
    pub fn slice_or(self, at: usize, other: Self) -> Self {
        let exist = at.saturating_add(other.len) <= self.len;
        let start =
            std::hint::select_unpredictable(exist, self.start.wrapping_add(at), other.start);
        Self { start, ..other }
    }

    /// The `N` bytes from `at`, which must exist.
    #[inline(always)]
    pub fn array<const N: usize>(self, at: usize) -> [u8; N] {
        // SAFETY: `slice` checked that these bytes lie within the readable ones.
        unsafe { self.slice(at, N).start.cast::<[u8; N]>().read() }
    }

    /// The 16 bytes from `at`, which must exist.
    #[inline(always)]
    pub fn block(self, at: usize) -> Block {
        // SAFETY: as in `array`.
        unsafe { self.slice(at, 16).start.cast::<Block>().read_unaligned() }
    }

    /// The first 16 bytes as a little-endian number, with zeros for any that are missing.
    #[inline(always)]
    pub fn padded_le(self) -> u128 {
        // Two loads that may overlap cover each range of lengths.
        let len = self.len;
        let (low, high) = if len >= 16 {
            return u128::from_le_bytes(self.array(0));
        } else if len >= 8 {
            let last = u64::from_le_bytes(self.array(len - 8));
            (u64::from_le_bytes(self.array(0)), last >> 8 >> (8 * (15 - len)))
        } else if len >= 4 {
            let last = u64::from(u32::from_le_bytes(self.array(len - 4)));
            (u64::from(u32::from_le_bytes(self.array(0))) | last << (8 * (len - 4)), 0)
        } else if len > 0 {
            (self.byte_in_place(0) | self.byte_in_place(len / 2) | self.byte_in_place(len - 1), 0)
        } else {
            (0, 0)
        };
        u128::from(high) << 64 | u128::from(low)
    }

    #[inline(always)]
    fn byte_in_place(self, at: usize) -> u64 {
        u64::from(self.array::<1>(at)[0]) << (8 * at)
    }

    /// The first 16 bytes, followed by zeros if there are fewer.
    #[inline(always)]
    pub fn padded_block(self) -> Block {
        if self.len >= 16 { self.block(0) } else { Block::from_le(self.padded_le()) }
    }

    /// The last 16 bytes, preceded by zeros if there are fewer.
    #[inline(always)]
    pub fn last_block(self) -> Block {
        match self.len.checked_sub(16) {
            Some(at) => self.block(at),
            None => {
                super::hint::cold();
                Block::from_le(self.padded_le() << 8 << (8 * (15 - self.len)))
            }
        }
    }
}

/// Bytes to write.
#[derive(Clone, Copy)]
pub(crate) struct Output<'a>(&'a [Cell<u8>]);

impl<'a> From<&'a mut [u8]> for Output<'a> {
    #[inline(always)]
    fn from(bytes: &'a mut [u8]) -> Self {
        Self(Cell::from_mut(bytes).as_slice_of_cells())
    }
}

impl<'a> From<&'a [Cell<u8>]> for Output<'a> {
    #[inline(always)]
    fn from(cells: &'a [Cell<u8>]) -> Self {
        Self(cells)
    }
}

impl<'a> Output<'a> {
    pub const EMPTY: Self = Self(&[]);

    #[inline(always)]
    pub fn len(self) -> usize {
        self.0.len()
    }

    /// Writable for `len` bytes, because they are cells.
    #[inline(always)]
    pub(super) fn as_ptr(self) -> *mut u8 {
        self.0.as_ptr().cast::<u8>().cast_mut()
    }

    #[inline(always)]
    pub fn as_bytes(self) -> Bytes<'a> {
        Bytes { start: self.as_ptr(), len: self.len(), borrow: PhantomData }
    }

    /// The first `count` bytes, or all if there are fewer.
    #[inline(always)]
    pub fn take(self, count: usize) -> Self {
        Self(&self.0[..count.min(self.len())])
    }

    /// All but the first `count` bytes, or none if there are fewer.
    #[inline(always)]
    pub fn skip(self, count: usize) -> Self {
        Self(&self.0[count.min(self.len())..])
    }

    /// The `len` bytes from `at`, which must exist.
    #[inline(always)]
    pub fn slice(self, at: usize, len: usize) -> Self {
        assert!(len <= self.len() && at <= self.len() - len);
        // SAFETY: those cells were just shown to exist.
        Self(unsafe { std::slice::from_raw_parts(self.0.as_ptr().add(at), len) })
    }

    #[inline(always)]
    pub fn set_array<const N: usize>(self, at: usize, bytes: [u8; N]) {
        // SAFETY: `slice` checked that these bytes lie within the cells.
        unsafe { self.slice(at, N).as_ptr().cast::<[u8; N]>().write(bytes) }
    }

    #[inline(always)]
    pub fn set_block(self, at: usize, block: Block) {
        // SAFETY: as in `set_array`.
        unsafe { self.slice(at, 16).as_ptr().cast::<Block>().write_unaligned(block) }
    }

    /// Overwrites every byte from the start of `bytes`, which must be long enough.
    /// Up to 32 bytes need no call, which would spill every vector register.
    #[inline(always)]
    pub fn fill_from(self, bytes: &[u8]) {
        let (len, from) = (self.len(), Bytes::from(bytes));
        match len {
            16 => self.set_block(0, from.block(0)),
            17..=32 => self.copy_ends::<16>(from),
            8..16 => self.copy_ends::<8>(from),
            4..8 => self.copy_ends::<4>(from),
            2..4 => self.copy_ends::<2>(from),
            1 => self.copy_ends::<1>(from),
            0 => {}
            _ => self.copy_from(from.slice(0, len)),
        }
    }

    /// Overwrites the first bytes with 1 to 128 that lie apart from them. The C library's copy
    /// would be a call, and would leave them in registers that are not wiped.
    #[inline(always)]
    pub fn copy_short(self, from: Bytes<'_>) {
        let to = self.slice(0, from.len());
        match from.len() {
            64.. => to.copy_ends::<64>(from),
            32.. => to.copy_ends::<32>(from),
            16.. => to.copy_ends::<16>(from),
            8.. => to.copy_ends::<8>(from),
            4.. => to.copy_ends::<4>(from),
            2.. => to.copy_ends::<2>(from),
            _ => to.copy_ends::<1>(from),
        }
    }

    /// Copies the first and the last `N` bytes, which may overlap.
    #[inline(always)]
    fn copy_ends<const N: usize>(self, from: Bytes<'_>) {
        let last = self.len() - N;
        self.set_array::<N>(last, from.array(last));
        self.set_array::<N>(0, from.array(0));
    }

    /// Overwrites the first bytes with `bytes`, which must fit and may overlap them.
    #[inline(always)]
    pub fn copy_from(self, bytes: Bytes<'_>) {
        // SAFETY: the source is readable for its length, `slice` checked that as many
        // cells exist, and `copy` allows overlap.
        unsafe { std::ptr::copy(bytes.start, self.slice(0, bytes.len).as_ptr(), bytes.len) }
    }

    pub fn fill(self, byte: u8) {
        self.0.iter().for_each(|cell| cell.set(byte));
    }
}

/// A stretch of a message, and where its result goes.
#[derive(Clone, Copy)]
pub(crate) struct Span<'a> {
    pub input: Bytes<'a>,
    /// At least as long, unless nothing is written.
    pub output: Output<'a>,
}

impl Span<'_> {
    pub const EMPTY: Self = Self { input: Bytes::EMPTY, output: Output::EMPTY };

    /// The first `count` bytes of both sides, or all if there are fewer.
    #[inline(always)]
    pub fn take(self, count: usize) -> Self {
        Self { input: self.input.take(count), output: self.output.take(count) }
    }

    /// All but the first `count` bytes of both sides.
    #[inline(always)]
    pub fn skip(self, count: usize) -> Self {
        Self { input: self.input.skip(count), output: self.output.skip(count) }
    }
}
