//! Times combcrypt's C library beside its peers, in one process.

mod algorithms;
mod cells;
mod output;
mod packets;
mod project;
mod race;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::anyhow;
use clap::Parser;
use combcrypt_measure::arch;
use combcrypt_peers::Peer;

use algorithms::Shape;
use cells::Cell;
use output::{OURS, SEQUENTIAL};

/// Times combcrypt beside its peers, in core cycles per byte.
#[derive(Parser)]
#[command(bin_name = "bench/run")]
struct Args {
    /// Algorithms, or groups of bench/cells.txt [default: all]
    #[arg(value_name = "ALGORITHM")]
    names: Vec<String>,
    /// Print one JSON object per line
    #[arg(long)]
    json: bool,
    /// Only cells that have all these words, such as mix,x32,each; may be repeated
    #[arg(long = "cell", value_name = "WORDS")]
    filters: Vec<String>,
    /// Measure this cell instead, such as aes-128-cbc,encrypt,576,16,each,out; may be repeated
    #[arg(long, value_name = "CELL", conflicts_with_all = ["names", "filters"])]
    #[arg(value_parser = |text: &str| Cell::parse("custom", text))]
    custom: Vec<Cell>,
    /// Time only combcrypt
    #[arg(long)]
    no_peers: bool,
    /// Also time combcrypt with one message per call, as the research group always does
    #[arg(long)]
    sequential: bool,
    /// Time this libcombcrypt.so, and do not build the tree's
    #[arg(long, value_name = "FILE")]
    library: Option<PathBuf>,
    /// Also time this libcombcrypt.so, as "combcrypt baseline"
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Time the research group with this combcrypt command, and do not build the tree's
    #[arg(long, value_name = "FILE")]
    command: Option<PathBuf>,
    /// Milliseconds for each library in each cell
    #[arg(long, default_value_t = 400, value_parser = clap::value_parser!(u64).range(..=3_600_000))]
    millis: u64,
    /// A shorter and rougher run, as with --millis 100
    #[arg(long, conflicts_with = "millis")]
    quick: bool,
    /// Only build, and print the program's path
    #[arg(long)]
    build: bool,
}

fn main() -> ExitCode {
    match run(&Args::parse()) {
        Ok(status) => status,
        Err(error) => {
            let kind = error.downcast_ref().map(io::Error::kind);
            if kind != Some(io::ErrorKind::BrokenPipe) {
                eprintln!("error: {error:#}");
            }
            ExitCode::FAILURE
        }
    }
}

fn run(args: &Args) -> anyhow::Result<ExitCode> {
    if args.build {
        writeln!(io::stdout(), "{}", std::env::current_exe()?.display())?;
        return Ok(ExitCode::SUCCESS);
    }
    let cells = match &args.custom[..] {
        [] => cells::choose(&args.names, &args.filters)?,
        custom => custom.to_vec(),
    };
    let (builds, peers) = (builds(args)?, peers(args));
    let command = match &args.command {
        None if cells.iter().all(|cell| Shape::of(&cell.algorithm).is_some()) => PathBuf::new(),
        None => project::build_command()?,
        Some(command) => command.clone(),
    };
    // Only now, or the builds would have one core.
    arch::pin_thread();
    let time = Duration::from_millis(if args.quick { 100 } else { args.millis });
    let mut status = ExitCode::SUCCESS;
    for cell in &cells {
        let peers = peers.iter().filter(|_| cell.group != "yardstick");
        let rows = match Shape::of(&cell.algorithm) {
            Some(shape) => {
                race::race(cell, shape, &Vec::from_iter(builds.iter().chain(peers)), time)
            }
            None => project::speed(&command, cell, time),
        };
        if rows.as_ref().is_ok_and(|rows| rows.iter().all(|row| row.library != OURS)) {
            eprintln!("missing {cell}: this build of combcrypt lacks the algorithm");
        }
        match rows {
            Ok(rows) if args.json => output::print_json(cell, &rows)?,
            Ok(rows) => output::print_table(cell, &rows)?,
            Err(error) => {
                eprintln!("FAILED {cell}: {error:#}");
                status = ExitCode::FAILURE;
            }
        }
    }
    Ok(status)
}

/// The builds of combcrypt that take part, with the one under test first.
fn builds(args: &Args) -> anyhow::Result<Vec<Peer>> {
    let load = |label, file: &Path| {
        let loaded = combcrypt_peers::combcrypt(label, file, label == SEQUENTIAL);
        loaded.map_err(|reason| anyhow!("cannot load combcrypt's shared library: {reason}"))
    };
    let file = args.library.clone().map_or_else(project::build_library, Ok)?;
    let mut builds = vec![load(OURS, &file)?];
    if args.sequential {
        builds.push(load(SEQUENTIAL, &file)?);
    }
    if let Some(baseline) = &args.baseline {
        builds.push(load("combcrypt baseline", baseline)?);
    }
    Ok(builds)
}

fn peers(args: &Args) -> Vec<Peer> {
    let report = |name: &_| eprintln!("skipped {name}: not installed; see docs/measuring.md");
    let wanted = combcrypt_peers::all().into_iter().filter(|_| !args.no_peers);
    wanted.filter_map(|peer| peer.inspect_err(report).ok()).collect()
}
