//! Draws the README's chart from the output of `bench/run --json`:
//!
//!     cargo run --release -p combcrypt-report --example readme_chart < run.jsonl > docs/speed.svg

use std::io::{self, Write};

use anyhow::ensure;
use combcrypt_report::chart::{Bars, Chart};

const ALGORITHMS: [&str; 7] = [
    "aes-128-cbc",
    "aes-128-cmac",
    "aes-128-ccm",
    "aes-128-gcm",
    "chacha20-poly1305",
    "aes-128-cbc-hmac-sha256",
    "sha256",
];
/// The libraries that get a bar of their own.
const NAMED: [&str; 3] = ["combcrypt", "ipsec-mb", "openssl"];

#[derive(serde::Deserialize)]
struct Row {
    algorithm: String,
    op: String,
    workload: String,
    batch: usize,
    place: String,
    library: String,
    cycles_per_byte: f64,
}

impl Row {
    fn named(&self) -> Option<usize> {
        NAMED.iter().position(|name| self.library.starts_with(name))
    }
}

fn main() -> anyhow::Result<()> {
    let rows = serde_json::Deserializer::from_reader(io::stdin().lock()).into_iter();
    let mut rows: Vec<Row> = rows.collect::<Result<_, _>>()?;
    rows.retain(|row| row.op == "encrypt" && row.workload == "mix" && row.batch == 32);
    rows.retain(|row| row.place == "in" && !row.library.starts_with("combcrypt "));
    ensure!(!rows.is_empty(), "the input has no batch of 32 from the packet mix");

    let speed = |algorithm: &str, named: Option<usize>| {
        let chosen = rows.iter().filter(|row| row.algorithm == algorithm && row.named() == named);
        chosen.map(|row| 1.0 / row.cycles_per_byte).fold(f64::NAN, f64::max)
    };
    let series = [Some(0), Some(1), Some(2), None].map(|named| {
        let row = rows.iter().find(|row| named.is_some() && row.named() == named);
        let name = row.map_or("fastest other peer", |row| &row.library);
        (name.to_owned(), ALGORITHMS.map(|algorithm| speed(algorithm, named)).into())
    });
    let chart = Bars {
        width: 760,
        unit: "bytes per cycle on the Internet packet mix, from C in bursts of 32; more is faster",
        groups: ALGORITHMS.map(str::to_uppercase).into(),
        series: series.into(),
    };
    Ok(io::stdout().write_all(chart.svg()?.as_bytes())?)
}
