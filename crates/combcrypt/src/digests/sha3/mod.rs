//! SHA-3 (FIPS 202) and Keccak-256, with one message in each lane.
//!
//! They are sponges: a message is XORed into the start of a large state a block at a time, and
//! the state is permuted after each. The digest is the start of the last state. A permutation
//! costs far more than moving a block, so each lane is fed on its own:
//!
//! ```text
//! loop:
//!     in each lane:
//!         if its message is done, write the digest, and take the longest message that waits
//!         XOR in the next block, padded if it is the last
//!     permute all lanes
//! ```
//!
//! A stream needs no room for an unfinished block, since those bytes are in its state already.

mod keccak;

use self::keccak::WORDS;
use super::admit;
use crate::arch::words::{Portable, Scalar, WordKernel, WordToken, WordUnit, Words};
use crate::arch::{Backend, Bytes, Features, Output, hint};
use crate::batch::key::LengthCheck;
use crate::batch::pieces::Progress;
use crate::batch::saved::SavedSponge;
use crate::batch::view::MacJob;
use crate::batch::{Config, Job};
use crate::error::{Error, require};

/// The most lanes of a vector of 64-bit words.
const MAX_LANES: usize = 8;

/// The parameters of one hash function.
pub(crate) struct Sponge {
    pub digest_len: usize,
    /// The first byte of the padding, which also tells SHA-3 from the original Keccak.
    domain: u8,
    check_digest_len: LengthCheck,
}

impl Sponge {
    /// The length of a block: the state, less twice a digest.
    #[inline(always)]
    fn rate(&self) -> usize {
        8 * WORDS - 2 * self.digest_len
    }
}

/// Names a [`Sponge`], so that each has an operation of its own.
pub(crate) trait Hash {
    const SPONGE: &'static Sponge;
}

macro_rules! declare_sponges {
    ($($type:ident: $name:literal, $len:literal, $domain:literal;)+) => {$(
        pub(crate) struct $type;

        impl Hash for $type {
            const SPONGE: &'static Sponge = &Sponge {
                digest_len: $len,
                domain: $domain,
                check_digest_len: |len| {
                    const RULE: &str = concat!($name, " takes an output of ", $len, " bytes");
                    require!(len == $len, OutputLength, RULE, len)
                },
            };
        }
    )+};
}

declare_sponges! {
    Sha3_224: "SHA3-224", 28, 0x06;
    Sha3_256: "SHA3-256", 32, 0x06;
    Sha3_384: "SHA3-384", 48, 0x06;
    Sha3_512: "SHA3-512", 64, 0x06;
    Keccak256: "Keccak-256", 32, 0x01;
}

/// The back end of a full batch.
pub(crate) fn backend(features: Features) -> Backend {
    WordUnit::best(features).backend::<u64>()
}

/// Sets the state of a new stream.
pub(crate) fn begin(progress: &mut Progress) -> Result<(), Error> {
    progress.sponge = Some(SavedSponge::new()?);
    Ok(())
}

/// The operation for messages and for pieces of streams. Jobs with a tag get the digest.
pub(crate) fn absorb<H: Hash>(jobs: &mut [Job<'_>], config: &Config) {
    run(H::SPONGE, jobs, config);
}

#[inline(never)]
fn run(sponge: &Sponge, jobs: &[Job<'_>], config: &Config) {
    let check = |job: &MacJob<'_>| match job.tag_to_write() {
        Some(out) if out.len() != sponge.digest_len => (sponge.check_digest_len)(out.len()),
        _ => Ok(()),
    };
    // Lanes are refilled, so a rough order is enough.
    let steps = |job: &MacJob<'_>| job.input().len() / 128;
    admit::longest_first(jobs, check, steps, |jobs| {
        let features = config.features();
        let lanes = backend(features).lanes.min(config.lane_cap()).min(jobs.len());
        let batch = Batch { sponge, jobs, lanes };
        if lanes > 1 {
            WordUnit::best(features).run::<OnVectors, _>(batch);
        } else {
            super::scalar_unit(features).run::<OnScalars, _>(batch);
        }
    });
}

/// Jobs that have passed their checks, and how many lanes they may use.
struct Batch<'j, 'a> {
    sponge: &'j Sponge,
    jobs: &'j [&'j MacJob<'a>],
    lanes: usize,
}

/// The kernels for one lane in ordinary registers, and for the back end's vectors.
struct OnScalars;
struct OnVectors;

impl WordKernel<Batch<'_, '_>> for OnScalars {
    #[inline(always)]
    fn run<T: WordToken>(_: T, batch: Batch<'_, '_>) {
        batch.run::<Scalar<u64>>(Portable);
    }
}

impl WordKernel<Batch<'_, '_>> for OnVectors {
    #[inline(always)]
    fn run<T: WordToken>(token: T, batch: Batch<'_, '_>) {
        if const { T::U64::LANES > 1 } {
            batch.run::<T::U64>(token);
        } else {
            unreachable!("the portable back end has one lane");
        }
    }
}

impl Batch<'_, '_> {
    #[inline(always)]
    fn run<V: Words<Word = u64>>(self, token: V::Token) {
        let mut states = States([0; _]);
        let states = &mut states.0[..WORDS * V::LANES];
        let mut messages = [const { None }; MAX_LANES];
        let mut waiting = self.jobs.iter();
        loop {
            let mut busy = false;
            for lane in 0..self.lanes.min(V::LANES) {
                let mut state = State { words: &mut *states, lane, lanes: V::LANES };
                busy |= loop {
                    if let Some(message) = &mut messages[lane]
                        && Message::advance(message, self.sponge, &mut state)
                    {
                        break true;
                    }
                    messages[lane] = None;
                    let Some(job) = waiting.next() else { break false };
                    messages[lane] = Some(Message::start(job, &mut state));
                };
            }
            if !busy {
                return;
            }
            let mut vectors = [V::splat(token, 0); WORDS];
            for i in 0..WORDS {
                vectors[i] = V::load(token, &states[i * V::LANES..]);
            }
            keccak::permute(&mut vectors);
            for i in 0..WORDS {
                vectors[i].store(&mut states[i * V::LANES..]);
            }
        }
    }
}

/// The states of all lanes, a vector after another.
#[repr(align(64))]
struct States([u64; WORDS * MAX_LANES]);

/// One lane of the [`States`].
struct State<'s> {
    words: &'s mut [u64],
    lane: usize,
    lanes: usize,
}

impl State<'_> {
    #[inline(always)]
    fn word(&mut self, index: usize) -> &mut u64 {
        &mut self.words[index * self.lanes + self.lane]
    }

    #[inline(always)]
    fn xor_byte(&mut self, at: usize, byte: u8) {
        *self.word(at / 8) ^= u64::from(byte) << (8 * (at % 8));
    }

    /// XORs `bytes` into the state from its byte `at` on.
    #[inline(always)]
    fn xor_bytes(&mut self, at: usize, bytes: Bytes<'_>) {
        let head = bytes.take(at.wrapping_neg() % 8);
        if !head.is_empty() {
            *self.word(at / 8) ^= (head.padded_le() as u64) << (8 * (at % 8));
        }
        let (first, body) = (at.div_ceil(8), bytes.skip(head.len()));
        let whole = body.len() / 8;
        // With its index hidden, the loop is not turned into AVX-512's slow gathers and scatters.
        for i in (0..whole).map(hint::hide) {
            *self.word(first + i) ^= u64::from_le_bytes(body.array(8 * i));
        }
        // A block is shorter than the state, so this word exists.
        *self.word(first + whole) ^= body.skip(8 * whole).padded_le() as u64;
    }

    /// Fills an output, whose length is a multiple of 4, from the start of the state.
    #[inline(always)]
    fn squeeze(&mut self, output: Output<'_>) {
        let whole = output.len() / 8;
        for i in (0..whole).map(hint::hide) {
            output.set_array(8 * i, self.word(i).to_le_bytes());
        }
        if output.len() > 8 * whole {
            output.set_array(8 * whole, (*self.word(whole) as u32).to_le_bytes());
        }
    }
}

/// The job in a lane, and how far it has come.
struct Message<'j, 'a> {
    job: &'j MacJob<'a>,
    unread: Bytes<'a>,
    /// How many bytes of the current block are in the state.
    filled: usize,
    padded: bool,
}

impl<'j, 'a> Message<'j, 'a> {
    /// Gives the lane the state that the job starts from.
    #[inline(always)]
    fn start(job: &'j MacJob<'a>, state: &mut State<'_>) -> Self {
        let mut filled = 0;
        if let Some(saved) = SavedSponge::of(job) {
            for (i, word) in saved.words.iter().enumerate() {
                *state.word(i) = word.get();
            }
            filled = saved.filled.get();
        } else {
            for i in 0..WORDS {
                *state.word(i) = 0;
            }
        }
        Self { job, unread: job.input(), filled, padded: false }
    }

    /// Completes the next block and returns true, or else ends the job.
    #[inline(always)]
    fn advance(&mut self, sponge: &Sponge, state: &mut State<'_>) -> bool {
        if let (true, Some(digest)) = (self.padded, self.job.tag_to_write()) {
            state.squeeze(digest);
            return false;
        }
        let bytes = self.unread.take(sponge.rate() - self.filled);
        state.xor_bytes(self.filled, bytes);
        let end = std::mem::take(&mut self.filled) + bytes.len();
        self.unread = self.unread.skip(bytes.len());
        if end == sponge.rate() {
            return true;
        }
        if let (None, Some(saved)) = (self.job.tag_to_write(), SavedSponge::of(self.job)) {
            for (i, word) in saved.words.iter().enumerate() {
                word.set(*state.word(i));
            }
            saved.filled.set(end);
            return false;
        }
        state.xor_byte(end, sponge.domain);
        state.xor_byte(sponge.rate() - 1, 0x80);
        self.padded = true;
        true
    }
}
