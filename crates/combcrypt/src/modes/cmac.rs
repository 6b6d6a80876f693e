//! CMAC (NIST SP 800-38B): a CBC-MAC whose last block is masked by one of two subkeys.

use super::cbc;
use crate::aes::gf;
use crate::arch::{
    Block, Blocks, Bytes, Output, Register, RoundKeys, SCHEDULE, Span, Width, shift_down,
};
use crate::batch::key::{KeySpec, Setup};
use crate::batch::view::{Mac, MacJob};
use crate::batch::{Config, Job, pieces};
use crate::drive::across::{self, Across, Group, Joined};
use crate::error::{Error, require};

/// The subkeys for a last block that is whole, and for one that is padded.
pub(crate) const K1: usize = SCHEDULE;
pub(crate) const K2: usize = SCHEDULE + 1;

pub(crate) const fn key(len: usize) -> KeySpec {
    KeySpec::aes(len, K2 + 1, expand).with_tag(16, |len| {
        require!(matches!(len, 4..=16), TagLength, "AES-CMAC takes a tag of 4 to 16 bytes", len)
    })
}

pub(crate) fn expand(setup: &mut Setup<'_, '_>) {
    setup.expand(0, 0);
    setup.encrypt(0, Block::ZERO, K1);
    setup.each(|_, blocks| {
        blocks[K1] = gf::double(blocks[K1]);
        blocks[K2] = gf::double(blocks[K1]);
    });
}

/// The operation for a piece of a stream.
pub(crate) fn update(jobs: &mut [Job<'_>], config: &Config) {
    pieces::absorb(jobs, config, 16, true, across::across::<Cmac>);
}

pub(crate) struct Cmac;

/// How many bytes come before the last block, which has 1 to 16 unless the message is empty.
#[inline(always)]
fn leading_len(len: usize) -> usize {
    len.saturating_sub(1) / 16 * 16
}

impl Across for Cmac {
    type Kind = Mac;

    const WIDTH: Width = Width::Narrowing;

    #[inline(always)]
    fn check(job: &MacJob<'_>) -> Result<(), Error> {
        job.check_tag_len()
    }

    #[inline(always)]
    fn steps(job: &MacJob<'_>) -> usize {
        job.input().len().saturating_sub(1) / 16
    }

    #[inline(always)]
    fn is_unusual(job: &MacJob<'_>) -> bool {
        job.has_extra() | !job.prefix().is_empty()
    }

    #[inline(always)]
    fn run<'a, R: Register, const N: usize>(
        group: Group<'_, 'a, R, N, Mac>,
        aes: &RoundKeys<R, N>,
    ) {
        let (mut mac, last);
        if group.extras {
            mac = group.gather(|job| job.progress().map_or(Block::ZERO, |p| p.aes.get()));
            let leading = |job: &MacJob<'_>| leading_len(Joined::message(job).len());
            [mac] = group.absorb_joined(
                Joined::message,
                leading,
                [mac],
                #[inline(always)]
                |[mac], block| {
                    *mac = aes.encrypt_whitened([aes.whiten(block) ^ *mac], |_| {})[0];
                },
            );
            group.suspend(mac);
            last = last_block(group, Joined::message);
        } else {
            // The same for bare messages, where most of the above folds away.
            let leading = |job: &MacJob<'a>| Span {
                input: job.input().take(leading_len(job.input().len())),
                output: Output::EMPTY,
            };
            mac = cbc::chain::<R, N, false, _>(group, aes, leading, group.splat(Block::ZERO));
            last = last_block(group, |job| Joined([Bytes::EMPTY, job.input(), Bytes::EMPTY]));
        }
        group.deliver_tags(aes.cipher().encrypt(last ^ mac));
    }
}

/// The last block of each message, padded and masked with its subkey.
#[inline(always)]
fn last_block<'a, R: Register, const N: usize>(
    group: Group<'_, 'a, R, N, Mac>,
    message: impl Fn(&MacJob<'a>) -> Joined<'a>,
) -> Blocks<R, N> {
    group.gather(
        #[inline(always)]
        |job| {
            let message = message(job);
            // Computed like this, it is known to be at most 16, and the look-ups below need no checks.
            let len = message.len().checked_sub(1).map_or(0, |before| before % 16 + 1);
            let block = |block| Blocks::<R, 1>::splat(group.token, block);
            let bytes = block(message.last_block()).shuffle(block(shift_down(len)));
            bytes.first()
                ^ Bytes::from(&PADDING[..]).block(16 - len)
                ^ job.key().blocks()[K2 - len / 16]
        },
    )
}

/// The 16 bytes at `16 - len` pad a last block of `len` bytes.
static PADDING: [u8; 32] = {
    let mut table = [0; 32];
    table[16] = 0x80;
    table
};
