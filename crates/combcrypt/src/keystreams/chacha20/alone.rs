//! The driver that fills the lanes with consecutive blocks of one message.

use super::Message;
use super::block::{Start, generate};
use crate::arch::words::{WordToken, Words};
use crate::keystreams::{BLOCK, Keystream, text};

/// Makes the message's one-time key, if it has one, and then encrypts it if `proceed` agrees.
/// That is asked only after a one-time key, and before anything else is written.
#[inline(always)]
pub(in crate::keystreams) fn encrypt<T: WordToken>(
    token: T,
    message: &Message<'_>,
    mut proceed: impl FnMut() -> bool,
) {
    let &Message { key, nonce, position, mut one_time_key, job } = message;
    let (mut text, mut keystream) = (text::of(job), Keystream::EMPTY);
    let mut start = Start { key, nonce, counter: (position / BLOCK as u64) as u32, lane: 0 };
    let mut at = if one_time_key.is_some() { BLOCK } else { position as usize % BLOCK };
    let end = T::U32::LANES * BLOCK;
    while one_time_key.is_some() || text.len() > 0 {
        let blocks = (at + text.len()).div_ceil(BLOCK);
        generate::<T::U32>(token, std::slice::from_ref(&start), blocks, &mut keystream);
        if let Some(key) = one_time_key.take() {
            key.set([keystream.row(0).block(0), keystream.row(0).block(16)]);
            if !proceed() {
                return;
            }
        }
        while at < end && text.len() > 0 {
            let packet = text.take(end - at);
            packet.xor::<T::U32>(token, keystream.bytes().skip(at));
            at += packet.input.len();
        }
        (start.counter, at) = (start.counter.wrapping_add(T::U32::LANES as u32), 0);
    }
}
