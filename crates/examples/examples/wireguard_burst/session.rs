//! The sending half of a WireGuard session.

use anyhow::{Result, ensure};
use combcrypt::{Buffer, aead};

/// The message's type, three zeros, the receiver's index and the counter.
const HEADER_LEN: usize = 16;
const TRANSPORT_DATA: u32 = 4;
/// The protocol's limit on the messages under one key.
const REJECT_AFTER_MESSAGES: u64 = u64::MAX - (1 << 13);

pub struct Session {
    key: aead::Key,
    receiver: u32,
    /// The number of the next message. It is the nonce, so it must never repeat.
    pub counter: u64,
}

impl Session {
    /// A session with the results of a handshake.
    pub fn new(sending_key: &[u8], receiver: u32) -> Result<Self> {
        let key = aead::Key::new(&aead::CHACHA20_POLY1305, sending_key)?;
        Ok(Self { key, receiver, counter: 0 })
    }

    /// Turns IP packets into transport messages, with one call for all of them. An empty packet
    /// gives a keepalive.
    pub fn seal(&mut self, packets: &[Vec<u8>]) -> Result<Vec<Vec<u8>>> {
        let first = self.counter;
        let next = first.saturating_add(packets.len() as u64);
        ensure!(next <= REJECT_AFTER_MESSAGES, "the session needs a new handshake");
        self.counter = next;

        let (mut messages, mut nonces) = (Vec::new(), Vec::new());
        for (counter, packet) in (first..next).zip(packets) {
            let padded_len = packet.len().next_multiple_of(16);
            let mut message = vec![0; HEADER_LEN + padded_len + self.key.tag_len()];
            message[..4].copy_from_slice(&TRANSPORT_DATA.to_le_bytes());
            message[4..8].copy_from_slice(&self.receiver.to_le_bytes());
            message[8..HEADER_LEN].copy_from_slice(&counter.to_le_bytes());
            message[HEADER_LEN..][..packet.len()].copy_from_slice(packet);
            messages.push(message);

            let mut nonce = [0; 12];
            nonce[4..].copy_from_slice(&counter.to_le_bytes());
            nonces.push(nonce);
        }

        let jobs = messages.iter_mut().zip(&nonces).map(|(message, nonce)| {
            let body = &mut message[HEADER_LEN..];
            let (padded, tag) = body.split_at_mut(body.len() - self.key.tag_len());
            self.key.seal_job(nonce, &[], Buffer::in_place(padded), tag)
        });
        combcrypt::run(&mut Vec::from_iter(jobs))?;
        Ok(messages)
    }
}
