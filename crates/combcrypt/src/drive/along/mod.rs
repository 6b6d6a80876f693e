//! Runs a batch along, one message after the other, for modes with a set-up or a tag.
//!
//! Each takes `WIDE` registers at a time while it can, and then steps of [`SHORT`] bytes
//! in `NARROW` registers. The core overlaps the end of one message with the start of the
//! next, which costs less than gathering them into lanes.

mod untagged;

pub(crate) use untagged::{Untagged, Window, untagged};

use crate::arch::{AesUnit, Block, Blocks, Bytes, Kernel, Register, RoundKeys, shift_down};
use crate::batch::key::Secret;
use crate::batch::{Config, Job};
use crate::error::Error;

/// The bytes in a narrow step.
pub(crate) const SHORT: usize = 64;

/// A mode that takes its messages in turn.
pub(crate) trait Along {
    /// Runs all jobs that wait for the same operation as the first. Must be `#[inline(always)]`.
    fn run<R: Register, const WIDE: usize, const NARROW: usize>(token: R::Token, jobs: &[Job<'_>]);
}

/// The [`Operation`](crate::batch::job::Operation) of such a mode.
pub(crate) fn along<M: Along>(jobs: &mut [Job<'_>], config: &Config) {
    AesUnit::best(config.features()).along::<M, _>(Turns(jobs));
}

struct Turns<'g, 'a>(&'g [Job<'a>]);

impl<M: Along> Kernel<Turns<'_, '_>> for M {
    #[inline(always)]
    fn run<R: Register, const N: usize>(token: R::Token, Turns(jobs): Turns<'_, '_>) {
        if const { R::BLOCKS == 1 } {
            <M as Along>::run::<R, N, 4>(token, jobs);
        } else if const { R::BLOCKS == 2 } {
            <M as Along>::run::<R, N, 2>(token, jobs);
        } else {
            <M as Along>::run::<R, N, 1>(token, jobs);
        }
    }
}

/// The jobs that wait with the first and pass `check`.
#[inline(always)]
pub(crate) fn admitted<'g, 'a>(
    jobs: &'g [Job<'a>],
    check: impl Fn(&Job<'a>) -> Result<(), Error>,
) -> impl Iterator<Item = &'g Job<'a>> {
    let waiting = jobs[0].operation.get();
    jobs.iter().filter(
        #[inline(always)]
        move |job| job.awaits(waiting) && job.admit(check(job)),
    )
}

/// Begins each job before it finishes the one in front, for modes in which no block can
/// start until an AES call has ended. Both closures must be `#[inline(always)]`.
#[inline(always)]
pub(crate) fn one_ahead<'g, 'a: 'g, T>(
    mut jobs: impl Iterator<Item = &'g Job<'a>>,
    mut begin: impl FnMut(&Job<'a>) -> T,
    mut finish: impl FnMut(&Job<'a>, T),
) {
    let mut begun = None;
    loop {
        let due = begun.take();
        if let Some(job) = jobs.next() {
            begun = Some((job, begin(job)));
        }
        match due {
            Some((job, state)) => finish(job, state),
            None if begun.is_none() => return,
            None => {}
        }
    }
}

/// The schedule at block `at` of the latest key.
pub(crate) struct Schedule<R> {
    at: usize,
    aes: RoundKeys<R, 1>,
    key: *const Secret,
}

impl<R: Register> Schedule<R> {
    #[inline(always)]
    pub fn new(at: usize) -> Self {
        Self { at, aes: RoundKeys::new(), key: std::ptr::null() }
    }

    #[inline(always)]
    pub fn of(&mut self, token: R::Token, key: &Secret) -> &RoundKeys<R, 1> {
        if !std::ptr::eq(self.key, key) {
            self.key = key;
            self.aes.load(token, key.rounds(), |_| &key.blocks()[self.at..]);
        }
        &self.aes
    }
}

/// All ones in the first `len` bytes, of at most [`SHORT`].
#[inline(always)]
pub(crate) fn first_bytes<R: Register, const N: usize>(
    token: R::Token,
    len: usize,
) -> Blocks<R, N> {
    static MASKS: [[u8; SHORT]; 2] = [[0xff; SHORT], [0; SHORT]];
    Blocks::load(token, MASKS.as_flattened().into(), SHORT - len)
}

/// The byte `0x80` after `len` zeros, if that is within a block.
#[inline(always)]
pub(crate) fn marker(len: usize) -> Block {
    static MARKERS: [Block; 2] = [Block::ZERO, Block::from_le(0x80)];
    Bytes::from(Block::flatten(&MARKERS)).block(16 - len)
}

/// The last `len` bytes, followed by zeros: at most 16, and all if there are fewer.
#[inline(always)]
pub(crate) fn last_bytes<R: Register>(token: R::Token, bytes: Bytes<'_>, len: usize) -> Block {
    if bytes.len() < 16 {
        return bytes.padded_block();
    }
    let last = Blocks::<R, 1>::splat(token, bytes.last_block());
    last.shuffle(Blocks::splat(token, shift_down(len))).first()
}

/// Encrypts two blocks, in one register if they fit.
#[inline(always)]
pub(crate) fn encrypt_pair<R: Register>(
    token: R::Token,
    aes: &RoundKeys<R, 1>,
    blocks: [Block; 2],
) -> [Block; 2] {
    let mut pair = blocks;
    let mut keep = |lane: usize, block| {
        if lane < 2 {
            pair[lane] = block;
        }
    };
    if const { R::BLOCKS == 1 } {
        aes.encrypt_wide(Blocks::<R, 2>::from_fn(token, |lane| blocks[lane])).for_each(&mut keep);
    } else {
        aes.encrypt(Blocks::from_fn(token, |lane| blocks[lane % 2])).for_each(&mut keep);
    }
    pair
}
