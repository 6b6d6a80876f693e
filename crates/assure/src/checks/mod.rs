//! Chooses a check, and runs it on each algorithm and back end.

#[cfg(target_arch = "x86_64")]
mod answers;
mod bounds;
mod derivation;
mod faults;
mod footprint;
#[cfg(target_arch = "x86_64")]
mod timing;
mod tools;
#[cfg(target_arch = "x86_64")]
mod trace;
mod wiping;
mod workload;

use std::collections::BTreeSet;

use combcrypt_catalog::Algorithm;
use combcrypt_conformance::{Backend, backends_of, hurried, one_of_each_mode};

const USAGE: &str = "usage: combcrypt-assure CHECK[,CHECK...] [--plant FAULT] [ALGORITHM...]
checks: timing, trace, bounds, heap-bounds, wiping, footprint, answers";

/// A check stops once this many algorithms have failed it.
const MOST_FINDINGS: usize = 3;

/// The number of jobs that passed, or what is wrong.
type Outcome = Result<usize, String>;

pub fn main(mut arguments: Vec<String>) -> Result<String, String> {
    if let [_, flag, fault, ..] = &arguments[..]
        && flag == "--plant"
    {
        faults::plant(fault)?;
        arguments.drain(1..3);
    }
    let (names, named) = arguments.split_first().ok_or(USAGE)?;
    let summaries = names.split(',').map(|name| run(name, named));
    Ok(summaries.collect::<Result<Vec<_>, _>>()?.join("\n"))
}

/// Runs one check, on the `named` algorithms if there are any.
fn run(name: &str, named: &[String]) -> Result<String, String> {
    let all = || if hurried() { one_of_each_mode() } else { Algorithm::all().collect() };
    let (check, mut algorithms): (fn(Algorithm, &[Backend]) -> Outcome, _) = match name {
        #[cfg(target_arch = "x86_64")]
        "timing" => (timing::check, timing::promised_among(Algorithm::all().collect())),
        #[cfg(target_arch = "x86_64")]
        "trace" => (trace::check, timing::promised_among(one_of_each_mode())),
        "bounds" => (bounds::check_against_pages, one_of_each_mode()),
        "heap-bounds" => (bounds::check_on_the_heap, one_of_each_mode()),
        "wiping" => (wiping::check, all()),
        "footprint" => (footprint::check, all()),
        #[cfg(target_arch = "x86_64")]
        "answers" => (answers::check, answers::runnable()),
        _ => return Err(USAGE.into()),
    };
    if !named.is_empty() {
        let find = |name: &String| Algorithm::by_name(name).ok_or(format!("no algorithm {name}"));
        algorithms = named.iter().map(find).collect::<Result<_, _>>()?;
    }

    let (mut jobs, mut used, mut findings) = (0, BTreeSet::new(), Vec::new());
    let mut checked = 0;
    for &algorithm in &algorithms {
        let mut backends = backends_of(algorithm);
        if name == "answers" {
            // Only the library's own choice is at stake, which comes first.
            backends.truncate(1);
        }
        #[cfg(target_arch = "x86_64")]
        if name == "trace" {
            backends.retain(trace::is_needed);
        }
        checked += usize::from(!backends.is_empty());
        used.extend(backends.iter().map(|it| it.config.backend(algorithm.family()).name));
        match check(algorithm, &backends) {
            Ok(passed) => jobs += passed,
            Err(finding) => findings.push(format!("FINDING: {algorithm}: {finding}")),
        }
        if findings.len() == MOST_FINDINGS {
            break;
        }
    }
    if !findings.is_empty() {
        return Err(findings.join("\n"));
    }
    if named.is_empty() {
        jobs += derivation::check(name)?;
    }
    let used = Vec::from_iter(used).join(", ");
    Ok(format!("{jobs} jobs of {checked} algorithms on {used}"))
}

/// Adds up a check over the back ends, and names each on which it fails.
fn on_each(backends: &[Backend], mut check: impl FnMut(&Backend) -> Outcome) -> Outcome {
    let (mut jobs, mut findings) = (0, Vec::new());
    for backend in backends {
        match check(backend) {
            Ok(passed) => jobs += passed,
            Err(finding) => findings.push(format!("on {backend}, {finding}")),
        }
    }
    if findings.is_empty() { Ok(jobs) } else { Err(findings.join("\n    ")) }
}
