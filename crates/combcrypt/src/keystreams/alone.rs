//! The driver that runs one message after another.
//!
//! Its state is in ordinary registers. A cipher whose blocks do not depend on each other can
//! still fill the lanes, with consecutive blocks.
//!
//! ```text
//! for each message:
//!     start the state from its key and nonce, or load it from its stream
//!     while it has bytes left:
//!         make up to 16 blocks of keystream, and XOR them into it
//!     if it is a piece of a stream, save the state
//! ```

use super::keystream::Keystream;
use super::{BLOCK, Cipher, State};
use crate::arch::words::{MAX_LANES, Scalar, WordKernel, WordToken};
use crate::arch::{Block, Span};
use crate::batch::saved::SavedKeystream;
use crate::batch::view::CipherJob;

pub(super) struct Alone;

impl<C: Cipher> WordKernel<(C, &[&CipherJob<'_>])> for Alone {
    #[inline(always)]
    fn run<T: WordToken>(token: T, (cipher, jobs): (C, &[&CipherJob<'_>])) {
        let mut state: C::State<_> = State::filled(Scalar(0));
        let mut keystream = <Keystream>::EMPTY;
        for job in jobs {
            let mut span = job.span();
            let saved = SavedKeystream::of(job);
            if let Some(saved) = saved {
                span = saved.use_up(span);
            }
            if span.input.is_empty() {
                continue;
            }
            match saved {
                Some(saved) => SavedKeystream::load(&[saved], state.as_mut()),
                None => cipher.start_alone(
                    token,
                    &mut state,
                    Block::flatten(job.key().blocks()).into(),
                    job.nonce(),
                ),
            }
            let last = encrypt(token, cipher, &mut state, span, &mut keystream);
            if let Some(saved) = saved {
                saved.store(state.as_mut(), 0, keystream.row(last));
            }
        }
    }
}

/// Encrypts a message that is not empty, and returns the row of its last block.
#[inline(always)]
fn encrypt<T: WordToken, C: Cipher>(
    token: T,
    cipher: C,
    state: &mut C::State<Scalar<u32>>,
    mut span: Span<'_>,
    keystream: &mut Keystream,
) -> usize {
    loop {
        let blocks = span.input.len().div_ceil(BLOCK).min(MAX_LANES);
        cipher.next_alone(token, state, keystream, blocks);
        let whole = blocks.min(span.input.len() / BLOCK);
        for row in 0..whole {
            span.xor_block::<T::U32>(token, row * BLOCK, keystream.row(row));
        }
        span = span.skip(whole * BLOCK);
        if whole < blocks {
            span.xor_part(0, span.input.len(), keystream.row(whole));
        }
        if whole < blocks || span.input.is_empty() {
            return blocks - 1;
        }
    }
}
