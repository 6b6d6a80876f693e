//! Builds and runs the parts of the main workspace that are timed. This program links none of
//! them, so it times them exactly as they are shipped, and needs no rebuild when they change.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, ensure};
use serde_json::Value;

use crate::cells::{Cell, Place};
use crate::output::{OURS, Row, SEQUENTIAL};

/// The lines of JSON that a command prints.
fn json_lines(command: &mut Command) -> anyhow::Result<Vec<Value>> {
    let name = Path::new(command.get_program()).display().to_string();
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot start {name}"))?;
    ensure!(output.status.success(), "{name} failed");
    let lines = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
    Ok(lines.collect::<Result<_, _>>()?)
}

/// Builds a package for release, and returns its file whose name ends in `suffix`.
fn build(package: &str, suffix: &str) -> anyhow::Result<PathBuf> {
    let mut cargo = Command::new("cargo");
    cargo.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."));
    cargo.env_remove("RUSTC_WORKSPACE_WRAPPER");
    cargo.args(["build", "--release", "--quiet", "--message-format=json-render-diagnostics"]);
    let messages = json_lines(cargo.args(["--package", package]))?;
    let files = messages.iter().filter_map(|message| message["filenames"].as_array()).flatten();
    let file = files.filter_map(Value::as_str).find(|file| file.ends_with(suffix));
    Ok(file.with_context(|| format!("cargo built no {suffix}"))?.into())
}

/// The shared C library.
pub fn build_library() -> anyhow::Result<PathBuf> {
    build("combcrypt-capi", "/libcombcrypt_capi.so")
}

/// The `combcrypt` command.
pub fn build_command() -> anyhow::Result<PathBuf> {
    build("combcrypt-cli", "/combcrypt")
}

/// Times a cell with `combcrypt speed`, which has the research algorithms that C lacks.
pub fn speed(command: &Path, cell: &Cell, time: Duration) -> anyhow::Result<Vec<Row>> {
    ensure!(cell.place == Place::In, "algorithms that C lacks are timed in place alone");
    let [_, keys, _] = cell.words();
    let mut speed = Command::new(command);
    speed.args(["speed", "--json", "--keys", keys]).args(cell.decrypt.then_some("--decrypt"));
    speed.args([format!("--workload={}", cell.workload), format!("--batch={}", cell.batch)]);
    speed.arg(format!("--seconds={}", 2.0 * time.as_secs_f64())).args(["--", &cell.algorithm]);
    let result = json_lines(&mut speed)?.pop().unwrap_or_default();
    let rows = [(OURS, "combed"), (SEQUENTIAL, "sequential")].map(|(library, field)| {
        let cost = &result[field];
        Ok(Row {
            library: library.into(),
            interface: "Rust".into(),
            cycles_per_byte: cost["cycles_per_byte"].as_f64().context("it printed no cost")?,
            disturbed: cost["disturbed"] == true,
        })
    });
    rows.into_iter().collect()
}
