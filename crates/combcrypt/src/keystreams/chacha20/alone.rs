//! The driver that fills the lanes with consecutive blocks of one message.
//!
//! ```text
//! lanes     |  0  |  1  |  2  |  3  |  4  |  5  |  6  |  7  |    |  0  |  1  | ...
//! message   |k    |------------------------------------------    -----------|
//!
//! until the message ends:
//!     compute its next blocks, one in each lane
//!     the first time, copy out the one-time key (k), and ask whether to go on
//!     XOR the blocks into the message
//! ```

use super::Message;
use super::block::{Blocks, generate, lanes};
use crate::arch::words::WordToken;
use crate::keystreams::{BLOCK, text};

/// Makes the message's one-time key, if it has one, and then encrypts it if `proceed` agrees.
/// That is asked only after a one-time key, and before anything else is written.
#[inline(always)]
pub(in crate::keystreams) fn encrypt<T: WordToken>(
    token: T,
    message: &Message<'_>,
    mut proceed: impl FnMut() -> bool,
) {
    let (mut text, mut keystream) = (text::of(message.job), Blocks::EMPTY);
    let mut done = 0;
    while done < message.blocks {
        let blocks = (message.blocks - done).min(lanes::<T::U32>());
        generate::<T::U32>(token, &[message.start(done, 0)], blocks, &mut keystream);
        let mut keystream = keystream.bytes().take(blocks * BLOCK);
        if done == 0 {
            keystream = message.begin(keystream);
            if message.one_time_key.is_some() && !proceed() {
                return;
            }
        }
        text.xor::<T::U32>(token, keystream);
        done += blocks;
    }
}
