//! The driver that gives each message of a group a lane, with its own r.
//!
//! ```text
//! for the associated data, and then for the ciphertext:
//!     while any lane has 64 bytes left: take four blocks in each lane, in two pairs
//!     pad what is left of each lane to 64 bytes
//!     while any lane has a block left: take one block in each lane
//! take the lengths
//! ```
//!
//! A lane that has run out computes on zeros and keeps its hash as it was.

use std::cell::Cell;

use arrayvec::ArrayVec;

use super::radix::Radix;
use super::scalar::Number;
use super::{BLOCK, CLAMP, Part, RadixKernel, Tags, reader};
use crate::arch::words::{ProductWords, Words};
use crate::arch::{Block, Bytes, Output};

/// The most lanes that a vector of 64-bit words has.
const LANES: usize = 8;

/// How many bytes a lane takes at a time.
const ROW: usize = 4 * BLOCK;

static ZEROS: [u8; ROW] = [0; ROW];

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
fn deliver<R: Radix>(radix: R, Tags { jobs, keys, ciphertext }: Tags<'_>, seams: &Seams) {
    // Spare lanes repeat the last job.
    let (token, index) = (radix.token(), |lane: usize| lane.min(jobs.len() - 1));
    let mut halves = [Block::ZERO; LANES];
    for lane in 0..R::V::LANES {
        halves[lane] = keys[index(lane)].get()[0];
    }
    let [low, high] = R::V::load_rows(token, |lane| Block::flatten(&halves[lane..]).into());
    let zero = radix.splat(0);
    let r = radix.split([low & radix.splat(CLAMP[0]), high & radix.splat(CLAMP[1]), zero]);
    let factor = radix.factor(r);
    let powers = [factor, radix.factor(radix.multiply(r, &factor))];

    let (mut hash, mut lengths) = (radix.split([zero; 3]), [zero; 2]);
    for (part, lens) in [Part::Aad, ciphertext].into_iter().zip(&mut lengths) {
        let (mut readers, mut words) = (ArrayVec::<_, LANES>::new(), [0; LANES]);
        let (mut longest, mut longest_rest) = (0, 0);
        for lane in 0..R::V::LANES {
            let reader = reader::of(jobs[index(lane)], part);
            let len = reader.len();
            (longest, longest_rest) = (longest.max(len), longest_rest.max(len % ROW));
            words[lane] = len as u64;
            readers.push(reader);
        }
        let readers = &mut readers[..R::V::LANES];
        *lens = R::V::load(token, &words);

        for row in 0..longest / ROW {
            let mut rows = [Bytes::EMPTY; LANES];
            for lane in 0..R::V::LANES {
                rows[lane] = readers[lane].next(seams.row(lane)).unwrap_or(ZEROS[..].into());
            }
            let mut next = hash;
            unrolled!(at in [0 32] {
                let [a, b, c, d] = R::V::load_rows(token, |lane| rows[lane].skip(at));
                next = radix.two_steps(next, [[a, b], [c, d]], &powers);
            });
            update::<R>(&mut hash, next, *lens, (row + 1) * ROW - 1);
        }

        if longest_rest > 0 {
            for lane in 0..R::V::LANES {
                readers[lane].pad(token, seams.row(lane));
            }
        }
        let rests = *lens & radix.splat(ROW as u64 - 1);
        for block in 0..longest_rest.div_ceil(BLOCK) {
            let at = block * BLOCK;
            let halves = R::V::load_rows(token, |lane| seams.row(lane).as_bytes().skip(at));
            let next = radix.step(hash, halves, &powers[0]);
            update::<R>(&mut hash, next, rests, at);
        }
    }

    let [low, high, top] = radix.join(radix.step(hash, lengths, &powers[0]));
    let (low, high, top) = (low.to_array(), high.to_array(), top.to_array());
    for lane in 0..jobs.len().min(R::V::LANES) {
        let hash = Number::from_words([low[lane], high[lane], top[lane]]);
        jobs[lane].deliver_tag(&[hash.tag(keys[lane].get()[1])]);
    }
}

/// Moves on to the `next` hash in the lanes whose length is above `bound`.
#[inline(always)]
fn update<R: Radix>(hash: &mut R::Number, next: R::Number, lens: R::V, bound: usize) {
    for i in 0..next.as_ref().len() {
        hash.as_mut()[i] = lens.if_above(bound as u64, next.as_ref()[i], hash.as_ref()[i]);
    }
}
