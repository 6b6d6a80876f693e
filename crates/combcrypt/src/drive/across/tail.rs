//! The last bytes of a message, which need not fill a block.
//!
//! They are reached by loading the 16 bytes that end where the message ends and shifting
//! them down, so nothing outside the message is touched, and no branch depends on how
//! many there are.

use super::Group;
use crate::arch::{Block, Blocks, Bytes, Register, RoundKeys, place, shift_down};
use crate::batch::view::{Encrypts, View};

/// Up to 16 bytes in each lane.
#[derive(Clone, Copy)]
pub(crate) struct Tail<R, const N: usize> {
    /// The bytes, followed by zeros.
    pub bytes: Blocks<R, N>,
    /// The shuffle that moved them down: `16 - len + i` at each byte `i` of the tail,
    /// and `0x80` after it.
    control: Blocks<R, N>,
}

impl<R: Register, const N: usize> Tail<R, N> {
    /// From blocks that end with the tail, and the [`shift_down`] for its length.
    #[inline(always)]
    pub fn new(end: Blocks<R, N>, control: Blocks<R, N>) -> Self {
        Self { bytes: end.shuffle(control), control }
    }

    /// Keeps the bytes of `blocks` that lie within the tail, and zeroes the others.
    #[inline(always)]
    pub fn trim(self, blocks: Blocks<R, N>) -> Blocks<R, N> {
        blocks & self.mask()
    }

    /// All ones within the tail.
    #[inline(always)]
    pub fn mask(self) -> Blocks<R, N> {
        self.bytes.constant(u128::MAX).shuffle(self.control)
    }

    /// The byte `0x80` just after the tail, if there is room, and otherwise zeros.
    #[inline(always)]
    pub fn marker(self) -> Blocks<R, N> {
        let past = self.control & self.control.constant(u128::MAX / 0xff * 0x80);
        past ^ past.shift_bytes::<1>()
    }

    /// The bytes, then `0x80` and zeros as far as there is room.
    #[inline(always)]
    pub fn padded(self) -> Blocks<R, N> {
        self.bytes ^ self.marker()
    }

    /// All ones in the lanes whose tail is not empty.
    #[inline(always)]
    pub fn present(self) -> Blocks<R, N> {
        self.mask().permute([0; 16])
    }

    /// All ones in the lanes whose tail is a whole block.
    #[inline(always)]
    pub fn whole(self) -> Blocks<R, N> {
        self.mask().permute([15; 16])
    }
}

impl<'a, R: Register, const N: usize, K> Group<'_, 'a, R, N, K> {
    /// The tail whose length, at most 16, `end(job)` gives along with a block that ends with it.
    #[inline(always)]
    pub fn tail_of(self, end: impl Fn(&View<'a, K>) -> (Block, usize)) -> Tail<R, N> {
        let [last, control] = self.gather_all(
            #[inline(always)]
            |job| {
                let (last, len) = end(job);
                [last, shift_down(len)]
            },
        );
        Tail::new(last, control)
    }

    /// [`Bytes::last_block`], for strings that are often shorter than a block.
    #[inline(always)]
    pub fn last_block(self, bytes: Bytes<'_>) -> Block {
        match bytes.len() {
            16.. => bytes.last_block(),
            len => place::<R>(self.token, bytes, 16 - len),
        }
    }

    /// What follows the whole blocks of `bytes(job)`: 0 to 15 bytes.
    #[inline(always)]
    pub fn tail<'s>(self, bytes: impl Fn(&View<'a, K>) -> Bytes<'s>) -> Tail<R, N> {
        self.tail_of(
            #[inline(always)]
            |job| (self.last_block(bytes(job)), bytes(job).len() % 16),
        )
    }

    /// Whether any job's input ends within a block.
    #[inline(always)]
    pub fn any_tail(self) -> bool {
        self.any(|job| !job.input().len().is_multiple_of(16))
    }
}

impl<'a, R: Register, const N: usize, K: Encrypts> Group<'_, 'a, R, N, K> {
    /// Writes the first `len(job)` bytes of each lane, at most 16, so that they end where
    /// the job's input ends.
    #[inline(always)]
    pub fn store_end(self, blocks: Blocks<R, N>, len: impl Fn(&View<'a, K>) -> usize) {
        self.scatter(
            blocks,
            #[inline(always)]
            |job, block| {
                R::store_end(self.token, job.output().slice(0, job.input().len()), len(job), block)
            },
        );
    }

    /// Writes what follows the whole blocks of each job's output.
    #[inline(always)]
    pub fn store_tail(self, blocks: Blocks<R, N>) {
        self.store_end(blocks, |job| job.input().len() % 16);
    }

    /// Finishes a keystream mode: XORs any bytes after the whole blocks with `E(input)`.
    #[inline(always)]
    pub fn encrypt_tail(self, aes: &RoundKeys<R, N>, input: Blocks<R, N>) {
        if self.any_tail() {
            let keystream = aes.encrypt(input);
            self.store_tail(keystream ^ self.tail(|job| job.input()).bytes);
        }
    }
}
