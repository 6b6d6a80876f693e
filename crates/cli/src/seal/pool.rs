//! Spreads the files over threads.
//!
//! A thread takes a run of files, which are mostly in one directory, so that threads seldom
//! wait for one another in the file system. It reads the short ones whole and runs them as a
//! batch. It puts the long ones in a queue, from which each thread takes one at a time, so that
//! a few long files keep all threads busy. No thread holds more than two files open.

use std::collections::VecDeque;
use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::ops::Range;
use std::sync::{Condvar, Mutex, MutexGuard};
use std::thread;

use indicatif::ProgressBar;

use super::cipher::Cipher;
use super::layout::{Layout, Task};
use super::tasks::{Listed, Tasks};
use crate::reading::fill;
use crate::screen::Failures;

const RUN: usize = 64;
/// A file with at least this many bytes is long.
const LONG: usize = 128 << 10;
/// A batch runs once it has this many bytes, while they are still in the cache.
const BATCH: usize = 256 << 10;
const UNPOISONED: &str = "no thread panics while it holds the lock";

/// Runs all tasks, and reports those that fail.
pub fn run<'a>(
    tasks: &mut Tasks<'a>,
    threads: usize,
    cipher: Cipher<'a>,
    layout: &'a Layout<'a>,
    bar: &'a ProgressBar,
    failures: &'a Failures<'a>,
) {
    let queues = Mutex::new(Queues { tasks, long: VecDeque::new(), runs_under_way: 0 });
    let pool = Pool { cipher, layout, bar, failures, queues, has_changed: Condvar::new() };
    thread::scope(|scope| {
        for _ in 1..threads {
            // If the system refuses a thread, the others do its share.
            _ = thread::Builder::new().spawn_scoped(scope, || pool.work());
        }
        pool.work();
    });
}

struct Pool<'t, 'a> {
    cipher: Cipher<'a>,
    layout: &'a Layout<'a>,
    bar: &'a ProgressBar,
    failures: &'a Failures<'a>,
    queues: Mutex<Queues<'t, 'a>>,
    has_changed: Condvar,
}

struct Queues<'t, 'a> {
    tasks: &'t mut Tasks<'a>,
    long: VecDeque<Task>,
    /// Each of these may still add to `long`.
    runs_under_way: usize,
}

/// Short files that have been read.
struct Batch {
    files: Vec<(Task, Metadata, Range<usize>)>,
    inputs: Vec<u8>,
    outputs: Vec<u8>,
}

impl<'t, 'a> Pool<'t, 'a> {
    fn work(&self) {
        let mut batch =
            Batch { files: Vec::new(), inputs: vec![0; BATCH + LONG], outputs: Vec::new() };
        let mut queues = self.lock();
        loop {
            if let Some(task) = queues.long.pop_front() {
                drop(queues);
                self.run_long(&task).unwrap_or_else(|error| self.report(&task, error));
                queues = self.lock();
                continue;
            }
            let mut run = Vec::with_capacity(RUN);
            let Queues { tasks, long, .. } = &mut *queues;
            for listed in tasks.take(RUN) {
                match listed {
                    Listed::File(task) => run.push(task),
                    // One writer may feed several pipes in turn, so they keep their order.
                    Listed::Pipe(task) => long.push_back(task),
                }
            }
            if !run.is_empty() {
                queues.runs_under_way += 1;
                drop(queues);
                let long = self.run_short(run, &mut batch);
                queues = self.lock();
                queues.runs_under_way -= 1;
                queues.long.extend(long);
                self.has_changed.notify_all();
            } else if queues.long.is_empty() {
                if queues.runs_under_way == 0 {
                    return;
                }
                queues = self.has_changed.wait(queues).expect(UNPOISONED);
            }
        }
    }

    fn lock(&self) -> MutexGuard<'_, Queues<'t, 'a>> {
        self.queues.lock().expect(UNPOISONED)
    }

    fn report(&self, task: &Task, error: anyhow::Error) {
        self.failures.report(&task.input, self.layout.explain(task, error));
    }

    fn run_long(&self, task: &Task) -> anyhow::Result<()> {
        let mut input = File::open(&task.input)?;
        let mut output = self.layout.create(task, &input.metadata()?)?;
        self.cipher.stream(&mut input, |bytes| output.write(bytes), self.bar)?;
        output.finish()
    }

    /// Returns the tasks that turned out to be long.
    fn run_short(&self, tasks: Vec<Task>, batch: &mut Batch) -> Vec<Task> {
        let (mut long, mut used) = (Vec::new(), 0);
        for task in tasks {
            match read_short(&task, &mut batch.inputs[used..][..LONG]) {
                Ok(Some((metadata, len))) => {
                    batch.files.push((task, metadata, used..used + len));
                    used += len;
                }
                Ok(None) => long.push(task),
                Err(error) => self.failures.report(&task.input, error),
            }
            if used > BATCH {
                self.flush(batch);
                used = 0;
            }
        }
        self.flush(batch);
        long
    }

    fn flush(&self, batch: &mut Batch) {
        let inputs = Vec::from_iter(batch.files.iter().map(|(.., at)| &batch.inputs[at.clone()]));
        self.bar.inc(inputs.iter().map(|input| input.len() as u64).sum());
        let outputs = self.cipher.batch(&inputs, &mut batch.outputs);
        for (index, (task, metadata, _)) in batch.files.drain(..).enumerate() {
            let write = || {
                let bytes = outputs.as_ref().map_err(|error| anyhow::anyhow!("{error:#}"))?[index]?;
                self.layout.write(&task, &metadata, bytes)
            };
            write().unwrap_or_else(|error| self.report(&task, error));
        }
    }
}

/// Reads a whole file and returns its length, or `None` if it would fill `buffer`.
fn read_short(task: &Task, buffer: &mut [u8]) -> io::Result<Option<(Metadata, usize)>> {
    let mut file = File::open(&task.input)?;
    let metadata = file.metadata()?;
    if metadata.len() >= buffer.len() as u64 {
        return Ok(None);
    }
    // A read that stops at the file's size, with room to spare, has met the end.
    let mut len = file.read(buffer)?;
    if len as u64 != metadata.len() {
        len += fill(&mut file, &mut buffer[len..])?;
    }
    Ok((len < buffer.len()).then_some((metadata, len)))
}
