//! The offsets of OCB and PMAC.
//!
//! Both standards add `L * x^ntz(i)` to the offset before block `i`, counted from 1. The
//! terms up to there sum to `L * gray(i)`, where `gray(i) = i ^ (i >> 1)`. So any offset
//! is one multiplication away, and a key needs only the first sixteen.

use crate::arch::{Block, Blocks, Bytes, MAX_LANES, Register, RoundKeys, SCHEDULE};
use crate::engine::Group;
use crate::gf::{self, Plain};
use crate::job::Job;

/// A key holds `L * gray(i)` at `TABLE + i`, for `i` from 1 to 16. The block at `TABLE`
/// itself is the mode's own.
pub(super) const TABLE: usize = SCHEDULE;
pub(super) const TABLE_END: usize = TABLE + MAX_LANES + 1;

/// Fills in a key's table.
pub(super) fn tabulate(blocks: &mut [Block], l: Block) {
    let mut terms = [l; 5];
    for k in 1..terms.len() {
        terms[k] = gf::double(terms[k - 1]);
    }
    let mut offset = Block::ZERO;
    for i in 1..=MAX_LANES {
        offset ^= terms[i.trailing_zeros() as usize];
        blocks[TABLE + i] = offset;
    }
}

/// The offsets across a group, for fewer than 16 blocks that follow whole chunks.
pub(super) struct OffsetsAcross<R, const N: usize> {
    /// `L * x^k` at index `k`.
    terms: [Blocks<R, N>; 4],
}

impl<R: Register, const N: usize> OffsetsAcross<R, N> {
    #[inline(always)]
    pub fn new(group: Group<'_, '_, R, N>) -> Self {
        let term = |k: usize| TABLE + (2 << k) - 1;
        let terms = [
            group.key_block(term(0)),
            group.key_block(term(1)),
            group.key_block(term(2)),
            group.key_block(term(3)),
        ];
        Self { terms }
    }

    /// Moves `offset` on to the block after the `done` ones, and counts that block.
    #[inline(always)]
    pub fn advance(&self, offset: &mut Blocks<R, N>, done: &mut u32) -> Blocks<R, N> {
        *offset ^= self.terms[done.trailing_ones() as usize % 4];
        *done += 1;
        *offset
    }

    /// Adds `E(block ^ offset)` to `sum` for each whole block of `bytes(job)`, and returns
    /// the last offset and the sum.
    #[inline(always)]
    pub fn absorb<'a>(
        &self,
        group: Group<'_, 'a, R, N>,
        aes: &RoundKeys<R, N>,
        bytes: impl Fn(&Job<'a>) -> Bytes<'a>,
        offset_and_sum: [Blocks<R, N>; 2],
    ) -> [Blocks<R, N>; 2] {
        let mut done = 0;
        group.absorb(
            bytes,
            offset_and_sum,
            #[inline(always)]
            |[offset, sum], block| *sum ^= aes.encrypt(block ^ self.advance(offset, &mut done)),
        )
    }
}

/// The offsets along a message, `N` registers at a time.
pub(super) struct OffsetsAlong<'a, R: Register, const N: usize> {
    table: &'a [Block],
    /// The element L, and the offset before the first block, in every lane.
    l: Blocks<R, 1>,
    origin: Blocks<R, 1>,
    /// The number of blocks so far, and the offset of the last of them in every lane.
    done: u64,
    latest: Blocks<R, 1>,
}

impl<'a, R: Register, const N: usize> OffsetsAlong<'a, R, N> {
    const LANES: usize = Blocks::<R, N>::LANES;

    /// Starts at a message's first block. `origin` is added to every offset.
    #[inline(always)]
    pub fn new(token: R::Token, job: &Job<'a>, origin: Block) -> Self {
        let table = &job.key.blocks()[TABLE + 1..][..Self::LANES];
        let (l, origin) = (Blocks::splat(token, table[0]), Blocks::splat(token, origin));
        Self { table, l: l.reverse_bytes(), origin, done: 0, latest: origin }
    }

    /// Goes on after `done` blocks, which must be a multiple of the lanes.
    #[inline(always)]
    pub fn seek(&mut self, done: u64) {
        let gray = self.l.constant(u128::from(done ^ done >> 1));
        (self.done, self.latest) = (done, self.origin ^ Plain::scale(self.l, gray).reverse_bytes());
    }

    /// The offsets of the next blocks. All but the last differ from the latest by the table.
    #[inline(always)]
    pub fn next(&mut self) -> Blocks<R, N> {
        let token = self.l.token();
        let table = Blocks::<R, N>::load(token, Block::flatten(self.table).into(), 0);
        let mut offsets = (table ^ Blocks::join([self.latest; N])).split();
        self.seek(self.done + Self::LANES as u64);
        let last_lane = Blocks::from_fn(token, |lane| Block::mask(lane == R::BLOCKS - 1));
        offsets[N - 1] = last_lane.select(self.latest, offsets[N - 1]);
        Blocks::join(offsets)
    }

    #[inline(always)]
    pub fn latest(&self) -> Block {
        self.latest.as_blocks()[0]
    }
}
