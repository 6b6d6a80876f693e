//! CCM (NIST SP 800-38C): a CBC-MAC of the plaintext, and counter mode, in one pass.
//!
//! Step `j` makes two AES calls in each lane: the MAC's for block `j - 1`, and the keystream for
//! block `j + 1`. Neither needs block `j`, so that is loaded, XORed and stored among their rounds.
//! The MAC's state is therefore *pending*: the input of its next AES call.

use super::forward_key;
use crate::arch::{Block, Blocks, Cipher, Position, Register, RoundKeys, Whitened, Width, place};
use crate::batch::key::KeySpec;
use crate::batch::view::{Aead, AeadJob};
use crate::drive::across::{Across, Group, Step};
use crate::error::{Error, require};

pub(crate) const fn key(len: usize) -> KeySpec {
    forward_key(len).with_tag(16, |len| {
        let allowed = matches!(len, 4..=16) && len.is_multiple_of(2);
        require!(allowed, TagLength, "AES-CCM takes a tag of 4, 6, 8, 10, 12, 14 or 16 bytes", len)
    })
}

pub(crate) struct Ccm<const OPEN: bool, const CHAINED: bool = false>;

impl<const OPEN: bool, const CHAINED: bool> Across for Ccm<OPEN, CHAINED> {
    type Kind = Aead;

    const WIDTH: Width = Width::Half;

    #[inline(always)]
    fn check(job: &AeadJob<'_>) -> Result<(), Error> {
        let (nonce, len) = (job.nonce().len(), job.message_len::<CHAINED>());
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
    fn steps(job: &AeadJob<'_>) -> usize {
        job.message_len::<CHAINED>() / 16
    }

    #[inline(always)]
    fn run<R: Register, const N: usize>(group: Group<'_, '_, R, N>, aes: &RoundKeys<R, N>) {
        let [counter_block, b0, first_aad, has_aad] = group.gather_all(
            #[inline(always)]
            |job| header::<R>(group.token, job, job.message_len::<CHAINED>()),
        );
        let first_counter = counter_block ^ group.splat(Block::from_be(1));
        let [mac, keystream] = aes.encrypt_all([b0, first_counter]);
        let mut pending = has_aad.select(first_aad ^ mac, b0);
        if group.any(|job| job.aad().len() > 14) {
            pending = absorb_further_aad(group, aes, pending);
        }

        let state = [aes.whiten(pending), keystream, first_counter.reverse_bytes()];
        let [pending, keystream, _] = if const { CHAINED } {
            group.chain_segments::<Self, 3>(aes, state)
        } else {
            group.chain::<Self, 3, true>(aes, AeadJob::span, state)
        };

        let [mut mac, tag_mask] =
            aes.cipher().encrypt_whitened([pending, aes.whiten(counter_block)]);
        if let Some(tail) = group.message_tail::<CHAINED>() {
            let output = tail.bytes ^ keystream;
            let plaintext = if OPEN { tail.trim(output) } else { tail.bytes };
            mac = tail.present().select(aes.encrypt(plaintext ^ mac), mac);
            group.store_message_tail::<CHAINED>(output);
        }
        group.deliver_tags(mac ^ tag_mask);
    }
}

impl<const OPEN: bool, const CHAINED: bool> Step<3> for Ccm<OPEN, CHAINED> {
    const CALLS: usize = 2;

    /// `counter` is the counter block behind `keystream`, as a little-endian number. The limit on
    /// a message's length keeps it from carrying out of its field.
    #[inline(always)]
    fn steps<R: Register, const N: usize, const WRITE: bool, const HOLDS: bool>(
        aes: Cipher<'_, R, N, HOLDS>,
        [pending, keystream, counter]: &mut [Blocks<R, N>; 3],
        window: Position<'_, R, N, 1, WRITE>,
    ) {
        assert!(N <= 4);
        // All lanes take the same number of steps in a window, so one register counts for them all.
        let mut count = Blocks::<R, 1>::splat(counter.token(), Block::ZERO);
        window.each_step(
            #[inline(always)]
            |block| {
                count = count.add64(count.constant(1));
                let next = aes.whiten(counter.add64(Blocks::repeat(count)).reverse_bytes());
                let mut plaintext = *keystream;
                let [mac, next_keystream] = aes.interleave::<Whitened, 2>(
                    [*pending, next],
                    #[inline(always)]
                    |round| {
                        if round % 2 == 1 && round / 2 < N {
                            let n = round / 2;
                            let input = block.load_part(0, n).pin();
                            let output = input ^ keystream.part(n);
                            block.store_part(0, n, output);
                            plaintext
                                .set_part(n, aes.whiten_part(n, if OPEN { output } else { input }));
                        }
                    },
                    |_, _| None,
                );
                (*pending, *keystream) = (mac ^ plaintext, next_keystream);
            },
        );
        *counter = counter.add64(Blocks::repeat(count));
    }
}

/// Counter block 0, the block B0, the first block of associated data, and a mask that
/// says whether there is one.
#[inline(always)]
fn header<R: Register>(token: R::Token, job: &AeadJob<'_>, len: usize) -> [Block; 4] {
    let has_aad = !job.aad().is_empty();
    let counter =
        place::<R>(token, job.nonce(), 1) | Block::from_le((14 - job.nonce().len()) as u128);
    let flags = u64::from(has_aad) << 6 | (job.key().tag_len() as u64 - 2) << 2;
    let flags_and_len = u128::from((len as u64).swap_bytes()) << 64 | u128::from(flags);
    let first_aad = match job.aad().len() {
        len @ ..0xff00 => {
            place::<R>(token, job.aad(), 2) | Block::from_le((len as u16).swap_bytes().into())
        }
        len => Block::from_le(long_first_aad(len as u64, job.aad().padded_le())),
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
    pending: Blocks<R, N>,
) -> Blocks<R, N> {
    let further = |job: &AeadJob<'a>| job.aad().skip(16 - length_field(job.aad().len() as u64));
    let [pending] = group.absorb(
        further,
        [pending],
        #[inline(always)]
        |[pending], block| *pending = aes.encrypt(*pending) ^ block,
    );
    let tail = group.tail(further);
    tail.present().select(aes.encrypt(pending) ^ tail.bytes, pending)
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
