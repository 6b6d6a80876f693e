//! Messages that arrive in pieces.
//!
//! Between pieces a stream keeps the chaining value after its last whole block, and the
//! input bytes that follow it. The algorithms load and store the former; this file deals
//! with the latter, so that they only ever see pieces that start on a block.

use std::cell::Cell;

use arrayvec::ArrayVec;

use crate::arch::{Block, Bytes, Output, try_box, wipe};
use crate::batch::job::{self, Operation};
use crate::batch::saved::{SavedKeystream, SavedSponge};
use crate::batch::{Config, Job};
use crate::error::Error;

/// The state of one stream. A stream boxes it, so that moving the stream leaves no copy behind.
pub(crate) struct Progress {
    /// An AES mode's chaining value, counter block or sum, after the last whole block.
    pub aes: Cell<Block>,
    /// The chaining value of MD5, SHA-1 or SHA-2 after the last whole block.
    pub hash: [Cell<Block>; 4],
    /// How many bytes [`absorb`] has put into one of those two, modulo 2^64.
    pub absorbed: Cell<u64>,
    pub sponge: Option<Box<SavedSponge>>,
    pub keystream: Option<Box<SavedKeystream>>,
    held: [Cell<u8>; 128],
    held_len: Cell<usize>,
}

impl Progress {
    pub fn new() -> Result<Box<Self>, Error> {
        try_box(Self::blank())
    }

    /// A state that must stay where it is once it is in use.
    pub fn blank() -> Self {
        Self {
            aes: Cell::new(Block::ZERO),
            hash: [const { Cell::new(Block::ZERO) }; 4],
            absorbed: Cell::new(0),
            sponge: None,
            keystream: None,
            held: [const { Cell::new(0) }; 128],
            held_len: Cell::new(0),
        }
    }

    /// A second state like this one of a hash. It goes from heap to heap, and leaves nothing on the
    /// stack.
    pub fn copy(&self) -> Result<Box<Self>, Error> {
        let mut copy = Self::new()?;
        copy.sponge = self.sponge.as_ref().map(|_| SavedSponge::new()).transpose()?;
        wipe::leaving_no_trace(|| {
            copy.hash.clone_from(&self.hash);
            if let (Some(copy), Some(sponge)) = (&mut copy.sponge, &self.sponge) {
                copy.words.clone_from(&sponge.words);
                copy.filled.set(sponge.filled.get());
            }
            copy.hold(self.held());
        });
        copy.absorbed.set(self.absorbed.get());
        Ok(copy)
    }

    /// For the calls that cannot return an error, and abort without memory as `Box::new` does.
    pub fn out_of_memory<T>(_: Error) -> T {
        std::alloc::handle_alloc_error(std::alloc::Layout::new::<Self>())
    }

    /// The bytes that wait for the rest of their block.
    #[inline]
    pub fn held(&self) -> Bytes<'_> {
        self.room().take(self.held_len.get()).as_bytes()
    }

    /// Appends to the held bytes.
    pub fn hold(&self, bytes: Bytes<'_>) {
        self.room().skip(self.held_len.get()).copy_from(bytes);
        self.held_len.update(|len| len + bytes.len());
    }

    /// Forgets the held bytes.
    pub fn release(&self) {
        self.held_len.set(0);
    }

    #[inline]
    fn room(&self) -> Output<'_> {
        self.held[..].into()
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        wipe::zero(std::slice::from_mut(&mut self.aes), Cell::new(Block::ZERO));
        wipe::zero(&mut self.hash, Cell::new(Block::ZERO));
        wipe::zero(&mut self.held, Cell::new(0));
    }
}

fn progress<'a>(job: &Job<'a>) -> &'a Progress {
    job.progress().expect("only streams make jobs for the piece operations")
}

/// Feeds pieces to a hash or MAC with blocks of `block` bytes, at most 128.
///
/// `absorb` gets jobs without a tag, with the held bytes in `aad`. It must take all whole
/// blocks of `aad` and `input` into the chaining value, and leave the rest alone. With `keep_last`,
/// for algorithms that treat their last block apart, a whole block at the very end is
/// part of the rest.
pub(crate) fn absorb(
    jobs: &mut [Job<'_>],
    config: &Config,
    block: usize,
    keep_last: bool,
    absorb: Operation,
) {
    let absorbed = |job: &Job<'_>| {
        let total = job.aad.len() + job.input.len();
        total.saturating_sub(keep_last.into()) / block * block
    };
    job::wrap(
        jobs,
        config,
        |job| {
            job.aad = progress(job).held();
            Ok((absorbed(job) > 0).then_some(absorb))
        },
        |job| {
            let (progress, absorbed) = (progress(job), absorbed(job));
            if absorbed > 0 {
                progress.release();
            }
            progress.hold(job.input.skip(absorbed.saturating_sub(job.aad.len())));
            progress.absorbed.update(|done| done.wrapping_add(absorbed as u64));
        },
    );
}

/// Feeds pieces to a cipher with 16-byte blocks whose output never depends on later input.
///
/// `cipher` must move the chaining value past the whole blocks of each job, and no further. A block
/// that a piece leaves unfinished is computed again when more of it arrives.
pub(crate) fn transform(jobs: &mut [Job<'_>], config: &Config, cipher: Operation) {
    const AT_ONCE: usize = 32;
    const CHECKED: &str = "the stream's arguments were checked when it began";
    let waiting = jobs[0].operation.get();
    let pieces: ArrayVec<_, AT_ONCE> =
        jobs.iter().filter(|job| job.awaits(waiting)).take(AT_ONCE).collect();

    // First the bytes that continue a held block, in a copy of that block.
    let mut blocks = [[0; 16]; AT_ONCE];
    let held: ArrayVec<_, AT_ONCE> = pieces.iter().map(|job| progress(job).held().len()).collect();
    let mut heads = ArrayVec::<_, AT_ONCE>::new();
    for (job, block) in pieces.iter().zip(&mut blocks) {
        let progress = progress(job);
        progress.hold(job.input.take(progress.held().len().wrapping_neg() % 16));
        let block = Output::from(&mut block[..]).take(progress.held().len());
        block.copy_from(progress.held());
        heads.push(part(job, cipher, block.as_bytes(), block));
    }
    config.run(&mut heads).expect(CHECKED);

    // Then the rest, which starts on a block.
    let mut bodies = ArrayVec::<_, AT_ONCE>::new();
    for ((job, head), held) in pieces.iter().zip(&heads).zip(held) {
        let (progress, head) = (progress(job), head.output.skip(held).as_bytes());
        job.output.copy_from(head);
        if progress.held().len() == 16 {
            progress.release();
        }
        let body = job.input.skip(head.len());
        progress.hold(body.skip(body.len() / 16 * 16));
        bodies.push(part(job, cipher, body, job.output.skip(head.len())));
        job.admit(Ok(()));
    }
    config.run(&mut bodies).expect(CHECKED);
    drop((heads, bodies));
    wipe::zero(&mut blocks, [0; 16]);
}

/// A job for part of a piece, already settled if that part is empty.
fn part<'a>(job: &Job<'a>, cipher: Operation, input: Bytes<'a>, output: Output<'a>) -> Job<'a> {
    let mut part = Job::reading(cipher, job.key, input).with_extra(job.extra);
    part.output = output;
    if input.is_empty() {
        part.settle(Ok(0));
    }
    part
}
