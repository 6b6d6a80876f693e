//! SILC v3 with AES-128.
//!
//! - **Designers:** Tetsu Iwata, Kazuhiko Minematsu, Jian Guo, Sumio Morioka and Eita Kobayashi.
//! - **Nonce:** must never repeat under one key.
//! - **Attacks:** none known within the designers' claims. The tag has only 64 bits.
//! - **Answers:** match the designers' code.
//!
//! The two chains over the message are CLOC's. Where CLOC pads a string and chooses among
//! tweaks, SILC fills it with zeros and adds its length.

use super::cloc::{cbc_mac, check, feed_back, parameter};
use crate::arch::{Block, Blocks, Register, RoundKeys, Width};
use crate::batch::view::{Aead, AeadJob};
use crate::drive::across::{Across, Group};
use crate::error::Error;

pub(crate) struct Silc<const OPEN: bool>;

impl<const OPEN: bool> Across for Silc<OPEN> {
    type Kind = Aead;

    const WIDTH: Width = Width::Half;

    #[inline(always)]
    fn check(job: &AeadJob<'_>) -> Result<(), Error> {
        check(job)
    }

    #[inline(always)]
    fn run<R: Register, const N: usize>(group: Group<'_, '_, R, N>, aes: &RoundKeys<R, N>) {
        let [nonce, aad_len, message_len] = group.gather_all(
            #[inline(always)]
            |job| {
                let parameter = u128::from(parameter(job)) << (8 * (15 - job.nonce().len()));
                [
                    job.nonce().last_block() | Block::from_le(parameter),
                    Block::from_be(job.aad().len() as u128),
                    Block::from_be(job.input().len() as u128),
                ]
            },
        );
        let v = g(cbc_mac::<R, N, false>(group, aes, 0, aes.encrypt(nonce)) ^ aad_len);
        let state = aes.encrypt_all([v, g(v)]);
        let [keystream, mut mac] = feed_back::<R, N, OPEN>(group, aes, |all| all, state);

        if group.any_tail() {
            let tail = group.tail(|job| job.input());
            let output = tail.trim(tail.bytes ^ keystream);
            let ciphertext = if OPEN { tail.bytes } else { output };
            mac = tail.present().select(aes.encrypt(ciphertext ^ mac), mac);
            group.store_tail(output);
        }
        group.deliver_tags(aes.encrypt(g(mac ^ message_len)));
    }
}

/// Drops the first byte, and appends the XOR of the first two.
#[inline(always)]
fn g<R: Register, const N: usize>(x: Blocks<R, N>) -> Blocks<R, N> {
    x.shift_bytes::<-1>() ^ (x ^ x.shift_bytes::<-1>()).shift_bytes::<15>()
}
