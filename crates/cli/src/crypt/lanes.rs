//! The loop that reads a piece of each open file, runs them as one batch and writes them.

use std::fs::File;
use std::path::Path;

use anyhow::{anyhow, ensure};
use combcrypt::hazmat::{Key, Stream};
use combcrypt::{Buffer, Error, ErrorKind, Job};
use combcrypt_catalog::Direction::{self, Decrypt, Encrypt};
use indicatif::ProgressBar;

use super::targets::Targets;
use crate::files::output::Output;
use crate::reading::{Buffers, MAX_LANES, fill, open_file_budget};
use crate::screen::Failures;

const PIECE: usize = 64 << 10;
const BLOCK: usize = 16;

pub struct Task<'a> {
    pub path: &'a Path,
    pub iv: [u8; BLOCK],
}

/// What is done to every file.
#[derive(Clone, Copy)]
pub struct Cipher<'a> {
    pub key: &'a Key,
    pub direction: Direction,
    pub no_padding: bool,
}

/// Runs all tasks, and reports those that fail.
pub fn run<'a>(
    cipher: Cipher<'a>,
    tasks: impl Iterator<Item = Task<'a>>,
    targets: &Targets<'_>,
    bar: &ProgressBar,
    failures: &Failures<'_>,
) {
    let width = (open_file_budget() / 2).clamp(1, MAX_LANES);
    let mut buffers = Buffers::new(width, PIECE);
    let mut lanes = Vec::<Lane<'_>>::new();
    let mut tasks = tasks.map(|task| (is_pipe_or_device(task.path), task)).peekable();
    let fail = |path: &Path, error: anyhow::Error| failures.report(path, error);

    while tasks.peek().is_some() || !lanes.is_empty() {
        // One writer may feed several pipes in turn, so the next waits for the last to end.
        while lanes.len() < width
            && let Some((is_pipe, task)) =
                tasks.next_if(|(is_pipe, _)| !is_pipe || lanes.iter().all(|lane| !lane.is_pipe))
        {
            match Lane::open(cipher, &task, is_pipe, targets) {
                Ok(lane) => lanes.push(lane),
                Err(error) => fail(task.path, error),
            }
        }

        let mut reading = Vec::new();
        let mut free = buffers.iter_mut();
        for mut lane in lanes.drain(..) {
            let buffer = free.next().expect("each lane has a buffer");
            match lane.read(buffer) {
                Ok(len) => reading.push((lane, buffer, len)),
                Err(error) => fail(lane.path, error),
            }
        }
        bar.inc(reading.iter().map(|(.., len)| *len as u64).sum());

        let mut jobs: Vec<_> = reading.iter_mut().map(|(lane, b, len)| lane.job(b, *len)).collect();
        // Each job's own result is read below.
        _ = combcrypt::run(&mut jobs);
        let results: Vec<_> = jobs.iter().map(Job::result).collect();

        for ((lane, buffer, _), result) in reading.into_iter().zip(results) {
            let path = lane.path;
            match result.map_err(explain).and_then(|len| lane.write(&buffer[..len])) {
                Ok(unfinished) => lanes.extend(unfinished),
                Err(error) => fail(path, error),
            }
        }
    }
}

fn is_pipe_or_device(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| !file.is_file() && !file.is_dir())
}

fn explain(error: Error) -> anyhow::Error {
    match error.kind() {
        ErrorKind::Padding => anyhow!(
            "{error}: a wrong key, mode or IV, a damaged file, or one written without padding"
        ),
        _ => error.into(),
    }
}

/// One file under way.
struct Lane<'a> {
    key: &'a Key,
    direction: Direction,
    no_padding: bool,
    path: &'a Path,
    is_pipe: bool,
    input: File,
    output: Output,
    stream: Stream<&'a Key>,
    /// The last block of ciphertext before the current piece, or else the IV. Streams take
    /// no padding, so the last piece of a CBC file is a message of its own with this IV.
    previous: [u8; BLOCK],
    /// The same for the next piece, when decrypting.
    next_previous: [u8; BLOCK],
    /// A block that was read but kept for the next piece, since it may hold the padding.
    held: Option<[u8; BLOCK]>,
    is_last_piece: bool,
}

impl<'a> Lane<'a> {
    fn open(
        Cipher { key, direction, no_padding }: Cipher<'a>,
        task: &Task<'a>,
        is_pipe: bool,
        targets: &Targets<'_>,
    ) -> anyhow::Result<Self> {
        let iv = &task.iv[..key.algorithm().nonce_len()];
        let stream = match direction {
            Encrypt => Stream::encrypting(key, iv)?,
            Decrypt => Stream::decrypting(key, iv)?,
        };
        let input = File::open(task.path)?;
        Ok(Self {
            key,
            direction,
            no_padding,
            path: task.path,
            is_pipe,
            output: targets.create(task.path, &input)?,
            input,
            stream,
            previous: task.iv,
            next_previous: task.iv,
            held: None,
            is_last_piece: false,
        })
    }

    fn takes_blocks(&self) -> bool {
        self.key.algorithm().block_len() == BLOCK
    }

    /// Reads the next piece into `buffer`, and returns its length.
    fn read(&mut self, buffer: &mut [u8]) -> anyhow::Result<usize> {
        let start = self.held.take().map_or(0, |held| {
            buffer[..BLOCK].copy_from_slice(&held);
            BLOCK
        });
        let mut len = start + fill(&mut self.input, &mut buffer[start..])?;
        self.is_last_piece = len < buffer.len();

        if self.takes_blocks() && self.no_padding {
            ensure!(
                len.is_multiple_of(BLOCK),
                "without padding, a file must be whole blocks of 16 bytes"
            );
        } else if self.takes_blocks() && self.direction == Decrypt {
            ensure!(
                len > 0 && len.is_multiple_of(BLOCK),
                "the file is cut short or not in this mode, which gives one or more blocks of 16 bytes"
            );
            if !self.is_last_piece {
                self.held = Some(last_block(buffer));
                len -= BLOCK;
                self.next_previous = last_block(&buffer[..len]);
            }
        }
        Ok(len)
    }

    fn job<'j>(&'j mut self, buffer: &'j mut [u8], len: usize) -> Job<'j> {
        let buffer = Buffer::in_place_with_room(buffer, len);
        if !self.is_last_piece || !self.takes_blocks() || self.no_padding {
            return self.stream.update_job(buffer);
        }
        let iv = &self.previous[..self.key.algorithm().nonce_len()];
        match self.direction {
            Encrypt => self.key.encrypt_padded_job(iv, buffer),
            Decrypt => self.key.decrypt_padded_job(iv, buffer),
        }
    }

    /// Writes a finished piece, and returns the lane if its file goes on.
    fn write(mut self, piece: &[u8]) -> anyhow::Result<Option<Self>> {
        self.output.write(piece)?;
        if self.is_last_piece {
            return self.output.finish().map(|()| None);
        }
        self.previous = match self.direction {
            Encrypt => last_block(piece),
            Decrypt => self.next_previous,
        };
        Ok(Some(self))
    }
}

fn last_block(piece: &[u8]) -> [u8; BLOCK] {
    *piece.last_chunk().expect("only the last piece can be short")
}
