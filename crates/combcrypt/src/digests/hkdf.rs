//! HKDF (RFC 5869), with one derivation in each lane.
//!
//! ```text
//! extract:  PRK  = HMAC(salt, secret)
//! expand:   T(i) = HMAC(PRK, T(i - 1) || info || i), and the output is T(1) || T(2) || ...
//! ```
//!
//! Each line runs for a whole group of jobs before the next. A job's input is its secret or PRK.

use super::hmac::{Hmacs, Pads};
use super::units::Units;
use super::{Function, Hash, admit};
use crate::arch::Bytes;
use crate::arch::sha::{Chain, Ending, MAX_LANES, Parts, Stage};
use crate::batch::view::DerivationJob;
use crate::batch::{Config, Job};
use crate::error::{Error, require};

/// The most blocks in an output, since their counter is one byte.
pub(crate) const MAX_BLOCKS: usize = 255;

/// Which of HKDF's two steps a job takes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Steps {
    Extract,
    Expand,
    Both,
}

pub(crate) fn derive<H: Hash<B>, const B: usize>(jobs: &mut [Job<'_>], config: &Config) {
    run(H::FUNCTION, Steps::Both, jobs, config);
}

pub(crate) fn extract<H: Hash<B>, const B: usize>(jobs: &mut [Job<'_>], config: &Config) {
    run(H::FUNCTION, Steps::Extract, jobs, config);
}

pub(crate) fn expand<H: Hash<B>, const B: usize>(jobs: &mut [Job<'_>], config: &Config) {
    run(H::FUNCTION, Steps::Expand, jobs, config);
}

/// Checks the length of an expanded output.
pub(crate) fn check(digest_len: usize, len: usize) -> Result<(), Error> {
    let fits = len <= MAX_BLOCKS * digest_len;
    match digest_len {
        20 => require!(fits, OutputLength, "HKDF-SHA-1 gives at most 5100 bytes of output", len),
        32 => require!(fits, OutputLength, "HKDF-SHA-256 gives at most 8160 bytes of output", len),
        48 => require!(fits, OutputLength, "HKDF-SHA-384 gives at most 12240 bytes of output", len),
        _ => require!(fits, OutputLength, "HKDF-SHA-512 gives at most 16320 bytes of output", len),
    }
}

#[inline(never)]
fn run<const B: usize>(function: &Function<B>, steps: Steps, jobs: &[Job<'_>], config: &Config) {
    const RULE: &str = "HKDF's extract step takes an output as long as its hash's digest";
    let check = |job: &DerivationJob<'_>| match (steps, job.output_key().len()) {
        (Steps::Extract, len) => require!(len == function.len, OutputLength, RULE, len),
        (_, len) => check(function.len, len),
    };
    let compressions = |job: &DerivationJob<'_>| {
        let expanding =
            job.output_key().len().div_ceil(function.len).saturating_mul(job.info().len() / B + 2);
        expanding.saturating_add(job.input().len() / B)
    };
    admit::longest_first(jobs, check, compressions, |jobs| {
        let units = Units::new(function.core, config);
        Stage::with(
            #[inline(always)]
            |stage| {
                let mut hmacs = Hmacs { function, units: &units, stage };
                let pads = [const { [Chain::new(), Chain::new()] }; MAX_LANES];
                let digests = [const { Chain::new() }; MAX_LANES];
                for jobs in jobs.chunks(MAX_LANES) {
                    run_group(&mut hmacs, steps, jobs, &pads[..jobs.len()], &digests);
                }
            },
        );
    });
}

#[inline(always)]
fn run_group<const B: usize>(
    hmacs: &mut Hmacs<'_, '_, B>,
    steps: Steps,
    jobs: &[&DerivationJob<'_>],
    pads: &[Pads],
    digests: &[Chain],
) {
    let len = hmacs.function.len;
    let digest = |i: usize| digests[i].bytes().take(len);
    if steps != Steps::Expand {
        // No salt stands for a digest of zeros, which pads to the same block.
        hmacs.pad_keys(pads, |i| jobs[i].salt());
        sign(hmacs, pads, digests, |i| Some(jobs[i].input().into()));
    }
    if steps == Steps::Extract {
        return (0..jobs.len()).for_each(|i| jobs[i].output_key().copy_short(digest(i)));
    }

    hmacs.pad_keys(pads, |i| if steps == Steps::Both { digest(i) } else { jobs[i].input() });
    let longest = jobs.iter().map(|job| job.output_key().len()).max().unwrap_or(0);
    for (at, counter) in (0..longest).step_by(len).zip(1..=u8::MAX) {
        let counter = [counter];
        sign(hmacs, pads, digests, |i| {
            let output = jobs[i].output_key();
            let previous = output.as_bytes().take(at).skip(at.saturating_sub(len));
            let (before, after) = ([previous, Bytes::EMPTY], counter[..].into());
            (output.len() > at).then_some(Parts { before, body: jobs[i].info(), after })
        });
        for (i, job) in jobs.iter().enumerate().filter(|(_, job)| job.output_key().len() > at) {
            job.output_key().skip(at).copy_short(digest(i).take(job.output_key().len() - at));
        }
    }
}

/// Leaves in `digests[i]` the HMAC of `message(i)`, if there is one.
#[inline(always)]
fn sign<'a, const B: usize>(
    hmacs: &mut Hmacs<'_, '_, B>,
    pads: &[Pads],
    digests: &[Chain],
    message: impl Fn(usize) -> Option<Parts<'a, 'a>>,
) {
    let mut tasks = hmacs.stage.tasks();
    let ending = Ending::Padded(B as u64, hmacs.function.core.order);
    for (i, ([inner, outer], digest)) in pads.iter().zip(digests).enumerate() {
        let Some(parts) = message(i) else { continue };
        digest.set::<B>(|k| inner.block(k));
        tasks.push(digest.output(), Some(outer.bytes()), parts, ending);
    }
    hmacs.units.hmac(tasks.all(), hmacs.function.len);
}
