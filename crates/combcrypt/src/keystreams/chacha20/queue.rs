//! The driver that lines up the blocks of many messages, so that no lane is idle.
//!
//! ```text
//! lanes     |  0  |  1  |  2  |  3  |  4  |  5  |  6  |  7  |    |  0  |  1  | ...
//! messages  |k A  |-- A ---|  |k B  |- B |k C   |---- C ----|    |--- C --|
//!
//! until no message is left:
//!     give the next lanes to the next blocks, and note where each stretch of keystream goes
//!     compute all lanes at once
//!     copy out each one-time key (k), and XOR each stretch into its message
//! ```
//!
//! The keystream of a message is contiguous, so its segments may be cut anywhere.

use arrayvec::ArrayVec;

use super::Message;
use super::block::{Start, generate};
use crate::arch::words::{MAX_LANES, WordKernel, WordToken, Words};
use crate::keystreams::{BLOCK, Keystream, text};

/// Takes messages, and how many of them may share a vector.
pub(crate) struct Queue;

impl WordKernel<(&[Message<'_>], usize)> for Queue {
    #[inline(always)]
    fn run<T: WordToken>(token: T, (messages, cap): (&[Message<'_>], usize)) {
        let [first, ..] = messages else { return };
        let (mut waiting, end) = (messages.iter(), T::U32::LANES * BLOCK);
        let (mut message, mut position, mut text) = (first, 0, text::of(None));
        let mut keystream = Keystream::EMPTY;
        let mut starts = ArrayVec::<_, MAX_LANES>::new();
        let mut keys = ArrayVec::<_, MAX_LANES>::new();
        let mut packets = ArrayVec::<_, MAX_LANES>::new();
        loop {
            let mut lane = 0;
            while lane < T::U32::LANES && starts.len() < cap && !packets.is_full() {
                let mut skipped = 0;
                if text.len() == 0 {
                    let Some(next) = waiting.next() else { break };
                    (message, position, text) = (next, next.position, text::of(next.job));
                    if let Some(key) = message.one_time_key {
                        keys.push((key, lane));
                        skipped = BLOCK;
                    } else if text.len() == 0 {
                        continue;
                    }
                }
                let (key, nonce) = (message.key, message.nonce);
                let counter = (position / BLOCK as u64) as u32;
                starts.push(Start { key, nonce, counter, lane: lane as u32 });
                let from = lane * BLOCK + position as usize % BLOCK;
                let mut at = from + skipped;
                while at < end && text.len() > 0 && !packets.is_full() {
                    let packet = text.take(end - at);
                    packets.push((packet, at));
                    at += packet.input.len();
                }
                position += (at - from) as u64;
                lane = at.div_ceil(BLOCK);
            }
            if lane == 0 {
                return;
            }

            generate::<T::U32>(token, &starts, lane, &mut keystream);
            for &(key, lane) in &keys {
                key.set([keystream.row(lane).block(0), keystream.row(lane).block(16)]);
            }
            for &(packet, at) in &packets {
                packet.xor::<T::U32>(token, keystream.bytes().skip(at));
            }
            starts.clear();
            keys.clear();
            packets.clear();
        }
    }
}
