//! Standard output in large writes, kept in step with warnings and the progress display.

use std::fmt::Display;
use std::io::Write;
use std::time::{Duration, Instant};

use anyhow::Context;
use indicatif::ProgressBar;

use crate::{screen, streams};

const MAX_BYTES: usize = 64 << 10;
const MAX_DELAY: Duration = Duration::from_millis(100);

pub struct Printer<'a> {
    bar: &'a ProgressBar,
    pending: Vec<u8>,
    last_flush: Instant,
}

impl<'a> Printer<'a> {
    pub fn new(bar: &'a ProgressBar) -> Self {
        Self { bar, pending: Vec::new(), last_flush: Instant::now() }
    }

    /// Queues the lines that `push` appends.
    pub fn print(&mut self, push: impl FnOnce(&mut Vec<u8>)) -> anyhow::Result<()> {
        push(&mut self.pending);
        if self.pending.len() >= MAX_BYTES { self.flush() } else { Ok(()) }
    }

    pub fn warn(&mut self, message: impl Display) -> anyhow::Result<()> {
        self.flush()?;
        self.bar.suspend(|| screen::warn(message));
        Ok(())
    }

    pub fn flush_if_due(&mut self) -> anyhow::Result<()> {
        if self.last_flush.elapsed() >= MAX_DELAY { self.flush() } else { Ok(()) }
    }

    pub fn flush(&mut self) -> anyhow::Result<()> {
        if !self.pending.is_empty() {
            let written = streams::stdout().and_then(|mut out| {
                self.bar.suspend(|| out.write_all(&self.pending).and(out.flush()))
            });
            written.context("cannot write the results")?;
            self.pending.clear();
            self.last_flush = Instant::now();
        }
        Ok(())
    }
}
