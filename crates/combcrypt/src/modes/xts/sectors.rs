//! Runs of numbered sectors. Each sector becomes a job of its own, whose tweak is its
//! number in little-endian order.

use arrayvec::ArrayVec;

use super::Xts;
use crate::arch::Span;
use crate::batch::view::CipherJob;
use crate::batch::{Config, Job};
use crate::drive::along::along;
use crate::error::{Error, require};

/// How many sectors, of one run or of several, go into one batch.
const AT_ONCE: usize = 32;

/// The operation for jobs whose buffer is a run of sectors.
pub(crate) fn run<const DECRYPT: bool>(jobs: &mut [Job<'_>], config: &Config) {
    let jobs = CipherJob::all(jobs);
    let waiting = jobs[0].operation();
    let mut sectors = jobs
        .iter()
        .filter(|job| job.awaits(waiting) && job.admit(check::<DECRYPT>(job)))
        .flat_map(|job| (0..job.input().len() / layout(job).1).map(move |index| (job, index)))
        .map(|(job, index)| {
            let (first, len) = layout(job);
            (job, index * len, (u128::from(first) + index as u128).to_le_bytes())
        })
        .peekable();
    while sectors.peek().is_some() {
        let next: ArrayVec<_, AT_ONCE> = sectors.by_ref().take(AT_ONCE).collect();
        let mut batch = ArrayVec::<_, AT_ONCE>::new();
        for &(job, at, ref tweak) in &next {
            let len = layout(job).1;
            let (input, output) = (job.input().slice(at, len), job.output().slice(at, len));
            let sector = Job::reading(along::<Xts<DECRYPT>>, job.key(), input);
            batch.push(sector.with_span(Span { input, output }).with_nonce(&tweak[..]));
        }
        config.run(&mut batch).expect("the run's arguments were checked");
    }
}

/// The number of the first sector, and the length of each.
fn layout(job: &CipherJob<'_>) -> (u64, usize) {
    job.sectors().expect("only runs of sectors wait for this operation")
}

fn check<const DECRYPT: bool>(job: &CipherJob<'_>) -> Result<(), Error> {
    let (len, sector_len) = (job.input().len(), layout(job).1);
    Xts::<DECRYPT>::check_unit(job, sector_len)?;
    require!(
        len.is_multiple_of(sector_len),
        MessageLength,
        "a run of sectors takes a number of bytes that is a multiple of the sector length",
        len
    )
}
