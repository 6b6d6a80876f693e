//! `combcrypt sum`: sha256sum and its siblings, with a file in each lane.

mod check;
mod lanes;
mod line;
mod pool;
mod printer;
mod walk;

use std::io::{self, IsTerminal};
use std::num::NonZero;
use std::path::PathBuf;

use anyhow::bail;
use clap::builder::TypedValueParser;
use combcrypt::hash;
use combcrypt_catalog::{Algorithm, Kind};
use indicatif::ProgressBar;

pub use self::line::Parser;
use self::line::Style;
use self::pool::{Done, Pool};
use self::printer::Printer;
use crate::screen::{self, shown};
use crate::text::is_stdin;
use crate::{Outcome, algorithm_parser};

pub const HELP: &str = "\
Standard output and the exit status are those of GNU sha256sum, or with -a of
sha1sum, sha512sum and so on. SHA-1 collisions are practical, so use it only
where a format requires it.

Exit status: 0 on success, and 1 for any kind of trouble.

Examples:
  combcrypt sum -r photos > photos.sha256
  combcrypt sum -c --quiet photos.sha256";

/// More threads than this wait for the one that lists files and prints results.
const MAX_DEFAULT_THREADS: usize = 16;

#[derive(clap::Args)]
#[command(args_override_self = true)]
pub struct Args {
    /// The files to hash, or with -c the lists to check; `-` is standard input
    #[arg(value_name = "FILE", default_value = "-")]
    #[arg(value_parser = clap::builder::OsStringValueParser::new().map(PathBuf::from))]
    #[arg(value_hint = clap::ValueHint::AnyPath)]
    files: Vec<PathBuf>,

    /// The hash
    #[arg(short, long, default_value = "sha256", ignore_case = true)]
    #[arg(value_parser = algorithm_parser(|algorithm| algorithm.kind() == Kind::Hash))]
    algorithm: Algorithm,

    /// Hash the regular files below each directory, sorted by name; links there are skipped
    #[arg(short, long, conflicts_with = "check")]
    recursive: bool,

    /// The most threads to use [default: one for each CPU, up to 16]
    #[arg(long, value_name = "N")]
    threads: Option<NonZero<usize>>,

    /// Mark each name with `*`; files are always read as they are
    #[arg(short, long, overrides_with = "text", conflicts_with = "check")]
    binary: bool,

    /// Mark each name with a space, which is the default
    #[arg(short, long, conflicts_with = "check")]
    text: bool,

    /// Write lines as `SHA256 (name) = digest`
    #[arg(long, conflicts_with_all = ["check", "text"])]
    tag: bool,

    /// End lines with NUL, and do not escape names
    #[arg(short, long, conflicts_with = "check")]
    zero: bool,

    /// Read lists of digests, and check the files that they name
    #[arg(short, long, help_heading = "Checking")]
    check: bool,

    #[command(flatten, next_help_heading = "Checking")]
    checking: check::Options,
}

pub fn run(args: &Args) -> anyhow::Result<Outcome> {
    let Algorithm::Hash(algorithm) = args.algorithm else {
        unreachable!("the parser offers only hashes");
    };
    if !args.check
        && let Some(option) = args.checking.first_given()
    {
        bail!("{option} needs --check");
    }
    let cpus = || std::thread::available_parallelism().map_or(1, NonZero::get);
    let threads = args.threads.map_or_else(|| cpus().min(MAX_DEFAULT_THREADS), NonZero::get);

    let bar = progress(args);
    let (pool, mut printer) = (Pool::new(algorithm, threads, &bar), Printer::new(&bar));
    let failed = match args.check {
        true => check::run(algorithm, &args.files, &args.checking, pool, &mut printer)?,
        false => print_digests(algorithm, args, pool, &mut printer)?,
    };
    Ok(Outcome::from_failures(failed))
}

fn progress(args: &Args) -> ProgressBar {
    let reads_stdin = args.files.iter().any(|path| is_stdin(path));
    // A display would draw over what the user types.
    if args.checking.status || (reads_stdin && io::stdin().is_terminal()) {
        return ProgressBar::hidden();
    }
    let files_are_known = !(args.check || args.recursive || reads_stdin);
    screen::progress(files_are_known.then_some(&args.files))
}

/// Returns whether anything could not be read.
fn print_digests(
    algorithm: &hash::Algorithm,
    args: &Args,
    pool: Pool<'_>,
    printer: &mut Printer<'_>,
) -> anyhow::Result<bool> {
    let label = args.tag.then(|| line::label(algorithm));
    let style = Style { label, binary: args.binary, zero: args.zero };
    let mut failed = false;
    pool.run(walk::items(&args.files, args.recursive), printer, |printer, done| match done {
        Done::File(path, (), Ok(digest)) => {
            printer.print(|out| style.push(out, &digest[..algorithm.digest_len()], &path))
        }
        Done::File(path, (), Err(error)) | Done::Note((path, error)) => {
            failed = true;
            let hint = if !args.recursive && path.is_dir() { "; -r hashes its files" } else { "" };
            printer.warn(format_args!("{}: {error}{hint}", shown(&path)))
        }
    })?;
    Ok(failed)
}
