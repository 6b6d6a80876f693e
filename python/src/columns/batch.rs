//! What a kernel sees: a few hundred rows, and a slot for each one's result.

use std::ops::Range;
use std::{fmt, io, mem};

use combcrypt::Job;

use super::input::Column;

/// One operation in one layout.
pub trait Kernel: Sync {
    /// The most bytes that the result for a value of `len` bytes can have.
    fn room(&self, len: usize) -> usize;

    /// Fills the slots. Only the system can make it fail; a bad row fails in its slot.
    fn run(&self, batch: &Batch<'_>, slots: &mut Slots<'_>) -> io::Result<()>;

    /// The [`room`](Self::room) of each value, for one dynamic call.
    fn rooms(&self, values: &[&[u8]]) -> Vec<usize> {
        values.iter().map(|value| self.room(value.len())).collect()
    }
}

/// Why a row has no result.
#[derive(Clone, Copy)]
pub enum Fault {
    /// One of its arguments is null, which is not an error.
    Null,
    Job(combcrypt::Error),
    /// The value does not have the layout, or breaks its rules.
    Layout(&'static str),
}

impl From<combcrypt::Error> for Fault {
    fn from(error: combcrypt::Error) -> Self {
        Self::Job(error)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("an argument is null"),
            Self::Job(error) => error.fmt(f),
            Self::Layout(text) => f.write_str(text),
        }
    }
}

/// The arguments of consecutive rows. Null and absent ones are empty.
#[derive(Default)]
pub struct Batch<'a> {
    pub values: Vec<&'a [u8]>,
    pub secrets: Vec<&'a [u8]>,
    pub mac_secrets: Vec<&'a [u8]>,
    pub nonces: Vec<&'a [u8]>,
    pub aad: Vec<&'a [u8]>,
    pub tags: Vec<&'a [u8]>,
    /// The rows with a null argument.
    pub(super) nulls: Vec<usize>,
}

impl<'a> Batch<'a> {
    pub(super) fn read(&mut self, columns: &[Column<'a>], rows: Range<usize>) {
        let Self { values, secrets, mac_secrets, nonces, aad, tags, nulls } = self;
        nulls.clear();
        let fields = [values, secrets, mac_secrets, nonces, aad, tags];
        for (column, field) in columns.iter().zip(fields) {
            column.read(rows.clone(), field, nulls);
        }
    }
}

/// Space for the results of a batch, one slot after the other.
pub struct Slots<'a> {
    pub bytes: &'a mut [u8],
    pub rooms: Vec<usize>,
    /// How much of each slot is used: all of it, until a kernel says otherwise.
    pub outcomes: Vec<Result<usize, Fault>>,
}

impl<'a> Slots<'a> {
    /// Slots at the start of `bytes`.
    pub(super) fn new(bytes: &'a mut [u8], rooms: Vec<usize>) -> Self {
        let outcomes = rooms.iter().copied().map(Ok).collect();
        Self { bytes: &mut bytes[..rooms.iter().sum()], rooms, outcomes }
    }

    /// Slots in `bytes` for an intermediate form of these rows. Failed rows stay failed.
    pub fn scratch<'s>(&self, bytes: &'s mut Vec<u8>, rooms: Vec<usize>) -> Slots<'s> {
        bytes.resize(rooms.iter().sum(), 0);
        let outcomes = self.outcomes.iter().zip(&rooms).map(|(old, &room)| old.map(|_| room));
        Slots { outcomes: outcomes.collect(), bytes, rooms }
    }

    /// What each row's slot holds, or why it holds nothing.
    pub fn results(&self) -> impl Iterator<Item = Result<&[u8], Fault>> {
        let mut rest = &*self.bytes;
        self.rooms.iter().zip(&self.outcomes).map(move |(&room, outcome)| {
            let slot;
            (slot, rest) = rest.split_at(room);
            outcome.map(|len| &slot[..len])
        })
    }

    /// Gives each row that has not failed its slot, and records the length that it used.
    pub fn fill(&mut self, mut write: impl FnMut(usize, &mut [u8]) -> Result<usize, Fault>) {
        let slots = split(self.bytes, &self.rooms).zip(&mut self.outcomes);
        for (row, (slot, outcome)) in slots.enumerate().filter(|(_, (_, o))| o.is_ok()) {
            *outcome = write(row, slot);
        }
    }

    /// Runs one job for each row that has not failed.
    #[inline]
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

    #[inline]
    fn run_jobs<'j>(
        &'j mut self,
        trim: bool,
        mut job: impl FnMut(usize, &'j mut [u8]) -> Result<Job<'j>, Fault>,
    ) {
        let mut jobs = Vec::with_capacity(self.rooms.len());
        for (row, (slot, outcome)) in
            split(self.bytes, &self.rooms).zip(&mut self.outcomes).enumerate()
        {
            if outcome.is_ok() {
                // With growth ruled out, the job is built in its place instead of being copied.
                assert!(jobs.len() < jobs.capacity());
                match job(row, slot) {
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
