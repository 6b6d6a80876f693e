//! `combcrypt enc` and `dec`: many files under one key, one in each lane.

mod ivs;
mod lanes;
mod targets;

use std::path::{Path, PathBuf};

use combcrypt::hazmat::{self, Algorithm, Key};
use combcrypt_catalog::Direction;

use self::ivs::Ivs;
use self::lanes::{Cipher, Task};
use self::targets::Targets;
use crate::Outcome;
use crate::choice::Choice;
use crate::files::key_file;
use crate::files::list::ListOptions;
use crate::screen::{self, Failures};

pub const HELP: &str = "\
To protect files, use `combcrypt seal` and `combcrypt open`. These two commands
are for formats that require a bare AES mode, such as HLS.

These modes DO NOT DETECT TAMPERING: anyone can alter an encrypted file, and it
may decrypt without an error. So may a file under the wrong key or IV. ECB also
shows which blocks are equal.

NEVER REUSE AN IV OR A SEQUENCE NUMBER UNDER ONE KEY. In CTR, OFB and CFB that
gives away both files. After N files from --iv-sequence S, go on from S+N.
NEVER RUN enc THROUGH xargs OR find -exec: they may start it several times, and
each run begins the sequence again. Pass many files with --files-from.

The files are bare ciphertext, as `openssl enc -K -iv` reads and writes them;
CBC and ECB use PKCS#7 padding. The IV is not stored, so decrypt the same files
in the same order. Beware that a shell sorts seg10 before seg9.

For HLS, give dec the IV= of the playlist's EXT-X-KEY line as --iv. Only if there
is none, give the playlist's EXT-X-MEDIA-SEQUENCE as --iv-sequence.

Each output appears whole or not at all, and is no more readable than its input.
One bad file does not stop the rest.

Exit status: 0 if every file succeeded, 1 if any failed, 2 for a wrong call.

Examples:
  combcrypt enc aes-128-cbc --key-file KEY --iv-sequence 250 --out-dir out *.ts
  combcrypt dec aes-128-cbc --key-file KEY --iv-sequence 250 --out-dir in out/*
  combcrypt dec aes-128-cbc --key-file KEY --iv HEX --out-dir in --files-from LIST";

#[derive(clap::Args)]
pub struct Args {
    /// aes-N-cbc, -ctr, -cfb, -ofb or -ecb, where N is 128, 192 or 256
    #[arg(value_parser = modes(), hide_possible_values = true)]
    algorithm: &'static Algorithm,

    /// The inputs; no two may have the same name
    #[arg(required_unless_present = "files_from", value_name = "FILE")]
    files: Vec<PathBuf>,

    #[command(flatten)]
    list: ListOptions,

    /// The file that holds the key as 16, 24 or 32 raw bytes
    #[arg(long, value_name = "FILE")]
    key_file: PathBuf,

    /// Give file i (from 0) the IV NUMBER+i: 16 big-endian bytes in CBC, as HLS does, and
    /// 8 big-endian bytes followed by zeros in CTR, OFB and CFB
    #[arg(long, value_name = "NUMBER", conflicts_with = "iv")]
    iv_sequence: Option<u128>,

    /// The IV as 32 hex digits: of a single file in enc, and of every file in dec
    #[arg(long, value_name = "HEX", value_parser = ivs::parse)]
    iv: Option<[u8; 16]>,

    /// In CBC and ECB, add or remove no padding, so each file must be whole blocks. Nothing
    /// then shows a wrong key
    #[arg(long)]
    no_padding: bool,

    /// Where the outputs go, under the names of their inputs; created if missing
    #[arg(long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    out_dir: PathBuf,

    /// Replace regular files that exist already, but never an input or the key file
    #[arg(long)]
    force: bool,
}

/// The modes that `openssl enc` has too.
fn modes() -> Choice<&'static Algorithm> {
    use hazmat::*;
    let modes = [
        [&AES_128_CBC, &AES_192_CBC, &AES_256_CBC],
        [&AES_128_CTR, &AES_192_CTR, &AES_256_CTR],
        [&AES_128_CFB, &AES_192_CFB, &AES_256_CFB],
        [&AES_128_OFB, &AES_192_OFB, &AES_256_OFB],
        [&AES_128_ECB, &AES_192_ECB, &AES_256_ECB],
    ];
    let advice = |name: &str| {
        let other = match combcrypt_catalog::Algorithm::by_name(name) {
            Some(algorithm) => format!("`combcrypt batch` runs {algorithm} on single messages"),
            None => "--help lists the modes".to_owned(),
        };
        format!(
            "enc and dec have only AES modes that do not detect tampering. `combcrypt seal` and \
             `combcrypt open` encrypt files with authentication, and {other}"
        )
    };
    Choice { offered: modes.as_flattened().iter().map(|&it| (it.name(), it)).collect(), advice }
}

pub fn run(args: &Args, direction: Direction) -> anyhow::Result<Outcome> {
    let algorithm = args.algorithm;
    key_file::ensure_apart(&args.key_file, &args.list.files_from)?;
    let key = key_file::read(&args.key_file, &[algorithm.key_len()], |it| Key::new(algorithm, it))?;
    let files = args.list.collect(&args.files)?;
    // Among these, `-` is the name of a file.
    key_file::ensure_apart(&args.key_file, files.iter().map(|path| Path::new(".").join(path)))?;
    let ivs = Ivs::new(args, direction, files.len())?;
    let targets = Targets::new(args, &files)?;

    let tasks = files.iter().enumerate().map(|(index, path)| Task { path, iv: ivs.nth(index) });
    let bar = screen::progress(Some(&files));
    let failures = Failures::new(&bar);
    let cipher = Cipher { key: &key, direction, no_padding: args.no_padding };
    lanes::run(cipher, tasks, &targets, &bar, &failures);
    Ok(failures.outcome(files.len()))
}
