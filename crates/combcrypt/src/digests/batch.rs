//! The operations of the hashes and their HMACs.

use std::cell::Cell;
use std::marker::PhantomData;

use super::units::Units;
use super::{Function, Hash, admit, hmac};
use crate::arch::sha::{Chain, Ending, Form, MAX_LANES, MAX_TASKS, Parts, Stage, Task, Tasks};
use crate::arch::{Block, Bytes, Output};
use crate::batch::key::LengthCheck;
use crate::batch::pieces::{self, Progress};
use crate::batch::view::MacJob;
use crate::batch::{Config, Job};
use crate::error::Error;

/// What becomes of a message.
trait Goal {
    /// Whether it ends here. If not, its whole blocks go into a stream's state.
    const ENDS: bool;
    /// Whether its HMAC is written or checked, in place of its digest.
    const KEYED: bool;
}

struct Digest;
struct Mac;
struct Absorb;

impl Goal for Digest {
    const ENDS: bool = true;
    const KEYED: bool = false;
}

impl Goal for Mac {
    const ENDS: bool = true;
    const KEYED: bool = true;
}

impl Goal for Absorb {
    const ENDS: bool = false;
    const KEYED: bool = false;
}

/// What the driver needs to know of an operation.
struct Recipe<G, const B: usize> {
    function: Function<B>,
    check_digest_len: LengthCheck,
    goal: PhantomData<G>,
}

impl<G, const B: usize> Recipe<G, B> {
    const fn new<H: Hash<B>>() -> Self {
        Self { function: *H::FUNCTION, check_digest_len: H::CHECK_DIGEST_LEN, goal: PhantomData }
    }
}

/// The operation that writes digests.
pub(crate) fn digest<H: Hash<B>, const B: usize>(jobs: &mut [Job<'_>], config: &Config) {
    const { Recipe::<Digest, B>::new::<H>() }.run(jobs, config);
}

/// The operation that writes or checks HMAC tags.
pub(crate) fn mac<H: Hash<B>, const B: usize>(jobs: &mut [Job<'_>], config: &Config) {
    const { Recipe::<Mac, B>::new::<H>() }.run(jobs, config);
}

/// The operation for a piece of a stream, keyed or not.
pub(crate) fn update<H: Hash<B>, const B: usize>(jobs: &mut [Job<'_>], config: &Config) {
    pieces::absorb(jobs, config, B, false, |jobs, config| {
        const { Recipe::<Absorb, B>::new::<H>() }.run(jobs, config);
    });
}

/// Sets the state of a new stream without a key.
pub(crate) fn begin<H: Hash<B>, const B: usize>(progress: &mut Progress) -> Result<(), Error> {
    progress.hash = H::FUNCTION.initial.map(Cell::new);
    Ok(())
}

/// The strings that a job hashes.
#[inline(always)]
fn parts<'a, const PLAIN: bool>(job: &MacJob<'a>) -> Parts<'a, 'a> {
    if PLAIN {
        job.input().into()
    } else {
        Parts { before: [job.prefix(), job.covered_iv()], body: job.input(), after: job.suffix() }
    }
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

impl<G: Goal, const B: usize> Recipe<G, B> {
    #[inline(never)]
    fn run(&self, jobs: &[Job<'_>], config: &Config) {
        let shape = Cell::new(Shape::Plain);
        admit::longest_first(
            jobs,
            #[inline(always)]
            |job| self.check(job),
            #[inline(always)]
            |job| {
                let (before, mut len) =
                    (job.prefix().len() + job.covered_iv().len(), job.input().len());
                // A hash has more than its input only if it is a stream.
                if (G::KEYED && before > 0) || job.has_extra() {
                    let after = job.suffix().len();
                    shape.update(|shape| {
                        if before.max(after) > B { Shape::Any } else { shape.max(Shape::Framed) }
                    });
                    len = len.wrapping_add(before).wrapping_add(after);
                }
                len.wrapping_add(B / 8) / B
            },
            |jobs| {
                let units = Units::new(self.function.core, config);
                match shape.get() {
                    Shape::Any => self.hash_part_by_part(&units, jobs),
                    Shape::Plain if G::ENDS => self.hash::<true>(&units, jobs),
                    _ => self.hash::<false>(&units, jobs),
                }
            },
        );
    }

    #[inline(always)]
    fn check(&self, job: &MacJob<'_>) -> Result<(), Error> {
        match job.tag_to_write() {
            _ if G::KEYED => job.check_tag_len(),
            Some(out) if out.len() != self.function.len => (self.check_digest_len)(out.len()),
            _ => Ok(()),
        }
    }

    /// Hashes jobs whose [`Shape`] is plain, or else framed.
    #[inline(never)]
    fn hash<const PLAIN: bool>(&self, units: &Units<B>, jobs: &[&MacJob<'_>]) {
        Stage::with(
            #[inline(always)]
            |stage| {
                for jobs in jobs.chunks(MAX_TASKS) {
                    // Streams of plain hashes end too rarely to need a faster way.
                    let may_be_alike = const { G::ENDS && (PLAIN || G::KEYED) };
                    if may_be_alike && self.hash_in_lockstep::<PLAIN>(units, stage, jobs) {
                        continue;
                    }
                    let mut tasks = stage.tasks();
                    for job in jobs {
                        let (chain, earlier) = match job.progress() {
                            Some(progress) if !PLAIN => {
                                (tasks.chain(|i| progress.hash[i].get()), progress.absorbed.get())
                            }
                            _ => {
                                let [start, _] = self.first_values(job);
                                (tasks.chain(|i| start.block(16 * i)), Self::BEFORE_MESSAGE)
                            }
                        };
                        self.push(&mut tasks, job, chain, parts::<PLAIN>(job), earlier);
                    }
                    self.conclude(units, jobs, tasks.all());
                }
            },
        );
    }

    /// Hashes the jobs and returns true, if they are whole messages of one [`Form`].
    #[inline(always)]
    fn hash_in_lockstep<const PLAIN: bool>(
        &self,
        units: &Units<B>,
        stage: &mut Stage<'_, B>,
        jobs: &[&MacJob<'_>],
    ) -> bool {
        // They are sorted, so the first and the last differ most.
        let model = parts::<PLAIN>(jobs[0]);
        if !Form::<B>::of(model).fits(parts::<PLAIN>(jobs[jobs.len() - 1])) {
            return false;
        }
        let Function { core, len, .. } = self.function;
        let stored_len = core.stored_len;
        let mut rows = stage.rows(model, (Self::BEFORE_MESSAGE, core.order), stored_len);
        let mut all_direct = true;
        for job in jobs {
            // The unit can write a tag itself, if that is a whole chaining value.
            let direct = job.tag_to_write().filter(|tag| tag.len() == stored_len);
            all_direct &= direct.is_some();
            let values = self.first_values(job);
            if G::KEYED {
                values.iter().for_each(|value| value.prefetch(0));
            }
            if (!PLAIN && job.progress().is_some())
                || !rows.push(values, parts::<PLAIN>(job), direct)
            {
                return false;
            }
        }
        units.lockstep(rows.work(G::KEYED.then_some(len)));
        if !all_direct {
            for (job, result) in jobs.iter().zip(rows.results()) {
                if job.tag_to_write().is_none_or(|tag| tag.len() != stored_len) {
                    deliver::<B>(job, result);
                }
            }
        }
        true
    }

    /// Hashes jobs of any shape. Each part in turn is the body, and is mixed in before the next.
    #[inline(never)]
    fn hash_part_by_part(&self, units: &Units<B>, jobs: &[&MacJob<'_>]) {
        Stage::with(
            #[inline(always)]
            |stage| {
                for jobs in jobs.chunks(MAX_LANES) {
                    let messages = [const { Unfinished::<B>::new() }; MAX_LANES];
                    for (job, Unfinished { chain, len, .. }) in jobs.iter().zip(&messages) {
                        if let Some(progress) = job.progress() {
                            chain.set::<B>(|i| progress.hash[i].get());
                            len.set(progress.absorbed.get());
                        } else {
                            chain.set::<B>(|i| self.first_values(job)[0].block(16 * i));
                            len.set(Self::BEFORE_MESSAGE);
                        }
                    }
                    for part in 0..4 {
                        let mut tasks = stage.tasks();
                        for (job, message) in jobs.iter().zip(&messages) {
                            let Parts { before: [first, second], body, after } =
                                parts::<false>(job);
                            message.append(&mut tasks, [first, second, body, after][part]);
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

    /// How many bytes are hashed before a message: HMAC's padded key, or none.
    const BEFORE_MESSAGE: u64 = if G::KEYED { B as u64 } else { 0 };

    /// The chaining value before a job's message, and for HMAC that before its inner digest.
    #[inline(always)]
    fn first_values<'a>(&self, job: &MacJob<'a>) -> [Bytes<'a>; 2] {
        if G::KEYED {
            hmac::pads::<B>(job.key())
        } else {
            [Block::flatten(self.function.initial).into(); 2]
        }
    }

    /// Adds the task of a job's last parts, which follow `earlier` bytes.
    #[inline(always)]
    fn push<'s>(
        &self,
        tasks: &mut Tasks<'s, B>,
        job: &MacJob<'s>,
        chain: Output<'s>,
        parts: Parts<'_, 's>,
        earlier: u64,
    ) {
        let order = self.function.core.order;
        let ending = if G::ENDS { Ending::Padded(earlier, order) } else { Ending::Open };
        let outer = if G::KEYED { Some(self.first_values(job)[1]) } else { None };
        tasks.push(chain, outer, parts, ending);
    }

    /// Runs the task of each job, and takes its result to the goal.
    #[inline(always)]
    fn conclude(&self, units: &Units<B>, jobs: &[&MacJob<'_>], tasks: &[Task<'_, B>]) {
        if G::KEYED {
            units.hmac(tasks, self.function.len);
        } else {
            units.compress(tasks);
        }
        for (job, task) in jobs.iter().zip(tasks) {
            let chain = task.chain().as_bytes();
            if G::ENDS {
                deliver::<B>(job, chain);
            } else {
                let progress = job.progress().expect("only streams absorb");
                for i in 0..B / 32 {
                    progress.hash[i].set(chain.block(16 * i));
                }
            }
        }
    }
}

/// Writes or checks a job's tag, which is the start of the last chaining value.
#[inline(always)]
fn deliver<const B: usize>(job: &MacJob<'_>, chain: Bytes<'_>) {
    if let Some(tag) = job.tag_to_write() {
        return tag.copy_short(chain.take(tag.len()));
    }
    let mut blocks = [Block::ZERO; 4];
    for i in 0..B / 32 {
        if 16 * i < chain.len() {
            blocks[i] = chain.block(16 * i);
        }
    }
    job.deliver_tag(&blocks[..B / 32]);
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
