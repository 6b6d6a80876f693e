//! The operations of the hashes and their HMACs.

use std::cell::Cell;

use super::units::Units;
use super::{Core, Function, Hash, admit, hmac};
use crate::arch::sha::{ByteOrder, Chain, Ending, MAX_LANES, MAX_TASKS, Parts, Stage, Task, Tasks};
use crate::arch::{Block, Bytes, Output};
use crate::batch::job::Tag;
use crate::batch::key::LengthCheck;
use crate::batch::pieces::{self, Progress};
use crate::batch::{Config, Job};
use crate::error::Error;

/// What becomes of a message.
#[derive(Clone, Copy)]
enum Goal {
    /// Its digest is written, to an output whose length passes this check.
    Digest(LengthCheck),
    /// Its HMAC is written or checked.
    Mac,
    /// Its whole blocks go into a stream's state.
    Absorb,
}

/// What the driver needs to know of an operation.
struct Recipe<const B: usize> {
    core: &'static Core<B>,
    initial: &'static [Block; 4],
    order: ByteOrder,
    digest_len: usize,
    goal: Goal,
}

impl<const B: usize> Recipe<B> {
    const fn new<H: Hash<B>>(goal: Goal) -> Self {
        let Function { core, initial, len } = *H::FUNCTION;
        Self { core, initial, order: core.order, digest_len: len, goal }
    }
}

/// The operation that writes digests.
pub(crate) fn digest<H: Hash<B>, const B: usize>(jobs: &mut [Job<'_>], config: &Config) {
    const { Recipe::new::<H>(Goal::Digest(H::CHECK_DIGEST_LEN)) }.run(jobs, config);
}

/// The operation that writes or checks HMAC tags.
pub(crate) fn mac<H: Hash<B>, const B: usize>(jobs: &mut [Job<'_>], config: &Config) {
    const { Recipe::new::<H>(Goal::Mac) }.run(jobs, config);
}

/// The operation for a piece of a stream, keyed or not.
pub(crate) fn update<H: Hash<B>, const B: usize>(jobs: &mut [Job<'_>], config: &Config) {
    pieces::absorb(jobs, config, B, false, |jobs, config| {
        const { Recipe::new::<H>(Goal::Absorb) }.run(jobs, config);
    });
}

/// Sets the state of a new stream without a key.
pub(crate) fn begin<H: Hash<B>, const B: usize>(progress: &mut Progress) -> Result<(), Error> {
    progress.chain = H::FUNCTION.initial.map(Cell::new);
    Ok(())
}

/// The strings that a job hashes, in order. Only CBC with HMAC has a nonce.
#[inline(always)]
fn parts<'a>(job: &Job<'a>) -> [Bytes<'a>; 4] {
    [job.aad, job.nonce, job.input, job.suffix()]
}

#[inline(always)]
fn message_len(job: &Job<'_>) -> u64 {
    parts(job).iter().map(|part| part.len() as u64).sum()
}

/// What the most complicated job of a batch needs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Shape {
    /// A whole message in one string.
    Plain,
    /// What surrounds the input is short enough to copy.
    Framed,
    Any,
}

impl<const B: usize> Recipe<B> {
    #[inline(never)]
    fn run(&self, jobs: &[Job<'_>], config: &Config) {
        let shape = Cell::new(Shape::Plain);
        admit::longest_first(
            jobs,
            #[inline(always)]
            |job| self.check(job),
            #[inline(always)]
            |job| {
                let (before, mut len) = (job.aad.len() + job.nonce.len(), job.input.len());
                if before > 0 || job.has_extra() {
                    let short = before <= B && job.suffix().len() <= B;
                    shape.set(shape.get().max(if short { Shape::Framed } else { Shape::Any }));
                    len = message_len(job) as usize;
                }
                len.wrapping_add(B / 8) / B
            },
            |jobs| {
                let units = Units::new(self.core, config);
                match (shape.get(), self.goal) {
                    (Shape::Plain, Goal::Digest(check)) => {
                        self.hash::<true>(move || Goal::Digest(check), &units, jobs);
                    }
                    (Shape::Plain, Goal::Mac) => self.hash::<true>(|| Goal::Mac, &units, jobs),
                    (Shape::Framed, Goal::Mac) => self.hash::<false>(|| Goal::Mac, &units, jobs),
                    (Shape::Any, _) => self.hash_part_by_part(&units, jobs),
                    (_, goal) => self.hash::<false>(move || goal, &units, jobs),
                }
            },
        );
    }

    #[inline(always)]
    fn check(&self, job: &Job<'_>) -> Result<(), Error> {
        match (self.goal, job.tag) {
            (Goal::Digest(check), Tag::Write(out)) if out.len() != self.digest_len => {
                check(out.len())
            }
            (Goal::Mac, _) => job.check_tag_len(),
            _ => Ok(()),
        }
    }

    /// Hashes jobs whose [`Shape`] is plain, or else framed. The goal comes from a closure so
    /// that each common one has a loop of its own.
    #[inline(never)]
    fn hash<const PLAIN: bool>(
        &self,
        goal: impl Fn() -> Goal,
        units: &Units<B>,
        jobs: &[&Job<'_>],
    ) {
        Stage::with(
            #[inline(always)]
            |stage| {
                let recipe = Self { goal: goal(), ..*self };
                for jobs in jobs.chunks(MAX_TASKS) {
                    let mut tasks = stage.tasks();
                    for job in jobs {
                        let (progress, parts) = if PLAIN {
                            (None, job.input.into())
                        } else {
                            let [aad, nonce, body, after] = parts(job);
                            (job.progress(), Parts { before: [aad, nonce], body, after })
                        };
                        let (start, earlier) = recipe.start(job, progress);
                        let chain = tasks.chain(|i| start[i]);
                        recipe.push(&mut tasks, job, chain, parts, earlier);
                    }
                    recipe.conclude(units, jobs, tasks.all());
                }
            },
        );
    }

    /// Hashes jobs of any shape. Each part in turn is the body, and is mixed in before the next.
    #[inline(never)]
    fn hash_part_by_part(&self, units: &Units<B>, jobs: &[&Job<'_>]) {
        Stage::with(
            #[inline(always)]
            |stage| {
                for jobs in jobs.chunks(MAX_LANES) {
                    let mut messages = [const { Unfinished::<B>::new() }; MAX_LANES];
                    for (job, message) in jobs.iter().zip(&mut messages) {
                        let (start, earlier) = self.start(job, job.progress());
                        message.chain.set::<B>(|i| start[i]);
                        message.len.set(earlier);
                    }
                    for part in 0..4 {
                        let mut tasks = stage.tasks();
                        for (job, message) in jobs.iter().zip(&messages) {
                            message.append(&mut tasks, parts(job)[part]);
                        }
                        units.compress(tasks.all());
                    }
                    let mut tasks = stage.tasks();
                    for (job, message) in jobs.iter().zip(&messages) {
                        let (chain, rest) = (message.chain.output(), message.rest());
                        let earlier = message.len.get().wrapping_sub(rest.len() as u64);
                        self.push(&mut tasks, job, chain, rest.into(), earlier);
                    }
                    self.conclude(units, jobs, tasks.all());
                }
            },
        );
    }

    /// The chaining value that a job starts from, and how many bytes that covers.
    #[inline(always)]
    fn start(&self, job: &Job<'_>, progress: Option<&Progress>) -> ([Block; 4], u64) {
        let mut chain = [Block::ZERO; 4];
        for i in 0..B / 32 {
            chain[i] = match (progress, self.goal) {
                (Some(progress), _) => progress.chain[i].get(),
                (None, Goal::Mac) => hmac::pads::<B>(job.key)[0][i],
                (None, _) => self.initial[i],
            };
        }
        let padded_key = if let Goal::Mac = self.goal { B as u64 } else { 0 };
        (chain, progress.map_or(padded_key, |progress| progress.done.get()))
    }

    /// Adds the task of a job's last parts, which follow `earlier` bytes.
    #[inline(always)]
    fn push<'s>(
        &self,
        tasks: &mut Tasks<'s, B>,
        job: &Job<'s>,
        chain: Output<'s>,
        parts: Parts<'_, 's>,
        earlier: u64,
    ) {
        let padded = Ending::Padded(earlier, self.order);
        let (outer, ending) = match self.goal {
            Goal::Digest(_) => (None, padded),
            Goal::Mac => (Some(Block::flatten(hmac::pads::<B>(job.key)[1]).into()), padded),
            Goal::Absorb => (None, Ending::Open),
        };
        tasks.push(chain, outer, parts, ending);
    }

    /// Runs the task of each job, and takes its result to the goal.
    #[inline(always)]
    fn conclude(&self, units: &Units<B>, jobs: &[&Job<'_>], tasks: &[Task<'_, B>]) {
        match self.goal {
            Goal::Mac => units.hmac(tasks, self.digest_len),
            _ => units.compress(tasks),
        }
        for (job, task) in jobs.iter().zip(tasks) {
            let (chain, mut blocks) = (task.chain().as_bytes(), [Block::ZERO; 4]);
            if let Tag::Write(tag) = job.tag {
                tag.copy_short(chain.take(tag.len()));
                continue;
            }
            for i in 0..B / 32 {
                blocks[i] = chain.block(16 * i);
            }
            if let (Goal::Absorb, Some(progress)) = (self.goal, job.progress()) {
                (0..B / 32).for_each(|i| progress.chain[i].set(blocks[i]));
            } else {
                job.deliver_tag(&blocks[..B / 32]);
            }
        }
    }
}

/// A message between two of its parts.
struct Unfinished<const B: usize> {
    chain: Chain,
    /// Its length so far, modulo 2^64.
    len: Cell<u64>,
    /// It starts with the bytes after the last whole block.
    held: [Cell<u8>; B],
}

impl<const B: usize> Unfinished<B> {
    const fn new() -> Self {
        Self { chain: Chain::new(), len: Cell::new(0), held: [const { Cell::new(0) }; B] }
    }

    /// The bytes after the last whole block.
    #[inline(always)]
    fn rest(&self) -> Bytes<'_> {
        Output::from(&self.held[..]).as_bytes().take(self.len.get() as usize % B)
    }

    /// Adds a task for the blocks that `part` completes, and holds the bytes after them.
    #[inline(always)]
    fn append<'s>(&'s self, tasks: &mut Tasks<'s, B>, part: Bytes<'s>) {
        let (rest, mut room) = (self.rest(), Output::from(&self.held[..]));
        self.len.update(|len| len.wrapping_add(part.len() as u64));
        if rest.len() + part.len() >= B {
            let parts = Parts { before: [rest, Bytes::EMPTY], ..part.into() };
            tasks.push(self.chain.output(), None, parts, Ending::Open);
        } else {
            room = room.skip(rest.len());
        }
        let last = part.skip(part.len().saturating_sub(self.rest().len()));
        if !last.is_empty() {
            room.copy_short(last);
        }
    }
}
