//! The operations of the hashes and their HMACs.

use arrayvec::ArrayVec;

use super::wave::{Units, WAVE, with_wave};
use super::{Core, Hash, Task, hmac};
use crate::arch::{Block, Bytes};
use crate::job::{HORIZON, Job, Tag};
use crate::key::LengthCheck;
use crate::pieces::{self, Progress};
use crate::{Config, Error, comb};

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
    initial: &'static [Block],
    digest_len: usize,
    goal: Goal,
}

impl<const B: usize> Recipe<B> {
    const fn new<H: Hash<B>>(goal: Goal) -> Self {
        Self { core: H::CORE, initial: H::INITIAL, digest_len: H::LEN, goal }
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
pub(crate) fn begin<H: Hash<B>, const B: usize>(progress: &Progress) {
    progress.chain.iter().zip(H::INITIAL).for_each(|(cell, &block)| cell.set(block));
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

impl<const B: usize> Recipe<B> {
    #[inline(never)]
    fn run(&self, jobs: &[Job<'_>], config: &Config) {
        let waiting = jobs[0].operation.get();
        let (mut picked, mut ranks) = (ArrayVec::<_, HORIZON>::new(), [0; HORIZON]);
        for job in jobs {
            if job.awaits(waiting) && job.admit(self.check(job)) {
                ranks[picked.len() % HORIZON] = comb::rank((message_len(job) as usize + B / 8) / B);
                picked.push(job);
            }
        }
        let mut spare = picked.clone();
        let sorted = comb::sorted(&picked, &ranks[..picked.len()], &mut spare);
        with_wave(
            self.core,
            config,
            sorted.len(),
            #[inline(always)]
            |units, tasks| {
                for jobs in sorted.chunks(WAVE) {
                    self.hash(units, jobs, &mut tasks[..jobs.len()]);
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

    /// Takes one wave of jobs to their goal.
    #[inline(always)]
    fn hash<'a>(&self, units: &Units<B>, jobs: &[&Job<'a>], tasks: &mut [Task<'a, B>]) {
        let mut all_fit = true;
        for (job, task) in jobs.iter().zip(&mut *tasks) {
            let [aad, nonce, input, suffix] = parts(job);
            all_fit &= aad.len() + nonce.len() <= B && suffix.len() <= B;
            if !all_fit {
                break;
            }
            let before = self.start(job, task);
            task.copy(aad);
            task.copy(nonce);
            task.push(input);
            task.copy(suffix);
            self.end(task, before.wrapping_add(message_len(job)));
        }
        if !all_fit {
            self.absorb_part_by_part(units, jobs, tasks);
        }
        units.compress(tasks);

        if let Goal::Mac = self.goal {
            for (job, task) in jobs.iter().zip(&mut *tasks) {
                let [_, outer] = hmac::pads::<B>(job.key);
                task.nest(self.digest_len, |i| outer[i]);
                task.pad((B + self.digest_len) as u64);
            }
            units.compress(tasks);
        }

        for (job, task) in jobs.iter().zip(&*tasks) {
            match (self.goal, job.progress()) {
                (Goal::Absorb, Some(progress)) => {
                    progress.chain.iter().zip(task.value()).for_each(|(cell, new)| cell.set(new));
                }
                _ => job.deliver_tag(&task.value()[..Task::<B>::CHAIN]),
            }
        }
    }

    /// For a prefix or suffix that is too long to copy: each part in turn is the body.
    #[inline(always)]
    fn absorb_part_by_part<'a>(
        &self,
        units: &Units<B>,
        jobs: &[&Job<'a>],
        tasks: &mut [Task<'a, B>],
    ) {
        let mut before = [0; WAVE];
        for ((job, task), before) in jobs.iter().zip(&mut *tasks).zip(&mut before) {
            *before = self.start(job, task);
        }
        for part in 0..4 {
            jobs.iter().zip(&mut *tasks).for_each(|(job, task)| task.push(parts(job)[part]));
            units.compress(tasks);
            tasks.iter_mut().for_each(Task::carry_on);
        }
        for ((job, task), before) in jobs.iter().zip(tasks).zip(before) {
            self.end(task, before.wrapping_add(message_len(job)));
        }
    }

    /// Gives the task its first chaining value, and returns how many bytes that covers.
    #[inline(always)]
    fn start(&self, job: &Job<'_>, task: &mut Task<'_, B>) -> u64 {
        if let Some(progress) = job.progress() {
            task.start(|i| progress.chain[i].get());
            progress.done.get()
        } else if let Goal::Mac = self.goal {
            let [inner, _] = hmac::pads::<B>(job.key);
            task.start(|i| inner[i]);
            B as u64
        } else {
            task.start(|i| self.initial[i]);
            0
        }
    }

    #[inline(always)]
    fn end(&self, task: &mut Task<'_, B>, len: u64) {
        if !matches!(self.goal, Goal::Absorb) {
            task.pad(len);
        }
    }
}
