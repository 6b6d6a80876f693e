//! Encrypt-then-MAC on chained buffers.
//!
//! The cipher and HMAC can both take a message in pieces. So each job gets the state of a stream,
//! on the stack, and a batch advances in rounds that hand over one piece of every message:
//!
//! ```text
//! cipher  span 1    seam      span 2    seam      span 3
//! HMAC    aad       IV        segment 1 segment 2 segment 3 suffix, and the tag
//! ```

use std::iter::Peekable;

use arrayvec::ArrayVec;

use super::Algorithm;
use crate::arch::{Bytes, Cursor, Segments, Span, wipe};
use crate::batch::job::{Extra, Operation};
use crate::batch::pieces::Progress;
use crate::batch::view::AeadJob;
use crate::batch::{Config, Job};
use crate::error::{Error, require};
use crate::mac;
use crate::modes::check_iv_len;

/// Enough to fill the lanes, and few enough for the stack.
const AT_ONCE: usize = 16;

const CHECKED: &str = "the arguments of the whole job were checked";

/// A cipher and an HMAC. The cipher's operations serve every key size.
pub(super) struct Pairing {
    pub cipher: &'static Algorithm,
    pub mac: &'static mac::Algorithm,
    pub covers_nonce: bool,
}

/// A job, and how far the cipher or the HMAC has come in it.
struct Message<'j, 'a> {
    job: &'j AeadJob<'a>,
    segments: Segments<'a>,
    progress: Progress,
}

impl Message<'_, '_> {
    fn piece<'p>(&'p self, operation: Operation, input: Bytes<'p>) -> Job<'p> {
        Job::reading(operation, self.job.key(), input).with_extra(Extra::Piece(&self.progress))
    }
}

impl Pairing {
    /// Seals or opens jobs that wait with the first.
    pub fn run(&self, jobs: &[Job<'_>], config: &Config) {
        wipe::leaving_no_trace(|| {
            let jobs = AeadJob::all(jobs);
            let (waiting, seals) = (jobs[0].operation(), jobs[0].seals());
            let ours = jobs.iter().filter(|job| job.awaits(waiting) && job.seals() == seals);
            let mut messages = ArrayVec::<_, AT_ONCE>::new();
            for job in ours.take(AT_ONCE).filter(|job| job.admit(self.check(job))) {
                let segments = job.segments().unwrap_or(Segments::NONE);
                messages.push(Message { job, segments, progress: Progress::blank() });
            }
            if seals {
                apply(self.cipher.whole.encrypt, &messages, config);
                self.authenticate(&messages, |span| span.output.as_bytes(), config);
            } else {
                self.authenticate(&messages, |span| span.input, config);
                apply(self.cipher.whole.decrypt, &messages, config);
            }
        });
    }

    fn check(&self, job: &AeadJob<'_>) -> Result<(), Error> {
        check_iv_len(job.nonce().len())?;
        let len = job.message_len::<true>();
        require!(
            len.is_multiple_of(self.cipher.block_len),
            MessageLength,
            "AES-CBC takes segments that add up to a multiple of 16 bytes",
            len
        )?;
        job.check_tag_len()
    }

    /// Writes or checks each job's tag, and settles the job by the outcome.
    #[inline(always)]
    fn authenticate<'a>(
        &self,
        messages: &[Message<'_, 'a>],
        ciphertext: fn(Span<'a>) -> Bytes<'a>,
        config: &Config,
    ) {
        let mut unread = ArrayVec::<_, AT_ONCE>::new();
        for Message { job, segments, progress } in messages {
            (self.mac.begin)(job.key(), progress);
            let nonce = if self.covers_nonce { job.nonce() } else { Bytes::EMPTY };
            let parts = [job.aad(), nonce].into_iter().chain(segments.spans().map(ciphertext));
            unread.push(LastApart::new(
                parts.chain([job.suffix_of_segments()]).filter(|part| !part.is_empty()),
            ));
        }
        let mut round = ArrayVec::<_, AT_ONCE>::new();
        loop {
            for (message, parts) in messages.iter().zip(&mut unread) {
                round.extend(parts.next().map(|part| message.piece(self.mac.update, part)));
            }
            if round.is_empty() {
                break;
            }
            config.run(&mut round).expect(CHECKED);
            round.clear();
        }

        for (message, parts) in messages.iter().zip(&unread) {
            let end = message.piece(self.mac.finish, parts.last);
            round.push(end.with_aad(message.progress.held()).with_tag_of(message.job));
        }
        let _each_has_its_result = config.run(&mut round);
        for (message, end) in messages.iter().zip(&round) {
            match end.result() {
                Ok(_) => message.job.succeed_with(message.segments.len()),
                Err(error) => message.job.reject(error),
            }
        }
    }
}

/// Runs the cipher over the messages that have not failed.
#[inline(always)]
fn apply(cipher: Operation, messages: &[Message<'_, '_>], config: &Config) {
    let mut cursors = ArrayVec::<_, AT_ONCE>::new();
    for message in messages.iter().filter(|message| message.job.succeeded()) {
        message.progress.aes.set(message.job.nonce().block(0));
        cursors.push((message, Cursor::<16>::new(Span::EMPTY, Some(message.segments))));
    }
    loop {
        let mut round = ArrayVec::<_, AT_ONCE>::new();
        for (message, cursor) in &cursors {
            let span = cursor.next();
            if !span.input.is_empty() {
                round.push(message.piece(cipher, span.input).with_span(span));
            }
        }
        if round.is_empty() {
            return;
        }
        config.run(&mut round).expect(CHECKED);
    }
}

/// Gives all parts but the last, which is hashed together with HMAC's padding.
struct LastApart<'a, I: Iterator> {
    parts: Peekable<I>,
    last: Bytes<'a>,
}

impl<'a, I: Iterator<Item = Bytes<'a>>> LastApart<'a, I> {
    fn new(parts: I) -> Self {
        Self { parts: parts.peekable(), last: Bytes::EMPTY }
    }

    fn next(&mut self) -> Option<Bytes<'a>> {
        self.last = self.parts.next()?;
        self.parts.peek().map(|_| self.last)
    }
}
