//! Cipher feedback with 128-bit segments (NIST SP 800-38A, section 6.3):
//! `C[j] = P[j] ^ E(C[j-1])`.
//!
//! Encryption is one chain per message. Decryption knows every AES input up front.

use super::check_iv;
use crate::arch::{Blocks, OneKey, Register, RoundKeys};
use crate::batch::Job;
use crate::drive::across::{Across, Group};
use crate::drive::along::{Input, Untagged};
use crate::error::Error;

pub(crate) struct Encrypt;

impl Across for Encrypt {
    #[inline(always)]
    fn check(job: &Job<'_>) -> Result<(), Error> {
        check_iv(job)
    }

    #[inline(always)]
    fn run<R: Register, const N: usize>(group: Group<'_, '_, R, N>, aes: &RoundKeys<R, N>) {
        group.apply_feedback(
            aes,
            #[inline(always)]
            |_keystream, ciphertext| ciphertext,
        );
    }
}

pub(crate) struct Decrypt;

impl Untagged for Decrypt {
    const RAGGED: bool = true;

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
        aes.encrypt(input.blocks_before(previous)) ^ input.blocks()
    }
}
