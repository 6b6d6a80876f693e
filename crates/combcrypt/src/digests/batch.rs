//! The operations of the hashes and their HMACs.

use std::cell::Cell;

use arrayvec::ArrayVec;

use super::layout::{Layout, SLOTS, Slot, with_slots};
use super::units::Units;
use super::{Core, Function, Hash, admit, hmac};
use crate::arch::sha::{OuterHash, Task};
use crate::arch::{Block, Bytes};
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
    digest_len: usize,
    goal: Goal,
}

impl<const B: usize> Recipe<B> {
    const fn new<H: Hash<B>>(goal: Goal) -> Self {
        let Function { core, initial, len } = *H::FUNCTION;
        Self { core, initial, digest_len: len, goal }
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
            |jobs| self.hash_all(jobs, shape.get(), config),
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

    #[inline(never)]
    fn hash_all(&self, jobs: &[&Job<'_>], shape: Shape, config: &Config) {
        let units = Units::new(self.core, config);
        with_slots(
            jobs.len(),
            #[inline(always)]
            |slots| {
                let Some(first) = slots.first() else { return };
                let mut tasks = [first.resume().task(); SLOTS];
                for jobs in jobs.chunks(SLOTS) {
                    let (slots, tasks) = (&slots[..jobs.len()], &mut tasks[..jobs.len()]);
                    match shape {
                        Shape::Plain => self.lay_out_plain(jobs, slots, tasks),
                        Shape::Framed => self.lay_out_framed(jobs, slots, tasks),
                        Shape::Any => self.lay_out_any(&units, jobs, slots, tasks),
                    }
                    units.compress(tasks);
                    self.conclude(&units, jobs, slots);
                }
            },
        );
    }

    #[inline(always)]
    fn lay_out_plain<'s>(
        &self,
        jobs: &[&Job<'s>],
        slots: &'s [Slot<B>],
        tasks: &mut [Task<'s, B>],
    ) {
        // The length of the message before, if it ended on a block.
        let mut whole = None;
        for i in 0..jobs.len() {
            let ((mut layout, done), input) = (self.start(jobs[i], &slots[i]), jobs[i].input);
            if whole == Some(input.len()) {
                tasks[i] = layout.padded_like(input, &tasks[i - 1]);
                continue;
            }
            layout.push(input);
            tasks[i] = layout.padded(done + input.len() as u64, self.core.order);
            whole = input.len().is_multiple_of(B).then_some(input.len());
        }
    }

    #[inline(always)]
    fn lay_out_framed<'s>(
        &self,
        jobs: &[&Job<'s>],
        slots: &'s [Slot<B>],
        tasks: &mut [Task<'s, B>],
    ) {
        for ((job, slot), task) in jobs.iter().zip(slots).zip(tasks) {
            let (mut layout, done) = self.start_or_resume(job, slot);
            layout.copy(job.aad);
            layout.copy(job.nonce);
            layout.push(job.input);
            layout.copy(job.suffix());
            *task = self.end(layout, done.wrapping_add(message_len(job)));
        }
    }

    /// Each part in turn is the body, and is mixed in before the next.
    #[inline(always)]
    fn lay_out_any<'s>(
        &self,
        units: &Units<B>,
        jobs: &[&Job<'s>],
        slots: &'s [Slot<B>],
        tasks: &mut [Task<'s, B>],
    ) {
        let mut layouts = [(slots[0].resume(), 0); SLOTS];
        for i in 0..jobs.len() {
            layouts[i] = self.start_or_resume(jobs[i], &slots[i]);
        }
        for part in 0..4 {
            for ((job, (layout, _)), task) in jobs.iter().zip(&mut layouts).zip(&mut *tasks) {
                layout.push(parts(job)[part]);
                *task = layout.task();
            }
            units.compress(tasks);
            for (layout, _) in &mut layouts[..jobs.len()] {
                layout.carry_on();
            }
        }
        for ((job, &(layout, done)), task) in jobs.iter().zip(&layouts).zip(tasks) {
            *task = self.end(layout, done.wrapping_add(message_len(job)));
        }
    }

    /// Gives the slot its first chaining value. Also returns how many bytes that covers.
    #[inline(always)]
    fn start<'s>(&self, job: &Job<'_>, slot: &'s Slot<B>) -> (Layout<'s, B>, u64) {
        match self.goal {
            Goal::Mac => {
                let [inner, _] = hmac::pads::<B>(job.key);
                (slot.start(|i| inner[i]), B as u64)
            }
            _ => (slot.start(|i| self.initial[i]), 0),
        }
    }

    #[inline(always)]
    fn start_or_resume<'s>(&self, job: &Job<'_>, slot: &'s Slot<B>) -> (Layout<'s, B>, u64) {
        match job.progress() {
            Some(progress) => (slot.start(|i| progress.chain[i].get()), progress.done.get()),
            None => self.start(job, slot),
        }
    }

    #[inline(always)]
    fn end<'s>(&self, layout: Layout<'s, B>, len: u64) -> Task<'s, B> {
        if let Goal::Absorb = self.goal {
            layout.task()
        } else {
            layout.padded(len, self.core.order)
        }
    }

    /// Takes messages that have been mixed into their slots to the goal.
    #[inline(always)]
    fn conclude(&self, units: &Units<B>, jobs: &[&Job<'_>], slots: &[Slot<B>]) {
        if let Goal::Absorb = self.goal {
            for (job, slot) in jobs.iter().zip(slots) {
                let progress = job.progress().expect("only streams absorb");
                for i in 0..Slot::<B>::CHAIN {
                    progress.chain[i].set(slot.value()[i]);
                }
            }
            return;
        }
        if let Goal::Mac = self.goal {
            let mut tasks = ArrayVec::<_, SLOTS>::new();
            for (job, slot) in jobs.iter().zip(slots) {
                let [_, outer] = hmac::pads::<B>(job.key);
                tasks.push(OuterHash { digest: slot.chain(), pad: Block::flatten(outer).into() });
            }
            units.hash_outer(&tasks, self.digest_len);
        }
        for (job, slot) in jobs.iter().zip(slots) {
            match job.tag {
                Tag::Write(whole) if whole.len() == B / 2 => {
                    (0..Slot::<B>::CHAIN).for_each(|i| whole.set_block(16 * i, slot.value()[i]));
                }
                _ => job.deliver_tag(&slot.value()[..Slot::<B>::CHAIN]),
            }
        }
    }
}
