//! Lays a message out as whole blocks, copying only those that it does not have in one piece.

use std::cell::Cell;

use arrayvec::ArrayVec;

use super::ByteOrder;
use crate::arch::sha::{Chain, MAX_LANES, Task};
use crate::arch::{Block, Bytes, Output, hint, wipe};

/// How padding starts.
static ONE_BIT: Block = Block::from_le(0x80);

/// The most messages that are laid out at a time: enough for the widest unit, and few enough to stay in cache.
pub(super) const SLOTS: usize = MAX_LANES;

/// Gives `work` a slot for each of `count` messages, up to [`SLOTS`], then wipes them
/// and its stack.
///
/// Whatever it calls with secrets must be inlined, or wipe its own stack as units do.
#[inline(always)]
pub(super) fn with_slots<const B: usize>(count: usize, work: impl FnOnce(&[Slot<B>])) {
    /// For the registers that the methods of `Units` and their callees save.
    const CALLEES: usize = 256;

    #[inline(never)]
    fn enter<const B: usize>(slots: &[Slot<B>], work: impl FnOnce(&[Slot<B>])) -> wipe::Floor {
        let floor = wipe::stack_floor();
        work(slots);
        floor
    }

    let mut slots = ArrayVec::<_, SLOTS>::new();
    (0..count.min(SLOTS)).for_each(|_| slots.push(Slot::new()));
    enter(&slots, work).below(CALLEES).erase();
    slots.fill_with(Slot::new);
    hint::keep(slots.as_ptr());
}

/// The memory that one message needs while it is hashed in blocks of `B` bytes.
#[repr(C, align(64))]
pub(super) struct Slot<const B: usize> {
    chain: Chain,
    stage: [[Cell<u8>; B]; 5],
}

impl<const B: usize> Slot<B> {
    /// The size of a chaining value in 16-byte blocks.
    pub const CHAIN: usize = B / 32;

    #[inline(always)]
    pub fn new() -> Self {
        Self { chain: Chain::new(), stage: [const { [const { Cell::new(0) }; B] }; 5] }
    }

    #[inline(always)]
    pub fn stage(&self) -> Output<'_> {
        self.stage.as_flattened().into()
    }

    /// Begins a message from a chaining value, given block by block.
    #[inline(always)]
    pub fn start(&self, chain: impl Fn(usize) -> Block) -> Layout<'_, B> {
        self.chain.set::<B>(chain);
        self.resume()
    }

    #[inline(always)]
    pub fn chain(&self) -> &Chain {
        &self.chain
    }

    /// An empty layout that keeps the chaining value.
    #[inline(always)]
    pub fn resume(&self) -> Layout<'_, B> {
        Layout { slot: self, head: 0, body: Bytes::EMPTY, tail: 0, end: 0 }
    }

    /// The chaining value, followed by zeros.
    #[inline(always)]
    pub fn value(&self) -> [Block; 4] {
        let mut value = [Block::ZERO; 4];
        for i in 0..Self::CHAIN {
            value[i] = self.chain.block(i);
        }
        value
    }
}

/// The bytes that wait for a slot's chaining value.
///
/// They are gathered from the start of its stage. A body of a block or more is read where
/// it lies instead: the stage's first block then holds the head, which completes what came
/// before the body, and the tail is gathered from its third block on.
///
/// Copies have fixed sizes where they can, because a branch on each message's length would
/// be mispredicted. What they write in excess lands in the second block, or past the end.
#[derive(Clone, Copy)]
pub(super) struct Layout<'a, const B: usize> {
    slot: &'a Slot<B>,
    /// The length of the head: a block, or nothing.
    head: usize,
    body: Bytes<'a>,
    /// Where in the stage the tail starts and ends.
    tail: usize,
    end: usize,
}

impl<'a, const B: usize> Layout<'a, B> {
    /// Appends a few bytes: in all at most a block before the body, and a block after it.
    #[inline(always)]
    pub fn copy(&mut self, bytes: Bytes<'_>) {
        if !bytes.is_empty() {
            self.slot.stage().slice(self.end, bytes.len()).copy_short(bytes);
            self.end += bytes.len();
        }
    }

    /// Appends the body, of any length.
    #[inline(always)]
    pub fn push(&mut self, bytes: Bytes<'a>) {
        if bytes.len() < B {
            return self.copy(bytes);
        }
        let (stage, mut rest) = (self.slot.stage(), bytes);
        if self.end > 0 {
            stage.set_array::<B>(self.end, bytes.array(0));
            (self.head, rest) = (B, bytes.skip(B - self.end));
        }
        let ragged = rest.len() % B;
        if ragged > 0 {
            stage.set_array::<B>(B + ragged, bytes.array(bytes.len() - B));
        }
        (self.body, self.tail, self.end) = (rest, 2 * B, 2 * B + ragged);
    }

    /// The task of the whole blocks so far.
    #[inline(always)]
    pub fn task(&self) -> Task<'a, B> {
        let stage = self.slot.stage().as_bytes();
        let runs = [stage.take(self.head), self.body, stage.take(self.end).skip(self.tail)];
        Task::new(&self.slot.chain, runs)
    }

    /// The task that ends a message of `len` bytes with its padding (FIPS 180-4, section 5.1).
    #[inline(always)]
    pub fn padded(mut self, len: u64, order: ByteOrder) -> Task<'a, B> {
        let stage = self.slot.stage();
        // Seeing the value, the compiler would store one byte alone and misalign the rest.
        let padding = stage.slice(self.end, B);
        padding.set_block(0, *hint::opaque(&ONE_BIT));
        (1..B / 16).for_each(|i| padding.set_block(16 * i, Block::ZERO));
        self.end = (self.end + B / 8) / B * B + B;
        let bits = match order {
            ByteOrder::Big => (len << 3).to_be_bytes(),
            ByteOrder::Little => (len << 3).to_le_bytes(),
        };
        stage.set_array(self.end - 8, bits);
        if B == 128 {
            stage.set_array(self.end - 16, (len >> 61).to_be_bytes());
        }
        self.task()
    }

    /// The task for a whole message that has `model`'s length, a multiple of a block. Their
    /// padding is the same block, which some units then expand once for all lanes.
    #[inline(always)]
    pub fn padded_like(self, message: Bytes<'a>, model: &Task<'a, B>) -> Task<'a, B> {
        model.sibling(&self.slot.chain, message)
    }

    /// Once its [`task`](Self::task) has run, keeps only the bytes after the whole blocks.
    #[inline(always)]
    pub fn carry_on(&mut self) {
        let (stage, ragged) = (self.slot.stage(), self.end % B);
        stage.set_array::<B>(0, stage.as_bytes().array(self.end - ragged));
        *self = Self { end: ragged, ..self.slot.resume() };
    }
}
