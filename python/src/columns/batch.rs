//! What a kernel sees: a few hundred rows, and a slot for each one's result.

use std::mem;
use std::ops::Index;

use combcrypt::{ErrorKind, Job};
use pyo3::prelude::*;

use super::PARAMETERS;
use super::watch::Watch;
use crate::fault::Fault;
use crate::memory::{Scratch, zeroed};

/// One operation in one layout.
pub trait Kernel: Sync {
    /// The most bytes that the result for a value of `len` bytes can have. It never falls as
    /// `len` grows.
    fn room(&self, len: usize) -> usize;

    /// Fills the slots. Only the system or Ctrl-C can make it fail; a bad row fails in its slot.
    fn run(&self, batch: &Batch<'_>, slots: &mut Slots<'_>) -> PyResult<()>;

    /// Whether even a few short rows are worth a thread.
    fn is_costly(&self) -> bool {
        false
    }

    /// The [`room`](Self::room) of each value, for one dynamic call.
    fn rooms(&self, values: &[&[u8]]) -> Vec<usize> {
        values.iter().map(|value| self.room(value.len())).collect()
    }
}

/// One argument of a batch, indexed by row.
#[derive(Clone, Copy, Default)]
pub struct Field<'a> {
    /// Empty if all rows have `same`.
    each: &'a [&'a [u8]],
    same: &'a [u8],
}

impl<'a> Field<'a> {
    pub fn each(each: &'a [&'a [u8]]) -> Self {
        Self { each, same: &[] }
    }

    pub fn same(same: &'a [u8]) -> Self {
        Self { each: &[], same }
    }

    /// The bytes of all `rows` rows together.
    pub fn size(&self, rows: usize) -> usize {
        rows * self.same.len() + self.each.iter().map(|bytes| bytes.len()).sum::<usize>()
    }
}

impl<'a> Index<usize> for Field<'a> {
    type Output = &'a [u8];

    #[inline(always)]
    fn index(&self, row: usize) -> &&'a [u8] {
        self.each.get(row).unwrap_or(&self.same)
    }
}

/// The arguments of consecutive rows. An absent one is empty.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    pub values: &'a [&'a [u8]],
    pub aad: Field<'a>,
    pub tags: Field<'a>,
    pub secrets: Field<'a>,
    pub mac_secrets: Field<'a>,
    pub nonces: Field<'a>,
    pub suffixes: Field<'a>,
    pub salts: Field<'a>,
    pub infos: Field<'a>,
    pub iterations: Field<'a>,
    /// For a kernel whose time does not follow from the size of its rows.
    pub watch: &'a Watch<'a>,
}

impl<'a> Batch<'a> {
    pub(super) fn new(
        values: &'a [&'a [u8]],
        fields: [Field<'a>; PARAMETERS.len()],
        watch: &'a Watch<'a>,
    ) -> Self {
        let [aad, tags, secrets, mac_secrets, nonces, suffixes, salts, infos, iterations] = fields;
        Self {
            values,
            aad,
            tags,
            secrets,
            mac_secrets,
            nonces,
            suffixes,
            salts,
            infos,
            iterations,
            watch,
        }
    }
}

/// Space for the results of a batch, one slot after the other.
pub struct Slots<'a> {
    pub(super) bytes: &'a mut [u8],
    pub(super) rooms: Vec<usize>,
    /// The distance from each slot to the next, if there are gaps between them.
    pub(super) spans: Option<Vec<usize>>,
    /// How much of each slot is used: all of it, until a kernel says otherwise.
    pub outcomes: Vec<Result<usize, Fault>>,
}

impl<'a> Slots<'a> {
    /// Slots at the start of `bytes`.
    pub(super) fn new(bytes: &'a mut [u8], rooms: Vec<usize>) -> Self {
        let outcomes = rooms.iter().copied().map(Ok).collect();
        Self { bytes: &mut bytes[..rooms.iter().sum()], rooms, spans: None, outcomes }
    }

    /// Slots of zeros in `bytes` for an intermediate form of these rows. Failed rows stay failed.
    pub fn scratch<'s>(&self, bytes: &'s mut Scratch, rooms: Vec<usize>) -> PyResult<Slots<'s>> {
        self.spaced_scratch(bytes, rooms, None)
    }

    pub(super) fn spaced_scratch<'s>(
        &self,
        bytes: &'s mut Scratch,
        rooms: Vec<usize>,
        spans: Option<Vec<usize>>,
    ) -> PyResult<Slots<'s>> {
        *bytes = Scratch(zeroed(spans.as_ref().unwrap_or(&rooms).iter().sum())?);
        let outcomes = self.outcomes.iter().zip(&rooms).map(|(old, &room)| old.map(|_| room));
        Ok(Slots { outcomes: outcomes.collect(), bytes, rooms, spans })
    }

    /// Readies these slots for `kernel` to run on the results of an earlier step, and returns
    /// those. Rows that failed there stay failed, and the other slots shrink to what they need.
    pub fn follow<'s>(&mut self, earlier: &'s Slots<'_>, kernel: &dyn Kernel) -> Vec<&'s [u8]> {
        let values: Vec<_> = earlier.results().map(Result::unwrap_or_default).collect();
        self.rooms = kernel.rooms(&values);
        for ((outcome, earlier), &room) in
            self.outcomes.iter_mut().zip(&earlier.outcomes).zip(&self.rooms)
        {
            *outcome = earlier.map(|_| room);
        }
        values
    }

    /// Whether every row has a result of `len` bytes, and those lie end to end.
    pub(super) fn all_hold(&self, len: usize) -> bool {
        self.bytes.len() == len * self.rooms.len()
            && self.outcomes.iter().all(|outcome| outcome.is_ok_and(|used| used == len))
    }

    /// What each row's slot holds, or why it holds nothing.
    #[inline]
    pub fn results(&self) -> impl Iterator<Item = Result<&[u8], Fault>> {
        let mut rest = &*self.bytes;
        let spans = self.spans.as_ref().unwrap_or(&self.rooms);
        spans.iter().zip(&self.outcomes).map(move |(&span, outcome)| {
            let slot;
            (slot, rest) = rest.split_at(span);
            outcome.map(|len| &slot[..len])
        })
    }

    /// Each row's number, its slot and its outcome so far.
    #[inline]
    pub fn each(&mut self) -> impl Iterator<Item = (usize, &mut [u8], &mut Result<usize, Fault>)> {
        let slots = split(self.bytes, self.spans.as_ref().unwrap_or(&self.rooms)).zip(&self.rooms);
        let slots = slots.zip(&mut self.outcomes).enumerate();
        slots.map(|(row, ((span, &room), outcome))| (row, &mut span[..room], outcome))
    }

    /// Gives each row that has not failed its slot, and records the length that it used.
    #[inline]
    pub fn fill(&mut self, mut write: impl FnMut(usize, &mut [u8]) -> Result<usize, Fault>) {
        for (row, slot, outcome) in self.each() {
            if outcome.is_ok() {
                *outcome = write(row, slot);
            }
        }
    }

    /// Runs one job for each row that has not failed.
    #[inline(always)]
    pub fn run<'j>(&'j mut self, job: impl FnMut(usize, &'j mut [u8]) -> Result<Job<'j>, Fault>) {
        self.run_jobs(false, job);
    }

    /// Like [`run`](Self::run), and a row's result is as long as its job reports.
    #[inline]
    pub fn run_and_trim<'j>(
        &'j mut self,
        job: impl FnMut(usize, &'j mut [u8]) -> Result<Job<'j>, Fault>,
    ) {
        self.run_jobs(true, job);
    }

    #[inline(always)]
    fn run_jobs<'j>(
        &'j mut self,
        trim: bool,
        mut job: impl FnMut(usize, &'j mut [u8]) -> Result<Job<'j>, Fault>,
    ) {
        let mut jobs = Vec::with_capacity(self.rooms.len());
        let slots = split(self.bytes, self.spans.as_ref().unwrap_or(&self.rooms)).zip(&self.rooms);
        for (row, ((span, &room), outcome)) in slots.zip(&mut self.outcomes).enumerate() {
            if outcome.is_ok() {
                // With growth ruled out, the job is built in its place instead of being copied.
                assert!(jobs.len() < jobs.capacity());
                match job(row, &mut span[..room]) {
                    Ok(job) => jobs.push(job),
                    Err(fault) => *outcome = Err(fault),
                }
            }
        }
        if combcrypt::run(&mut jobs).is_ok() && !trim {
            return;
        }
        let waiting = self.outcomes.iter_mut().filter(|outcome| outcome.is_ok());
        for (outcome, job) in waiting.zip(&jobs) {
            if trim || job.result().is_err() {
                *outcome = job.result().map_err(Fault::Job);
            }
        }
    }

    /// Lets `attempt` run with the key that `chosen` names for each row, and then again on the
    /// rows that failed, for as long as `next` has a key after the one tried. It leaves the last
    /// choices in `chosen`.
    pub fn try_keys(
        &mut self,
        chosen: &mut [usize],
        next: impl Fn(usize) -> Option<usize>,
        mut attempt: impl FnMut(&mut Self, &[usize]) -> PyResult<()>,
    ) -> PyResult<()> {
        let mut pending: Vec<_> =
            (0..chosen.len()).filter(|&row| self.outcomes[row].is_ok()).collect();
        attempt(self, chosen)?;
        loop {
            pending.retain(|&row| {
                self.outcomes[row].is_err()
                    && next(chosen[row]).map(|key| chosen[row] = key).is_some()
            });
            if pending.is_empty() {
                return Ok(());
            }
            // The other rows sit this round out as if they were null.
            let mut settled =
                mem::replace(&mut self.outcomes, vec![Err(Fault::Null); chosen.len()]);
            pending.iter().for_each(|&row| self.outcomes[row] = Ok(self.rooms[row]));
            attempt(self, chosen)?;
            pending.iter().for_each(|&row| settled[row] = self.outcomes[row]);
            self.outcomes = settled;
        }
    }

    /// After jobs that check tags, writes 1 for a right tag and 0 for a wrong one.
    pub fn write_verdicts(&mut self) {
        for (_, slot, outcome) in self.each() {
            slot[0] = outcome.is_ok().into();
            if let Err(Fault::Job(error)) = outcome
                && matches!(error.kind(), ErrorKind::Authentication | ErrorKind::TagLength)
            {
                *outcome = Ok(1);
            }
        }
    }
}

/// Cuts consecutive pieces of the given lengths off `whole`.
#[inline]
pub(super) fn split<'a, T>(
    mut whole: &'a mut [T],
    lens: &[usize],
) -> impl Iterator<Item = &'a mut [T]> {
    lens.iter().map(move |&len| {
        let piece;
        (piece, whole) = mem::take(&mut whole).split_at_mut(len);
        piece
    })
}
