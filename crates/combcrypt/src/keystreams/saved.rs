//! Moves a cipher's state between a stream and the lanes.

use super::{BLOCK, Cipher, State};
use crate::arch::words::{CipherWords, MAX_LANES, Portable, Scalar, WordKernel, WordToken};
use crate::arch::{Block, Bytes, Span};
use crate::batch::key::Secret;
use crate::batch::pieces::Progress;
use crate::batch::saved::SavedKeystream;
use crate::batch::view::CipherJob;
use crate::error::{Error, error, require};

/// The length of Salsa20's keystream. Only seeking gets a stream near it.
const END: u128 = 1 << 70;

impl SavedKeystream {
    /// The stream that a job is a piece of.
    #[inline(always)]
    pub(super) fn of<'a>(job: &CipherJob<'a>) -> Option<&'a Self> {
        job.progress()?.keystream.as_deref()
    }

    /// Moves to the start of the block that holds `position`, and returns its number.
    pub(super) fn seek_block(&self, position: u128) -> Result<u64, Error> {
        if position > END {
            return Err(error!(MessageLength, "a position in Salsa20's keystream is at most 2^70"));
        }
        let block = position / BLOCK as u128;
        self.position.set(block * BLOCK as u128);
        Ok(block as u64)
    }

    /// Refuses a piece that would make the keystream repeat.
    pub(super) fn check_room(&self, len: usize) -> Result<(), Error> {
        let fits = self.position.get() + len as u128 <= END;
        require!(fits, MessageLength, "Salsa20's keystream ends after 2^70 bytes")
    }

    /// Counts a piece, spends on it what was left of the latest block, and returns the rest.
    #[inline(always)]
    pub(super) fn use_up<'a>(&self, span: Span<'a>) -> Span<'a> {
        let left = self.position.get().wrapping_neg() as usize % BLOCK;
        self.position.set(self.position.get() + span.input.len() as u128);
        let mut latest = [Block::ZERO; 4];
        for i in 0..4 {
            latest[i] = self.latest[i].get();
        }
        span.xor_part(
            0,
            left.min(span.input.len()),
            Bytes::from(Block::flatten(&latest)).skip(BLOCK - left),
        );
        span.skip(left)
    }

    /// Loads one stream into each lane.
    #[inline(always)]
    pub(super) fn load<V: CipherWords>(streams: &[&Self], state: &mut [V]) {
        let mut saved = [&[][..]; MAX_LANES];
        for lane in 0..V::LANES {
            saved[lane] = &streams[lane].state[..state.len()];
        }
        for i in 0..state.len() {
            state[i] = V::from_fn(state[0].token(), |lane| saved[lane][i].get());
        }
    }

    /// Keeps one lane of the state, and the block that was made last.
    #[inline(always)]
    pub(super) fn store<V: CipherWords>(&self, state: &[V], lane: usize, latest: Bytes<'_>) {
        for (word, vector) in self.state.iter().zip(state) {
            word.set(vector.to_array()[lane % V::LANES]);
        }
        for i in 0..4 {
            self.latest[i].set(latest.block(16 * i));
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
    let words = size_of::<C::State<Scalar<u32>>>() / size_of::<u32>();
    let saved = progress.keystream.insert(SavedKeystream::new(words)?);
    let key = Block::flatten(key.blocks());
    Portable.enter::<Begin, _>((cipher, key, nonce, &**saved));
    Ok(())
}

struct Begin;

impl<C: Cipher> WordKernel<(C, &[u8], &[u8], &SavedKeystream)> for Begin {
    #[inline(always)]
    fn run<T: WordToken>(_: T, (cipher, key, nonce, saved): (C, &[u8], &[u8], &SavedKeystream)) {
        let mut state: C::State<_> = State::filled(Scalar(0));
        cipher.start(&mut state, |_| key.into(), |_| nonce.into());
        saved.store(state.as_mut(), 0, [0; BLOCK][..].into());
    }
}
