//! The `report` subcommand: repeats the studies behind combcrypt on this CPU.
//!
//! The page's content is a pure function of measurements. It is worked out twice: first to
//! learn which measurements it asks for, and again once they have been taken.

#![warn(missing_docs)]

pub mod chart;
mod claims;
mod hardware;
mod lab;
mod page;
mod published;
mod sections;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, ensure};
use combcrypt_measure::{Workload, arch};

use hardware::Hardware;
use lab::Lab;
use page::Content;

/// Repeat the published studies on this CPU, and write one page of charts
#[derive(Clone, Debug, clap::Args)]
pub struct Args {
    /// Take under 40 seconds, with fewer and noisier measurements
    #[arg(long)]
    quick: bool,
    /// The page to write. The data goes beside it, with the extension .json
    #[arg(long, value_name = "FILE", default_value = "report.html")]
    out: PathBuf,
    /// Message lengths: mix, imix, a length in bytes, a pcap or pcapng capture, or a text file
    /// with one length to a line. A file may be gzipped, and `-` is standard input
    #[arg(long, default_value = "mix", value_parser = Workload::parser())]
    workload: Workload,
}

/// Measures, with progress on standard error, and writes the page and its data.
pub fn run(args: Args) -> anyhow::Result<()> {
    let json_path = args.out.with_extension("json");
    check_outputs(&args.out, &json_path)?;
    arch::pin_thread();
    let hardware = Hardware::measure();
    let mut lab = Lab::default();
    Content::new(&lab, &hardware, &args.workload, args.quick);
    lab.measure(Duration::from_millis(if args.quick { 8 } else { 40 }))?;
    let content = Content::new(&lab, &hardware, &args.workload, args.quick);
    let json = content.json()?;
    for (path, text) in [(&args.out, &content.html(&json)?), (&json_path, &json)] {
        fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(writeln!(io::stdout(), "Wrote {} and {}", args.out.display(), json_path.display())?)
}

/// Fails before the long wait if writing would fail, or would replace somebody else's file.
fn check_outputs(page: &Path, json: &Path) -> anyhow::Result<()> {
    let is_json = page.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
    ensure!(!is_json, "--out names the page, such as report.html; the JSON goes beside it");
    ensure!(!page.is_dir(), "{} is a folder; --out names a file", page.display());
    let folder = page.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    tempfile::tempfile_in(folder)
        .with_context(|| format!("cannot write in the folder {}", folder.display()))?;
    ensure!(
        !json.exists() || fs::read(json).is_ok_and(|old| old.starts_with(page::JSON_START)),
        "{} exists and is not a report's data; choose another --out",
        json.display()
    );
    let is_ours = |old: String| old.is_empty() || old.contains(&format!("<title>{}", page::TITLE));
    ensure!(
        !page.is_file() || fs::read_to_string(page).is_ok_and(is_ours),
        "{} exists and is not a report; choose another --out",
        page.display()
    );
    Ok(())
}

#[cfg(test)]
mod tests;
