//! PKCS#7 padding around ECB or CBC (RFC 5652, section 6.3): 1 to 16 bytes, each holding
//! their count.

use std::hint::black_box;

use crate::arch::{Block, Span, declassify, wipe};
use crate::batch::job::{self, Operation};
use crate::batch::view::CipherJob;
use crate::batch::{Config, Job};
use crate::error::{Error, error, require};

/// Pads each message in its output, and encrypts it there with `cipher`. `check` is that
/// cipher's, so that nothing is written for a job that it would refuse.
pub(crate) fn encrypt(
    jobs: &mut [Job<'_>],
    config: &Config,
    check: fn(&CipherJob<'_>) -> Result<(), Error>,
    cipher: Operation,
) {
    let pad = |job: &mut Job<'_>| {
        let Span { input: message, output } = CipherJob::of(job).span();
        let room = output.len();
        let count = 16 - message.len() % 16;
        require!(
            message.len() + count <= room,
            OutputLength,
            "a padded message needs an output that reaches the next multiple of 16 bytes",
            room
        )?;
        let padded = output.take(message.len() + count);
        job.read_output(padded.len());
        check(CipherJob::of(job))?;
        padded.copy_from(message);
        padded.skip(message.len()).fill(count as u8);
        Ok(Some(cipher))
    };
    job::wrap(jobs, config, pad, |job| job.settle(Ok(CipherJob::of(job).input().len())));
}

/// Decrypts with `cipher`, and reports each message's length without its padding.
pub(crate) fn decrypt(jobs: &mut [Job<'_>], config: &Config, cipher: Operation) {
    let check = |job: &mut Job<'_>| {
        require!(
            !CipherJob::of(job).input().is_empty(),
            MessageLength,
            "a padded ciphertext has at least 16 bytes",
            0
        )?;
        Ok(Some(cipher))
    };
    let unpad = |job: &mut Job<'_>| {
        let job = CipherJob::of(job);
        let len = job.input().len();
        match declassify(padding_len(job.output().as_bytes().block(len - 16))) {
            0 => job.reject(error!(Padding, "the padding is wrong")),
            count => job.succeed_with(len - count),
        }
    };
    wipe::leaving_no_trace(|| job::wrap(jobs, config, check, unpad));
}

/// The number of padding bytes that end `last`, or 0 if they are wrong, in constant time.
fn padding_len(last: Block) -> usize {
    let bytes = last.bytes();
    let count = i16::from(bytes[15]);
    // The sign of a difference, spread by a shift, stands in for each comparison.
    let mut wrong = (16i16.wrapping_sub(count) >> 15) & 0xff;
    for (from_end, &byte) in (0i16..).zip(bytes.iter().rev()) {
        let is_padding = black_box(from_end.wrapping_sub(count) >> 15);
        wrong |= is_padding & (i16::from(byte) ^ count);
    }
    (count & black_box(wrong.wrapping_sub(1) >> 15)) as usize
}
