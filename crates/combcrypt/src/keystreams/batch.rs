//! Checks and sorts the jobs of a batch, and shares them out between the two drivers.

use arrayvec::ArrayVec;

use super::across::Across;
use super::alone::Alone;
use super::{BLOCK, Cipher};
use crate::arch::Feature;
use crate::arch::words::WordUnit;
use crate::batch::job::HORIZON;
use crate::batch::saved::SavedKeystream;
use crate::batch::view::CipherJob;
use crate::batch::{Config, Job};
use crate::comb;
use crate::error::Error;

/// Encrypts or decrypts whole messages.
pub(crate) fn whole<C: Cipher>(cipher: C, jobs: &[Job<'_>], config: &Config) {
    run(cipher, CipherJob::all(jobs), config, |job| cipher.check_nonce(job.nonce().len()));
}

/// Encrypts or decrypts the next pieces of streams.
pub(crate) fn pieces<C: Cipher>(cipher: C, jobs: &[Job<'_>], config: &Config) {
    let config = if C::MIXES_POSITIONS { *config } else { config.with_max_lanes(1) };
    run(cipher, CipherJob::all(jobs), &config, |job| {
        SavedKeystream::of(job).map_or(Ok(()), |saved| saved.check_room(job.input().len()))
    });
}

#[inline(always)]
fn run<C: Cipher>(
    cipher: C,
    jobs: &[CipherJob<'_>],
    config: &Config,
    check: impl Fn(&CipherJob<'_>) -> Result<(), Error>,
) {
    let config = if C::SMALL_STATE { *config } else { config.disable(Feature::Avx512) };
    let unit = WordUnit::best(config.features());
    if let [job] = jobs {
        if job.admit(check(job)) {
            unit.run::<Alone, _>((cipher, &[job][..]));
        }
        return;
    }

    run_many(cipher, jobs, unit, config.lane_cap(), check);
}

#[inline(never)]
fn run_many<C: Cipher>(
    cipher: C,
    jobs: &[CipherJob<'_>],
    unit: WordUnit,
    cap: usize,
    check: impl Fn(&CipherJob<'_>) -> Result<(), Error>,
) {
    let waiting = jobs[0].operation();
    let (mut admitted, mut ranks) = (ArrayVec::<_, HORIZON>::new(), [0; HORIZON]);
    for job in jobs {
        if job.awaits(waiting) && job.admit(check(job)) {
            ranks[admitted.len()] = comb::rank(blocks(job));
            admitted.push(job);
        }
    }
    let mut spare = ArrayVec::<_, HORIZON>::try_from(&admitted[..]).expect("the same capacity");
    share_out(cipher, comb::sorted(&admitted, &ranks[..admitted.len()], &mut spare), unit, cap);
}

/// Forms groups from the longest job down. A job that would leave too much of its group
/// idle runs alone, and the next one takes its place.
fn share_out<C: Cipher>(cipher: C, mut jobs: &[&CipherJob<'_>], unit: WordUnit, cap: usize) {
    let width = unit.backend::<u32>().lanes;
    let (mut groups, mut lone) = (ArrayVec::<_, HORIZON>::new(), ArrayVec::<_, HORIZON>::new());
    while let [longest, others @ ..] = jobs {
        let (group, rest) = jobs.split_at(jobs.len().min(width).min(cap));
        if lanes_pay(cipher, group, width) {
            groups.push(group);
            jobs = rest;
        } else {
            lone.push(*longest);
            jobs = others;
        }
    }
    if !groups.is_empty() {
        unit.run::<Across, _>((cipher, &groups[..]));
    }
    if !lone.is_empty() {
        unit.run::<Alone, _>((cipher, &lone[..]));
    }
}

/// Whether a sorted group is done sooner in lanes than one job after another.
#[inline(always)]
fn lanes_pay<C: Cipher>(cipher: C, group: &[&CipherJob<'_>], width: usize) -> bool {
    let [longest, .., shortest] = group else { return false };
    let across = cipher.cost_across(blocks(longest));
    let alone = |job: &&CipherJob<'_>| cipher.cost_alone(blocks(job), width);
    across <= group.len() * alone(shortest) || across <= group.iter().map(alone).sum()
}

/// A job's length in blocks, cut to where sums of costs cannot overflow.
#[inline(always)]
fn blocks(job: &CipherJob<'_>) -> usize {
    job.input().len().min(1 << 22).div_ceil(BLOCK)
}
