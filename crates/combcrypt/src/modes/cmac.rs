//! CMAC (NIST SP 800-38B): a CBC-MAC whose last block is masked by one of two subkeys.

use crate::aes::gf;
use crate::arch::{Block, Blocks, Bytes, Register, RoundKeys, SCHEDULE, Span, shift_down};
use crate::batch::key::{KeySpec, Setup};
use crate::batch::{Config, Job, pieces};
use crate::drive::across::{self, Across, Group, Joined, Tail};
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
    #[inline(always)]
    fn check(job: &Job<'_>) -> Result<(), Error> {
        job.check_tag_len()
    }

    #[inline(always)]
    fn steps(job: &Job<'_>) -> usize {
        job.input.len().saturating_sub(1) / 16
    }

    #[inline(always)]
    fn is_unusual(job: &Job<'_>) -> bool {
        job.has_extra() | !job.aad.is_empty()
    }

    #[inline(always)]
    fn run<'a, R: Register, const N: usize>(group: Group<'_, 'a, R, N>, aes: &RoundKeys<R, N>) {
        let (mut mac, last);
        if group.extras {
            mac = group.gather(|job| job.progress().map_or(Block::ZERO, |p| p.chain[0].get()));
            let leading = |job: &Job<'_>| leading_len(Joined::message(job).len());
            [mac] = group.absorb_joined(
                Joined::message,
                leading,
                [mac],
                #[inline(always)]
                |[mac], block| {
                    *mac = aes.encrypt_chained(block, *mac);
                },
            );
            group.suspend(mac);
            last = last_block(group, Joined::message);
        } else {
            // The same for bare messages, where most of the above folds away.

            let leading = |job: &Job<'a>| Span {
                input: job.input.take(leading_len(job.input.len())),
                ..job.span()
            };
            mac = group.cbc_chain::<false>(aes, leading, group.splat(Block::ZERO));
            last = last_block(group, |job| Joined([Bytes::EMPTY, job.input, Bytes::EMPTY]));
        }
        group.deliver_tags(aes.encrypt(last ^ mac));
    }
}

/// The last block of each message, padded and masked with its subkey.
#[inline(always)]
fn last_block<'a, R: Register, const N: usize>(
    group: Group<'_, 'a, R, N>,
    message: impl Fn(&Job<'a>) -> Joined<'a>,
) -> Blocks<R, N> {
    let [end, control, subkey] = group.gather_all(
        #[inline(always)]
        |job| {
            let message = message(job);
            let len = message.len() - leading_len(message.len());
            [message.last_block(), shift_down(len), job.key.blocks()[K2 - len / 16]]
        },
    );
    Tail::new(end, control).padded() ^ subkey
}
