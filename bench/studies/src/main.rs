//! Experiments that stay out of the library. Each checks its variants against a plain model
//! or against combcrypt before it times them, and prints a Markdown table.

mod scale;
mod table;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::io::{self, Write};

use anyhow::Context;

use table::Table;

type Study = fn() -> anyhow::Result<Table>;

const STUDIES: &[(&str, Study)] = &[
    #[cfg(target_arch = "x86_64")]
    ("field", || x86::checked(x86::field::study)),
    #[cfg(target_arch = "x86_64")]
    ("doubling", || x86::checked(x86::doubling::study)),
    #[cfg(target_arch = "x86_64")]
    ("comb", || x86::checked(x86::comb::study)),
    #[cfg(target_arch = "x86_64")]
    ("salsa", || x86::checked(x86::salsa::study)),
    #[cfg(target_arch = "x86_64")]
    ("hc", || x86::checked(x86::hc::study)),
    ("scale-cbc", || scale::study("aes-128-cbc")),
    ("scale-gcm", || scale::study("aes-128-gcm")),
    ("scale-sha256", || scale::study("sha256")),
];

fn main() -> anyhow::Result<()> {
    let known: Vec<&str> = STUDIES.iter().map(|study| study.0).collect();
    let usage = || format!("usage: bench/study [NAME...], with names from: {}", known.join(" "));
    let find = |name: String| STUDIES.iter().find(|study| study.0 == name).with_context(usage);
    let mut chosen = std::env::args().skip(1).map(find).collect::<Result<Vec<_>, _>>()?;
    if chosen.is_empty() {
        chosen.extend(STUDIES);
    }
    combcrypt_measure::arch::pin_thread();
    for (name, study) in chosen {
        writeln!(io::stdout(), "{}", study().context(*name)?)?;
    }
    Ok(())
}
