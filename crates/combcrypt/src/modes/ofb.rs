//! Output feedback (NIST SP 800-38A, section 6.4): `O[j] = E(O[j-1])`, `C[j] = P[j] ^ O[j]`.
//!
//! Both directions are the same single chain per message.

use super::check_iv;
use crate::arch::{Blocks, Cipher, Position, Register, RoundKeys, Width};
use crate::batch::view::{self, CipherJob};
use crate::drive::across::{Across, Group, Step};
use crate::error::Error;

pub(crate) struct Ofb;

impl Across for Ofb {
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

impl Step<1> for Ofb {
    /// `O[j] = E(O[j-1])` and `C[j] = P[j] ^ O[j]`.
    #[inline(always)]
    fn steps<R: Register, const N: usize, const WRITE: bool, const HOLDS: bool>(
        aes: Cipher<'_, R, N, HOLDS>,
        [keystream]: &mut [Blocks<R, N>; 1],
        window: Position<'_, R, N, 1, WRITE>,
    ) {
        window.each_step(
            #[inline(always)]
            |block| {
                *keystream = aes.encrypt(*keystream);
                block.store([block.xor(*keystream)]);
            },
        );
    }
}
