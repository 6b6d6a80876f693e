//! `combcrypt seal` and `open`: files in the library's Cobblestone format.
//!
//! `roots` reads the call and `layout` places each output. `tasks` lists the files, and `pool`
//! hands them to threads: short ones in batches, and long ones piece by piece, both through
//! `cipher`.

mod cipher;
pub mod keygen;
mod layout;
mod pool;
mod roots;
mod tasks;

use std::ffi::OsString;
use std::fs::File;
use std::io::{IsTerminal, Write};
use std::num::NonZero;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use combcrypt::cobblestone::Key;
use combcrypt_catalog::Direction;
use indicatif::ProgressBar;

pub use self::cipher::Cipher;
use self::layout::Layout;
use self::roots::Roots;
pub use self::roots::as_listed;
use self::tasks::Tasks;
use crate::files::access::identity;
use crate::files::key_file;
use crate::files::list::ListOptions;
use crate::reading::{open_file_budget, thread_count};
use crate::screen::{self, Failures, shown};
use crate::text::is_stdin;
use crate::{Outcome, is_closed_pipe, streams};

pub const HELP: &str = "\
The format is Cobblestone (c2sp.org/chunked-encryption). A wrong key or context,
a changed byte, a cut file or an added tail gives an error and no output file,
and the other files go on. Names and sizes are not hidden, and files sealed with
one key and context can be swapped for each other.

In --out-dir, each output has its input's path from the deepest directory that
holds all the FILEs, so `-r exports` turns exports/a/b.csv into DIR/a/b.csv.
With --files-from it has the path as listed. Use one of those and not xargs,
whose runs would each start from another directory.

Without --out-dir, one input goes to standard output. There `open` writes only
authentic chunks, but only its exit status tells that it wrote all of them.

Exit status: 0 if every file succeeded, 1 if any failed, 2 for a wrong call.

Examples:
  combcrypt keygen KEY
  combcrypt seal --key-file KEY --out-dir sealed -r exports
  combcrypt open --key-file KEY --out-dir plain -r sealed
  set -o pipefail  # or a dump that fails is sealed as far as it got, with status 0
  pg_dump shop | combcrypt seal --key-file KEY --context shop > shop.sealed";

#[derive(clap::Args)]
pub struct Args {
    /// The inputs; `-` is standard input
    #[arg(value_name = "FILE", default_value = "-", value_hint = clap::ValueHint::AnyPath)]
    files: Vec<PathBuf>,

    #[command(flatten)]
    list: ListOptions,

    /// Take the regular files below each directory; links there are skipped with a warning
    #[arg(short, long)]
    recursive: bool,

    /// The file that holds the key as 16 or 32 raw bytes, from `combcrypt keygen`
    #[arg(long, value_name = "FILE")]
    key_file: PathBuf,

    /// A label that the files are bound to. It is not stored, and `open` needs the same one
    #[arg(long, value_name = "TEXT")]
    context: Option<OsString>,

    /// Where the outputs go; created if missing [default: standard output]
    #[arg(long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    out_dir: Option<PathBuf>,

    /// Replace regular files that exist already, but never an input or the key file
    #[arg(long)]
    force: bool,

    /// The most threads to use [default: one for each CPU, up to 16]
    #[arg(long, value_name = "N")]
    threads: Option<NonZero<usize>>,
}

pub fn run(args: &Args, direction: Direction) -> anyhow::Result<Outcome> {
    let read = args.list.files_from.as_ref().map_or(&args.files[..], std::slice::from_ref);
    key_file::ensure_apart(&args.key_file, read)?;
    let key = key_file::read(&args.key_file, &[16, 32], Key::new)?;
    let context = args.context.as_deref().unwrap_or_default().as_encoded_bytes();
    let cipher = Cipher { key: &key, context, direction };
    match (&args.out_dir, &args.files[..]) {
        (Some(out_dir), _) => into_directory(args, out_dir, cipher),
        (None, [path]) if !args.recursive && args.list.files_from.is_none() => {
            onto_stdout(args, path, cipher)
        }
        (None, _) => bail!("standard output takes one file; more need --out-dir"),
    }
}

fn into_directory(args: &Args, out_dir: &Path, cipher: Cipher<'_>) -> anyhow::Result<Outcome> {
    let mut roots = Roots::new(args)?;
    if args.list.files_from.is_some() {
        let listed = roots.iter()?.map_while(Result::ok).map(|root| root.path);
        key_file::ensure_apart(&args.key_file, listed)?;
    }
    let layout = Layout::new(args, out_dir, &mut roots)?;
    let files_are_known = !args.recursive && args.list.files_from.is_none();
    let bar = screen::progress(files_are_known.then_some(&args.files));
    let failures = Failures::new(&bar);
    // The budget has a directory to spare, and each thread holds an input and an output.
    let budget = open_file_budget();
    let (open_dirs, open_files) = (1 + budget / 4, budget - budget / 4);
    let threads = thread_count(args.threads).min(open_files / 2);
    let mut tasks =
        Tasks::new(roots.iter()?, args.recursive.then_some(open_dirs), &layout, &failures);
    pool::run(&mut tasks, threads, cipher, &layout, &bar, &failures);
    let total = tasks.finish()?;
    Ok(failures.outcome(total))
}

fn onto_stdout(args: &Args, path: &Path, cipher: Cipher<'_>) -> anyhow::Result<Outcome> {
    let mut output = streams::as_file(streams::stdout()?)?;
    ensure!(
        cipher.direction == Direction::Decrypt || !output.is_terminal(),
        "sealed data is binary; redirect standard output to a new file, or use --out-dir"
    );
    let input = match is_stdin(path) {
        true => streams::stdin().and_then(streams::as_file),
        false => File::open(path),
    };
    let read =
        [input.as_ref().ok().and_then(|it| it.metadata().ok()), args.key_file.metadata().ok()];
    if let Ok(written) = output.metadata()
        && written.is_file()
        && let Some(written) = identity(Path::new(""), &written)
    {
        let is_read = read.iter().flatten().any(|it| identity(path, it).as_ref() == Some(&written));
        ensure!(!is_read, "standard output is a file that this call reads");
    }

    // A display would draw over what the user types or reads.
    let bar = match output.is_terminal() || input.as_ref().is_ok_and(File::is_terminal) {
        true => ProgressBar::hidden(),
        false => screen::progress((!is_stdin(path)).then_some(&args.files)),
    };
    let write = |bytes: &[u8]| output.write_all(bytes).context("cannot write to standard output");
    let result = input.map_err(Into::into).and_then(|mut it| cipher.stream(&mut it, write, &bar));
    drop(bar);
    match result {
        Ok(()) => Ok(Outcome::AllSucceeded),
        Err(error) if is_closed_pipe(&error) => Err(error),
        Err(error) => {
            let name = if is_stdin(path) { "standard input".to_owned() } else { shown(path) };
            screen::warn(format_args!("{name}: {error:#}"));
            Ok(Outcome::SomeFailed)
        }
    }
}
