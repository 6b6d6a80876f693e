//! One thread's files: reads a piece of each, and hashes the pieces as one batch.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use combcrypt::Job;
use combcrypt::hash::{Algorithm, Stream};
use indicatif::ProgressBar;

use crate::reading::{Buffers, fill};
use crate::text;

const PIECE: usize = 32 << 10;
const ANY_LENGTH: &str = "a hash takes any message";

/// A digest of any of the hashes, followed by zeros.
pub type Digest = [u8; 64];

pub struct Task {
    pub ticket: u64,
    pub path: PathBuf,
    pub algorithm: &'static Algorithm,
    pub is_regular: bool,
}

pub struct Finished {
    pub ticket: u64,
    pub path: PathBuf,
    pub algorithm: &'static Algorithm,
    /// `None` for a pipe or the like, which is left unopened for [`hash_alone`]: its writer
    /// may expect earlier arguments to be read first.
    pub digest: Option<io::Result<Digest>>,
}

impl Task {
    fn finish(self, digest: Option<io::Result<Digest>>) -> Finished {
        Finished { ticket: self.ticket, path: self.path, algorithm: self.algorithm, digest }
    }
}

struct Lane {
    task: Task,
    /// Only for a file longer than one piece. The others are hashed as whole messages.
    long: Option<(File, Stream)>,
    digest: Digest,
}

impl Lane {
    /// Reads the next piece, and returns its length; `None` if the file is not regular.
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<Option<usize>> {
        if let Some((file, _)) = &mut self.long {
            return fill(file, buffer).map(Some);
        }
        let Task { path, algorithm, is_regular, .. } = &self.task;
        if !is_regular && (text::is_stdin(path) || !path.metadata()?.is_file()) {
            return Ok(None);
        }
        let mut file = File::open(path)?;
        let len = fill(&mut file, buffer)?;
        self.long = (len == PIECE).then(|| (file, Stream::new(algorithm)));
        Ok(Some(len))
    }
}

pub struct Lanes<'a> {
    bar: &'a ProgressBar,
    buffers: Buffers,
    lanes: Vec<Lane>,
}

impl<'a> Lanes<'a> {
    pub fn new(width: usize, bar: &'a ProgressBar) -> Self {
        Self { bar, buffers: Buffers::new(width, PIECE), lanes: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.lanes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.lanes.is_empty()
    }

    /// Adds files, up to the width.
    pub fn extend(&mut self, tasks: impl Iterator<Item = Task>) {
        self.lanes.extend(tasks.map(|task| Lane { task, long: None, digest: [0; _] }));
    }

    /// Advances each file by a piece, and returns those that ended or failed.
    pub fn advance(&mut self) -> Vec<Finished> {
        let mut finished = Vec::with_capacity(self.len());
        let mut pieces: Vec<(Lane, &[u8])> = Vec::with_capacity(self.len());
        for (mut lane, buffer) in self.lanes.drain(..).zip(self.buffers.iter_mut()) {
            match lane.read(buffer) {
                Ok(Some(len)) => pieces.push((lane, &buffer[..len])),
                Ok(None) => finished.push(lane.task.finish(None)),
                Err(error) => finished.push(lane.task.finish(Some(Err(error)))),
            }
        }
        self.bar.inc(pieces.iter().map(|(_, piece)| piece.len() as u64).sum());

        run(pieces.iter_mut().map(|(lane, piece)| match &mut lane.long {
            Some((_, stream)) => stream.update_job(piece),
            None => {
                let algorithm = lane.task.algorithm;
                algorithm.digest_job(piece, &mut lane.digest[..algorithm.digest_len()])
            }
        }));
        run(pieces.iter_mut().filter(|(_, piece)| piece.len() < PIECE).filter_map(|(lane, _)| {
            let digest_len = lane.task.algorithm.digest_len();
            Some(lane.long.as_mut()?.1.digest_job(&mut lane.digest[..digest_len]))
        }));

        for (lane, piece) in pieces {
            if piece.len() == PIECE {
                self.lanes.push(lane);
            } else {
                finished.push(lane.task.finish(Some(Ok(lane.digest))));
            }
        }
        finished
    }
}

fn run<'a>(jobs: impl Iterator<Item = Job<'a>>) {
    combcrypt::run(&mut jobs.collect::<Vec<_>>()).expect(ANY_LENGTH);
}

/// Hashes standard input, a pipe or a device.
pub fn hash_alone(
    algorithm: &'static Algorithm,
    path: &Path,
    bar: &ProgressBar,
) -> io::Result<Digest> {
    let (mut input, mut buffer) = (text::open(path)?, vec![0; PIECE]);
    let (mut stream, mut digest) = (Stream::new(algorithm), [0; _]);
    loop {
        let len = fill(&mut input, &mut buffer)?;
        stream.update(&buffer[..len]).expect(ANY_LENGTH);
        bar.inc(len as u64);
        if len < PIECE {
            stream.digest(&mut digest[..algorithm.digest_len()]).expect(ANY_LENGTH);
            return Ok(digest);
        }
    }
}
