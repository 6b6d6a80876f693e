//! Memory for keys and streams. Running out of it is an error, never an abort.

use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use super::{Block, wipe};
use crate::error::Error;

/// Moves `value` to the heap.
pub(crate) fn try_box<T>(value: T) -> Result<Box<T>, Error> {
    let mut one = Vec::new();
    one.try_reserve_exact(1).map_err(|_| Error::OUT_OF_MEMORY)?;
    one.push(value);
    // SAFETY: a slice of one value has the layout of that value.
    Ok(unsafe { Box::from_raw(Box::into_raw(one.into_boxed_slice()).cast()) })
}

/// The blocks of an expanded key, on the heap or in memory that a caller has lent for good.
/// They never move, and are wiped on drop.
pub(crate) struct KeyMemory {
    /// Ours alone: a leaked box if `boxed`, and otherwise a `&'static mut`.
    blocks: NonNull<[Block]>,
    boxed: bool,
}

impl KeyMemory {
    pub const EMPTY: Self =
        Self { blocks: NonNull::slice_from_raw_parts(NonNull::dangling(), 0), boxed: false };

    /// `count` zeroed blocks on the heap.
    pub fn new(count: usize) -> Result<Self, Error> {
        let mut blocks = Vec::new();
        blocks.try_reserve_exact(count).map_err(|_| Error::OUT_OF_MEMORY)?;
        blocks.resize(count, Block::ZERO);
        Ok(Self { blocks: Box::leak(blocks.into_boxed_slice()).into(), boxed: true })
    }

    /// `count` zeroed blocks from the first multiple of 16 in `memory`, if they fit there.
    pub fn within(memory: &'static mut [MaybeUninit<u8>], count: usize) -> Result<Self, Error> {
        let start = memory.as_ptr().addr().wrapping_neg() % 16;
        let bytes = memory.get_mut(start..start + 16 * count).ok_or(Error::OUT_OF_MEMORY)?;
        bytes.fill(MaybeUninit::new(0));
        Ok(Self {
            blocks: NonNull::slice_from_raw_parts(NonNull::from(bytes).cast(), count),
            boxed: false,
        })
    }
}

impl Deref for KeyMemory {
    type Target = [Block];

    #[inline(always)]
    fn deref(&self) -> &[Block] {
        // SAFETY: the blocks are ours, aligned and initialised.
        unsafe { self.blocks.as_ref() }
    }
}

impl DerefMut for KeyMemory {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [Block] {
        // SAFETY: the blocks are ours, aligned and initialised.
        unsafe { self.blocks.as_mut() }
    }
}

impl Drop for KeyMemory {
    fn drop(&mut self) {
        wipe::zero(self, Block::ZERO);
        if self.boxed {
            // SAFETY: `new` leaked this box, and nothing uses it after this.
            drop(unsafe { Box::from_raw(self.blocks.as_ptr()) });
        }
    }
}

// SAFETY: it stands for a `Box<[Block]>` or a `&'static mut [Block]`, which are both `Send`.
unsafe impl Send for KeyMemory {}
// SAFETY: both are `Sync` too.
unsafe impl Sync for KeyMemory {}
