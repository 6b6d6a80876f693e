//! The batches of one cell, laid out in memory as its place says.

use std::ops::Range;

use anyhow::ensure;
use combcrypt_peers::{Batch, Kind, Span};
use fastrand::Rng;

use crate::algorithms::Shape;
use crate::cells::{Cell, Place};

const CACHE_LINE: usize = 64;
const PAGE: usize = 4096;
/// The room before a message for its associated data, where buffers have one size.
const HEADROOM: usize = 128;
const COLD_BUFFER: usize = 2304;
const COLD_POOL: usize = 256 << 20;
const MOST_BYTES: usize = 1 << 30;
/// With fewer different batches or messages than these, the branch predictor learns them.
const LEAST_SETS: usize = 64;
const LEAST_MESSAGES: usize = 16384;

/// Random bytes that start on a page.
struct Arena {
    memory: Vec<u8>,
    start: usize,
}

impl Arena {
    fn new(len: usize, rng: &mut Rng) -> Self {
        let mut memory = vec![0; len + PAGE];
        let start = memory.as_ptr().addr().wrapping_neg() % PAGE;
        rng.fill(&mut memory[start..][..len]);
        Self { memory, start }
    }

    fn bytes(&mut self) -> &mut [u8] {
        &mut self.memory[self.start..]
    }
}

/// Many sets of lengths and keys. Unless the place is cold, all lie over one small arena, which
/// therefore stays in cache. The same cell always gives the same packets.
pub struct Packets {
    pub shape: Shape,
    /// The MAC's key follows the cipher's in encrypt-then-MAC.
    pub keys: Vec<Vec<u8>>,
    /// The spans of each set, one set after another.
    spans: Vec<Span>,
    set_bytes: Vec<usize>,
    next_set: usize,
    input: Arena,
    output: Option<Arena>,
    nonces: Vec<[u8; 32]>,
    tags: Vec<[u8; 64]>,
}

impl Packets {
    pub fn new(cell: &Cell, shape: Shape) -> anyhow::Result<Self> {
        check(cell, shape)?;
        let mut rng = Rng::with_seed(2015);
        let key_count = match (cell.many_keys, cell.place) {
            (false, _) => 1,
            (true, Place::Cold) => 65536,
            (true, _) => 256,
        };
        let mut cold_buffers: Vec<usize> = (0..COLD_POOL / COLD_BUFFER).collect();
        rng.shuffle(&mut cold_buffers);
        let set_count = match cell.place {
            Place::Cold => cold_buffers.len() / cell.batch,
            _ => LEAST_SETS.max(LEAST_MESSAGES / cell.batch),
        };
        let (mut spans, mut set_bytes, mut arena_len) = (Vec::new(), Vec::new(), 0);
        for _ in 0..set_count {
            let (mut end, mut bytes) = (0, 0);
            for len in cell.workload.draw(cell.batch, &mut rng) {
                let len = shape.raise(len);
                let start = match cell.place {
                    Place::In | Place::Out => usize::next_multiple_of(end + shape.aad, CACHE_LINE),
                    Place::Page => usize::next_multiple_of(end, PAGE) + HEADROOM,
                    Place::Cold => {
                        let most = COLD_BUFFER - HEADROOM;
                        ensure!(len <= most, "a cold buffer holds at most {most} bytes");
                        cold_buffers[spans.len()] * COLD_BUFFER + HEADROOM
                    }
                };
                // An odd number of cache lines, as in a packet pool, or messages of equal length
                // would all compete for the same few cache sets.
                end = start + (len.div_ceil(CACHE_LINE) | 1) * CACHE_LINE;
                ensure!(end <= MOST_BYTES, "one batch would pass the limit of 1 GiB");
                spans.push(Span {
                    start: start as u32,
                    len: len as u32,
                    key: rng.u32(..key_count),
                });
                (arena_len, bytes) = (arena_len.max(end), bytes + len);
            }
            set_bytes.push(bytes);
        }
        let mut keys = vec![vec![0; shape.key + shape.mac_key]; key_count as usize];
        keys.iter_mut().for_each(|key| rng.fill(key));
        let (mut nonces, tags) = (vec![[0; 32]; cell.batch], vec![[0; 64]; cell.batch]);
        rng.fill(nonces.as_flattened_mut());
        let input = Arena::new(arena_len, &mut rng);
        let output = (cell.place == Place::Out).then(|| Arena::new(arena_len, &mut rng));
        Ok(Self { shape, keys, spans, set_bytes, next_set: 0, input, output, nonces, tags })
    }

    /// The messages in a batch.
    pub fn batch_len(&self) -> usize {
        self.tags.len()
    }

    /// The next set, and its bytes of message. All libraries draw from this one cycle, so that
    /// none finds cold buffers that another has just warmed.
    #[inline]
    pub fn next_set(&mut self) -> (usize, usize) {
        let set = self.next_set;
        self.next_set = if set + 1 == self.set_bytes.len() { 0 } else { set + 1 };
        (set, self.set_bytes[set])
    }

    /// One of the sets. Its messages are whatever earlier ones left in the arena.
    #[inline]
    pub fn batch(&mut self, set: usize) -> Batch<'_> {
        Batch {
            input: self.input.bytes(),
            output: self.output.as_mut().map(Arena::bytes),
            spans: &self.spans[set * self.nonces.len()..][..self.nonces.len()],
            nonces: &self.nonces,
            tags: &mut self.tags,
        }
    }

    /// Gives a set's messages, outputs and tags contents that depend on the set alone.
    pub fn reset(&mut self, set: usize) {
        let mut rng = Rng::with_seed(set as u64);
        self.visit(set, |bytes| rng.fill(bytes));
    }

    /// Appends everything that a library may have written for a set.
    pub fn record(&mut self, set: usize, record: &mut Vec<u8>) {
        self.visit(set, |bytes| record.extend_from_slice(bytes));
    }

    fn visit(&mut self, set: usize, mut visit: impl FnMut(&mut [u8])) {
        let Shape { aad, tag: tag_len, .. } = self.shape;
        let range = |span: &Span| -> Range<usize> {
            span.start as usize - aad..(span.start + span.len) as usize
        };
        let Batch { input, output, spans, tags, .. } = self.batch(set);
        for arena in [Some(input), output].into_iter().flatten() {
            spans.iter().for_each(|span| visit(&mut arena[range(span)]));
        }
        tags.iter_mut().for_each(|tag| visit(&mut tag[..tag_len]));
    }
}

fn check(cell: &Cell, shape: Shape) -> anyhow::Result<()> {
    let only_tags = matches!(shape.kind, Kind::Mac | Kind::Hash);
    ensure!(!(cell.decrypt && only_tags), "MACs and hashes are timed with `encrypt` alone");
    ensure!(
        cell.place != Place::Out || matches!(shape.kind, Kind::Cipher | Kind::Aead),
        "only ciphers and AEADs are timed with a separate output"
    );
    ensure!(
        !(cell.place == Place::Cold && cell.decrypt && shape.tag > 0),
        "opening cannot be timed cold, since sealing each batch first would warm it"
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    fn packets(place: &str) -> Packets {
        let cell = Cell::parse("", &format!("aes-128-gcm encrypt mix 32 each {place}")).unwrap();
        Packets::new(&cell, Shape::of(&cell.algorithm).unwrap()).unwrap()
    }

    #[test]
    fn paged_messages_lie_4096_bytes_apart_and_draw_from_256_keys() {
        let mut packets = packets("page");
        let spans = packets.batch(5).spans;
        assert!(spans.windows(2).all(|pair| pair[1].start - pair[0].start == 4096));
        assert_eq!(packets.spans.iter().map(|span| span.key).collect::<HashSet<_>>().len(), 256);
    }

    #[test]
    fn a_cold_buffer_comes_back_only_after_the_whole_pool() {
        let packets = packets("cold");
        let starts: HashSet<u32> = packets.spans.iter().map(|span| span.start).collect();
        assert_eq!(starts.len(), packets.spans.len());
        assert!(starts.len() * COLD_BUFFER > 255 << 20);
        assert_eq!(packets.keys.len(), 65536);
    }
}
