//! The `combcrypt` command. It is a library only so that its readers can be fuzzed.

mod batch;
mod choice;
mod cpu;
mod crypt;
mod files;
mod reading;
mod screen;
mod seal;
mod streams;
mod sum;
mod text;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use combcrypt_catalog::Direction;

pub use crate::batch::answer_jobs;
pub use crate::files::key_file::read as read_key_file;
pub use crate::files::list::Names as ListedNames;
pub use crate::seal::{Cipher as FileCipher, as_listed as listed_root};
pub use crate::sum::{Parsed as ChecksumLine, Parser as ChecksumParser, Style as ChecksumStyle};
pub use crate::text::Lines;

/// Encrypts, authenticates and hashes many files and messages at once, side by side in
/// vector lanes
#[derive(Parser)]
#[command(name = "combcrypt", version, max_term_width = 100)]
#[command(after_help = "`combcrypt help COMMAND` explains a command, with examples.")]
enum Command {
    /// Write a new key for seal and open
    #[command(after_help = seal::keygen::HELP)]
    Keygen(seal::keygen::Args),
    /// Encrypt files or whole trees so that any change is detected
    #[command(after_help = seal::HELP)]
    Seal(seal::Args),
    /// Check and decrypt what seal wrote
    #[command(after_help = seal::HELP)]
    Open(seal::Args),
    /// Encrypt many files with bare AES, as for HLS (does not detect tampering; prefer seal)
    #[command(after_help = crypt::HELP)]
    Enc(crypt::Args),
    /// Decrypt many files with bare AES, as for HLS (does not detect tampering)
    #[command(after_help = crypt::HELP)]
    Dec(crypt::Args),
    /// Print or check the digests of many files, as sha256sum does
    #[command(after_help = sum::HELP)]
    Sum(sum::Args),
    /// Run jobs of any algorithm, given as JSON Lines
    #[command(after_help = batch::help())]
    Batch(batch::Args),
    Speed(combcrypt_measure::speed::Args),
    Report(combcrypt_report::Args),
    /// Show the CPU's features, and the back end and lanes of each family
    #[command(after_help = cpu::help())]
    Cpu,
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(combcrypt completions bash)")]
    Completions {
        /// The shell that will load the script
        shell: clap_complete::Shell,
    },
}

/// How a command went that was called correctly and ran to its end.
#[derive(Clone, Copy)]
pub enum Outcome {
    AllSucceeded,
    SomeFailed,
}

impl Outcome {
    fn from_failures(any: bool) -> Self {
        if any { Self::SomeFailed } else { Self::AllSucceeded }
    }
}

/// What a shell reports for a program that a closed pipe has stopped.
const CLOSED_PIPE: u8 = 141;

/// Runs the command that the process's arguments ask for.
pub fn main() -> ExitCode {
    // `sum` stands in for sha256sum, which has one status for every kind of trouble.
    let is_sum = std::env::args_os().nth(1).is_some_and(|command| command == "sum");
    let wrong_call = if is_sum { 1 } else { 2 };
    let outcome = match Command::try_parse() {
        Ok(command) => run(command),
        Err(complaint) if complaint.use_stderr() => {
            _ = with_safe_advice(complaint).print();
            return ExitCode::from(wrong_call);
        }
        Err(help) => print_help(&help),
    };
    ExitCode::from(match outcome {
        Ok(Outcome::AllSucceeded) => 0,
        Ok(Outcome::SomeFailed) => 1,
        Err(error) if is_closed_pipe(&error) => CLOSED_PIPE,
        Err(error) => {
            screen::warn(format_args!("{error:#}"));
            wrong_call
        }
    })
}

/// Someone who types `encrypt` should hear of `seal`, although `enc` is spelled more like it.
fn with_safe_advice(mut complaint: clap::Error) -> clap::Error {
    use clap::error::{ContextKind::SuggestedSubcommand, ContextValue::Strings};
    if let Some(Strings(names)) = complaint.get(SuggestedSubcommand)
        && names.iter().any(|name| name == "enc" || name == "dec")
    {
        complaint.insert(SuggestedSubcommand, Strings(vec!["seal".into(), "open".into()]));
    }
    complaint
}

fn print_help(help: &clap::Error) -> anyhow::Result<Outcome> {
    let mut out = streams::stdout()?;
    help.print()?;
    out.flush()?;
    Ok(Outcome::AllSucceeded)
}

fn run(command: Command) -> anyhow::Result<Outcome> {
    cpu::warn_of_unknown_features();
    // These always print, so a broken output fails them before they begin.
    use Command::{Batch, Completions, Cpu, Report, Speed};
    if matches!(command, Batch(_) | Speed(_) | Report(_) | Cpu | Completions { .. }) {
        streams::stdout()?;
    }
    match command {
        Command::Keygen(args) => seal::keygen::run(&args)?,
        Command::Seal(args) => return seal::run(&args, Direction::Encrypt),
        Command::Open(args) => return seal::run(&args, Direction::Decrypt),
        Command::Enc(args) => return crypt::run(&args, Direction::Encrypt),
        Command::Dec(args) => return crypt::run(&args, Direction::Decrypt),
        Command::Sum(args) => return sum::run(&args),
        Command::Batch(args) => return batch::run(&args),
        Command::Speed(args) => combcrypt_measure::speed::run(args)?,
        Command::Report(args) => combcrypt_report::run(args)?,
        Command::Cpu => cpu::run()?,
        Command::Completions { shell } => {
            // The generator panics on a write error, so it gets a buffer.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "combcrypt", &mut script);
            io::stdout().write_all(&script)?;
        }
    }
    Ok(Outcome::AllSucceeded)
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let mut causes = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>());
    causes.any(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}
