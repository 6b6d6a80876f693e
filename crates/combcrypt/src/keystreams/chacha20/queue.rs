//! The driver that lines up the blocks of many messages, so that no lane is idle.
//!
//! ```text
//! lanes     |  0  |  1  |  2  |  3  |  4  |  5  |  6  |  7  |    |  0  |  1  | ...
//! messages  |k A  |-- A ---|  |k B  |- B |k C   |---- C ----|    |--- C --|
//!
//! until no message is left:
//!     give the lanes to the next blocks, of as many messages as it takes
//!     start to fetch the text that they will encrypt, and compute all lanes at once
//!     for each of those messages: copy out its one-time key (k), and XOR its blocks into it
//! ```
//!
//! The keystream of a message is contiguous, so its segments may be cut anywhere.

use arrayvec::ArrayVec;

use super::Message;
use super::block::{Blocks, MOST, generate, lanes};
use crate::arch::words::{WordKernel, WordToken};
use crate::keystreams::{BLOCK, text};

/// Takes messages, and how many of them may share the lanes.
pub(crate) struct Queue;

impl WordKernel<(&[Message<'_>], usize)> for Queue {
    #[inline(always)]
    fn run<T: WordToken>(token: T, (mut waiting, cap): (&[Message<'_>], usize)) {
        let (lanes, mut keystream) = (lanes::<T::U32>(), Blocks::EMPTY);
        // How far the first waiting message has come.
        let (mut done, mut text) = (0, text::of(None));
        while !waiting.is_empty() {
            let (group, mut resumed) = (waiting, done > 0);
            let (mut starts, mut lane) = (ArrayVec::<_, MOST>::new(), 0);
            for message in group.iter().take(cap.min(MOST)) {
                starts.push(message.start(done, lane));
                let (left, free) = (message.blocks - done, lanes - lane);
                if done > 0 {
                    text.prefetch(left.min(free));
                } else {
                    text::of(message.job).prefetch(left.min(free));
                }
                if left > free {
                    (done, lane) = (done + free, lanes);
                    break;
                }
                (done, lane, waiting) = (0, lane + left, &waiting[1..]);
                if lane == lanes {
                    break;
                }
            }

            generate::<T::U32>(token, &starts, lane, &mut keystream);
            for (message, start) in group.iter().zip(&starts) {
                let mut keystream =
                    keystream.bytes().take(lanes * BLOCK).skip(start.lane as usize * BLOCK);
                if !std::mem::take(&mut resumed) {
                    (text, keystream) = (text::of(message.job), message.begin(keystream));
                }
                text.xor::<T::U32>(token, keystream);
            }
        }
    }
}
