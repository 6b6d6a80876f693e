//! Spreads files over threads, and hands their digests back in order.
//!
//! The calling thread lists the files, hashes its share and reports. It lists no more than
//! a window ahead of the oldest unfinished file, which bounds the memory.

use std::collections::VecDeque;
use std::io;
use std::path::PathBuf;
use std::sync::{Condvar, Mutex, MutexGuard};
use std::thread;

use combcrypt::hash::Algorithm;
use indicatif::ProgressBar;

use super::lanes::{self, Digest, Finished, Lanes, Task};
use super::printer::Printer;
use crate::reading::{MAX_LANES, open_file_budget};

const WINDOW: usize = 4096;
const UNPOISONED: &str = "no thread panics while it holds the lock";

/// What to do next. `F` and `N` are the caller's, and come back in [`Done`].
pub enum Item<F, N> {
    File {
        path: PathBuf,
        algorithm: &'static Algorithm,
        /// Whether it is already known to be a regular file.
        is_regular: bool,
        context: F,
    },
    /// Only keeps its place in the order.
    Note(N),
    /// The next item may be long in coming, so report all earlier ones first.
    Pause,
}

pub enum Done<F, N> {
    File(PathBuf, F, io::Result<Digest>),
    Note(N),
}

/// An item that has been listed and not yet reported.
enum Slot<F, N> {
    File(F, Option<Finished>),
    Note(N),
}

#[derive(Default)]
struct Queues {
    waiting: VecDeque<Task>,
    finished: Vec<Finished>,
    /// Tasks that wait or are in some thread's lanes.
    unfinished: usize,
    closed: bool,
}

pub struct Pool<'a> {
    bar: &'a ProgressBar,
    threads: usize,
    lanes_per_thread: usize,
    queues: Mutex<Queues>,
    has_waiting: Condvar,
    has_finished: Condvar,
}

impl<'a> Pool<'a> {
    pub fn new(threads: usize, bar: &'a ProgressBar) -> Self {
        let budget = open_file_budget();
        let threads = threads.min(budget);
        let lanes_per_thread = (budget / threads).min(MAX_LANES);
        let (queues, has_waiting, has_finished) = Default::default();
        Self { bar, threads, lanes_per_thread, queues, has_waiting, has_finished }
    }

    /// Calls `report` for each item in order, until it fails.
    pub fn run<F, N>(
        self,
        items: impl Iterator<Item = Item<F, N>>,
        printer: &mut Printer<'_>,
        report: impl FnMut(&mut Printer<'_>, Done<F, N>) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        thread::scope(|scope| {
            let _closer = Closer(&self);
            for _ in 1..self.threads {
                // If the system refuses a thread, the others do its share.
                _ = thread::Builder::new().spawn_scoped(scope, || self.help());
            }
            self.lead(items.fuse(), printer, report)
        })
    }

    fn lead<F, N>(
        &self,
        mut items: impl Iterator<Item = Item<F, N>>,
        printer: &mut Printer<'_>,
        mut report: impl FnMut(&mut Printer<'_>, Done<F, N>) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let mut lanes = Lanes::new(self.lanes_per_thread, self.bar);
        let mut window = Window { slots: VecDeque::new(), first_ticket: 0 };
        let mut paused = false;
        loop {
            if !paused {
                paused = self.list(&mut items, &mut window);
            }
            if window.slots.is_empty() {
                printer.flush()?;
                if !std::mem::take(&mut paused) {
                    return Ok(());
                }
                continue;
            }

            let mut finished = lanes.advance();
            let mut queues = self.exchange(&mut lanes, &mut finished);
            if lanes.is_empty() && queues.finished.is_empty() && queues.unfinished > 0 {
                drop(queues);
                printer.flush()?;
                let nothing_new = |queues: &mut Queues| queues.finished.is_empty();
                queues = self.has_finished.wait_while(self.lock(), nothing_new).expect(UNPOISONED);
            }
            finished.append(&mut queues.finished);
            drop(queues);
            finished.into_iter().for_each(|finished| window.record(finished));

            while let Some(slot) = window.pop_ready() {
                let done = match slot {
                    Slot::File(context, finished) => {
                        let Finished { path, algorithm, digest, .. } =
                            finished.expect("the slot is ready");
                        let digest = match digest {
                            Some(digest) => digest,
                            None => {
                                printer.flush()?;
                                lanes::hash_alone(algorithm, &path, self.bar)
                            }
                        };
                        Done::File(path, context, digest)
                    }
                    Slot::Note(note) => Done::Note(note),
                };
                report(printer, done)?;
            }
            printer.flush_if_due()?;
        }
    }

    /// Fills the window, and returns whether a pause came first.
    fn list<F, N>(
        &self,
        items: &mut impl Iterator<Item = Item<F, N>>,
        window: &mut Window<F, N>,
    ) -> bool {
        let (mut tasks, mut paused) = (Vec::new(), false);
        for item in items.take(WINDOW - window.slots.len()) {
            match item {
                Item::File { path, algorithm, is_regular, context } => {
                    let ticket = window.first_ticket + window.slots.len() as u64;
                    tasks.push(Task { ticket, path, algorithm, is_regular });
                    window.slots.push_back(Slot::File(context, None));
                }
                Item::Note(note) => window.slots.push_back(Slot::Note(note)),
                Item::Pause => {
                    paused = true;
                    break;
                }
            }
        }
        if !tasks.is_empty() {
            let mut queues = self.lock();
            queues.unfinished += tasks.len();
            queues.waiting.extend(tasks);
            drop(queues);
            self.has_waiting.notify_all();
        }
        paused
    }

    fn help(&self) {
        let mut lanes = Lanes::new(self.lanes_per_thread, self.bar);
        loop {
            let mut finished = lanes.advance();
            let any_finished = !finished.is_empty();
            let mut queues = self.exchange(&mut lanes, &mut finished);
            if any_finished {
                self.has_finished.notify_one();
            }
            if lanes.is_empty() {
                let no_work = |queues: &mut Queues| queues.waiting.is_empty() && !queues.closed;
                queues = self.has_waiting.wait_while(queues, no_work).expect(UNPOISONED);
            }
            if queues.closed {
                return;
            }
        }
    }

    /// Hands in what a thread has finished, and refills its lanes. It gets no more than its
    /// share, so that a few large files spread over all threads.
    fn exchange(&self, lanes: &mut Lanes<'_>, done: &mut Vec<Finished>) -> MutexGuard<'_, Queues> {
        let mut queues = self.lock();
        queues.unfinished -= done.len();
        queues.finished.append(done);
        let share = queues.unfinished.div_ceil(self.threads).min(self.lanes_per_thread);
        let count = share.saturating_sub(lanes.len()).min(queues.waiting.len());
        lanes.extend(queues.waiting.drain(..count));
        queues
    }

    fn lock(&self) -> MutexGuard<'_, Queues> {
        self.queues.lock().expect(UNPOISONED)
    }
}

/// Sends the other threads home, however the calling thread leaves.
struct Closer<'a>(&'a Pool<'a>);

impl Drop for Closer<'_> {
    fn drop(&mut self) {
        self.0.lock().closed = true;
        self.0.has_waiting.notify_all();
    }
}

/// The unreported items, numbered by their tickets.
struct Window<F, N> {
    slots: VecDeque<Slot<F, N>>,
    first_ticket: u64,
}

impl<F, N> Window<F, N> {
    fn record(&mut self, finished: Finished) {
        let index = (finished.ticket - self.first_ticket) as usize;
        if let Slot::File(_, place) = &mut self.slots[index] {
            *place = Some(finished);
        }
    }

    fn pop_ready(&mut self) -> Option<Slot<F, N>> {
        let slot = self.slots.pop_front_if(|slot| !matches!(slot, Slot::File(_, None)))?;
        self.first_ticket += 1;
        Some(slot)
    }
}
