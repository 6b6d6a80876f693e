//! Cipher block chaining (NIST SP 800-38A, section 6.2): `C[j] = E(P[j] ^ C[j-1])`.
//!
//! Encryption is one chain per message. Decryption knows every AES input up front.

use super::{INVERSE, check_iv, check_whole_blocks};
use crate::arch::{Blocks, OneKey, Register, RoundKeys};
use crate::batch::Job;
use crate::drive::across::{Across, Group};
use crate::drive::along::{Input, Untagged};
use crate::error::Error;

pub(crate) struct Encrypt;

impl Across for Encrypt {
    #[inline(always)]
    fn check(job: &Job<'_>) -> Result<(), Error> {
        check_iv(job)?;
        check_whole_blocks(job)
    }

    #[inline(always)]
    fn run<R: Register, const N: usize>(group: Group<'_, '_, R, N>, aes: &RoundKeys<R, N>) {
        let last = group.cbc_chain::<true>(aes, Job::span, group.iv());
        group.suspend(last);
    }
}

pub(crate) struct Decrypt;

impl Untagged for Decrypt {
    const SCHEDULE: usize = INVERSE;
    const RAGGED: bool = false;

    #[inline(always)]
    fn check(job: &Job<'_>) -> Result<(), Error> {
        Encrypt::check(job)
    }

    #[inline(always)]
    fn step<R: Register, const N: usize>(
        aes: &OneKey<'_, R>,
        previous: &mut Blocks<R, 1>,
        input: impl Input<R, N>,
    ) -> Blocks<R, N> {
        aes.decrypt(input.blocks()) ^ input.blocks_before(previous)
    }
}
