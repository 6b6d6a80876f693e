//! The `speed` subcommand: one message at a time against a combed batch.

mod output;

use std::io::{self, Write};
use std::time::Duration;

use clap::builder::RangedU64ValueParser;
use combcrypt::Config;
use combcrypt_catalog::{Algorithm, Direction};

use crate::{Calls, Cost, Keys, Runner, Traffic, Workload, arch, compare};

/// The modes that cannot start a block before the previous one is done.
const SEQUENTIAL_MODES: [&str; 5] =
    ["aes-128-cbc", "aes-128-cfb", "aes-128-ofb", "aes-128-cmac", "aes-128-ccm"];
const OPENSSL_SIZES: [usize; 5] = [16, 64, 256, 1024, 8192];

/// Measure this CPU: one message at a time against a combed batch
#[derive(Clone, Debug, clap::Args)]
pub struct Args {
    /// What to measure, such as aes-256-gcm or sha256
    #[arg(value_name = "ALGORITHM", value_parser = algorithm, default_values = SEQUENTIAL_MODES)]
    algorithms: Vec<Algorithm>,
    /// Message lengths: mix, imix, a length in bytes, a pcap or pcapng capture, or a text file
    /// with one length to a line. A file may be gzipped, and `-` is standard input
    #[arg(long, visible_alias = "length", default_value = "mix", value_parser = Workload::parser())]
    workload: Workload,
    /// Messages in a batch [default: 256, or fewer if they are long]
    #[arg(long, value_name = "N", value_parser = count())]
    batch: Option<usize>,
    /// Advance at most this many messages side by side [default: all that the CPU allows]
    #[arg(long, value_name = "N", value_parser = count())]
    max_lanes: Option<usize>,
    /// How many keys a batch has
    #[arg(long, value_enum, default_value_t = Keys::One)]
    keys: Keys,
    /// Decrypt, open or verify
    #[arg(long)]
    decrypt: bool,
    /// Measure 16, 64, 256, 1024 and 8192 bytes, and print the table of `openssl speed`
    #[arg(long, conflicts_with = "workload")]
    openssl: bool,
    /// About how long to measure in all; up to twice that on a busy machine
    #[arg(long, value_name = "N", default_value = "4", value_parser = seconds)]
    seconds: Duration,
    /// Print one JSON object per line
    #[arg(long)]
    json: bool,
}

fn algorithm(name: &str) -> Result<Algorithm, String> {
    Algorithm::by_name(name).ok_or_else(|| {
        let names: Vec<&str> = Algorithm::all().map(Algorithm::name).collect();
        format!("no such algorithm; choose from {}", names.join(", "))
    })
}

fn count() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=1 << 16)
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.0..=3600.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("give a number from 0 to 3600")
}

impl Args {
    fn config(&self) -> Config {
        Config::new().with_max_lanes(self.max_lanes.unwrap_or(usize::MAX))
    }

    fn batch(&self) -> usize {
        self.batch.unwrap_or_else(|| self.workload.usual_batch())
    }

    fn direction(&self) -> Direction {
        if self.decrypt { Direction::Decrypt } else { Direction::Encrypt }
    }
}

/// One algorithm on one workload, both ways.
#[derive(serde::Serialize)]
struct Row {
    algorithm: &'static str,
    op: &'static str,
    workload: String,
    batch: usize,
    keys: String,
    backend: &'static str,
    lanes: usize,
    sequential: Cost,
    combed: Cost,
    gain: f64,
}

/// Measures, and prints to standard output. A closed pipe gives an [`io::Error`].
pub fn run(args: Args) -> anyhow::Result<()> {
    arch::pin_thread();
    write_results(&args, &mut io::stdout().lock())
}

fn write_results(args: &Args, out: &mut impl Write) -> anyhow::Result<()> {
    let workloads = match args.openssl {
        true => OPENSSL_SIZES.map(Workload::Fixed).to_vec(),
        false => vec![args.workload.clone()],
    };
    let time = args.seconds.div_f64((2 * args.algorithms.len() * workloads.len()) as f64);
    let mut rows = Vec::new();
    for &algorithm in &args.algorithms {
        let first = rows.len();
        for workload in &workloads {
            rows.push(measure(args, algorithm, workload, time)?);
        }
        // The heading waits for the first result, so that a refused call prints only its error.
        if first == 0 && !args.json {
            output::heading(out, args)?;
        }
        output::rows(out, args, &rows[first..])?;
    }
    if !args.json {
        output::footing(out, &rows)?;
    }
    Ok(())
}

fn measure(
    args: &Args,
    algorithm: Algorithm,
    workload: &Workload,
    time: Duration,
) -> anyhow::Result<Row> {
    let traffic = Traffic::new(algorithm, workload, args.batch(), args.keys)?;
    let runner = |calls| Runner::combcrypt(&traffic, args.config(), calls, args.direction());
    let costs = compare(&mut [runner(Calls::Sequential)?, runner(Calls::Batched)?], time);
    let backend = args.config().backend(algorithm.family());
    Ok(Row {
        algorithm: algorithm.name(),
        op: if args.decrypt { "decrypt" } else { "encrypt" },
        workload: workload.to_string(),
        batch: args.batch(),
        keys: args.keys.to_string(),
        backend: backend.name,
        lanes: backend.lanes,
        sequential: costs[0],
        combed: costs[1],
        gain: costs[0].cycles_per_byte / costs[1].cycles_per_byte,
    })
}

#[cfg(test)]
mod tests;
