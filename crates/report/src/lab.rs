//! The measurements that the page asks for.

use std::cell::RefCell;
use std::io::{self, Write};
use std::time::Duration;

use combcrypt::{Config, Family, Feature};
use combcrypt_catalog::{Algorithm, Direction};
use combcrypt_measure::{Calls, Cost, Keys, Runner, Traffic, Workload, compare};
use indicatif::{ProgressBar, ProgressStyle};

/// AES on 128-bit vectors, as in the comb paper.
pub const NARROW: Config = Config::new().disable(Feature::Vaes);
/// All that the CPU offers.
pub const WIDEST: Config = Config::new();

/// Whether AES runs on vectors wider than 128 bits here.
pub fn has_wide_aes() -> bool {
    NARROW.backend(Family::Aes) != WIDEST.backend(Family::Aes)
}

/// One way to call one algorithm on one workload.
#[derive(Clone, Debug, PartialEq)]
pub struct Question {
    pub algorithm: Algorithm,
    pub workload: Workload,
    pub calls: Calls,
    pub config: Config,
}

impl Question {
    /// Software AES is slow enough to need smaller batches.
    fn batch(&self) -> usize {
        let is_slow = WIDEST.backend(Family::Aes).name == "portable";
        self.workload.usual_batch().min(if is_slow { 32 } else { 256 })
    }
}

/// A measurement, as the JSON has it.
#[derive(serde::Serialize)]
pub struct Record {
    algorithm: &'static str,
    workload: String,
    batch: usize,
    calls: &'static str,
    backend: &'static str,
    lanes: usize,
    #[serde(flatten)]
    pub cost: Cost,
}

/// Notes each question, and answers it with NaN until it has been [measured](Self::measure).
#[derive(Default)]
pub struct Lab {
    pub(crate) entries: RefCell<Vec<(Question, Option<Cost>)>>,
}

impl Lab {
    pub fn cost(
        &self,
        name: &str,
        workload: &Workload,
        calls: Calls,
        config: Config,
    ) -> Option<Cost> {
        let algorithm = Algorithm::by_name(name).expect("the page names only real algorithms");
        let question = Question { algorithm, workload: workload.clone(), calls, config };
        let mut entries = self.entries.borrow_mut();
        if let Some((_, cost)) = entries.iter().find(|(asked, _)| *asked == question) {
            return *cost;
        }
        entries.push((question, None));
        None
    }

    /// Cycles per byte with one message in each call.
    pub fn alone(&self, name: &str, workload: &Workload, config: Config) -> f64 {
        self.cost(name, workload, Calls::Sequential, config).map_or(f64::NAN, |c| c.cycles_per_byte)
    }

    /// Cycles per byte with a batch in each call.
    pub fn combed(&self, name: &str, workload: &Workload, config: Config) -> f64 {
        self.cost(name, workload, Calls::Batched, config).map_or(f64::NAN, |c| c.cycles_per_byte)
    }

    /// Spends about `time` on each question. Those about the same traffic take turns.
    pub fn measure(&mut self, time: Duration) -> anyhow::Result<()> {
        let entries = self.entries.get_mut();
        entries.sort_by_cached_key(|(q, _)| (q.algorithm.name(), q.workload.describe()));
        let style = ProgressStyle::with_template("Measuring {wide_bar} {pos}/{len}, {eta} left")?;
        let progress = ProgressBar::new(entries.len() as u64).with_style(style);
        let total = entries.len();
        let same_traffic =
            |a: &Question, b: &Question| a.algorithm == b.algorithm && a.workload == b.workload;
        for group in entries.chunk_by_mut(|a, b| same_traffic(&a.0, &b.0)) {
            let first = &group[0].0;
            let traffic = Traffic::new(first.algorithm, &first.workload, first.batch(), Keys::One)?;
            let runners = group.iter().map(|(question, _)| {
                Runner::combcrypt(&traffic, question.config, question.calls, Direction::Encrypt)
            });
            let costs = compare(&mut runners.collect::<Result<Vec<_>, _>>()?, time);
            group.iter_mut().zip(costs).for_each(|(entry, cost)| entry.1 = Some(cost));
            let tenths = |done: u64| done as usize * 10 / total;
            let before = tenths(progress.position());
            progress.inc(group.len() as u64);
            if progress.is_hidden() && tenths(progress.position()) > before {
                _ = writeln!(io::stderr(), "Measured {} of {total}", progress.position());
            }
        }
        progress.finish_and_clear();
        Ok(())
    }

    pub fn records(&self) -> Vec<Record> {
        let record = |(question, cost): &(Question, Option<Cost>)| {
            let backend = question.config.backend(question.algorithm.family());
            Some(Record {
                algorithm: question.algorithm.name(),
                workload: question.workload.to_string(),
                batch: question.batch(),
                calls: if question.calls == Calls::Batched { "combed" } else { "sequential" },
                backend: backend.name,
                lanes: backend.lanes,
                cost: (*cost)?,
            })
        };
        self.entries.borrow().iter().filter_map(record).collect()
    }
}
