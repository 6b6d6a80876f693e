//! The driver that gives each message of a group a lane, with its own r.
//!
//! ```text
//! lane 0  |---- row ----|---- row ----|---- row ----|blk|   |tail|lengths|
//! lane 1  |---- row ----|---- row ----|             |blk|blk|    |lengths|
//!
//! for the associated data, and then for the ciphertext:
//!     if it is long: while any lane has a row of four blocks left, take one in each lane
//!     while any lane has a whole block left: take one in each lane
//!     if any lane has a tail of a few bytes: pad it, and take it in each lane
//! take the lengths
//! ```
//!
//! A lane that has nothing to take computes on stand-in bytes, and keeps its hash as it was.

use std::cell::Cell;

use arrayvec::ArrayVec;

use super::radix::Radix;
use super::reader::Rows;
use super::scalar::Number;
use super::{BLOCK, CLAMP, LANES, Part, RadixKernel, Tags, reader};
use crate::arch::words::{ProductWords, Words};
use crate::arch::{Block, Bytes, Output};
use crate::batch::view::AeadJob;
use crate::keystreams::text;

/// The bytes of four blocks, which share a reduction.
const ROW: usize = 4 * BLOCK;

/// From this many bytes, rows save more than the powers of r cost.
const ROWS_PAY: usize = 4 * ROW;

/// For each lane, room for a row that does not lie together in its message.
#[repr(align(64))]
struct Seams([[Cell<u8>; ROW]; LANES]);

impl Seams {
    #[inline(always)]
    fn row(&self, lane: usize) -> Output<'_> {
        self.0[lane][..].into()
    }
}

/// Takes jobs, and how many of them make a group.
pub(super) struct Across;

impl RadixKernel<(&Tags<'_>, usize)> for Across {
    #[inline(always)]
    fn run<R: Radix>(radix: R, (&(mut tags), width): (&Tags<'_>, usize)) {
        if const { R::V::LANES == 1 } {
            unreachable!("a single lane forms no groups");
        }
        let seams = Seams([const { [const { Cell::new(0) }; ROW] }; LANES]);
        while !tags.jobs.is_empty() {
            let group;
            (group, tags) = tags.split_at(tags.jobs.len().min(width).min(R::V::LANES));
            deliver(radix, group, &seams);
        }
    }
}

#[inline(always)]
fn deliver<R: Radix>(radix: R, Tags { jobs: group, keys, ciphertext }: Tags<'_>, seams: &Seams) {
    // Spare lanes repeat the last job.
    let (token, mut jobs, mut halves) = (radix.token(), [group[0]; LANES], [Block::ZERO; LANES]);
    let mut chained = false;
    for lane in 0..R::V::LANES {
        let index = lane.min(group.len() - 1);
        (jobs[lane], halves[lane]) = (group[index], keys[index].get()[0]);
        chained |= jobs[lane].segments().is_some();
    }
    let [low, high] = R::V::load_rows(token, |lane| Block::flatten(&halves[lane..]).into());
    let zero = radix.splat(0);
    let r = radix.split([low & radix.splat(CLAMP[0]), high & radix.splat(CLAMP[1]), zero]);
    let (mut hash, factor) = (radix.split([zero; 3]), radix.factor(r));

    for part in [Part::Aad, ciphertext] {
        let mut wholes = [Bytes::EMPTY; LANES];
        for lane in 0..R::V::LANES {
            wholes[lane] = reader::whole(jobs[lane], part);
        }
        let mut rests = wholes;
        if longest::<R>(&wholes) >= ROWS_PAY || chained && part != Part::Aad {
            rests = absorb_rows(radix, &mut hash, r, &jobs, part, seams);
            if chained {
                wholes = rests;
            }
        }
        absorb_blocks(radix, &mut hash, &factor, &rests);
        absorb_tails(radix, &mut hash, &factor, &wholes);
    }

    let lengths = [
        R::V::from_fn(token, |lane| jobs[lane].aad().len() as u64),
        R::V::from_fn(token, |lane| text::len(jobs[lane].cipher()) as u64),
    ];
    let [low, high, top] = radix.join(radix.step(hash, lengths, &factor));
    let (low, high, top) = (low.to_array(), high.to_array(), top.to_array());
    for lane in 0..group.len().min(R::V::LANES) {
        let hash = Number::from_words([low[lane], high[lane], top[lane]]);
        group[lane].deliver_tag(&[hash.tag(keys[lane].get()[1])]);
    }
}

/// Takes all the whole rows of a part, and returns the rest.
#[inline(always)]
fn absorb_rows<'a, R: Radix>(
    radix: R,
    hash: &mut R::Number,
    r: R::Number,
    jobs: &[&AeadJob<'a>; LANES],
    part: Part,
    seams: &'a Seams,
) -> [Bytes<'a>; LANES] {
    let (token, powers) = (radix.token(), radix.powers(r));
    let mut readers = ArrayVec::<_, LANES>::new();
    for job in &jobs[..R::V::LANES] {
        readers.push(reader::of(job, part));
    }
    let readers = &mut readers[..R::V::LANES];
    let mut rows = [Rows { in_place: Bytes::EMPTY, len: 0 }; LANES];
    // Each pass goes as far as the next cut in any lane, so whole messages need only one.
    loop {
        let (mut longest, mut cut) = (0, usize::MAX);
        for lane in 0..R::V::LANES {
            if rows[lane].len == 0 {
                rows[lane] = readers[lane].rows(seams.row(lane));
            }
            let more = readers[lane].len() >= ROW;
            longest = longest.max(rows[lane].len);
            cut = cut.min(if more { rows[lane].len } else { usize::MAX });
        }
        let (end, lens) = (longest.min(cut), R::V::from_fn(token, |lane| rows[lane].len as u64));
        for at in (0..end / ROW).map(|row| row * ROW) {
            let mut row = [Bytes::EMPTY; LANES];
            for lane in 0..R::V::LANES {
                row[lane] = rows[lane].in_place.slice_or(at, seams.row(lane).as_bytes());
            }
            let next = radix.four_steps(
                *hash,
                #[inline(always)]
                |index| R::V::load_rows(token, |lane| row[lane].skip(index * BLOCK)),
                &powers,
            );
            update::<R>(hash, next, lens, at);
        }
        if cut == usize::MAX {
            break;
        }
        for Rows { in_place, len } in &mut rows[..R::V::LANES] {
            (*in_place, *len) = (in_place.skip(end), len.saturating_sub(end));
        }
    }
    let mut rests = [Bytes::EMPTY; LANES];
    for lane in 0..R::V::LANES {
        rests[lane] = readers[lane].rest(seams.row(lane));
    }
    rests
}

/// Takes all the whole blocks.
#[inline(always)]
fn absorb_blocks<R: Radix>(
    radix: R,
    hash: &mut R::Number,
    r: &R::Factor,
    bytes: &[Bytes<'_>; LANES],
) {
    let lens = lens(radix, bytes);
    for at in (0..longest::<R>(bytes) / BLOCK).map(|block| block * BLOCK) {
        let mut blocks = [Bytes::from(&[0; BLOCK][..]); LANES];
        for lane in 0..R::V::LANES {
            blocks[lane] = bytes[lane].slice_or(at, blocks[lane]);
        }
        let next = radix.step(*hash, R::V::load_rows(radix.token(), |lane| blocks[lane]), r);
        update::<R>(hash, next, lens, at + BLOCK - 1);
    }
}

/// Takes what follows the whole blocks, padded with zeros.
#[inline(always)]
fn absorb_tails<R: Radix>(
    radix: R,
    hash: &mut R::Number,
    r: &R::Factor,
    bytes: &[Bytes<'_>; LANES],
) {
    if bytes[..R::V::LANES].iter().fold(0, |any, bytes| any | bytes.len()) % BLOCK == 0 {
        return;
    }
    let mut tails = [0; LANES];
    for lane in 0..R::V::LANES {
        // Reading back from the end needs no branch on the length of the tail.
        tails[lane] = match bytes[lane].len() {
            ..BLOCK => bytes[lane].padded_le(),
            len => {
                u128::from_le_bytes(bytes[lane].array(len - BLOCK)) >> 8 >> (8 * (15 - len % BLOCK))
            }
        };
    }
    let halves = [
        R::V::from_fn(radix.token(), |lane| tails[lane] as u64),
        R::V::from_fn(radix.token(), |lane| (tails[lane] >> 64) as u64),
    ];
    let lens = lens(radix, bytes) & radix.splat(BLOCK as u64 - 1);
    update::<R>(hash, radix.step(*hash, halves, r), lens, 0);
}

#[inline(always)]
fn lens<R: Radix>(radix: R, bytes: &[Bytes<'_>; LANES]) -> R::V {
    R::V::from_fn(radix.token(), |lane| bytes[lane].len() as u64)
}

#[inline(always)]
fn longest<R: Radix>(bytes: &[Bytes<'_>; LANES]) -> usize {
    bytes[..R::V::LANES].iter().fold(0, |longest, bytes| longest.max(bytes.len()))
}

/// Moves on to the `next` hash in the lanes whose length is above `bound`.
#[inline(always)]
fn update<R: Radix>(hash: &mut R::Number, next: R::Number, lens: R::V, bound: usize) {
    for i in 0..next.as_ref().len() {
        hash.as_mut()[i] = lens.if_above(bound as u64, next.as_ref()[i], hash.as_ref()[i]);
    }
}
