//! The driver that runs one packet after another.

use super::keystream::{Keystream, Packet};
use super::saved::Saved;
use super::{BLOCK, Cipher, State};
use crate::arch::Block;
use crate::arch::words::{MAX_LANES, Scalar, WordKernel, WordToken};
use crate::batch::Job;

pub(super) struct Alone;

impl<C: Cipher> WordKernel<(C, &[&Job<'_>])> for Alone {
    #[inline(always)]
    fn run<T: WordToken>(token: T, (cipher, jobs): (C, &[&Job<'_>])) {
        let mut state: C::State<_> = State::filled(Scalar(0));
        let mut keystream = Keystream::EMPTY;
        for job in jobs {
            let mut packet = Packet::of(job);
            let saved = Saved::of(job);
            if let Some(saved) = saved {
                packet = saved.use_up(packet);
            }
            if packet.input.is_empty() {
                continue;
            }
            match saved {
                Some(saved) => Saved::load(&[saved], state.as_mut()),
                None => cipher.start_alone(
                    token,
                    &mut state,
                    Block::flatten(job.key.blocks()).into(),
                    job.nonce,
                ),
            }
            let last = encrypt(token, cipher, &mut state, packet, &mut keystream);
            if let Some(saved) = saved {
                saved.store(state.as_mut(), 0, keystream.row(last));
            }
        }
    }
}

/// Encrypts a packet that is not empty, and returns the row of its last block.
#[inline(always)]
fn encrypt<T: WordToken, C: Cipher>(
    token: T,
    cipher: C,
    state: &mut C::State<Scalar<u32>>,
    mut packet: Packet<'_>,
    keystream: &mut Keystream,
) -> usize {
    loop {
        let blocks = packet.blocks().min(MAX_LANES);
        cipher.next_alone(token, state, keystream, blocks);
        let whole = blocks.min(packet.input.len() / BLOCK);
        for row in 0..whole {
            packet.xor_block::<T::U32>(token, row * BLOCK, keystream.row(row));
        }
        packet = packet.skip(whole * BLOCK);
        if whole < blocks {
            packet.xor_part(0, packet.input.len(), keystream.row(whole));
        }
        if whole < blocks || packet.input.is_empty() {
            return blocks - 1;
        }
    }
}
