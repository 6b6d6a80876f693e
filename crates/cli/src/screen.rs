//! Standard error: warnings, and progress if it is a terminal.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::Outcome;

/// Writes one line to standard error, or nothing if that is closed.
pub fn warn(message: impl Display) {
    _ = io::stderr().write_all(format!("combcrypt: {message}\n").as_bytes());
}

/// Reports the files that fail, and counts them.
pub struct Failures<'a> {
    bar: &'a ProgressBar,
    count: AtomicUsize,
}

impl<'a> Failures<'a> {
    pub fn new(bar: &'a ProgressBar) -> Self {
        Self { bar, count: AtomicUsize::new(0) }
    }

    /// Writes a warning that counts as no failure.
    pub fn warn(&self, message: impl Display) {
        self.bar.suspend(|| warn(message));
    }

    pub fn report(&self, path: &Path, error: impl Into<anyhow::Error>) {
        self.warn(complaint(path, error));
        self.count.fetch_add(1, Relaxed);
    }

    /// Sums up a run over `total` files.
    pub fn outcome(self, total: usize) -> Outcome {
        self.bar.finish_and_clear();
        let count = self.count.into_inner();
        if count > 0 && total > 1 {
            warn(format_args!("{count} of {total} files failed"));
        }
        Outcome::from_failures(count > 0)
    }
}

/// What went wrong with a file. For a missing one it points out what a list may have added to
/// the name unseen.
pub fn complaint(path: &Path, error: impl Into<anyhow::Error>) -> String {
    let (error, name) = (error.into(), path.as_os_str().as_encoded_bytes());
    let is_missing = error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::NotFound);
    let hint = match name {
        _ if !is_missing => "",
        _ if name.contains(&b'\r') => {
            "; the name holds a carriage return, which ends no line alone"
        }
        [.., b' ' | b'\t'] => "; the name ends with a blank",
        [b' ' | b'\t', ..] => "; the name starts with a blank",
        [b'"', .., b'"'] => "; the quotes count as part of the name",
        _ => "",
    };
    format!("{}: {error:#}{hint}", shown(path))
}

/// A path for a message, quoted and escaped if it could confuse a reader or a terminal.
pub fn shown(path: &Path) -> String {
    let plain =
        |text: &&str| !text.is_empty() && text.trim() == *text && !text.contains(char::is_control);
    path.to_str().filter(plain).map_or_else(|| format!("{path:?}"), str::to_owned)
}

/// A display of bytes read, which draws only on a terminal and clears itself on drop.
///
/// It is a bar if `files` tells everything that will be read, and otherwise a counter.
pub fn progress(files: Option<&[PathBuf]>) -> ProgressBar {
    const BAR: &str = "{wide_bar} {bytes}/{total_bytes}, {bytes_per_sec}, {eta} left";
    const COUNTER: &str = "{spinner} {bytes}, {bytes_per_sec}, {elapsed}";
    let bar = ProgressBar::no_length().with_finish(ProgressFinish::AndClear);
    let total = files.filter(|_| !bar.is_hidden()).and_then(total_len);
    if let Some(total) = total {
        bar.set_length(total);
    }
    let template = if total.is_some() { BAR } else { COUNTER };
    bar.with_style(ProgressStyle::with_template(template).expect("both templates are valid"))
}

/// `None` if one of the files is a pipe or the like. Missing ones count as empty.
fn total_len(files: &[PathBuf]) -> Option<u64> {
    let found = files.iter().filter_map(|path| path.metadata().ok());
    found
        .filter(|file| !file.is_dir())
        .try_fold(0, |total: u64, file| file.is_file().then(|| total.saturating_add(file.len())))
}
