//! `combcrypt sum`: sha256sum and its siblings, with a file in each lane.

mod check;
mod lanes;
mod line;
mod pool;
mod printer;

use std::io::{self, IsTerminal};
use std::num::NonZero;
use std::path::PathBuf;

use anyhow::bail;
use clap::builder::TypedValueParser;
use combcrypt::hash::{Algorithm, SHA256};
use indicatif::ProgressBar;

pub use self::line::{Parsed, Parser, Style};
use self::pool::{Done, Item, Pool};
use self::printer::Printer;
use crate::Outcome;
use crate::choice::Choice;
use crate::files::list::ListOptions;
use crate::files::walk::{Kind, Walk};
use crate::reading::thread_count;
use crate::screen::{self, shown};
use crate::text::is_stdin;

pub const HELP: &str = "\
Standard output and the exit status are those of GNU sha256sum, or with -a of
md5sum, sha512sum and so on.

MD5 AND SHA-1 ARE BROKEN: two different files can be made to have one digest.
Use them only where a format requires it, as for S3 ETags or old lists.

Without -a, -c checks each line such as `SHA512 (name) = ...` with the hash that
it names, and fails if any checksum line cannot be checked. With -a, such lines
are only malformed, as for GNU's programs, so add --strict.

Exit status: 0 on success, and 1 for any kind of trouble.

Examples:
  combcrypt sum -r photos > photos.sha256
  combcrypt sum -c --quiet photos.sha256";

#[derive(clap::Args)]
#[command(args_override_self = true)]
pub struct Args {
    /// The files to hash, or with -c the lists to check; `-` is standard input
    #[arg(value_name = "FILE", default_value = "-")]
    #[arg(value_parser = clap::builder::OsStringValueParser::new().map(PathBuf::from))]
    #[arg(value_hint = clap::ValueHint::AnyPath)]
    files: Vec<PathBuf>,

    #[command(flatten)]
    list: ListOptions,

    /// The hash [default: sha256]
    #[arg(short, long, value_parser = hashes())]
    algorithm: Option<&'static Algorithm>,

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

fn hashes() -> Choice<&'static Algorithm> {
    let advice = |name: &str| match combcrypt_catalog::Algorithm::by_name(name) {
        Some(algorithm) => format!("this is not a plain hash; `combcrypt batch` runs {algorithm}"),
        None => {
            let names: Vec<_> = Algorithm::all().map(Algorithm::name).collect();
            format!("the hashes are {}", names.join(", "))
        }
    };
    Choice { offered: Algorithm::all().map(|hash| (hash.name(), hash)).collect(), advice }
}

pub fn run(args: &Args) -> anyhow::Result<Outcome> {
    if !args.check
        && let Some(option) = args.checking.first_given()
    {
        bail!("{option} needs --check");
    }
    let bar = progress(args);
    let (pool, mut printer) = (Pool::new(thread_count(args.threads), &bar), Printer::new(&bar));
    let failed = match args.check {
        true => {
            let lists = args.list.collect(&args.files)?;
            check::run(args.algorithm, &lists, &args.checking, pool, &mut printer)?
        }
        false => print_digests(args, pool, &mut printer)?,
    };
    Ok(Outcome::from_failures(failed))
}

fn progress(args: &Args) -> ProgressBar {
    let list = args.list.files_from.as_ref();
    let read = list.map_or(&args.files[..], std::slice::from_ref);
    let reads_stdin = read.iter().any(|path| is_stdin(path));
    // A display would draw over what the user types.
    if args.checking.status || (reads_stdin && io::stdin().is_terminal()) {
        return ProgressBar::hidden();
    }
    let files_are_known = !(args.check || args.recursive || reads_stdin || list.is_some());
    screen::progress(files_are_known.then_some(&args.files))
}

/// Returns whether anything could not be read.
fn print_digests(args: &Args, pool: Pool<'_>, printer: &mut Printer<'_>) -> anyhow::Result<bool> {
    let algorithm = args.algorithm.unwrap_or(&SHA256);
    let names: Box<dyn Iterator<Item = anyhow::Result<PathBuf>>> = match args.list.stream()? {
        Some(names) => Box::new(names),
        None => Box::new(args.files.iter().cloned().map(Ok)),
    };
    let items = names.flat_map(|name| items(name, algorithm, args.recursive));
    let label = args.tag.then(|| line::label(algorithm));
    let style = Style { label, binary: args.binary, zero: args.zero };
    let mut failed = false;
    pool.run(items, printer, |printer, done| match done {
        Done::File(path, (), Ok(digest)) => {
            printer.print(|out| style.push(out, &digest[..algorithm.digest_len()], &path))
        }
        Done::Note(error) => {
            failed = true;
            printer.warn(format_args!("{error:#}"))
        }
        Done::File(path, (), Err(error)) => {
            failed = true;
            let hint = if !args.recursive && path.is_dir() { "; -r hashes its files" } else { "" };
            printer.warn(screen::complaint(&path, error) + hint)
        }
    })?;
    Ok(failed)
}

/// The files that a name stands for. A note is a list or a directory that could not be read.
fn items(
    name: anyhow::Result<PathBuf>,
    algorithm: &'static Algorithm,
    recursive: bool,
) -> impl Iterator<Item = Item<(), anyhow::Error>> {
    let file = move |path, is_regular| Item::File { path, algorithm, is_regular, context: () };
    let (item, walk) = match name {
        Ok(dir) if recursive && !is_stdin(&dir) && dir.is_dir() => (None, Some(Walk::below(dir))),
        Ok(path) => (Some(file(path, false)), None),
        Err(error) => (Some(Item::Note(error)), None),
    };
    item.into_iter().chain(walk.into_iter().flatten().filter_map(move |(path, kind)| match kind {
        Ok(Kind::File) => Some(file(path, true)),
        Ok(Kind::Directory | Kind::Other) => None,
        Err(error) => Some(Item::Note(anyhow::Error::new(error).context(shown(&path)))),
    }))
}
