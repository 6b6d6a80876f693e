//! The streams of all families behind one type.

use std::ops::DerefMut;

use combcrypt::{Buffer, Config, Job, hash, hazmat, mac};
use combcrypt_catalog::Direction::{self, Decrypt, Encrypt};
use combcrypt_catalog::{Algorithm, Key, Kind};

use crate::sizes::mode;
use crate::trial::Verdict;
use crate::{Backend, Case, Form, Misaligned, Staged, Trial, verify_all};

/// A message in pieces.
pub enum Stream<'k> {
    Cipher(hazmat::Stream<&'k hazmat::Key>),
    Mac(mac::Stream<&'k mac::Key>),
    Hash(hash::Stream),
}

/// Whether an algorithm takes messages in pieces.
pub fn has_streams(algorithm: Algorithm) -> bool {
    matches!(algorithm.kind(), Kind::Cipher | Kind::Mac | Kind::Hash)
        && !matches!(mode(algorithm), "xts" | "ccm-star-no-tag")
}

/// Whether a case can be cut into pieces.
pub fn can_be_cut(case: &Case) -> bool {
    let lacks_nonce = case.nonce.len() != case.algorithm.nonce_len();
    has_streams(case.algorithm)
        && case.form == Form::Plain
        && case.failure.is_none()
        && !lacks_nonce
}

impl<'k> Stream<'k> {
    /// Begins a stream, for an algorithm that [has them](has_streams).
    pub fn new(key: &'k Key, nonce: &[u8], direction: Direction) -> Self {
        let cipher = |stream: Result<_, _>| Self::Cipher(stream.expect("a right nonce"));
        match (key, direction) {
            (Key::Cipher(key), Encrypt) => cipher(hazmat::Stream::encrypting(key, nonce)),
            (Key::Cipher(key), Decrypt) => cipher(hazmat::Stream::decrypting(key, nonce)),
            (Key::Mac(key), _) => Self::Mac(mac::Stream::new(key)),
            (Key::Hash(algorithm), _) => Self::Hash(hash::Stream::new(algorithm)),
            _ => panic!("{} has no streams", key.algorithm()),
        }
    }

    /// A job for the next piece. A cipher works in place, unless it is given an `output`.
    pub fn update_job<'a>(
        &'a mut self,
        piece: &'a mut [u8],
        output: Option<&'a mut [u8]>,
    ) -> Job<'a> {
        match (self, output) {
            (Self::Cipher(stream), None) => stream.update_job(Buffer::in_place(piece)),
            (Self::Cipher(stream), Some(out)) => stream.update_job(Buffer::separate(piece, out)),
            (Self::Mac(stream), _) => stream.update_job(piece),
            (Self::Hash(stream), _) => stream.update_job(piece),
        }
    }

    /// The job that writes or checks the tag, if there is one.
    pub fn end_job<'a>(&'a mut self, direction: Direction, tag: &'a mut [u8]) -> Option<Job<'a>> {
        match (self, direction) {
            (Self::Cipher(_), _) => None,
            (Self::Mac(stream), Encrypt) => Some(stream.sign_job(tag)),
            (Self::Mac(stream), Decrypt) => Some(stream.verify_job(tag)),
            (Self::Hash(stream), _) => Some(stream.digest_job(tag)),
        }
    }
}

/// Advances all trials together, piece by piece.
///
/// `piece_len(trial, round)` proposes each length. It is rounded down to whole blocks,
/// and cut at the end of the message.
pub fn run_pieces<B: DerefMut<Target = [u8]>>(
    config: &Config,
    staged: &mut [Staged<'_, B>],
    mut piece_len: impl FnMut(usize, usize) -> usize,
) -> Vec<Verdict> {
    let begun = staged.iter().map(|it| Stream::new(it.trial.key, &it.nonce, it.trial.direction));
    let mut streams: Vec<_> = begun.collect();
    let mut rest: Vec<_> = staged.iter().map(|it| 0..it.trial.texts().0.len()).collect();
    let mut results = vec![Ok(0); staged.len()];
    let add = |sum: &mut Verdict, job: &Job<'_>| *sum = sum.and_then(|sum| Ok(sum + job.result()?));
    for round in 0.. {
        let mut jobs = Vec::new();
        for (index, (staged, stream)) in staged.iter_mut().zip(&mut streams).enumerate() {
            let (rest, algorithm) = (&mut rest[index], staged.trial.case.algorithm);
            let len = piece_len(index, round).min(rest.len());
            let piece = rest.start..rest.start + len - len % algorithm.block_len();
            rest.start = piece.end;
            jobs.push(if staged.input.is_empty() {
                stream.update_job(&mut staged.output[piece], None)
            } else {
                let output = algorithm.encrypts().then(|| &mut staged.output[piece.clone()]);
                stream.update_job(&mut staged.input[piece], output)
            });
        }
        let _each_job_has_its_result = config.run(&mut jobs);
        results.iter_mut().zip(&jobs).for_each(|(sum, job)| add(sum, job));
        if rest.iter().all(|rest| rest.is_empty()) {
            break;
        }
    }
    let ends = staged.iter_mut().zip(&mut streams).enumerate().filter_map(|(at, (it, stream))| {
        Some((at, stream.end_job(it.trial.direction, &mut it.tag)?))
    });
    let (places, mut jobs): (Vec<_>, Vec<_>) = ends.unzip();
    let _each_job_has_its_result = config.run(&mut jobs);
    places.into_iter().zip(&jobs).for_each(|(at, job)| add(&mut results[at], job));
    results
}

/// Like [`run_pieces`]. Panics on any wrong result, naming the back end.
#[track_caller]
pub fn check_pieces(
    backend: &Backend,
    trials: &[Trial<'_>],
    piece_len: impl FnMut(usize, usize) -> usize,
) {
    let mut staged: Vec<_> = trials.iter().map(|trial| trial.stage(Misaligned::new)).collect();
    let results = run_pieces(&backend.config, &mut staged, piece_len);
    if let Err(error) = verify_all(&staged, &results) {
        panic!("on {backend}, in pieces, {error}");
    }
}
