//! Cipher feedback with 128-bit segments (NIST SP 800-38A, section 6.3):
//! `C[j] = P[j] ^ E(C[j-1])`.
//!
//! Encryption is one chain per message. Decryption knows every AES input up front.

use super::check_iv;
use crate::arch::{Blocks, Register, RoundKeys};
use crate::batch::Job;
use crate::drive::across::{Across, Group};
use crate::drive::along::{Untagged, Window};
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
        aes: &RoundKeys<R, 1>,
        previous: &mut Blocks<R, 1>,
        window: impl Window<R, N>,
    ) -> Blocks<R, N> {
        aes.encrypt_wide(window.blocks_before(previous)) ^ window.blocks()
    }
}
