//! `combcrypt keygen`: a new key in a private file.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use zeroize::Zeroizing;

use crate::files::access::Access;
use crate::files::output::Output;
use crate::screen::shown;
use crate::text::is_stdin;

pub const HELP: &str = "\
The file holds the raw key, and only its owner can read it. Keep a copy in a safe
place: nothing that was sealed can be opened without it.

Example:
  combcrypt keygen KEY";

#[derive(clap::Args)]
pub struct Args {
    /// The file to write, which must not exist
    #[arg(value_name = "KEY")]
    file: PathBuf,

    /// The key's size, which picks Cobblestone-128 or Cobblestone-256
    #[arg(long, default_value = "128")]
    #[arg(value_parser = PossibleValuesParser::new(["128", "256"]).try_map(|it| it.parse::<usize>()))]
    bits: usize,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    ensure!(!is_stdin(&args.file), "a key is only written to a private file; give its name");
    ensure!(
        args.file.symlink_metadata().is_err(),
        "{} exists, and keygen never replaces a file; choose another name",
        shown(&args.file)
    );
    let mut key = Zeroizing::new(vec![0; args.bits / 8]);
    getrandom::fill(&mut key).context("the system gives no random bytes")?;
    let mut output = Output::create_new(args.file.clone(), Access::PRIVATE)?;
    output.write(&key)?;
    output.finish_durably()
}
