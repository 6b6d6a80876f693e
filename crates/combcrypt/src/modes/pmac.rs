//! PMAC (Black and Rogaway, Eurocrypt 2002): the encryption of the last block plus the sum
//! of `E(M[i] ^ offset[i])` over all blocks before it.

use std::ops::Range;

use super::offsets::{self, Offsets, TABLE_END};
use crate::aes::gf;
use crate::arch::{Block, Blocks, OneKey, Register};
use crate::batch::key::{KeySpec, Setup};
use crate::batch::view::{Mac, MacJob};
use crate::batch::{Config, Job, pieces};
use crate::drive::across::Joined;
use crate::drive::along::{Along, along, last_bytes, marker, schedule};
use crate::error::{Error, require};

/// `L / x`, which marks a last block that is whole.
const L_HALF: usize = TABLE_END;

pub(crate) const fn key(len: usize) -> KeySpec {
    KeySpec::aes(len, L_HALF + 1, expand).with_tag(16, |len| {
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
    pieces::absorb(jobs, config, 16, true, along::<Pmac>);
}

pub(crate) struct Pmac;

impl Along for Pmac {
    type Kind = Mac;

    const KEY: Range<usize> = 0..L_HALF + 1;

    type Short<R: Register> = ();

    type Begun<R: Register, const NARROW: usize> = ();

    #[inline(always)]
    fn check(job: &MacJob<'_>) -> Result<(), Error> {
        job.check_tag_len()
    }

    #[inline(always)]
    fn begin<R: Register, const WIDE: usize, const NARROW: usize>(_: R::Token, _: &MacJob<'_>) {}

    #[inline(always)]
    fn finish<R: Register, const WIDE: usize, const NARROW: usize>(
        token: R::Token,
        job: &MacJob<'_>,
        (): (),
        _: &[&MacJob<'_>],
    ) {
        let (aes, message) = (&schedule::<R>(token, job, 0), Joined::message(job));
        let mut offsets = Offsets::new(token, job.key(), Block::ZERO);
        // The last block has 1 to 16 bytes, unless the message is empty.
        let leading = message.len().saturating_sub(1) / 16 * 16;
        let left = message.len() - leading;
        let (sum, last) = if message.is_plain() && job.progress().is_none() {
            let sum = offsets.absorb::<WIDE, NARROW>(aes, job.input().take(leading));
            (sum, last_bytes::<R>(token, job.input(), left))
        } else {
            let sum = absorb_parts::<R, WIDE>(token, aes, offsets, job, leading);
            (sum, Block::from_le(message.padded_le(leading)))
        };
        let mark = marker(left) ^ (job.key().blocks()[L_HALF] & Block::mask(left == 16));
        job.deliver_tag(&[aes.encrypt::<1>(Blocks::splat(token, sum ^ last ^ mark)).first()]);
    }
}

/// The sum up to byte `end` of a piece of a stream, or of a message with a prefix or suffix.
/// Steps that do not lie within the body are put together block by block.
#[inline(always)]
fn absorb_parts<R: Register, const N: usize>(
    token: R::Token,
    aes: &OneKey<'_, R>,
    mut offsets: Offsets<'_, R>,
    job: &MacJob<'_>,
    end: usize,
) -> Block {
    let (message, lanes) = (Joined::message(job), Blocks::<R, N>::LANES);
    // `idle` lanes of the first step belong to earlier pieces.
    let (mut earlier, mut idle) = (Block::ZERO, 0);
    if let Some(progress) = job.progress() {
        let done = progress.absorbed.get() / 16;
        (earlier, idle) = (progress.aes.get(), (done % lanes as u64) as usize);
        offsets.seek(done - idle as u64);
    }

    let zero = Blocks::<R, N>::splat(token, Block::ZERO);
    let (mut sum, mut at) = (gf::sum_registers(zero), 0);
    let body = job.prefix().len()..end.min(job.prefix().len() + job.input().len());
    while at < end {
        if idle == 0 && body.start <= at && at + 16 * lanes <= body.end {
            let blocks = Blocks::<R, N>::load(token, job.input(), at - body.start);
            sum ^= gf::sum_registers(aes.encrypt(blocks ^ offsets.wide().all()));
            at += 16 * lanes;
            continue;
        }
        let (mut blocks, mut used) = (zero, zero);
        for lane in idle..lanes.min(idle + (end - at) / 16) {
            blocks.as_blocks_mut()[lane] = Block::from_le(message.padded_le(at));
            used.as_blocks_mut()[lane] = Block::ONES;
            at += 16;
        }
        sum ^= gf::sum_registers(aes.encrypt(blocks ^ offsets.wide().all()) & used);
        idle = 0;
    }
    let sum = earlier ^ gf::sum(sum);
    if let Some(progress) = job.progress() {
        progress.aes.set(sum);
    }
    sum
}
