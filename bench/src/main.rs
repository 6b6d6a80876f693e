//! Times combcrypt beside its peers, in one process.

mod cells;
mod peers;

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use combcrypt::Config;
use combcrypt_catalog::Algorithm;
use combcrypt_measure::{Calls, Cost, Runner, Traffic, arch, compare};
use combcrypt_peers::Peer;

use cells::Cell;

/// Times combcrypt beside its peers, in core cycles per byte.
#[derive(Parser)]
#[command(bin_name = "bench/run")]
struct Args {
    /// Algorithms, or the groups nist, parallel, hash, stream and research [default: all]
    #[arg(value_name = "ALGORITHM")]
    names: Vec<String>,
    /// Print one JSON object per line
    #[arg(long)]
    json: bool,
    /// Only cells that have all these words, such as mix,x256,each; may be repeated
    #[arg(long = "cell", value_name = "WORDS")]
    filters: Vec<String>,
    /// Time only combcrypt
    #[arg(long)]
    no_peers: bool,
    /// Also time combcrypt with one message per call, as the research group always does
    #[arg(long)]
    sequential: bool,
    /// Milliseconds for each library in each cell
    #[arg(long, default_value_t = 400)]
    millis: u64,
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
    let cells = cells::choose(&args.names, &args.filters)?;
    let mut peers = Vec::new();
    for peer in combcrypt_peers::all().into_iter().filter(|_| !args.no_peers) {
        match peer {
            Ok(peer) => peers.push(peer),
            Err(name) => eprintln!("skipped {name}: not installed when the benchmark was built"),
        }
    }
    arch::pin_thread();
    let mut status = ExitCode::SUCCESS;
    for cell in &cells {
        let Some(algorithm) = Algorithm::by_name(cell.algorithm) else {
            eprintln!("skipped {cell}: combcrypt lacks this algorithm");
            continue;
        };
        match measure(cell, algorithm, &peers, args) {
            Ok(rows) if args.json => print_json(cell, &rows)?,
            Ok(rows) => print_table(cell, &rows)?,
            Err(error) => {
                eprintln!("FAILED {cell}: {error:#}");
                status = ExitCode::FAILURE;
            }
        }
    }
    Ok(status)
}

struct Row {
    library: String,
    interface: String,
    cost: Cost,
}

/// combcrypt's row comes first.
fn measure(
    cell: &Cell,
    algorithm: Algorithm,
    peers: &[Peer],
    args: &Args,
) -> anyhow::Result<Vec<Row>> {
    let traffic = Traffic::new(algorithm, &cell.workload, cell.batch, cell.keys)?;
    let ours = |calls| Runner::combcrypt(&traffic, Config::new(), calls, cell.direction);
    let mut labels = vec![("combcrypt".to_owned(), "one call a batch".to_owned())];
    let mut subjects = vec![ours(Calls::Batched)?];
    if args.sequential || cell.group == "research" {
        labels.push(("combcrypt sequential".into(), "one call a message".into()));
        subjects.push(ours(Calls::Sequential)?);
    }
    for peer in peers.iter().filter(|_| cell.group != "yardstick") {
        if let Some((interface, runner)) =
            peers::fastest(peer, algorithm, &traffic, cell.direction)?
        {
            labels.push((peer.label.clone(), interface));
            subjects.push(runner);
        }
    }
    let costs = compare(&mut subjects, Duration::from_millis(args.millis));
    let rows = labels.into_iter().zip(costs).map(|((library, interface), cost)| Row {
        library,
        interface,
        cost,
    });
    Ok(rows.collect())
}

/// No field holds a character that JSON would escape.
fn print_json(cell: &Cell, rows: &[Row]) -> io::Result<()> {
    let (Cell { algorithm, workload, batch, keys, .. }, op) = (cell, cell.op());
    for Row { library, cost: Cost { cycles_per_byte, disturbed, .. }, .. } in rows {
        if *disturbed {
            eprintln!("disturbed {cell}: the core was busy while {library} ran");
        }
        writeln!(
            io::stdout(),
            r#"{{"algorithm":"{algorithm}","op":"{op}","workload":"{workload}","batch":{batch},"keys":"{keys}","library":"{library}","cycles_per_byte":{cycles_per_byte:.4}}}"#
        )?;
    }
    Ok(())
}

fn print_table(cell: &Cell, rows: &[Row]) -> io::Result<()> {
    let mark = |cost: &Cost| if cost.disturbed { "  (disturbed)" } else { "" };
    let (mut out, ours) = (io::stdout(), rows[0].cost.cycles_per_byte);
    writeln!(out, "{:<46}{ours:>7.3} cycles/byte{}", cell.to_string(), mark(&rows[0].cost))?;
    for Row { library, interface, cost } in &rows[1..] {
        let (theirs, mark) = (cost.cycles_per_byte, mark(cost));
        let ratio = theirs / ours;
        writeln!(out, "    {library:<42}{theirs:>7.3} {ratio:>6.2}x ours   {interface}{mark}")?;
    }
    Ok(())
}
