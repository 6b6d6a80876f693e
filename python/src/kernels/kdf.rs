//! Key derivation.
//!
//! Any input may be one value for all rows. So the call's column is the first input that does
//! have rows, whichever that is. It is called the lead.

use combcrypt::kdf;
use pyo3::prelude::*;

use super::refused;
use crate::columns::{Batch, Call, Field, Kernel, Output, Role, Slots, parameter};
use crate::fault::Fault;
use crate::input::{Accepts, Nesting, Parameter};
use crate::memory::{self, Scratch, zeroed};
use crate::types::Type;

const PASSWORDS: Parameter =
    Parameter { name: "passwords", accepts: Accepts::Strings, nesting: Nesting::Refused };
const ITERATIONS: Fault = Fault::Layout("iterations must be an integer from 1 to 2**32 - 1");
/// How many iterations, of all blocks together, run between two looks for Ctrl-C.
const SLICE: usize = 1 << 16;
/// Fewer blocks than this take as long, since their lanes are idle.
const FEWEST_BLOCKS: usize = 4;

/// Finds a derivation by the name of its hash, or by its own.
macro_rules! find_by_hash {
    ($algorithm:ty, $prefix:literal, $hash:expr) => {{
        let hashes = || <$algorithm>::all().map(|kdf| kdf.name().trim_start_matches($prefix));
        <$algorithm>::by_name(&format!(concat!($prefix, "{}"), $hash))
            .or_else(|| <$algorithm>::by_name($hash))
            .ok_or_else(|| super::unknown(hashes().collect()))
    }};
}

/// Extracts and then expands.
#[pyfunction]
pub fn hkdf(hash: &str, len: usize, lead: &str, call: Call<'_>) -> PyResult<Output> {
    run_hkdf(hash, Steps::Both, Some(len), lead, &call)
}

#[pyfunction]
pub fn hkdf_extract(hash: &str, lead: &str, call: Call<'_>) -> PyResult<Output> {
    run_hkdf(hash, Steps::Extract, None, lead, &call)
}

#[pyfunction]
pub fn hkdf_expand(hash: &str, len: usize, lead: &str, call: Call<'_>) -> PyResult<Output> {
    run_hkdf(hash, Steps::Expand, Some(len), lead, &call)
}

#[pyfunction]
pub fn pbkdf2(hash: &str, len: usize, lead: &str, call: Call<'_>) -> PyResult<Output> {
    let algorithm = find_by_hash!(kdf::Pbkdf2, "pbkdf2-", hash)?;
    algorithm.check(1, len).map_err(refused)?;
    let lead = Lead::named(lead);
    // A bad count in the last row should not be found after minutes of work.
    call.run(&CheckIterations(lead), Role::Derive(lead.0))?;
    call.run(&Pbkdf2 { algorithm, len, lead }, Role::Derive(lead.0))
}

fn run_hkdf(
    hash: &str,
    steps: Steps,
    len: Option<usize>,
    lead: &str,
    call: &Call<'_>,
) -> PyResult<Output> {
    let algorithm = find_by_hash!(kdf::Hkdf, "hkdf-", hash)?;
    let (len, lead) = (len.unwrap_or(algorithm.digest_len()), Lead::named(lead));
    algorithm.check(len).map_err(refused)?;
    call.run(&Hkdf { algorithm, steps, len, lead }, Role::Derive(lead.0))
}

#[derive(Clone, Copy)]
struct Lead(Parameter);

impl Lead {
    fn named(name: &str) -> Self {
        Self(parameter(name).unwrap_or(PASSWORDS))
    }

    /// `batch`, with its values in the field of the lead. Passwords are secrets like any other.
    fn restore<'a>(self, batch: &Batch<'a>) -> Batch<'a> {
        let mut batch = *batch;
        let values = Field::each(batch.values);
        match self.0.name {
            "salt" => batch.salts = values,
            "info" => batch.infos = values,
            "iterations" => batch.iterations = values,
            _ => batch.secrets = values,
        }
        batch
    }
}

#[derive(Clone, Copy)]
enum Steps {
    Extract,
    Expand,
    Both,
}

struct Hkdf {
    algorithm: &'static kdf::Hkdf,
    steps: Steps,
    len: usize,
    lead: Lead,
}

impl Kernel for Hkdf {
    fn room(&self, _: usize) -> usize {
        self.len
    }

    fn run(&self, batch: &Batch<'_>, slots: &mut Slots<'_>) -> PyResult<()> {
        let Batch { secrets, salts, infos, .. } = self.lead.restore(batch);
        // Each block of output hashes the info again.
        let blocks = self.len.div_ceil(self.algorithm.digest_len());
        batch.watch.check_before(infos.size(batch.values.len()).saturating_mul(blocks))?;
        slots.run(|row, slot| {
            Ok(match self.steps {
                Steps::Extract => self.algorithm.extract_job(secrets[row], salts[row], slot),
                Steps::Expand => self.algorithm.expand_job(secrets[row], infos[row], slot),
                Steps::Both => {
                    self.algorithm.derive_job(secrets[row], salts[row], infos[row], slot)
                }
            })
        });
        Ok(())
    }
}

fn read_iterations(encoded: &[u8]) -> Result<u32, Fault> {
    let count = Type::Integer.read(encoded).ok().and_then(|count| u32::try_from(count).ok());
    count.filter(|&count| count > 0).ok_or(ITERATIONS)
}

/// Fails the rows that PBKDF2 would fail, and derives nothing.
struct CheckIterations(Lead);

impl Kernel for CheckIterations {
    fn room(&self, _: usize) -> usize {
        0
    }

    fn run(&self, batch: &Batch<'_>, slots: &mut Slots<'_>) -> PyResult<()> {
        let iterations = self.0.restore(batch).iterations;
        slots.fill(|row, _| read_iterations(iterations[row]).map(|_| 0));
        Ok(())
    }
}

/// Runs a batch in slices of some thousand iterations, between which Ctrl-C can stop it.
struct Pbkdf2 {
    algorithm: &'static kdf::Pbkdf2,
    len: usize,
    lead: Lead,
}

impl Kernel for Pbkdf2 {
    fn room(&self, _: usize) -> usize {
        self.len
    }

    fn is_costly(&self) -> bool {
        true
    }

    fn run(&self, batch: &Batch<'_>, slots: &mut Slots<'_>) -> PyResult<()> {
        let Self { algorithm, len, lead } = *self;
        let Batch { secrets, salts, iterations, watch, values, .. } = lead.restore(batch);
        let mut left = vec![0; values.len()];
        slots.fill(|row, _| read_iterations(iterations[row]).map(|n| left[row] = n).map(|()| len));

        let (blocks, state_len) =
            (len.div_ceil(algorithm.digest_len()), algorithm.slice_state_len(len));
        let all_states = state_len.checked_mul(values.len()).ok_or_else(memory::exhausted)?;
        // Even one iteration cannot be cut short, and it hashes about twice as much as is saved.
        watch.check_before(all_states.saturating_mul(2))?;
        let mut states = Scratch(zeroed(all_states)?);

        while let busy @ 1.. = left.iter().filter(|&&left| left > 0).count() {
            let slice = (SLICE / (busy * blocks).max(FEWEST_BLOCKS)).max(1) as u32;
            let mut jobs = Vec::with_capacity(busy);
            for ((row, output, _), state) in slots.each().zip(states.chunks_mut(state_len)) {
                if let count @ 1.. = left[row].min(slice) {
                    left[row] -= count;
                    jobs.push(algorithm.slice_job(secrets[row], salts[row], count, state, output));
                }
            }
            combcrypt::run(&mut jobs).map_err(|failed| refused(failed.error()))?;
            watch.check()?;
        }
        Ok(())
    }
}
