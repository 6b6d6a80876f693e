//! Batches of messages, laid out in memory for one algorithm.

use std::fmt;
use std::rc::Rc;

use anyhow::ensure;
use combcrypt::hazmat;
use combcrypt_catalog::Algorithm;
use fastrand::Rng;

use crate::Workload;

const CACHE_LINE: usize = 64;
/// With fewer different batches or lengths than these, the branch predictor learns them.
const LEAST_SETS: usize = 64;
const LEAST_LENGTHS: usize = 16384;
const MOST_BYTES: usize = 1 << 30;

/// How many keys a batch has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "command", derive(clap::ValueEnum))]
pub enum Keys {
    /// One for all messages.
    One,
    /// An expanded key for each message.
    Each,
}

impl fmt::Display for Keys {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if *self == Self::One { "one" } else { "each" })
    }
}

/// The lengths of the arguments that all messages share, in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    /// Of a nonce, IV or tweak.
    pub nonce: usize,
    /// Of the associated data, which lies just before its message. In CBC+HMAC it ends with
    /// the IV, as in an ESP packet.
    pub aad: usize,
    /// Of a tag or digest.
    pub tag: usize,
}

impl Sizes {
    fn of(algorithm: Algorithm) -> Self {
        Self {
            nonce: algorithm.nonce_len(),
            aad: match algorithm.kind() {
                _ if algorithm.mac_key_len() > 0 => 24,
                _ if algorithm.takes_aad() => 8,
                _ => 0,
            },
            tag: algorithm.tag_len(),
        }
    }
}

/// One batch, to be processed in place.
#[derive(Debug, PartialEq, Eq)]
pub struct Batch<'a> {
    /// Holds the messages and their associated data.
    pub arena: &'a mut [u8],
    /// The start and length of each message, in rising order. Narrow, to spare the cache.
    pub spans: &'a [[u32; 2]],
    /// Each message's nonce is at the start of its entry.
    pub nonces: &'a [[u8; 32]],
    /// Each message's tag is at the start of its entry.
    pub tags: &'a mut [[u8; 64]],
}

struct Set {
    spans: Vec<[u32; 2]>,
    bytes: usize,
}

/// Many batches of different lengths over one arena, which therefore stays in cache.
///
/// The same arguments always give the same lengths, keys, nonces and messages.
pub struct Traffic {
    pub(crate) algorithm: Algorithm,
    sets: Rc<[Set]>,
    memory: Vec<u8>,
    keys: Vec<Vec<u8>>,
    nonces: Vec<[u8; 32]>,
    tags: Vec<[u8; 64]>,
}

impl Traffic {
    /// Draws batches of `batch` messages. Lengths are raised to what the algorithm takes.
    pub fn new(
        algorithm: Algorithm,
        workload: &Workload,
        batch: usize,
        keys: Keys,
    ) -> anyhow::Result<Self> {
        ensure!(batch > 0, "a batch needs at least one message");
        let mut rng = Rng::with_seed(2015);
        let set_count = match workload {
            Workload::Fixed(_) => 1,
            _ => (LEAST_LENGTHS / batch).max(LEAST_SETS.min(LEAST_SETS * LEAST_LENGTHS / batch)),
        };
        let (mut sets, mut arena_len) = (Vec::new(), 0);
        for _ in 0..set_count.max(1) {
            let (set, end) = lay_out(algorithm, &workload.draw(batch, &mut rng))?;
            sets.push(set);
            arena_len = arena_len.max(end);
        }
        let key_count = if keys == Keys::One { 1 } else { batch };
        let mut keys = vec![vec![0; algorithm.key_len() + algorithm.mac_key_len()]; key_count];
        keys.iter_mut().for_each(|key| rng.fill(key));
        let mut nonces = vec![[0; 32]; batch];
        rng.fill(nonces.as_flattened_mut());
        let (memory, tags) = (vec![0; arena_len + CACHE_LINE], vec![[0; 64]; batch]);
        let mut traffic = Self { algorithm, sets: sets.into(), memory, keys, nonces, tags };
        rng.fill(traffic.batch(0).arena);
        Ok(traffic)
    }

    /// The lengths of nonces, associated data and tags.
    pub fn sizes(&self) -> Sizes {
        Sizes::of(self.algorithm)
    }

    /// One key, or one for each message. The MAC's key follows the cipher's in CBC+HMAC.
    pub fn keys(&self) -> &[Vec<u8>] {
        &self.keys
    }

    /// How many different batches there are.
    pub fn set_count(&self) -> usize {
        self.sets.len()
    }

    /// The bytes of message in a batch.
    pub(crate) fn bytes(&self, set: usize) -> usize {
        self.sets[set].bytes
    }

    /// One of the batches. Its messages are whatever earlier ones left in the arena.
    #[inline]
    pub fn batch(&mut self, set: usize) -> Batch<'_> {
        let (start, len) = (self.arena_start(), self.memory.len() - CACHE_LINE);
        let arena = &mut self.memory[start..][..len];
        Batch { arena, spans: &self.sets[set].spans, nonces: &self.nonces, tags: &mut self.tags }
    }

    fn arena_start(&self) -> usize {
        self.memory.as_ptr().addr().wrapping_neg() % CACHE_LINE
    }
}

impl Clone for Traffic {
    fn clone(&self) -> Self {
        let mut copy = Self {
            algorithm: self.algorithm,
            sets: Rc::clone(&self.sets),
            memory: vec![0; self.memory.len()],
            keys: self.keys.clone(),
            nonces: self.nonces.clone(),
            tags: self.tags.clone(),
        };
        // The copy's memory may lie elsewhere within a cache line.
        let arena = copy.batch(0).arena;
        arena.copy_from_slice(&self.memory[self.arena_start()..][..arena.len()]);
        copy
    }
}

/// Returns the set and where it ends. Each message gets an odd number of cache lines, as in a
/// packet pool, or equal lengths would all compete for the same few cache sets.
fn lay_out(algorithm: Algorithm, lengths: &[usize]) -> anyhow::Result<(Set, usize)> {
    let xts = [&hazmat::AES_128_XTS, &hazmat::AES_256_XTS].map(Algorithm::Cipher);
    let least = if xts.contains(&algorithm) { 16 } else { 1 };
    let aad = Sizes::of(algorithm).aad;
    let (mut set, mut end) = (Set { spans: Vec::new(), bytes: 0 }, 0);
    for &len in lengths {
        let len = len.clamp(least, MOST_BYTES + 1).next_multiple_of(algorithm.block_len());
        let start = (end + aad).next_multiple_of(CACHE_LINE);
        end = start + (len.max(algorithm.output_len(len)).div_ceil(CACHE_LINE) | 1) * CACHE_LINE;
        ensure!(
            end <= MOST_BYTES,
            "one batch would pass the limit of 1 GiB; use a smaller --batch"
        );
        set.spans.push([start as u32, len as u32]);
        set.bytes += len;
    }
    Ok((set, end))
}
