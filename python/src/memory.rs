//! Memory whose lack is a `MemoryError`, and not the end of the process.
//!
//! Whatever grows with the input is allocated here. The small allocations in between, some of
//! them in other crates, cannot report failure. So a call checks that [`HEADROOM`] is free when
//! it starts, and again after each large allocation.

use std::alloc::{Layout, alloc_zeroed};
use std::hint::black_box;
use std::ops::{Deref, DerefMut};

use arrow_buffer::{ArrowNativeType, BooleanBuffer, Buffer};
use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;

/// More than one thread allocates in small pieces for a batch.
pub const HEADROOM: usize = 2 << 20;
/// The address space that glibc reserves for a new thread's heap, and briefly twice over. A thread
/// that gets none cannot use what is free in the heaps of the others.
pub const THREAD_HEAP: usize = 64 << 20;
/// Allocations below this size come out of the headroom.
const LARGE: usize = 64 << 10;

pub fn exhausted() -> PyErr {
    PyMemoryError::new_err(())
}

/// Fails unless `size` bytes could be allocated now.
pub fn check_free(size: usize) -> PyResult<()> {
    let mut probe = Vec::<u8>::new();
    probe.try_reserve_exact(size).map_err(|_| exhausted())?;
    black_box(&mut probe);
    Ok(())
}

fn check_headroom_after(size: usize) -> PyResult<()> {
    if size < LARGE { Ok(()) } else { check_free(HEADROOM) }
}

/// Makes room for `more` items.
#[inline]
pub fn reserve<T>(items: &mut Vec<T>, more: usize) -> PyResult<()> {
    if items.capacity() - items.len() >= more {
        return Ok(());
    }
    items.try_reserve(more).map_err(|_| exhausted())?;
    check_headroom_after(items.capacity() * size_of::<T>())
}

#[inline]
pub fn push<T>(items: &mut Vec<T>, item: T) -> PyResult<()> {
    reserve(items, 1).map(|()| items.push(item))
}

/// Like [`reserve`], but wipes the memory that the bytes move out of.
#[inline]
pub fn reserve_secret(bytes: &mut Vec<u8>, more: usize) -> PyResult<()> {
    if bytes.capacity() - bytes.len() < more {
        let mut larger = Vec::new();
        reserve(&mut larger, bytes.len().saturating_add(more).max(2 * bytes.capacity()))?;
        larger.extend_from_slice(bytes);
        drop(Scratch(std::mem::replace(bytes, larger)));
    }
    Ok(())
}

#[inline]
pub fn append(bytes: &mut Vec<u8>, more: &[u8]) -> PyResult<()> {
    reserve_secret(bytes, more.len()).map(|()| bytes.extend_from_slice(more))
}

/// Collects `items`, of which there are at most `len`.
pub fn collect<T>(len: usize, items: impl Iterator<Item = T>) -> PyResult<Vec<T>> {
    let mut all = Vec::new();
    reserve(&mut all, len)?;
    all.extend(items);
    Ok(all)
}

/// Packs `len` booleans into Arrow's bits.
pub fn bits(len: usize, booleans: impl Iterator<Item = bool>) -> PyResult<BooleanBuffer> {
    let mut bytes = zeroed::<u8>(len.div_ceil(8))?;
    booleans.enumerate().for_each(|(at, bit)| bytes[at / 8] |= u8::from(bit) << (at % 8));
    Ok(BooleanBuffer::new(Buffer::from_vec(bytes), 0, len))
}

/// Zeros in pages that are not touched yet.
pub fn zeroed<T: ArrowNativeType>(len: usize) -> PyResult<Vec<T>> {
    let layout = Layout::array::<T>(len).map_err(|_| exhausted())?;
    if layout.size() == 0 {
        return Ok(Vec::new());
    }
    // SAFETY: the size is not zero.
    let start = unsafe { alloc_zeroed(layout) };
    if start.is_null() {
        return Err(exhausted());
    }
    #[cfg(target_os = "linux")]
    prefer_huge_pages(start, layout.size());
    // SAFETY: the global allocator gave this for `len` numbers, and zero bits are a number.
    let zeros = unsafe { Vec::from_raw_parts(start.cast(), len, len) };
    check_headroom_after(layout.size()).map(|()| zeros)
}

/// For short rows, faulting in small pages takes about as long as the cryptography.
#[cfg(target_os = "linux")]
fn prefer_huge_pages(start: *mut u8, size: usize) {
    const HUGE_PAGE: usize = 2 << 20;
    let skip = start.align_offset(HUGE_PAGE);
    let len = size.saturating_sub(skip) / HUGE_PAGE * HUGE_PAGE;
    if len > 0 {
        // SAFETY: the range lies within the allocation, and this advice changes no byte.
        unsafe { libc::madvise(start.add(skip).cast(), len, libc::MADV_HUGEPAGE) };
    }
}

/// Bytes that may hold plaintext or keys on their way, and are wiped on drop.
#[derive(Default)]
pub struct Scratch(pub Vec<u8>);

impl Deref for Scratch {
    type Target = Vec<u8>;

    fn deref(&self) -> &Vec<u8> {
        &self.0
    }
}

impl DerefMut for Scratch {
    fn deref_mut(&mut self) -> &mut Vec<u8> {
        &mut self.0
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.0.fill(0);
        black_box(&mut self.0);
    }
}
