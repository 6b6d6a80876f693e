//! Lays messages out as whole blocks, copying only those that they do not have in one piece.
//!
//! A message's body is read where it lies. The block that it starts in, if something comes
//! before it, and the blocks that it ends in are put together on the stage:
//!
//! ```text
//! message   | before |                body                  | after |
//! blocks    |    head    |  in place  |  in place  |      tail      :  padding  |
//! stage     |    head    |    gap     |      tail      :  padding  |
//! ```
//!
//! Copies have fixed sizes where they can, because a branch on each message's length would be
//! mispredicted. What they write in excess lands in the gap, or past the end. The stage is not
//! cleared beforehand, and only as much of it is wiped as was used.

use std::cell::Cell;
use std::mem::MaybeUninit;
use std::{ptr, slice};

use super::Task;
use crate::arch::{Block, Bytes, Output, hint, wipe};

/// The most tasks on a stage: twice the widest unit's lanes, so that there are some to refill
/// them with.
pub(crate) const MAX_TASKS: usize = 2 * super::MAX_LANES;

/// The most blocks that one message writes: a head, the gap, and a tail of three.
const MESSAGE_BLOCKS: usize = 5;
/// Each task may also have a chaining value, of half a block.
const BLOCKS: usize = MAX_TASKS * MESSAGE_BLOCKS + MAX_TASKS / 2;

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

#[repr(C, align(64))]
struct Memory<const B: usize> {
    /// One more than are handed out, for what the last padding writes in excess.
    blocks: [[u8; B]; BLOCKS + 1],
    tasks: [Task<'static, B>; MAX_TASKS],
}

/// Room for the tasks of a hash with blocks of `B` bytes, and for the blocks that they copy.
pub(crate) struct Stage<'m, const B: usize> {
    memory: &'m mut MaybeUninit<Memory<B>>,
    /// How many bytes of its blocks have been handed out at most.
    dirty: usize,
}

impl<const B: usize> Stage<'_, B> {
    /// Gives `work` a stage, then wipes it and the stack of `work`.
    ///
    /// Whatever that calls with secrets must be inlined, or wipe its own stack as units do.
    #[inline(always)]
    pub fn with(work: impl FnOnce(&mut Stage<'_, B>)) {
        /// For the registers that the functions between `work` and a unit save.
        const CALLEES: usize = 256;

        #[inline(never)]
        fn enter<S>(stage: &mut S, work: impl FnOnce(&mut S)) -> wipe::Floor {
            let floor = wipe::stack_floor();
            work(stage);
            floor
        }

        let mut stage = Stage { memory: &mut MaybeUninit::uninit(), dirty: 0 };
        enter(&mut stage, work).below(CALLEES).erase();
        let blocks = stage.memory.as_mut_ptr().cast::<u8>();
        // SAFETY: the blocks come first, and one more of them exists than is ever handed out.
        unsafe { blocks.write_bytes(0, stage.dirty + B) };
        hint::keep(blocks);
    }

    /// Begins a new list of tasks, in place of the one before.
    #[inline(always)]
    pub fn tasks(&mut self) -> Tasks<'_, B> {
        let memory = self.memory.as_mut_ptr();
        // SAFETY: this only finds a field of the borrowed memory.
        let list = unsafe { &raw mut (*memory).tasks }.cast();
        let (blocks, dirty) = (memory.cast(), &mut self.dirty);
        Tasks { blocks, used: 0, dirty, list, count: 0, padding: None }
    }
}

/// Up to [`MAX_TASKS`] tasks on a [`Stage`], which it borrows.
pub(crate) struct Tasks<'s, const B: usize> {
    /// The stage's blocks, of which the first `used` bytes are taken.
    blocks: *mut u8,
    used: usize,
    dirty: &'s mut usize,
    /// The stage's tasks, of which the first `count` are set.
    list: *mut Task<'s, B>,
    count: usize,
    /// The latest block that is all padding, and the length of the messages that it ends.
    padding: Option<(Bytes<'s>, u64)>,
}

impl<'s, const B: usize> Tasks<'s, B> {
    #[inline(always)]
    pub fn all(&self) -> &[Task<'s, B>] {
        // SAFETY: that many are set, and the stage is borrowed.
        unsafe { slice::from_raw_parts(self.list, self.count) }
    }

    /// A chaining value on the stage, given 16 bytes at a time.
    #[inline(always)]
    pub fn chain(&mut self, value: impl Fn(usize) -> Block) -> Output<'s> {
        self.take(B / 2, value)
    }

    /// Adds the task of one block, given 16 bytes at a time.
    #[inline(always)]
    pub fn push_block(&mut self, chain: Output<'s>, value: impl Fn(usize) -> Block) {
        let block = self.take(B, value).as_bytes();
        self.add(Task::new(chain, chain.as_bytes(), [Bytes::EMPTY, Bytes::EMPTY, block]));
    }

    /// Adds the task that mixes `parts` into `chain`. Only HMAC reads `outer`, which is the
    /// chaining value after its key's outer pad.
    #[inline(always)]
    pub fn push(
        &mut self,
        chain: Output<'s>,
        outer: Option<Bytes<'s>>,
        parts: Parts<'_, 's>,
        ending: Ending,
    ) {
        let runs = self.lay_out(parts, ending);
        self.add(Task::new(chain, outer.unwrap_or(chain.as_bytes()), runs));
    }

    #[inline(always)]
    fn add(&mut self, task: Task<'s, B>) {
        assert!(self.count < MAX_TASKS);
        // SAFETY: the list has room for it.
        unsafe { self.list.add(self.count).write(task) };
        self.count += 1;
    }

    /// The first free byte, if `len` are free.
    #[inline(always)]
    fn free(&self, len: usize) -> *mut u8 {
        assert!(self.used <= B * BLOCKS - len);
        self.blocks.wrapping_add(self.used)
    }

    #[inline(always)]
    fn take(&mut self, len: usize, value: impl Fn(usize) -> Block) -> Output<'s> {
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

    /// The head, the body's own blocks, and the tail.
    #[inline(always)]
    fn lay_out(&mut self, parts: Parts<'_, 's>, ending: Ending) -> [Bytes<'s>; 3] {
        let Parts { before: [first, second], body, after } = parts;
        let lead = first.len() + second.len();
        assert!(first.len() <= B && lead <= B && after.len() <= B);
        let (len, order) = match ending {
            Ending::Open => (0, None),
            Ending::Padded(earlier, order) => {
                let given = (lead + after.len()) as u64 + body.len() as u64;
                (earlier.wrapping_add(given), Some(order))
            }
        };
        // Messages of one length that fill their blocks can end on the very same block, which
        // some units then expand once for all lanes.
        let fills_blocks = order.is_some() && (lead | after.len() | body.len() % B) == 0;
        if let (true, Some((padding, ended))) = (fills_blocks, self.padding)
            && ended == len
        {
            return [Bytes::EMPTY, body, padding];
        }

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
            let size = order.map_or(filled, |order| pad::<B>(start.add(tail), filled, len, order));
            self.used += tail + size.next_multiple_of(B);
            let tail = Bytes::from_raw(start.add(tail), size);
            if fills_blocks {
                self.padding = Some((tail, len));
            }
            [Bytes::from_raw(start, head), in_place, tail]
        }
    }
}

impl<const B: usize> Drop for Tasks<'_, B> {
    #[inline(always)]
    fn drop(&mut self) {
        *self.dirty = self.used.max(*self.dirty);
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
