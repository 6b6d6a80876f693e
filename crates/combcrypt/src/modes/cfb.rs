//! Cipher feedback with 128-bit segments (NIST SP 800-38A, section 6.3):
//! `C[j] = P[j] ^ E(C[j-1])`.
//!
//! Encryption is one chain per message. Decryption knows every AES input up front.

use super::check_iv;
use crate::arch::{Blocks, Cipher, OneKey, Position, Register, RoundKeys, Width};
use crate::batch::view::{self, CipherJob};
use crate::drive::across::{Across, Group, Step};
use crate::drive::along::{Input, Untagged};
use crate::error::Error;

pub(crate) struct Encrypt;

impl Across for Encrypt {
    type Kind = view::Cipher;

    const WIDTH: Width = Width::Narrowing;

    #[inline(always)]
    fn check(job: &CipherJob<'_>) -> Result<(), Error> {
        check_iv(job)
    }

    #[inline(always)]
    fn run<R: Register, const N: usize>(
        group: Group<'_, '_, R, N, view::Cipher>,
        aes: &RoundKeys<R, N>,
    ) {
        let [last] = group.chain::<Self, 1, true>(aes, CipherJob::span, [group.iv()]);
        group.suspend(last);
        group.encrypt_tail(aes, last);
    }
}

impl Step<1> for Encrypt {
    /// `C[j] = P[j] ^ E(C[j-1])`.
    #[inline(always)]
    fn steps<R: Register, const N: usize, const WRITE: bool, const HOLDS: bool>(
        aes: Cipher<'_, R, N, HOLDS>,
        [previous]: &mut [Blocks<R, N>; 1],
        window: Position<'_, R, N, 1, WRITE>,
    ) {
        window.each_step(
            #[inline(always)]
            |block| {
                *previous = block.xor(aes.encrypt(*previous));
                block.store([*previous]);
            },
        );
    }
}

pub(crate) struct Decrypt;

impl Untagged for Decrypt {
    const RAGGED: bool = true;

    #[inline(always)]
    fn check(job: &CipherJob<'_>) -> Result<(), Error> {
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
