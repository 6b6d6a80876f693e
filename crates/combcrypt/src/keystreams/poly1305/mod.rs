//! Poly1305 over the layout of RFC 8439's AEAD: the associated data and the ciphertext, each
//! padded with zeros to whole blocks of 16 bytes, and then a block with their lengths.
//!
//! For each block m, with a one bit above it, the hash h becomes (h + m) * r modulo 2^130 - 5.
//! The tag is h + s modulo 2^128, where r and s are the halves of a one-time key.
//!
//! Each step waits for the one before, so vectors need independent work. [`across`] gives each
//! message a lane, and [`along`] deals the blocks of one long message out to the lanes. Both are
//! written over a [`Radix`], which says how a number is cut into limbs. [`scalar`] takes short
//! messages, and all of them in portable code.

mod across;
mod along;
mod radix;
mod reader;
mod scalar;
#[cfg(test)]
mod tests;

use std::cell::Cell;

use super::text;
use crate::arch::words::{Ifma, Kernel52, Multiply52, WordKernel, WordToken, WordUnit};
use crate::arch::{Block, Features};
use crate::batch::view::AeadJob;
use radix::{Radix, Radix26, Radix44};
pub(super) use reader::Part;
use scalar::Poly1305;

/// The bytes of a block.
const BLOCK: usize = 16;

/// The most lanes that a vector of 64-bit words has.
const LANES: usize = 8;

/// The bits of r that count, in its low and its high half.
const CLAMP: [u64; 2] = [0x0fff_fffc_0fff_ffff, 0x0fff_fffc_0fff_fffc];

/// r, and then s.
pub(super) type OneTimeKey = Cell<[Block; 2]>;

/// Jobs whose tags are to be written or checked.
#[derive(Clone, Copy)]
pub(super) struct Tags<'a> {
    pub jobs: &'a [&'a AeadJob<'a>],
    /// One for each job.
    pub keys: &'a [OneTimeKey],
    /// Where the jobs have their ciphertext.
    pub ciphertext: Part,
}

impl Tags<'_> {
    #[inline(always)]
    fn split_at(self, count: usize) -> (Self, Self) {
        let (jobs, keys) = (self.jobs.split_at(count), self.keys.split_at(count));
        (Self { jobs: jobs.0, keys: keys.0, ..self }, Self { jobs: jobs.1, keys: keys.1, ..self })
    }
}

/// How many bytes a job's tag covers, cut to where sums of costs cannot overflow.
#[inline(always)]
pub(super) fn covered(job: &AeadJob<'_>) -> usize {
    job.aad().len().saturating_add(text::len(job.cipher())).min(1 << 22)
}

/// Delivers the tags of jobs that are sorted by decreasing length. A job that would leave too much
/// of its group idle runs alone, and the next one takes its place.
pub(super) fn deliver_all(mut tags: Tags<'_>, features: Features, cap: usize) {
    let lanes = WordUnit::best(features).backend::<u64>().lanes;
    let width = lanes.min(cap);
    while !tags.jobs.is_empty() {
        let group = |at: usize| &tags.jobs[at..tags.jobs.len().min(at + width)];
        let mut count = 0;
        while count < tags.jobs.len() && lanes_pay(group(count), lanes) {
            count += group(count).len();
        }
        let first;
        if count > 0 {
            (first, tags) = tags.split_at(count);
            run::<across::Across, _>(features, (&first, width));
        } else {
            let next = (1..tags.jobs.len()).find(|&at| lanes_pay(group(at), lanes));
            (first, tags) = tags.split_at(next.unwrap_or(tags.jobs.len()));
            run::<along::Along, _>(features, &first);
        }
    }
}

/// Whether a sorted group is done sooner in lanes than one job after another. The costs are rough
/// numbers of cycles without IFMA.
#[inline(always)]
fn lanes_pay(group: &[&AeadJob<'_>], lanes: usize) -> bool {
    let [longest, .., shortest] = group else { return false };
    let in_lanes = |len: usize| if lanes == 8 { len * 9 / 4 } else { len * 3 / 2 };
    let alone = |job: &&AeadJob<'_>| {
        let len = covered(job);
        80 + len.min(along::LEAST * 3 / 4 + (in_lanes(len) >> lanes.trailing_zeros()))
    };
    let across = 150 + in_lanes(covered(longest));
    across <= group.len() * alone(shortest) || across <= group.iter().map(alone).sum()
}

/// Delivers one job's tag, from within a kernel. A short message needs no further one.
#[inline(always)]
pub(super) fn deliver(job: &AeadJob<'_>, key: &OneTimeKey, ciphertext: Part, features: Features) {
    if covered(job) >= along::LEAST {
        let tags = Tags { jobs: &[job], keys: std::slice::from_ref(key), ciphertext };
        return run::<along::Along, _>(features, &tags);
    }
    let mut mac = Poly1305::new(key.get());
    for part in [Part::Aad, ciphertext] {
        mac.absorb(&mut reader::of(job, part));
    }
    mac.deliver(job);
}

/// Work that is written once and compiled for every back end and radix.
trait RadixKernel<A> {
    /// Must be `#[inline(always)]`.
    fn run<R: Radix>(radix: R, args: A);
}

#[inline(always)]
fn run<K: RadixKernel<A>, A>(features: Features, args: A) {
    match Ifma::new(features) {
        Some(ifma) => ifma.run::<InRadix<K>, A>(args),
        None => WordUnit::best(features).run::<InRadix<K>, A>(args),
    }
}

/// Gives a kernel the radix that suits a multiplier.
struct InRadix<K>(K);

impl<K: RadixKernel<A>, A> WordKernel<A> for InRadix<K> {
    #[inline(always)]
    fn run<T: WordToken>(token: T, args: A) {
        K::run(Radix26(token), args);
    }
}

impl<K: RadixKernel<A>, A> Kernel52<A> for InRadix<K> {
    #[inline(always)]
    fn run<M: Multiply52>(multiplier: M, args: A) {
        K::run(Radix44(multiplier), args);
    }
}
