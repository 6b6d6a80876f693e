//! Electronic codebook mode (NIST SP 800-38A, section 6.1): `C[j] = E(P[j])`.

use super::{INVERSE, check_whole_blocks};
use crate::Error;
use crate::arch::{Block, Blocks, Register, RoundKeys};
use crate::engine::{Along, CHUNK, Group, Mode, bulk_len, rank_by_remainder};
use crate::error::require;
use crate::job::Job;

pub(crate) struct Ecb<const DECRYPT: bool>;

#[inline(always)]
pub(crate) fn check_no_iv(len: usize) -> Result<(), Error> {
    require!(len == 0, NonceLength, "AES-ECB takes an IV of 0 bytes", len)
}

impl<const DECRYPT: bool> Mode for Ecb<DECRYPT> {
    const SCHEDULE: usize = if DECRYPT { INVERSE } else { 0 };

    #[inline(always)]
    fn check(job: &Job<'_>) -> Result<(), Error> {
        check_no_iv(job.nonce.len())?;
        check_whole_blocks(job)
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
        let [] = group.along::<Self, 0>([]);
        let [] = group.transform(
            bulk_len,
            [],
            #[inline(always)]
            |[], [block]| [if DECRYPT { aes.decrypt(block) } else { aes.encrypt(block) }],
        );
    }
}

impl<const DECRYPT: bool> Along<0> for Ecb<DECRYPT> {
    const SCHEDULE: usize = <Self as Mode>::SCHEDULE;

    #[inline(always)]
    fn run<R: Register, const N: usize>(
        token: R::Token,
        job: &Job<'_>,
        aes: &RoundKeys<R, 1>,
        []: [&mut Block; 0],
    ) {
        let (input, output) = (job.input, job.output);
        for at in (0..bulk_len(job)).step_by(Blocks::<R, N>::BYTES) {
            let blocks = Blocks::<R, N>::load(token, input, at);
            let blocks = if DECRYPT { aes.decrypt_wide(blocks) } else { aes.encrypt_wide(blocks) };
            blocks.store(output, at);
        }
    }
}
