//! ChaCha20 with a 32-bit counter (RFC 8439), and HChaCha20, which derives XChaCha20's keys.
//!
//! Every block depends on its key, nonce and counter alone, so any block of any message can
//! take a free lane. [`block`] computes a block in each lane, [`queue`] fills the lanes from a
//! batch, and [`alone`] from a single message.

pub(super) mod alone;
mod block;
pub(super) mod queue;

use std::cell::Cell;

use arrayvec::ArrayVec;

use super::{BLOCK, keys};
use crate::arch::words::{MAX_LANES, WordKernel, WordToken, WordUnit, Words};
use crate::arch::{Block, Bytes};
use crate::batch::key::{KeySpec, Secret};
use crate::batch::pieces::Progress;
use crate::batch::saved::SavedKeystream;
use crate::batch::view::{AeadJob, CipherJob};
use crate::batch::{Config, Job};
use crate::error::{Error, require};
use block::{Blocks, Start};
use queue::Queue;

/// An expanded key is the key as it was given.
pub(crate) const KEY: KeySpec = keys::spec(
    32,
    |n| require!(n == 32, KeyLength, "ChaCha20 takes a key of 32 bytes", n),
    2,
    keys::copy,
);

/// The length of a keystream that starts at counter 0.
pub(super) const END: u64 = (BLOCK as u64) << 32;

/// How many messages a kernel is given at a time.
pub(super) const AT_ONCE: usize = 32;

pub(super) type Key = [Block; 2];

/// A stretch of keystream, and what it is for.
#[derive(Clone, Copy)]
pub(super) struct Message<'a> {
    pub key: &'a Key,
    /// Four zeros, where the counter goes, and then the nonce.
    pub nonce: Block,
    /// The counter of the first block.
    pub counter: u32,
    /// How many bytes of that block encrypt nothing.
    pub skipped: u32,
    /// How many blocks there are.
    pub blocks: usize,
    /// Takes the start of the first block, if that is set aside for a one-time key.
    pub one_time_key: Option<&'a Cell<Key>>,
    /// The job whose message the rest encrypts.
    pub job: Option<&'a CipherJob<'a>>,
}

impl<'a> Message<'a> {
    /// Puts the blocks that follow the first `done` into the lanes from `lane`.
    #[inline(always)]
    fn start(&self, done: usize, lane: usize) -> Start<'a> {
        let counter = self.counter.wrapping_add(done as u32);
        Start { key: self.key, nonce: self.nonce, counter, lane: lane as u32 }
    }

    /// Takes the one-time key from the start of the keystream, and returns the part that encrypts.
    #[inline(always)]
    fn begin<'k>(&self, keystream: Bytes<'k>) -> Bytes<'k> {
        if let Some(key) = self.one_time_key {
            key.set([keystream.block(0), keystream.block(16)]);
        }
        keystream.skip(self.skipped as usize)
    }
}

#[inline(always)]
pub(super) fn key_of<'a>(job: &CipherJob<'a>) -> &'a Key {
    job.key().blocks().first_chunk().expect("a key of ChaCha20")
}

#[inline(always)]
fn check_nonce(len: usize) -> Result<(), Error> {
    require!(
        len == 16,
        NonceLength,
        "ChaCha20 takes a nonce of 16 bytes, with the counter first",
        len
    )
}

/// The keystream of a whole message or a piece, unless its counter would wrap.
#[inline(always)]
fn message<'a>(job: &'a CipherJob<'a>) -> Result<Message<'a>, Error> {
    let (iv, done) = match SavedKeystream::of(job) {
        Some(saved) => {
            let iv = saved.state.iter().rfold(0, |iv, word| iv << 32 | u128::from(word.get()));
            (Block::from_le(iv), saved.position.get() as u64)
        }
        None => check_nonce(job.nonce().len()).map(|()| (job.nonce().block(0), 0))?,
    };
    let position = u64::from(iv.to_le() as u32) * BLOCK as u64 + done;
    let fits = job.input().len() as u64 <= END - position;
    require!(fits, MessageLength, "ChaCha20's block counter must not pass 2^32 - 1")?;
    let nonce = iv & Block::from_le(!0 << 32);
    let (counter, skipped) = ((position / BLOCK as u64) as u32, position as u32 % BLOCK as u32);
    let blocks = (skipped as usize + job.input().len()).div_ceil(BLOCK);
    let (key, job) = (key_of(job), Some(job));
    Ok(Message { key, nonce, counter, skipped, blocks, one_time_key: None, job })
}

/// Settles a job by its arguments, and moves its stream past it if it may run.
#[inline(always)]
fn admit<'a>(job: &'a CipherJob<'a>) -> Option<Message<'a>> {
    let message = message(job);
    if job.admit(message.map(drop))
        && let Some(saved) = SavedKeystream::of(job)
    {
        saved.position.update(|position| position + job.input().len() as u128);
    }
    message.ok()
}

/// Checks the nonce of a new stream, and keeps it as the state. A stream holds no keystream:
/// a block that one piece leaves unfinished is computed again for the next.
pub(crate) fn begin(_: &Secret, nonce: &[u8], progress: &mut Progress) -> Result<(), Error> {
    check_nonce(nonce.len())?;
    let saved = progress.keystream.insert(SavedKeystream::new(4)?);
    for (word, &bytes) in saved.state.iter().zip(nonce.as_chunks().0) {
        word.set(u32::from_le_bytes(bytes));
    }
    Ok(())
}

/// Encrypts or decrypts whole messages and pieces of streams.
pub(crate) fn apply(jobs: &mut [Job<'_>], config: &Config) {
    let jobs = CipherJob::all(jobs);
    let unit = WordUnit::best(config.features());
    if let [job] = jobs {
        if let Some(message) = admit(job) {
            unit.run::<Alone, _>(&message);
        }
        return;
    }
    let (waiting, mut messages) = (jobs[0].operation(), ArrayVec::<_, AT_ONCE>::new());
    for job in jobs {
        if job.awaits(waiting)
            && let Some(message) = admit(job)
        {
            messages.push(message);
            if messages.is_full() {
                unit.run::<Queue, _>((&messages[..], config.lane_cap()));
                messages.clear();
            }
        }
    }
    if !messages.is_empty() {
        unit.run::<Queue, _>((&messages[..], config.lane_cap()));
    }
}

struct Alone;

impl WordKernel<&Message<'_>> for Alone {
    #[inline(always)]
    fn run<T: WordToken>(token: T, message: &Message<'_>) {
        alone::encrypt(token, message, || true);
    }
}

/// HChaCha20 of each job's key and the first 16 bytes of its nonce, with a cap on lanes.
///
/// It is the first and the last row of the grid after the rounds. A block is the sum of the
/// grids before and after them, so this takes a block and subtracts.
pub(super) struct Subkeys;

impl WordKernel<(&[&AeadJob<'_>], &mut [Key], usize)> for Subkeys {
    #[inline(always)]
    fn run<T: WordToken>(token: T, (jobs, subkeys, cap): (&[&AeadJob<'_>], &mut [Key], usize)) {
        let (mut keystream, lanes) = (Blocks::EMPTY, T::U32::LANES.min(cap));
        let mut first = 0;
        while first < jobs.len() {
            let group = &jobs[first..jobs.len().min(first + lanes)];
            let mut starts = ArrayVec::<_, MAX_LANES>::new();
            for (lane, job) in group.iter().enumerate() {
                let nonce = job.nonce().block(0) & Block::from_le(!0 << 32);
                let counter = u32::from_le_bytes(job.nonce().array(0));
                starts.push(Start { key: key_of(job.cipher()), nonce, counter, lane: lane as u32 });
            }
            block::generate::<T::U32>(token, &starts, group.len().min(lanes), &mut keystream);
            for (lane, job) in group.iter().enumerate() {
                let row = keystream.row(lane);
                subkeys[first + lane] = [
                    subtract(row.block(0), block::CONSTANTS),
                    subtract(row.block(48), job.nonce().block(0)),
                ];
            }
            first += lanes;
        }
    }
}

/// Subtracts word by word.
#[inline(always)]
fn subtract(a: Block, b: Block) -> Block {
    let mut difference = [[0; 4]; 4];
    for i in 0..4 {
        difference[i] = block::word(&a, i).wrapping_sub(block::word(&b, i)).to_le_bytes();
    }
    Bytes::from(difference.as_flattened()).block(0)
}
