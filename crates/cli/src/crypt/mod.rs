//! `combcrypt enc` and `dec`: many files under one key, one in each lane.

mod ivs;
mod key_file;
mod lanes;
mod output;
mod targets;

use std::path::PathBuf;

use anyhow::Context;
use combcrypt_catalog::{Algorithm, Direction};

use self::ivs::Ivs;
use self::lanes::Task;
use self::targets::Targets;
use crate::screen::{self, shown};
use crate::{Outcome, algorithm_parser};

pub const HELP: &str = "\
These modes DO NOT DETECT TAMPERING: anyone can alter an encrypted file, and it
may decrypt without an error. So may a file under the wrong key or IV. ECB also
shows which blocks are equal. `combcrypt batch` has authenticated modes.

NEVER REUSE AN IV OR A SEQUENCE NUMBER UNDER ONE KEY. In CTR, OFB and CFB that
gives away both files. After N files from --iv-sequence S, go on from S+N.

The files are bare ciphertext, as `openssl enc -K -iv` reads and writes them;
CBC and ECB use PKCS#7 padding. The IV is not stored, so decrypt the same files
in the same order. Beware that a shell sorts seg10 before seg9.

Each output appears whole or not at all. One bad file does not stop the rest.

Exit status: 0 if every file succeeded, 1 if any failed, 2 for a wrong call.

Examples:
  combcrypt enc aes-128-cbc --key-file KEY --iv-sequence 250 --out-dir out *.ts
  combcrypt dec aes-128-cbc --key-file KEY --iv-sequence 250 --out-dir in out/*";

#[derive(clap::Args)]
pub struct Args {
    /// aes-N-cbc, -ctr, -cfb, -ofb or -ecb, where N is 128, 192 or 256
    #[arg(value_parser = algorithm_parser(is_offered), ignore_case = true)]
    #[arg(hide_possible_values = true)]
    algorithm: Algorithm,

    /// The inputs; no two may have the same name
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// The file that holds the key as 16, 24 or 32 raw bytes
    #[arg(long, value_name = "FILE")]
    key_file: PathBuf,

    /// Give file i (from 0) the IV NUMBER+i: 16 big-endian bytes in CBC, as HLS does, and
    /// 8 big-endian bytes followed by zeros in CTR, OFB and CFB
    #[arg(long, value_name = "NUMBER", conflicts_with = "iv")]
    iv_sequence: Option<u128>,

    /// The IV of a single file, as 32 hex digits
    #[arg(long, value_name = "HEX", value_parser = ivs::parse)]
    iv: Option<[u8; 16]>,

    /// Where the outputs go, under the names of their inputs; created if missing
    #[arg(long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    out_dir: PathBuf,

    /// Replace outputs that exist already, but never an input or the key file
    #[arg(long)]
    force: bool,
}

/// The modes that `openssl enc` has too.
fn is_offered(algorithm: &Algorithm) -> bool {
    let mode = algorithm.name().rsplit('-').next();
    matches!(mode, Some("cbc" | "ctr" | "cfb" | "ofb" | "ecb"))
}

pub fn run(args: &Args, direction: Direction) -> anyhow::Result<Outcome> {
    let Algorithm::Cipher(algorithm) = args.algorithm else {
        unreachable!("the parser offers only ciphers");
    };
    let ivs = Ivs::new(algorithm, args)?;
    let key = key_file::read(algorithm, &args.key_file).with_context(|| shown(&args.key_file))?;
    let targets = Targets::new(args)?;

    let tasks =
        args.files.iter().enumerate().map(|(index, path)| Task { path, iv: ivs.nth(index) });
    let bar = screen::progress(Some(&args.files));
    let failures = lanes::run(&key, direction, tasks, &targets, &bar);
    drop(bar);
    if failures > 0 && args.files.len() > 1 {
        screen::warn(format_args!("{failures} of {} files failed", args.files.len()));
    }
    Ok(Outcome::from_failures(failures > 0))
}
