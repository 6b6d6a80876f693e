//! Chooses a check, and runs it on each algorithm and back end.

#[cfg(target_arch = "x86_64")]
mod answers;
mod bounds;
mod extras;
mod faults;
mod footprint;
#[cfg(target_arch = "x86_64")]
mod timing;
mod tools;
mod trace;
mod wiping;
mod workload;

use std::collections::BTreeSet;

use combcrypt_catalog::Algorithm;
use combcrypt_conformance::{Backend, backends_of, hurried, one_of_each_mode};

use extras::Extra;
use workload::promised_among;

const USAGE: &str = "usage: combcrypt-assure CHECK[,CHECK...] [--plant FAULT] [ALGORITHM...]
checks: timing, trace, bounds, heap-bounds, wiping, footprint, answers";

/// A check stops once this many algorithms have failed it.
const MOST_FINDINGS: usize = 3;

/// The number of jobs that passed, or what is wrong.
type Outcome = Result<usize, String>;

/// A check of one algorithm of the catalog.
type Check = fn(Algorithm, &[Backend]) -> Outcome;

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

/// What a check runs on.
#[derive(Clone, Copy)]
enum Subject {
    Listed(Algorithm),
    Extra(Extra, extras::Check),
}

impl Subject {
    fn name(self) -> String {
        match self {
            Self::Listed(algorithm) => algorithm.name().into(),
            Self::Extra(extra, _) => extra.name(),
        }
    }
}

/// Runs one check, on the `named` algorithms if there are any.
fn run(name: &str, named: &[String]) -> Result<String, String> {
    let all = || if hurried() { one_of_each_mode() } else { Algorithm::all().collect() };
    let traced = || if tools::steps::IS_FAST { all() } else { one_of_each_mode() };
    let (check, algorithms, on_extras): (Check, _, Option<extras::Check>) = match name {
        #[cfg(target_arch = "x86_64")]
        "timing" => {
            (timing::check, promised_among(Algorithm::all().collect()), Some(extras::timing))
        }
        "trace" => (trace::check, promised_among(traced()), Some(extras::trace)),
        "bounds" => (bounds::check_against_pages, one_of_each_mode(), None),
        "heap-bounds" => (bounds::check_on_the_heap, one_of_each_mode(), None),
        "wiping" => (wiping::check, all(), Some(extras::wiping)),
        "footprint" => (footprint::check, all(), None),
        #[cfg(target_arch = "x86_64")]
        "answers" => (answers::check, answers::runnable(), None),
        _ => return Err(USAGE.into()),
    };
    let extras = || Extra::all().filter_map(|extra| Some(Subject::Extra(extra, on_extras?)));
    let find = |wanted: &String| {
        let listed = Algorithm::by_name(wanted).map(Subject::Listed);
        let found = listed.or_else(|| extras().find(|extra| extra.name() == *wanted));
        found.ok_or(format!("{name} has no algorithm {wanted}"))
    };
    let subjects: Vec<_> = match named {
        [] => algorithms.into_iter().map(Subject::Listed).chain(extras()).collect(),
        _ => named.iter().map(find).collect::<Result<_, _>>()?,
    };

    let (mut jobs, mut used, mut findings) = (0, BTreeSet::new(), Vec::new());
    let mut checked = 0;
    for subject in subjects {
        let (mut backends, family) = match subject {
            Subject::Listed(algorithm) => (backends_of(algorithm), algorithm.family()),
            Subject::Extra(extra, _) => (extra.backends(), extra.family()),
        };
        match name {
            // Only the library's own choice is at stake, which comes first.
            "answers" => backends.truncate(1),
            "trace" => backends.retain(trace::is_needed),
            _ => {}
        }
        checked += usize::from(!backends.is_empty());
        used.extend(backends.iter().map(|it| it.config.backend(family).name));
        let outcome = match subject {
            Subject::Listed(algorithm) => check(algorithm, &backends),
            Subject::Extra(extra, check) => extra.check(check, &backends),
        };
        match outcome {
            Ok(passed) => jobs += passed,
            Err(finding) => findings.push(format!("FINDING: {}: {finding}", subject.name())),
        }
        if findings.len() == MOST_FINDINGS {
            break;
        }
    }
    if !findings.is_empty() {
        return Err(findings.join("\n"));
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
