//! The AES modes, each written once for every back end.

pub(crate) mod cbc;
pub(crate) mod ccm;
pub(crate) mod cfb;
pub(crate) mod cmac;
pub(crate) mod ctr;
pub(crate) mod ecb;
pub(crate) mod gcm;
pub(crate) mod gcm_siv;
mod ghash;
pub(crate) mod ocb;
pub(crate) mod ofb;
mod offsets;
pub(crate) mod pkcs7;
pub(crate) mod pmac;
#[cfg(feature = "research")]
pub(crate) mod research;
pub(crate) mod siv;
pub(crate) mod stand_in;
pub(crate) mod synthetic_iv;
pub(crate) mod xcbc;
pub(crate) mod xts;

use crate::arch::{Blocks, OneKey, Register, SCHEDULE};
use crate::batch::key::{KeySpec, Setup};
use crate::batch::view::CipherJob;
use crate::error::{Error, require};

/// Where a key that can decrypt keeps its inverse schedule.
pub(crate) const INVERSE: usize = SCHEDULE;

/// A key that is just its schedule.
pub(crate) const fn forward_key(len: usize) -> KeySpec {
    KeySpec::aes(len, SCHEDULE, |setup| setup.expand(0, 0))
}

/// A key that is its schedule, then the inverse one.
pub(crate) const fn two_way_key(len: usize) -> KeySpec {
    KeySpec::aes(len, 2 * SCHEDULE, expand_both_ways)
}

pub(crate) fn expand_both_ways(setup: &mut Setup<'_, '_>) {
    setup.expand(0, 0);
    setup.invert(0, INVERSE);
}

/// AES between two XORs with the same masks, as in OCB and XTS.
#[inline(always)]
fn xex<R: Register, const N: usize, const DECRYPT: bool>(
    aes: &OneKey<'_, R>,
    blocks: Blocks<R, N>,
    masks: Blocks<R, N>,
) -> Blocks<R, N> {
    let masked = blocks ^ masks;
    masks ^ if DECRYPT { aes.decrypt(masked) } else { aes.encrypt(masked) }
}

/// Where the second AES key starts, in keys that consist of two.
fn half_key_len(setup: &Setup<'_, '_>) -> usize {
    setup.keys.first().map_or(0, |(bytes, _)| bytes.len() / 2)
}

#[inline(always)]
pub(crate) fn check_iv_len(len: usize) -> Result<(), Error> {
    require!(len == 16, NonceLength, "AES-CBC, -CFB, -OFB and -CTR take an IV of 16 bytes", len)
}

/// A piece of a stream brings no IV of its own.
#[inline(always)]
fn check_iv(job: &CipherJob<'_>) -> Result<(), Error> {
    check_iv_len(job.nonce().len()).or_else(|error| job.progress().map(drop).ok_or(error))
}

#[inline(always)]
fn check_whole_blocks(job: &CipherJob<'_>) -> Result<(), Error> {
    let len = job.input().len();
    require!(
        len.is_multiple_of(16),
        MessageLength,
        "AES-ECB and -CBC take a message of a multiple of 16 bytes",
        len
    )
}
