//! `combcrypt batch`: JSON Lines in, one result line for each job out.

mod derivation;
mod fields;
mod reply;
mod request;

use std::io::{self, Read, Write};
use std::path::PathBuf;

use anyhow::Context;
use combcrypt::Config;
use combcrypt_catalog::{Algorithm, Key};

use self::derivation::{Derivation, Function, LEN_LIMIT};
use self::fields::Fields;
use self::request::Request;
use crate::Outcome;
use crate::screen::{self, shown};
use crate::text::{self, Line, Lines};

const LINE_LIMIT_MIB: usize = 256;
/// Bounds the memory for a batch of short lines. The reader's buffer bounds their bytes.
const MAX_JOBS: usize = 1024;
/// Bounds the memory for derived keys, which can be far longer than their lines.
const MAX_DERIVED: usize = 4 << 20;

#[derive(clap::Args)]
pub struct Args {
    /// The jobs, one JSON object on each line; `-` is standard input
    #[arg(default_value = "-")]
    file: PathBuf,
}

pub fn help() -> String {
    let mut names = String::new();
    let starred = |it: Algorithm| format!("{it}{}", if it.is_research() { "*" } else { "" });
    let derivations = Function::all().map(|function| function.name().to_owned());
    for (index, name) in Algorithm::all().map(starred).chain(derivations).enumerate() {
        names += &if index % 3 == 2 { format!("{name}\n") } else { format!("{name:<26}") };
    }
    let names = names.trim_end().replace('\n', "\n  ");
    format!(
        r#"Each job gives one result line, in order. Bytes are hex. A line may have {LINE_LIMIT_MIB} MiB.

Fields:
  algorithm  A name from the list below
  op         `encrypt` (the default) or `decrypt`; for a MAC, `decrypt` checks `tag`
  key        The key; a cipher with HMAC also has `mac_key`
  nonce      The nonce, IV or XTS tweak
  aad        Associated data
  suffix     For a cipher with HMAC, what the tag covers after the ciphertext
  msg        What to encrypt, authenticate or hash; whole blocks for ECB and CBC
  ct, tag    What to decrypt, and its tag
  tag_len    The tag's length in bytes, in both directions [default: full]
  short_tag  `true` lets an HMAC's `tag_len` go below 10, down to 4. ONE FORGERY IN
             2^32 PASSES A TAG OF 4 BYTES; use it only where a protocol requires it
  id         Any value, repeated in the result

Fields of a QUIC header mask, with aes-N-ecb or chacha20, which gives {{"mask":".."}}:
  op         `quic-mask`
  key        The header protection key
  sample     16 bytes of the packet's ciphertext

Fields of a key derivation, besides `algorithm` and `id`:
  op         `derive` (the default); for HKDF also `extract` or `expand` alone
  key        The secret or password
  salt       The salt, which PBKDF2 requires
  info       For HKDF, what the key is for
  iterations For PBKDF2, how many
  len        The bytes to derive: up to 255 digests with HKDF, {LEN_LIMIT} with PBKDF2

Results:
  {{"ct":"..","tag":".."}}  {{"msg":".."}}  {{"tag":".."}}  {{"key":".."}}  {{"error":"line 7: .."}}

Algorithms (* is unstandardised or broken, and only for study):
  {names}

Exit status: 0 if every job succeeded, 1 if any failed, 2 for a wrong call.

Example:
  echo '{{"algorithm":"sha256","msg":"616263"}}' | combcrypt batch"#
    )
}

/// What a valid line asks for.
enum Work {
    Message(Request),
    Derivation(Derivation),
}

impl Work {
    fn new(fields: &Fields<'_>) -> Result<Self, String> {
        let name = fields::string("algorithm", fields.algorithm)?;
        if let Some(algorithm) = Algorithm::by_name(&name) {
            fields.request(algorithm).map(Self::Message)
        } else if let Some(function) = Function::by_name(&name) {
            Derivation::new(function, fields).map(Self::Derivation)
        } else if name.is_empty() {
            Err("`algorithm` is missing".to_owned())
        } else {
            Err(format!("unknown algorithm `{name:.40}`; `combcrypt batch --help` lists them"))
        }
    }
}

/// One line of input on its way to a result.
struct Entry {
    line: u64,
    /// As JSON text.
    id: Option<String>,
    state: Result<Work, String>,
}

impl Entry {
    fn parse(line: &Line<'_>) -> Self {
        let (id, state) = if line.is_cut {
            (None, Err(format!("a line may have at most {LINE_LIMIT_MIB} MiB")))
        } else {
            fields::parse(line.text, Work::new)
        };
        Self { line: line.number, id, state }
    }

    fn request(&mut self) -> Option<&mut Request> {
        if let Ok(Work::Message(request)) = &mut self.state { Some(request) } else { None }
    }

    fn derivation(&mut self) -> Option<&mut Derivation> {
        if let Ok(Work::Derivation(derivation)) = &mut self.state { Some(derivation) } else { None }
    }
}

pub fn run(args: &Args) -> anyhow::Result<Outcome> {
    let input = text::open(&args.file).with_context(|| shown(&args.file))?;
    answer_jobs(input, io::stdout())
}

/// Runs the JSON Lines of `input`, and writes a result line for each.
pub fn answer_jobs(input: impl Read, mut output: impl Write) -> anyhow::Result<Outcome> {
    let mut lines = Lines::new(input, LINE_LIMIT_MIB << 20);
    let (mut entries, mut out, mut failed) = (Vec::new(), Vec::new(), false);
    let (mut derived, mut warned) = (0, false);
    while let Some(line) = lines.next_line().context("cannot read the jobs")? {
        if line.is_cut || !line.text.trim_ascii().is_empty() {
            let mut entry = Entry::parse(&line);
            derived += entry.derivation().map_or(0, |derivation| derivation.key.len());
            entries.push(entry);
        }
        // Whoever writes the input may wait for these results before writing more.
        if entries.len() == MAX_JOBS || derived >= MAX_DERIVED || !lines.is_ready() {
            run_requests(&mut entries);
            run_derivations(&mut entries);
            derived = 0;
            for mut entry in entries.drain(..) {
                if !warned && entry.request().is_some_and(|request| request.skips_its_nonce()) {
                    warn_of_missing_nonce(entry.line);
                    warned = true;
                }
                failed |= entry.state.is_err();
                reply::push(&mut out, &entry);
            }
            output.write_all(&out).context("cannot write the results")?;
            out.clear();
        }
    }
    Ok(Outcome::from_failures(failed))
}

fn warn_of_missing_nonce(line: u64) {
    screen::warn(format_args!(
        "warning: line {line}: rabbit has no `nonce`, so every message under its key gets the same \
         keystream; encrypt each new message with its own nonce of 8 bytes"
    ));
}

fn run_derivations(entries: &mut [Entry]) {
    let derivations = entries.iter_mut().filter_map(Entry::derivation);
    let mut jobs: Vec<_> = derivations.map(Derivation::job).collect();
    // Each job's own result is read below.
    _ = combcrypt::run(&mut jobs);
    let mut results = Vec::from_iter(jobs.iter().map(|job| job.result())).into_iter();
    for entry in entries {
        if let Some(Err(error)) = entry.derivation().and_then(|_| results.next()) {
            entry.state = Err(error.to_string());
        }
    }
}

/// Runs the valid requests, those of one algorithm together, and fails those that go wrong.
fn run_requests(entries: &mut [Entry]) {
    let mut valid: Vec<(usize, &mut Request)> = (entries.iter_mut().enumerate())
        .filter_map(|(index, entry)| Some((index, entry.request()?)))
        .collect();
    valid.sort_by_cached_key(|(_, request)| request.algorithm.name());

    let mut failures = Vec::new();
    for group in valid.chunk_by_mut(|a, b| a.1.algorithm == b.1.algorithm) {
        let results = run_alike(group.iter_mut().map(|(_, request)| &mut **request).collect());
        for ((index, request), result) in group.iter_mut().zip(results) {
            match result {
                Ok(len) => request.data.truncate(len),
                Err(error) => failures.push((*index, error)),
            }
        }
    }
    for (index, error) in failures {
        entries[index].state = Err(error);
    }
}

/// Runs requests of one algorithm, and returns the length of each output.
fn run_alike(mut requests: Vec<&mut Request>) -> Vec<Result<usize, String>> {
    let bytes: Vec<_> = requests.iter().map(|request| request.keys()).collect();
    let keys = Key::new_batch(requests[0].algorithm, &bytes, &Config::new());
    let keys: Vec<_> = (keys.into_iter().zip(&requests))
        .map(|(key, request)| request.fix_tag_len(key.map_err(|error| error.to_string())?))
        .collect();

    let mut jobs: Vec<_> = (keys.iter().zip(&mut requests))
        .filter_map(|(key, request)| Some(request.job(key.as_ref().ok()?)))
        .collect();
    // Each job's own result is read below.
    _ = combcrypt::run(&mut jobs);

    let mut jobs = jobs.iter();
    let results = keys.iter().map(|key| {
        key.as_ref().map_err(String::clone)?;
        jobs.next().expect("each valid key has a job").result().map_err(|error| error.to_string())
    });
    results.collect()
}
