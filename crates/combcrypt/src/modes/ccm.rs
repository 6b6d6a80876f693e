//! CCM (NIST SP 800-38C): a CBC-MAC of the plaintext, and counter mode, in one pass.
//!
//! Each step puts one block through the MAC and, beside it, makes the keystream for the
//! next. Decryption needs that order, and encryption does not mind it.

use super::forward_key;
use crate::arch::{Block, Blocks, Register, RoundKeys, place};
use crate::batch::Job;
use crate::batch::key::KeySpec;
use crate::drive::across::{Across, Group};
use crate::error::{Error, require};

pub(crate) const fn key(len: usize) -> KeySpec {
    forward_key(len).with_tag(16, |len| {
        let allowed = matches!(len, 4..=16) && len.is_multiple_of(2);
        require!(allowed, TagLength, "AES-CCM takes a tag of 4, 6, 8, 10, 12, 14 or 16 bytes", len)
    })
}

pub(crate) struct Ccm<const OPEN: bool, const CHAINED: bool = false>;

impl<const OPEN: bool, const CHAINED: bool> Across for Ccm<OPEN, CHAINED> {
    const HEAVY: bool = true;

    #[inline(always)]
    fn check(job: &Job<'_>) -> Result<(), Error> {
        let (nonce, len) = (job.nonce.len(), job.message_len::<CHAINED>());
        require!(
            matches!(nonce, 7..=13),
            NonceLength,
            "AES-CCM takes a nonce of 7 to 13 bytes",
            nonce
        )?;
        require!(
            len as u64 <= u64::MAX >> (8 * (nonce - 7)),
            MessageLength,
            "AES-CCM with a nonce of n bytes takes a message of under 256^(15-n) bytes (65536 for n = 13)",
            len
        )?;
        job.check_tag_len()
    }

    #[inline(always)]
    fn steps(job: &Job<'_>) -> usize {
        job.message_len::<CHAINED>() / 16
    }

    #[inline(always)]
    fn run<R: Register, const N: usize>(group: Group<'_, '_, R, N>, aes: &RoundKeys<R, N>) {
        let [counter_block, b0, first_aad, has_aad] = group.gather_all(
            #[inline(always)]
            |job| header::<R>(group.token, job, job.message_len::<CHAINED>()),
        );
        let [mac, tag_mask] = aes.encrypt_all([b0, counter_block]);

        let first_counter = counter_block ^ group.splat(Block::from_be(1));
        let [with_aad, keystream] = aes.encrypt_all([first_aad ^ mac, first_counter]);
        let mut mac = has_aad.select(with_aad, mac);
        if group.any(|job| job.aad.len() > 14) {
            mac = absorb_further_aad(group, aes, mac);
        }

        // All lanes are at the same block, so one register counts for them all.
        let mut count = Blocks::<R, 1>::splat(group.token, Block::from_le(1));
        let counter_block = aes.whiten(counter_block);
        let [mut mac, keystream] = group.each_message_step::<CHAINED, 2>(
            [mac, keystream],
            #[inline(always)]
            |[mac, keystream], step| {
                let [input] = step.load();
                let output = input ^ *keystream;
                step.store([output]);
                let plaintext = aes.whiten(if OPEN { output } else { input });
                count = count.add64(count.constant(1));
                let counter = counter_block ^ Blocks::join([count.reverse_bytes(); N]);
                [*mac, *keystream] = aes.encrypt_whitened([plaintext ^ *mac, counter], |_| {});
            },
        );

        if let Some(tail) = group.message_tail::<CHAINED>() {
            let output = tail.bytes ^ keystream;
            let plaintext = if OPEN { tail.trim(output) } else { tail.bytes };
            mac = tail.present().select(aes.encrypt(plaintext ^ mac), mac);
            group.store_message_tail::<CHAINED>(output);
        }
        group.deliver_tags(mac ^ tag_mask);
    }
}

/// Counter block 0, the block B0, the first block of associated data, and a mask that
/// says whether there is one.
#[inline(always)]
fn header<R: Register>(token: R::Token, job: &Job<'_>, len: usize) -> [Block; 4] {
    let has_aad = !job.aad.is_empty();
    let counter = place::<R>(token, job.nonce, 1) | Block::from_le((14 - job.nonce.len()) as u128);
    let flags = u64::from(has_aad) << 6 | (job.key.tag_len() as u64 - 2) << 2;
    let flags_and_len = u128::from((len as u64).swap_bytes()) << 64 | u128::from(flags);
    let first_aad = match job.aad.len() {
        len @ ..0xff00 => {
            place::<R>(token, job.aad, 2) | Block::from_le((len as u16).swap_bytes().into())
        }
        len => Block::from_le(long_first_aad(len as u64, job.aad.padded_le())),
    };
    [counter, counter | Block::from_le(flags_and_len), first_aad, Block::mask(has_aad)]
}

/// How many bytes encode the length of the associated data.
#[inline(always)]
fn length_field(len: u64) -> usize {
    match len {
        ..0xff00 => 2,
        0xff00..=0xffff_ffff => 6,
        _ => 10,
    }
}

/// The first block of `len` bytes of associated data that begin with `start`.
#[inline(always)]
fn long_first_aad(len: u64, start: u128) -> u128 {
    let field = length_field(len);
    let marker: u128 = if field == 6 { 0xfffe } else { 0xffff };
    let encoded = (marker << 112 | u128::from(len) << (128 - 8 * field)).swap_bytes();
    start << (8 * field) | encoded
}

/// The associated data that did not fit in its first block, padded with zeros.
#[inline(always)]
fn absorb_further_aad<'a, R: Register, const N: usize>(
    group: Group<'_, 'a, R, N>,
    aes: &RoundKeys<R, N>,
    mac: Blocks<R, N>,
) -> Blocks<R, N> {
    let further = |job: &Job<'a>| job.aad.skip(16 - length_field(job.aad.len() as u64));
    let [mac] = group.absorb(
        further,
        [mac],
        #[inline(always)]
        |[mac], block| *mac = aes.encrypt(block ^ *mac),
    );
    let tail = group.tail(further);
    tail.present().select(aes.encrypt(tail.bytes ^ mac), mac)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_length_of_associated_data_takes_ten_bytes_from_4_gib_on() {
        let start = u128::from_le_bytes(*b"0123456789abcdef");
        let block = |len| super::long_first_aad(len, start).to_le_bytes();
        assert_eq!(&block((1 << 32) - 1), b"\xff\xfe\xff\xff\xff\xff0123456789");
        assert_eq!(&block(1 << 32), b"\xff\xff\0\0\0\x01\0\0\0\x00012345");
    }
}
