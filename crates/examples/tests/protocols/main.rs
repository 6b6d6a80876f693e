//! The recipes of `docs/protocols.md`, held against the RFCs' packets and other implementations.

mod esp;
#[path = "../outside/mod.rs"]
mod outside;
mod quic;
mod srtp;

use std::io::{Seek, Write};
use std::path::Path;
use std::process::Command;

use combcrypt::{Config, Feature};

fn unhex(text: &str) -> Vec<u8> {
    hex::decode(text).unwrap()
}

/// XORs `bytes` into the end of `into`.
fn xor_end(into: &mut [u8], bytes: &[u8]) {
    into.iter_mut().rev().zip(bytes.iter().rev()).for_each(|(into, byte)| *into ^= byte);
}

/// Bytes that differ from one `seed` to the next.
fn pattern(seed: usize, len: usize) -> Vec<u8> {
    (0..len).map(|at| (seed * 29 + at * (at + 7) / 2) as u8).collect()
}

/// The best back ends, and then ever narrower ones.
fn configs() -> impl Iterator<Item = Config> {
    let narrower = [Feature::Avx512, Feature::Avx2, Feature::All];
    [Config::new()].into_iter().chain(narrower.map(|feature| Config::new().disable(feature)))
}

/// Gives lines to one function of `oracles.py`, and returns its row for each.
fn ask(oracle: &str, lines: &[String]) -> Option<Vec<Vec<String>>> {
    let mut input = tempfile::tempfile().unwrap();
    input.write_all(lines.join("\n").as_bytes()).and_then(|()| input.rewind()).unwrap();
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    let rows = outside::rows(
        Command::new("python3")
            .env("PYTHONPATH", package.join("../../target/oracles"))
            .arg(package.join("tests/protocols/oracles.py"))
            .arg(oracle)
            .stdin(input),
    )?;
    assert_eq!(rows.len(), lines.len());
    Some(rows)
}
