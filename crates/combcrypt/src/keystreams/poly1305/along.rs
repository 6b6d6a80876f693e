//! The driver that runs one message after another, each with its blocks dealt out to the lanes.
//!
//! With n lanes, a lane takes every nth block, so its steps multiply by r^n. Its last step
//! multiplies by the power that brings it to the end, and the hash is the sum of the lanes:
//!
//! ```text
//! lane 0:  ((h + m0) * r^4 + m4) * r^4
//! lane 1:  ((0 + m1) * r^4 + m5) * r^3
//! lane 2:  ((0 + m2) * r^4 + m6) * r^2
//! lane 3:  ((0 + m3) * r^4 + m7) * r
//!
//! for each message, for its associated data and then its ciphertext:
//!     if it is long:
//!         while more than four vectors of blocks are left: take four with one reduction
//!         while a vector is left: take it
//!         add up the lanes
//!     take the rest in scalar code
//! ```

use std::cell::Cell;

use super::radix::Radix;
use super::reader::{self, Reader};
use super::scalar::{Number, Poly1305};
use super::{BLOCK, LANES, Part, RadixKernel, Tags};
use crate::arch::words::{ProductWords, Words};
use crate::arch::{Output, Span};

/// From this many bytes, the lanes save more than the powers of r cost.
pub(super) const LEAST: usize = 512;

/// From this many vectors, four steps at a time save more than three further powers cost.
const FOUR_STEPS_PAY: usize = 13;

pub(super) struct Along;

impl RadixKernel<&Tags<'_>> for Along {
    #[inline(always)]
    fn run<R: Radix>(radix: R, tags: &Tags<'_>) {
        for (job, key) in tags.jobs.iter().zip(tags.keys) {
            let mut mac = Poly1305::new(key.get());
            for part in [Part::Aad, tags.ciphertext] {
                let mut reader = reader::of(job, part);
                if R::V::LANES > 1 && reader.len() >= LEAST {
                    mac.hash = absorb_vectors(radix, &mac, &mut reader);
                }
                mac.absorb(&mut reader);
            }
            mac.deliver(job);
        }
    }
}

/// Takes all the whole vectors of blocks, of which there is at least one, and returns the hash.
#[inline(always)]
fn absorb_vectors<'a, R: Radix>(
    radix: R,
    mac: &Poly1305,
    reader: &mut Reader<'a, impl Iterator<Item = Span<'a>>>,
) -> Number {
    let (token, lanes) = (radix.token(), R::V::LANES);
    // The power for the last step of the lane that has each block of a vector.
    let mut closing = [Number::from_words([mac.r[0], mac.r[1], 0]); LANES];
    for block in (1..lanes).rev() {
        closing[block - 1] = closing[block].times(mac.r);
    }
    let stride = in_lanes(radix, |_| closing[0]);
    let zero = Number::from_words([0; 3]);
    let mut hash = in_lanes(radix, |lane| if lane == 0 { mac.hash } else { zero });

    let (seam, vector) = ([const { Cell::new(0) }; 4 * LANES * BLOCK], lanes * BLOCK);
    let seam = Output::from(&seam[..]);
    if reader.len() >= FOUR_STEPS_PAY * vector {
        let powers = radix.powers(stride);
        while reader.len() >= 5 * vector
            && let Some(bytes) = reader.next(seam.take(4 * vector))
        {
            hash = radix.four_steps(
                hash,
                #[inline(always)]
                |index| R::V::load_halves(token, bytes.skip(index * vector)),
                &powers,
            );
        }
    }
    let stride = radix.factor(stride);
    let closing = radix.factor(in_lanes(radix, |lane| closing[R::V::block_in(lane)]));
    while let Some(bytes) = reader.next(seam.take(vector)) {
        let power = if reader.len() < vector { &closing } else { &stride };
        hash = radix.step(hash, R::V::load_halves(token, bytes), power);
    }

    let [low, high, top] = radix.join(hash);
    let (low, high, top, mut sum) = (low.to_array(), high.to_array(), top.to_array(), zero);
    for lane in 0..lanes {
        sum = sum.plus(Number::from_words([low[lane], high[lane], top[lane]]));
    }
    sum.reduced()
}

#[inline(always)]
fn in_lanes<R: Radix>(radix: R, number: impl Fn(usize) -> Number) -> R::Number {
    let mut words = [radix.splat(0); 3];
    for i in 0..3 {
        words[i] = R::V::from_fn(
            radix.token(),
            #[inline(always)]
            |lane| number(lane).words()[i],
        );
    }
    radix.split(words)
}
