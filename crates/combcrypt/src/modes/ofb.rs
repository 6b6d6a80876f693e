//! Output feedback (NIST SP 800-38A, section 6.4): `O[j] = E(O[j-1])`, `C[j] = P[j] ^ O[j]`.
//!
//! Both directions are the same single chain per message.

use super::check_iv;
use crate::arch::{Register, RoundKeys};
use crate::batch::Job;
use crate::drive::across::{Across, Group};
use crate::error::Error;

pub(crate) struct Ofb;

impl Across for Ofb {
    #[inline(always)]
    fn check(job: &Job<'_>) -> Result<(), Error> {
        check_iv(job)
    }

    #[inline(always)]
    fn run<R: Register, const N: usize>(group: Group<'_, '_, R, N>, aes: &RoundKeys<R, N>) {
        group.apply_feedback(
            aes,
            #[inline(always)]
            |keystream, _output| keystream,
        );
    }
}
