//! Cuts messages into the segments of a chained buffer.

use combcrypt::{Buffer, Job, Segment};
use combcrypt_catalog::Direction::{Decrypt, Encrypt};
use combcrypt_catalog::Key;
use fastrand::Rng;

use crate::Trial;

/// Lengths that add up to `len`: empty ones, tiny ones, whole blocks and any others.
pub fn lengths(mut len: usize, seed: u64) -> Vec<usize> {
    let (mut rng, mut lengths) = (Rng::with_seed(seed), Vec::new());
    while len > 0 || rng.bool() {
        let choices = [0, rng.usize(..20), 16 * rng.usize(..40), 256, rng.usize(..=len), len];
        lengths.push(choices[rng.usize(..choices.len())].min(len));
        len -= lengths[lengths.len() - 1];
    }
    lengths
}

/// Segments that lie one after another in `output`, in place unless there is an `input`.
pub(crate) fn cut<'a>(
    mut input: Option<&'a [u8]>,
    mut output: &'a mut [u8],
    seed: u64,
) -> Vec<Segment<'a>> {
    let lengths = lengths(output.len(), seed);
    let segment = |len| {
        let output = output.split_off_mut(..len).expect("lengths that add up");
        match input.as_mut().and_then(|input| input.split_off(..len)) {
            Some(input) => Segment::separate(input, output).expect("equal lengths"),
            None => Segment::in_place(output),
        }
    };
    lengths.into_iter().map(segment).collect()
}

/// The trial's job on a chained buffer.
pub fn job<'a>(
    trial: &Trial<'a>,
    nonce: &'a [u8],
    aad: &'a [u8],
    segments: &'a mut [Segment<'_>],
    suffix: &'a [u8],
    tag: &'a mut [u8],
) -> Job<'a> {
    let buffer = Buffer::chained(segments);
    match (trial.key, trial.direction) {
        (Key::Aead(key), Encrypt) => key.seal_job(nonce, aad, buffer, tag),
        (Key::Aead(key), Decrypt) => key.open_job(nonce, aad, buffer, tag),
        (Key::CbcHmac(key), Encrypt) => key.seal_job(nonce, aad, buffer, suffix, tag),
        (Key::CbcHmac(key), Decrypt) => key.open_job(nonce, aad, buffer, suffix, tag),
        (Key::CtrHmac(key), Encrypt) => key.seal_job(nonce, aad, buffer, suffix, tag),
        (Key::CtrHmac(key), Decrypt) => key.open_job(nonce, aad, buffer, suffix, tag),
        (Key::Cipher(key), _) => key.encrypt_job(nonce, buffer),
        (key, _) => panic!("{} has no job on a buffer here", key.algorithm()),
    }
}
