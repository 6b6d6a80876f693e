//! What a stream keeps between pieces.

use std::cell::Cell;

use super::keystream::Packet;
use super::{BLOCK, Cipher, State};
use crate::arch::words::{CipherWords, MAX_LANES, Portable, Scalar, WordKernel, WordToken};
use crate::arch::{Block, Bytes};
use crate::batch::Job;
use crate::batch::key::Secret;
use crate::batch::pieces::Progress;
use crate::error::{Error, error, require};

/// The length of Salsa20's keystream. Only seeking gets a stream near it.
const END: u128 = 1 << 70;

/// A stream cipher's view of a [`Progress`].
///
/// `chain` is the latest block of keystream. `done` is the position in bytes, with its
/// high bits in the first of `words`. The others are the state after that block.
#[derive(Clone, Copy)]
pub(super) struct Saved<'a>(pub &'a Progress);

impl<'a> Saved<'a> {
    #[inline(always)]
    pub fn of(job: &Job<'a>) -> Option<Self> {
        job.progress().map(Self)
    }

    #[inline(always)]
    pub fn state(self) -> &'a [Cell<u32>] {
        &self.0.words[1..]
    }

    #[inline(always)]
    fn position(self) -> u128 {
        u128::from(self.0.words[0].get()) << 64 | u128::from(self.0.done.get())
    }

    #[inline(always)]
    fn set_position(self, position: u128) {
        self.0.words[0].set((position >> 64) as u32);
        self.0.done.set(position as u64);
    }

    /// Moves to the start of the block that holds `position`, and returns its number.
    pub fn seek_block(self, position: u128) -> Result<u64, Error> {
        if position > END {
            return Err(error!(MessageLength, "a position in Salsa20's keystream is at most 2^70"));
        }
        let block = position / BLOCK as u128;
        self.set_position(block * BLOCK as u128);
        Ok(block as u64)
    }

    /// Refuses a piece that would make the keystream repeat.
    pub fn check_room(self, len: usize) -> Result<(), Error> {
        let fits = self.position() + len as u128 <= END;
        require!(fits, MessageLength, "Salsa20's keystream ends after 2^70 bytes")
    }

    /// Counts a piece, spends on it what was left of the latest block, and returns the rest.
    #[inline(always)]
    pub fn use_up(self, packet: Packet<'a>) -> Packet<'a> {
        let left = self.0.done.get().wrapping_neg() as usize % BLOCK;
        self.set_position(self.position() + packet.input.len() as u128);
        let mut latest = [Block::ZERO; 4];
        for i in 0..4 {
            latest[i] = self.0.chain[i].get();
        }
        packet.xor_part(
            0,
            left.min(packet.input.len()),
            Bytes::from(Block::flatten(&latest)).skip(BLOCK - left),
        );
        packet.skip(left)
    }

    /// Loads one stream into each lane.
    #[inline(always)]
    pub fn load<V: CipherWords>(streams: &[Self], state: &mut [V]) {
        let mut saved = [&[][..]; MAX_LANES];
        for lane in 0..V::LANES {
            saved[lane] = &streams[lane].state()[..state.len()];
        }
        for i in 0..state.len() {
            state[i] = V::from_fn(state[0].token(), |lane| saved[lane][i].get());
        }
    }

    /// Keeps one lane of the state, and the block that was made last.
    #[inline(always)]
    pub fn store<V: CipherWords>(self, state: &[V], lane: usize, latest: Bytes<'_>) {
        for (word, vector) in self.state().iter().zip(state) {
            word.set(vector.to_array()[lane % V::LANES]);
        }
        for i in 0..4 {
            self.0.chain[i].set(latest.block(16 * i));
        }
    }
}

/// Checks the nonce of a new stream, and sets its state.
pub(crate) fn begin<C: Cipher>(
    cipher: C,
    key: &Secret,
    nonce: &[u8],
    progress: &mut Progress,
) -> Result<(), Error> {
    cipher.check_nonce(nonce.len())?;
    progress.reserve_words(1 + size_of::<C::State<Scalar<u32>>>() / 4)?;
    let key = Block::flatten(key.blocks());
    Portable.enter::<Begin, _>((cipher, key, nonce, Saved(progress)));
    Ok(())
}

struct Begin;

impl<C: Cipher> WordKernel<(C, &[u8], &[u8], Saved<'_>)> for Begin {
    #[inline(always)]
    fn run<T: WordToken>(_: T, (cipher, key, nonce, saved): (C, &[u8], &[u8], Saved<'_>)) {
        let mut state: C::State<_> = State::filled(Scalar(0));
        cipher.start(&mut state, |_| key.into(), |_| nonce.into());
        saved.store(state.as_mut(), 0, [0; BLOCK][..].into());
    }
}
