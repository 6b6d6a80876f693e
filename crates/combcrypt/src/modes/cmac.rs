//! CMAC (NIST SP 800-38B): a CBC-MAC whose last block is masked by one of two subkeys.

use crate::arch::{Block, Register, RoundKeys, SCHEDULE};
use crate::engine::{Group, Joined, Mode, Setup};
use crate::error::require;
use crate::job::Job;
use crate::key::KeySpec;
use crate::{Config, Error, engine, gf, pieces};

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
    pieces::absorb(jobs, config, 16, true, engine::operation::<Cmac>);
}

pub(crate) struct Cmac;

/// How many bytes come before the last block, which has 1 to 16 unless the message is empty.
#[inline(always)]
fn leading_len(job: &Job<'_>) -> usize {
    Joined::message(job).len().saturating_sub(1) / 16 * 16
}

impl Mode for Cmac {
    #[inline(always)]
    fn check(job: &Job<'_>) -> Result<(), Error> {
        job.check_tag_len()
    }

    #[inline(always)]
    fn run<R: Register, const N: usize>(group: Group<'_, '_, R, N>, aes: &RoundKeys<R, N>) {
        let start = group.gather(|job| job.progress().map_or(Block::ZERO, |p| p.chain[0].get()));
        let [mac] = group.absorb_joined(
            Joined::message,
            leading_len,
            [start],
            #[inline(always)]
            |[mac], block| {
                *mac = aes.encrypt_chained(block, *mac);
            },
        );
        group.suspend(mac);

        let last = group.tail_of(
            #[inline(always)]
            |job| {
                let message = Joined::message(job);
                (message.last_block(), message.len() - leading_len(job))
            },
        );
        let subkey = group.gather(|job| {
            let whole = Joined::message(job).len() - leading_len(job) == 16;
            job.key.blocks()[K2 - usize::from(whole)]
        });
        group.deliver_tags(aes.encrypt(last.padded() ^ subkey ^ mac));
    }
}
