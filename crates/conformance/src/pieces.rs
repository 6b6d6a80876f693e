//! The streams of all families behind one type.

use combcrypt::{Buffer, Job, hazmat, mac};
use combcrypt_catalog::Direction::{self, Decrypt, Encrypt};
use combcrypt_catalog::{Algorithm, Key, Kind};

use crate::sizes::mode;
use crate::{Backend, Case, Form, Trial};

/// A message in pieces.
pub enum Stream<'k> {
    Cipher(hazmat::Stream<'k>),
    Mac(mac::Stream<'k>),
    //HASH
}

/// Whether an algorithm takes messages in pieces.
pub fn has_streams(algorithm: Algorithm) -> bool {
    matches!(algorithm.kind(), Kind::Cipher | Kind::Mac | Kind::Hash) && mode(algorithm) != "xts"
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
        }
    }

    /// The job that writes or checks the tag, if there is one.
    pub fn end_job<'a>(&'a mut self, direction: Direction, tag: &'a mut [u8]) -> Option<Job<'a>> {
        match (self, direction) {
            (Self::Cipher(_), _) => None,
            (Self::Mac(stream), Encrypt) => Some(stream.sign_job(tag)),
            (Self::Mac(stream), Decrypt) => Some(stream.verify_job(tag)),
        }
    }
}

/// Advances all trials together, piece by piece, and panics on any wrong result.
///
/// `piece_len(trial, round)` proposes each length. It is rounded down to whole blocks,
/// and cut at the end of the message.
pub fn check_pieces(
    backend: &Backend,
    trials: &[Trial<'_>],
    mut piece_len: impl FnMut(usize, usize) -> usize,
) {
    let mut staged: Vec<_> = trials.iter().map(|trial| trial.stage(<[u8]>::to_vec)).collect();
    let begun = trials.iter().map(|it| Stream::new(it.key, &it.case.nonce, it.direction));
    let mut streams: Vec<_> = begun.collect();
    let mut rest: Vec<_> = trials.iter().map(|trial| 0..trial.texts().0.len()).collect();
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
        backend.config.run(&mut jobs).unwrap_or_else(|error| panic!("on {backend}, {error}"));
        if rest.iter().all(|rest| rest.is_empty()) {
            break;
        }
    }
    let ends = staged.iter_mut().zip(&mut streams);
    let ends = ends.filter_map(|(it, stream)| stream.end_job(it.trial.direction, &mut it.tag));
    let verdict = backend.config.run(&mut ends.collect::<Vec<_>>());
    for staged in &staged {
        let verified = staged.verify(Ok(staged.trial.texts().1.len()));
        verified.unwrap_or_else(|error| panic!("on {backend}, in pieces, {error}"));
    }
    verdict.unwrap_or_else(|error| panic!("on {backend}, at the end of streams, {error}"));
}
