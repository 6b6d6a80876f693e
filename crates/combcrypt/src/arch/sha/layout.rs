//! Lays a message out as whole blocks, copying only those that it does not have in one piece.
//!
//! A message's body is read where it lies. The block that it starts in, if something comes
//! before it, and the blocks that it ends in are put together in a [`Room`]:
//!
//! ```text
//! message   | before |                body                  | after |
//! blocks    |    head    |  in place  |  in place  |      tail      :  padding  |
//! room      |    head    |    gap     |      tail      :  padding  |
//! ```
//!
//! Copies have fixed sizes where they can, because a branch on each message's length would be
//! mispredicted. What they write in excess lands in the gap, or past the end.

use std::cell::Cell;
use std::mem::MaybeUninit;
use std::{ptr, slice};

use crate::arch::{Block, Bytes, Output, hint};

/// The most messages in a room: twice the widest unit's lanes, so that there are some to refill
/// them with.
pub(crate) const MAX_TASKS: usize = 2 * super::MAX_LANES;

/// The most blocks that one message writes: a head, the gap, and a tail of three.
const MESSAGE_BLOCKS: usize = 5;
/// Each message may also have a chaining value, of half a block, and a list may have a model.
const BLOCKS: usize = (MAX_TASKS + 1) * MESSAGE_BLOCKS + MAX_TASKS / 2;

/// How padding starts.
static ONE_BIT: Block = Block::from_le(0x80);

/// How a hash reads words from bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ByteOrder {
    Big,
    Little,
}

/// Strings to be hashed one after another. Those around the body are copied, so they may have
/// at most a block on each side.
#[derive(Clone, Copy)]
pub(crate) struct Parts<'c, 's> {
    pub before: [Bytes<'c>; 2],
    pub body: Bytes<'s>,
    pub after: Bytes<'c>,
}

impl Parts<'_, '_> {
    /// How many bytes come before the body.
    #[inline(always)]
    pub(super) fn lead(&self) -> usize {
        self.before[0].len() + self.before[1].len()
    }
}

impl<'s> From<Bytes<'s>> for Parts<'_, 's> {
    #[inline(always)]
    fn from(body: Bytes<'s>) -> Self {
        Self { before: [Bytes::EMPTY; 2], body, after: Bytes::EMPTY }
    }
}

/// What follows some [`Parts`].
#[derive(Clone, Copy)]
pub(crate) enum Ending {
    /// More of the message, so only their whole blocks are hashed.
    Open,
    /// The padding (FIPS 180-4, section 5.1) of a message that had this many bytes before them.
    Padded(u64, ByteOrder),
}

/// The memory behind a [`Room`]. Its last block is for what a padding writes in excess.
pub(super) type Blocks<const B: usize> = MaybeUninit<[[u8; B]; BLOCKS + 1]>;

/// Hands out memory from its start, and writes every byte that it lets anyone read.
pub(super) struct Room<'s, const B: usize> {
    /// Borrowed for `'s`. The first `used` bytes are taken.
    blocks: *mut u8,
    used: usize,
    dirty: &'s mut usize,
}

impl<'s, const B: usize> Room<'s, B> {
    /// On drop it raises `dirty` to the number of bytes that it may have written.
    #[inline(always)]
    pub fn new(blocks: &'s mut Blocks<B>, dirty: &'s mut usize) -> Self {
        Self { blocks: blocks.as_mut_ptr().cast(), used: 0, dirty }
    }

    /// The first free byte, if `len` are free.
    #[inline(always)]
    fn free(&self, len: usize) -> *mut u8 {
        assert!(self.used <= B * BLOCKS - len);
        self.blocks.wrapping_add(self.used)
    }

    /// Takes `len` bytes, which is a block or half a block, and sets them 16 at a time.
    #[inline(always)]
    pub fn take(&mut self, len: usize, value: impl Fn(usize) -> Block) -> Output<'s> {
        assert!(len == B || len == B / 2);
        let start = self.free(len);
        self.used += len;
        // SAFETY: these bytes were free, are all written here, and stay taken during `'s`.
        unsafe {
            for i in 0..len / 16 {
                start.add(16 * i).cast::<Block>().write_unaligned(value(i));
            }
            slice::from_raw_parts(start.cast::<Cell<u8>>(), len).into()
        }
    }

    /// The head, the part of the body that is read in place, and the tail. Only their whole
    /// blocks count.
    #[inline(always)]
    pub fn lay_out(&mut self, parts: Parts<'_, 's>, ending: Ending) -> [Bytes<'s>; 3] {
        let (Parts { before: [first, second], body, after }, lead) = (parts, parts.lead());
        assert!(first.len() <= B && lead <= B && after.len() <= B);
        let start = self.free(MESSAGE_BLOCKS * B);
        // SAFETY: five blocks from `start` are free, and no part lies in them. The tail starts at
        // most two blocks in and then has under two blocks of the message, or else starts at
        // `start` and has under three. So a further block of padding fits too. Every byte of the
        // head and of the tail is written, and they stay taken during `'s`.
        unsafe {
            copy_short(start, first);
            copy_short(start.add(first.len()), second);
            let (mut head, mut in_place, mut tail) = (0, Bytes::EMPTY, 0);
            let mut filled = lead + body.len();
            if body.len() >= B {
                in_place = body;
                if lead > 0 {
                    put::<B>(start.add(lead), body.array(0));
                    (head, in_place) = (B, body.skip(B - lead));
                }
                (tail, filled) = (head + B, filled % B);
                put::<B>(start.add(head + filled), body.array(body.len() - B));
            } else {
                copy_short(start.add(lead), body);
            }
            copy_short(start.add(tail + filled), after);
            filled += after.len();
            if let Ending::Padded(earlier, order) = ending {
                let len = earlier.wrapping_add((lead + after.len()) as u64 + body.len() as u64);
                filled = pad::<B>(start.add(tail), filled, len, order);
                self.used += tail + filled;
            } else {
                self.used += tail + filled.next_multiple_of(B);
            }
            [Bytes::from_raw(start, head), in_place, Bytes::from_raw(start.add(tail), filled)]
        }
    }
}

impl<const B: usize> Drop for Room<'_, B> {
    #[inline(always)]
    fn drop(&mut self) {
        *self.dirty = (self.used + B).max(*self.dirty);
    }
}

/// Pads the last `filled` bytes of a message of `len`, and returns their new length.
///
/// # Safety
///
/// `tail` must be writable for that length, and for a block after `filled`.
#[inline(always)]
unsafe fn pad<const B: usize>(tail: *mut u8, filled: usize, len: u64, order: ByteOrder) -> usize {
    let size = (filled + B / 8) / B * B + B;
    let bits = match order {
        ByteOrder::Big => (len << 3).to_be_bytes(),
        ByteOrder::Little => (len << 3).to_le_bytes(),
    };
    // Seeing the value, the compiler would store one byte alone and misalign the rest.
    let one_bit = *hint::opaque(&ONE_BIT);
    // SAFETY: as the caller vouches. The length takes an eighth of a block, and the zeros reach it.
    unsafe {
        for i in 0..B / 16 {
            let block = if i == 0 { one_bit } else { Block::ZERO };
            tail.add(filled + 16 * i).cast::<Block>().write_unaligned(block);
        }
        put(tail.add(size - 8), bits);
        if B == 128 {
            put(tail.add(size - 16), (len >> 61).to_be_bytes());
        }
    }
    size
}

/// # Safety
///
/// `to` must be writable for `N` bytes.
#[inline(always)]
unsafe fn put<const N: usize>(to: *mut u8, bytes: [u8; N]) {
    // SAFETY: as the caller vouches.
    unsafe { ptr::write(to.cast(), bytes) }
}

/// Like [`Output::copy_short`], for up to 128 bytes, into memory that need not be initialised.
///
/// # Safety
///
/// `to` must be writable for as many bytes as `from` has.
#[inline(always)]
unsafe fn copy_short(to: *mut u8, from: Bytes<'_>) {
    macro_rules! ends {
        ($n:literal) => {{
            put::<$n>(to.add(from.len() - $n), from.array(from.len() - $n));
            put::<$n>(to, from.array(0));
        }};
    }
    // SAFETY: as the caller vouches. Each arm writes within the length.
    unsafe {
        match from.len() {
            0 => {}
            8..=16 => ends!(8),
            17..=32 => ends!(16),
            33..=64 => ends!(32),
            65.. => ends!(64),
            4..8 => ends!(4),
            2..4 => ends!(2),
            1 => ends!(1),
        }
    }
}
