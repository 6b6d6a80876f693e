//! Cipher feedback with 128-bit segments (NIST SP 800-38A, section 6.3):
//! `C[j] = P[j] ^ E(C[j-1])`.
//!
//! Encryption is one chain per message. Decryption knows every AES input up front.

use super::check_iv;
use crate::Error;
use crate::arch::{Block, Blocks, Register, RoundKeys};
use crate::engine::{Along, CHUNK, Group, Mode, bulk_len, rank_by_remainder};
use crate::job::Job;

pub(crate) struct Encrypt;

impl Mode for Encrypt {
    #[inline(always)]
    fn check(job: &Job<'_>) -> Result<(), Error> {
        check_iv(job)
    }

    #[inline(always)]
    fn run<R: Register, const N: usize>(group: Group<'_, '_, R, N>, aes: &RoundKeys<R, N>) {
        let [last] = group.transform(
            |_| 0,
            [group.iv()],
            #[inline(always)]
            |[previous], [plaintext]| {
                *previous = plaintext ^ aes.encrypt(*previous);
                [*previous]
            },
        );
        group.suspend(last);
        group.encrypt_tail(aes, last);
    }
}

pub(crate) struct Decrypt;

impl Mode for Decrypt {
    #[inline(always)]
    fn check(job: &Job<'_>) -> Result<(), Error> {
        check_iv(job)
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
        let state = group.along::<Self, 1>([group.iv()]);
        let [last] = group.transform(
            bulk_len,
            state,
            #[inline(always)]
            |[previous], [ciphertext]| {
                [ciphertext ^ aes.encrypt(std::mem::replace(previous, ciphertext))]
            },
        );
        group.suspend(last);
        group.encrypt_tail(aes, last);
    }
}

impl Along<1> for Decrypt {
    #[inline(always)]
    fn run<R: Register, const N: usize>(
        token: R::Token,
        job: &Job<'_>,
        aes: &RoundKeys<R, 1>,
        [previous]: [&mut Block; 1],
    ) {
        let (input, output, width) = (job.input, job.output, Blocks::<R, N>::BYTES);
        for at in (0..bulk_len(job)).step_by(width) {
            let keystream =
                aes.encrypt_wide(Blocks::<R, N>::load_after(token, *previous, input, at));
            *previous = input.block(at + width - 16);
            (keystream ^ Blocks::load(token, input, at)).store(output, at);
        }
    }
}
