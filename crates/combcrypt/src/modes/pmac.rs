//! PMAC (Black and Rogaway, Eurocrypt 2002): the encryption of the last block plus the sum
//! of `E(M[i] ^ offset[i])` over all blocks before it.
//!
//! A message in one part sends its whole chunks along, and the rest across the group. The
//! lanes of a group advance their offsets in step, so pieces of streams and messages with
//! a prefix or suffix go along up to their last block.

use super::offsets::{self, OffsetsAcross, OffsetsAlong, TABLE, TABLE_END};
use crate::arch::{Block, Blocks, Bytes, Register, RoundKeys};
use crate::engine::{Along, CHUNK, Group, Joined, Mode, Setup, rank_by_remainder};
use crate::error::require;
use crate::job::Job;
use crate::key::KeySpec;
use crate::{Config, Error, engine, gf, pieces};

/// `L / x`, which marks a last block that is whole.
const L_HALF: usize = TABLE;

pub(crate) const fn key(len: usize) -> KeySpec {
    KeySpec::aes(len, TABLE_END, expand).with_tag(16, |len| {
        require!(matches!(len, 4..=16), TagLength, "AES-PMAC takes a tag of 4 to 16 bytes", len)
    })
}

fn expand(setup: &mut Setup<'_, '_>) {
    setup.expand(0, 0);
    setup.encrypt(0, Block::ZERO, L_HALF);
    setup.each(|_, blocks| {
        let l = blocks[L_HALF];
        blocks[L_HALF] = gf::halve(l);
        offsets::tabulate(blocks, l);
    });
}

/// The operation for a piece of a stream.
pub(crate) fn update(jobs: &mut [Job<'_>], config: &Config) {
    pieces::absorb(jobs, config, 16, true, engine::operation::<Pmac>);
}

pub(crate) struct Pmac;

/// How many bytes come before the last block, which has 1 to 16 unless the message is empty.
#[inline(always)]
fn leading_len(job: &Job<'_>) -> usize {
    Joined::message(job).len().saturating_sub(1) / 16 * 16
}

/// How many of those go along.
#[inline(always)]
fn along_len(job: &Job<'_>) -> usize {
    let plain = Joined::message(job).is_plain() && job.progress().is_none();
    leading_len(job) & if plain { !(CHUNK - 1) } else { usize::MAX }
}

/// The blocks that go across.
#[inline(always)]
fn remainder<'a>(job: &Job<'a>) -> Bytes<'a> {
    job.input.take(leading_len(job)).skip(along_len(job))
}

impl Mode for Pmac {
    #[inline(always)]
    fn check(job: &Job<'_>) -> Result<(), Error> {
        job.check_tag_len()
    }

    #[inline(always)]
    fn steps(job: &Job<'_>) -> usize {
        job.input.len() % CHUNK / 16
    }

    #[inline(always)]
    fn rank(job: &Job<'_>) -> u8 {
        rank_by_remainder(job)
    }

    #[inline(always)]
    fn run<R: Register, const N: usize>(group: Group<'_, '_, R, N>, aes: &RoundKeys<R, N>) {
        let sum = group.gather(|job| job.progress().map_or(Block::ZERO, |p| p.chain[0].get()));
        let state = group.along::<Self, 2>([sum.constant(0), sum]);
        let [_, sum] = OffsetsAcross::new(group).absorb(group, aes, remainder, state);
        group.suspend(sum);

        let last = group.tail_of(
            #[inline(always)]
            |job| {
                let message = Joined::message(job);
                (message.last_block(), message.len() - leading_len(job))
            },
        );
        let mark = last.whole() & group.key_block(L_HALF);
        group.deliver_tags(aes.encrypt(sum ^ last.padded() ^ mark));
    }
}

impl Along<2> for Pmac {
    #[inline(always)]
    fn applies(job: &Job<'_>) -> bool {
        along_len(job) > 0
    }

    #[inline(always)]
    fn run<R: Register, const N: usize>(
        token: R::Token,
        job: &Job<'_>,
        aes: &RoundKeys<R, 1>,
        [offset, sum]: [&mut Block; 2],
    ) {
        let (message, end, lanes) = (Joined::message(job), along_len(job), Blocks::<R, N>::LANES);
        let mut offsets = OffsetsAlong::<R, N>::new(token, job, Block::ZERO);
        // The lanes of the first step that belong to earlier pieces.
        let mut idle = 0;
        if let Some(progress) = job.progress() {
            let done = progress.done.get() / 16;
            idle = (done % lanes as u64) as usize;
            offsets.seek(done - idle as u64);
        }

        let zero = Blocks::<R, N>::splat(token, Block::ZERO);
        let (mut total, mut at) = (gf::sum_registers(zero), 0);
        let body = job.aad.len()..end.min(job.aad.len() + job.input.len());
        while at < end {
            if idle == 0 && body.start <= at && at + 16 * lanes <= body.end {
                let blocks = Blocks::load(token, job.input, at - body.start);
                total ^= gf::sum_registers(aes.encrypt_wide(blocks ^ offsets.next()));
                at += 16 * lanes;
                continue;
            }
            let (mut blocks, mut used) = (zero, zero);
            for lane in idle..lanes.min(idle + (end - at) / 16) {
                blocks.as_blocks_mut()[lane] = Block::from_le(message.padded_le(at));
                used.as_blocks_mut()[lane] = Block::ONES;
                at += 16;
            }
            total ^= gf::sum_registers(aes.encrypt_wide(blocks ^ offsets.next()) & used);
            idle = 0;
        }
        (*offset, *sum) = (offsets.latest(), *sum ^ gf::sum(total));
    }
}
