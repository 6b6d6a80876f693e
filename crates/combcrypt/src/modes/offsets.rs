//! The offsets of OCB and PMAC.
//!
//! Both standards add `L * x^ntz(i)` to the offset before block `i`, counted from 1. The
//! terms up to there sum to `L * gray(i)`, where `gray(i) = i ^ (i >> 1)`. So any offset
//! is one multiplication away, and a key's tables need only cover the common cases.

use crate::aes::gf::{self, Plain};
use crate::arch::{Block, Blocks, Bytes, OneKey, Register, SCHEDULE};
use crate::batch::key::Secret;
use crate::drive::along::{SHORT, WIDEST, first_bytes};

/// A key holds `L * gray(i)` at `TABLE + i`, for `i` from 0 to 16.
const TABLE: usize = SCHEDULE;
/// From `TERMS` blocks into that table, it holds `L * x^k` for `k` below `DEPTH`.
const TERMS: usize = WIDEST / 16 + 1;
const DEPTH: usize = 10;
pub(super) const TABLE_END: usize = TABLE + TERMS + DEPTH;

/// Fills in a key's table.
pub(super) fn tabulate(blocks: &mut [Block], l: Block) {
    let mut terms = [l; DEPTH];
    for k in 1..terms.len() {
        terms[k] = gf::double(terms[k - 1]);
    }
    blocks[TABLE + TERMS..TABLE_END].copy_from_slice(&terms);
    blocks[TABLE] = Block::ZERO;
    for i in 1..=WIDEST / 16 {
        blocks[TABLE + i] = blocks[TABLE + i - 1] ^ terms[i.trailing_zeros() as usize];
    }
}

/// The offsets of one message: any number of wide steps, then less than one in narrow steps.
pub(super) struct Offsets<'k, R> {
    table: Bytes<'k>,
    /// The offset before the first block, in every lane.
    origin: Blocks<R, 1>,
    /// The number of blocks in wide steps so far, and the last one's offset in every lane.
    done: u64,
    base: Blocks<R, 1>,
}

impl<'k, R: Register> Offsets<'k, R> {
    #[inline(always)]
    pub fn new(token: R::Token, key: &'k Secret, origin: Block) -> Self {
        let (table, origin) = (&key.blocks()[TABLE..TABLE_END], Blocks::splat(token, origin));
        Self { table: Block::flatten(table).into(), origin, done: 0, base: origin }
    }

    /// Goes on after `done` blocks, which must make whole wide steps.
    #[inline(always)]
    pub fn seek(&mut self, done: u64) {
        let l = Blocks::splat(self.base.token(), self.table.block(16)).reverse_bytes();
        let gray = l.constant(u128::from(done ^ done >> 1));
        (self.done, self.base) = (done, self.origin ^ Plain::scale(l, gray).reverse_bytes());
    }

    /// The offsets for the next wide step. The last becomes the new base.
    #[inline(always)]
    pub fn wide<const N: usize>(&mut self) -> Wide<'k, R, N> {
        let before = self.base;
        let (token, lanes) = (self.base.token(), Blocks::<R, N>::LANES);
        self.done += lanes as u64;
        let k = self.done.trailing_zeros() as usize;
        if k < DEPTH {
            let entry = |index: usize| self.table.block(16 * index);
            self.base ^=
                Blocks::splat(token, entry(lanes - 1)) ^ Blocks::splat(token, entry(TERMS + k));
        } else {
            self.seek(self.done);
        }
        let last_lane = Blocks::from_fn(token, |lane| Block::mask(lane == R::BLOCKS - 1));
        let listed = Blocks::load(token, self.table, 16 * (lanes + 1 - R::BLOCKS));
        let last = last_lane.select(self.base ^ before, listed);
        Wide { table: self.table, base: before, last }
    }

    /// The offsets for the blocks from `at` bytes past the wide steps.
    #[inline(always)]
    pub fn narrow<const N: usize>(&self, at: usize) -> Blocks<R, N> {
        Blocks::load(self.base.token(), self.table, 16 + at) ^ Blocks::repeat(self.base)
    }

    /// The offset of the block that ends `len` bytes past the wide steps.
    #[inline(always)]
    pub fn last(&self, len: usize) -> Block {
        self.base.first() ^ self.table.block(len)
    }

    /// The sum of `E(block ^ offset)` over `blocks`, which must come last and be whole.
    #[inline(always)]
    pub fn absorb<const WIDE: usize, const NARROW: usize>(
        &mut self,
        aes: &OneKey<'_, R>,
        mut blocks: Bytes<'_>,
    ) -> Block {
        let (token, mut sum) = (self.base.token(), self.base.constant(0));
        while blocks.len() >= Blocks::<R, WIDE>::BYTES {
            let masked = Blocks::load(token, blocks, 0) ^ self.wide::<WIDE>().all();
            sum ^= gf::sum_registers(aes.encrypt(masked));
            blocks = blocks.skip(Blocks::<R, WIDE>::BYTES);
        }
        let mut at = 0;
        while at < blocks.len() {
            let masked = Blocks::load_rest(token, blocks, at, false) ^ self.narrow::<NARROW>(at);
            let used = first_bytes(token, (blocks.len() - at).min(SHORT));
            sum ^= gf::sum_registers(aes.encrypt(masked) & used);
            at += SHORT;
        }
        gf::sum(sum)
    }
}

/// The offsets of one wide step, which are cheaper to work out twice than to keep.
#[derive(Clone, Copy)]
pub(super) struct Wide<'k, R, const N: usize> {
    table: Bytes<'k>,
    /// What is added to the table's entries.
    pub base: Blocks<R, 1>,
    /// Stands in for the entries of the last register.
    last: Blocks<R, 1>,
}

impl<R: Register, const N: usize> Wide<'_, R, N> {
    #[inline(always)]
    pub fn all(self) -> Blocks<R, N> {
        let mut entries = Blocks::load(self.base.token(), self.table, 16);
        entries.set_part(N - 1, self.last);
        entries ^ Blocks::repeat(self.base)
    }
}
