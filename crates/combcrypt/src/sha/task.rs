//! Lays a message out as whole blocks, copying only those that it does not have in one piece.

use std::cell::Cell;

use crate::arch::{Block, Bytes, Output};

/// A chaining value, and the blocks of `B` bytes that wait to be mixed into it.
///
/// Bytes are gathered from the start of the stage. A body of a block or more is read where
/// it lies instead: the stage's first block then holds the head, which completes what came
/// before the body, and the tail is gathered from its third block on.
///
/// Copies have fixed sizes where they can, because a branch on each message's length would
/// be mispredicted. What they write in excess lands in the second block, or past the end.
#[derive(Clone)]
#[repr(C, align(64))]
pub(crate) struct Task<'a, const B: usize> {
    chain: [Cell<Block>; 4],
    stage: [[Cell<u8>; B]; 5],
    /// The length of the head: a block, or nothing.
    head: usize,
    body: Bytes<'a>,
    /// Where in the stage the tail starts and ends.
    tail: usize,
    end: usize,
}

impl<'a, const B: usize> Task<'a, B> {
    /// The size of a chaining value in 16-byte blocks.
    pub const CHAIN: usize = B / 32;

    pub const fn new() -> Self {
        Self {
            chain: [const { Cell::new(Block::ZERO) }; 4],
            stage: [const { [const { Cell::new(0) }; B] }; 5],
            head: 0,
            body: Bytes::EMPTY,
            tail: 0,
            end: 0,
        }
    }

    /// Begins anew from a chaining value, given block by block.
    #[inline(always)]
    pub fn start(&mut self, chain: impl Fn(usize) -> Block) {
        for i in 0..Self::CHAIN {
            self.chain[i].set(chain(i));
        }
        self.clear();
    }

    #[inline(always)]
    fn clear(&mut self) {
        (self.head, self.body, self.tail, self.end) = (0, Bytes::EMPTY, 0, 0);
    }

    #[inline(always)]
    fn stage(&self) -> Output<'_> {
        self.stage.as_flattened().into()
    }

    /// Appends a few bytes: in all at most a block before the body, and a block after it.
    #[inline(always)]
    pub fn copy(&mut self, bytes: Bytes<'_>) {
        if !bytes.is_empty() {
            copy_short(self.stage().slice(self.end, bytes.len()), bytes);
            self.end += bytes.len();
        }
    }

    /// Appends the body, of any length.
    #[inline(always)]
    pub fn push(&mut self, bytes: Bytes<'a>) {
        if bytes.len() < B {
            return self.copy(bytes);
        }
        let mut rest = bytes;
        if self.end > 0 {
            self.stage().set_array::<B>(self.end, bytes.array(0));
            (self.head, rest) = (B, bytes.skip(B - self.end));
        }
        let ragged = rest.len() % B;
        self.stage().set_array::<B>(B + ragged, bytes.array(bytes.len() - B));
        (self.body, self.tail, self.end) = (rest.take(rest.len() - ragged), 2 * B, 2 * B + ragged);
    }

    /// Appends the padding of a message of `len` bytes (FIPS 180-4, section 5.1).
    #[inline(always)]
    pub fn pad(&mut self, len: u64) {
        let mut one_and_zeros = [0; B];
        one_and_zeros[0] = 0x80;
        self.stage().set_array(self.end, one_and_zeros);
        self.end = (self.end + B / 8) / B * B + B;
        self.stage().set_array(self.end - 8, (len << 3).to_be_bytes());
        if B == 128 {
            self.stage().set_array(self.end - 16, (len >> 61).to_be_bytes());
        }
    }

    /// After the whole blocks have been mixed in, keeps only the bytes that follow them.
    #[inline(always)]
    pub fn carry_on(&mut self) {
        let ragged = self.end % B;
        self.stage().set_array::<B>(0, self.stage().as_bytes().array(self.end - ragged));
        self.clear();
        self.end = ragged;
    }

    /// Begins anew from a chaining value, with the first `len` bytes of the old one appended.
    #[inline(always)]
    pub fn nest(&mut self, len: usize, chain: impl Fn(usize) -> Block) {
        for i in 0..Self::CHAIN {
            self.stage().set_block(16 * i, self.chain[i].get());
        }
        self.start(chain);
        self.end = len;
    }

    /// The chaining value, followed by zeros.
    #[inline(always)]
    pub fn value(&self) -> [Block; 4] {
        std::array::from_fn(|i| if i < Self::CHAIN { self.chain[i].get() } else { Block::ZERO })
    }

    #[inline(always)]
    pub fn chain(&self) -> &[Cell<Block>; 4] {
        &self.chain
    }

    /// The head, the body and the tail. Only the tail may end in part of a block.
    #[inline(always)]
    pub fn runs(&self) -> [Bytes<'_>; 3] {
        let stage = self.stage().as_bytes();
        [stage.take(self.head), self.body, stage.take(self.end).skip(self.tail)]
    }

    /// The number of whole blocks that wait.
    #[inline(always)]
    pub fn steps(&self) -> usize {
        (self.head + self.body.len() + self.end - self.tail) / B
    }
}

/// Copies 1 to 128 bytes as two ends that may overlap. The C library's copy would leave
/// them in registers that are not wiped.
#[inline(always)]
fn copy_short(to: Output<'_>, from: Bytes<'_>) {
    #[inline(always)]
    fn ends<const N: usize>(to: Output<'_>, from: Bytes<'_>) {
        to.set_array::<N>(0, from.array(0));
        to.set_array::<N>(from.len() - N, from.array(from.len() - N));
    }

    match from.len() {
        64.. => ends::<64>(to, from),
        32.. => ends::<32>(to, from),
        16.. => ends::<16>(to, from),
        8.. => ends::<8>(to, from),
        4.. => ends::<4>(to, from),
        2.. => ends::<2>(to, from),
        _ => ends::<1>(to, from),
    }
}
