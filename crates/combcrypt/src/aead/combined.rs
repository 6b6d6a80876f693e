//! Sealed messages whose tag lies in the same buffer as their ciphertext.

use super::{AES_128_SIV, Key};
use crate::arch::{Buffer, Bytes, Output, Shape, Span};
use crate::batch::job;
use crate::batch::view::AeadJob;
use crate::batch::{Config, Job};
use crate::error::{Error, error, require};
use crate::modes::stand_in::run_stand_ins;

impl Key {
    /// Like [`seal_job`](Self::seal_job), with the tag appended to the ciphertext. AES-SIV puts
    /// it [first](super::Algorithm::tag_comes_first), as its standard does.
    ///
    /// The output needs [`tag_len`](Self::tag_len) bytes more than the input, and the job's
    /// [result](Job::result) is the length of both. The buffer cannot be chained.
    ///
    /// ```
    /// use combcrypt::{Buffer, aead};
    ///
    /// let key = aead::Key::new(&aead::AES_128_GCM, &[7; 16])?;
    /// let (nonce, mut packet) = ([1; 12], [0; 64]);
    /// let len = key.seal_combined(&nonce, b"header", Buffer::separate(b"hello", &mut packet))?;
    /// assert_eq!(len, 5 + 16);
    ///
    /// let len = key.open_combined(&nonce, b"header", Buffer::in_place(&mut packet[..len]))?;
    /// assert_eq!(&packet[..len], b"hello");
    /// # Ok::<(), combcrypt::Error>(())
    /// ```
    #[inline]
    pub fn seal_combined_job<'a>(
        &'a self,
        nonce: &'a [u8],
        aad: &'a [u8],
        buffer: Buffer<'a>,
    ) -> Job<'a> {
        let first = self.algorithm.tag_comes_first();
        let operation = if first { seal_tag_first } else { self.algorithm.seal };
        let job = Job::reading(operation, &self.secret, Bytes::EMPTY);
        fill(job.with_nonce(nonce).with_aad(aad), buffer, |job, input, output| {
            let (len, room) = (input.len() + self.tag_len(), output.len());
            require!(
                len <= room,
                OutputLength,
                "an output needs as many bytes as the message and its tag",
                room
            )?;
            let tag = output.take(len).skip(input.len());
            Ok(job.with_span(Span { input, output }).writing_tag(tag).yielding(len))
        })
    }

    /// Like [`open_job`](Self::open_job), for what [`seal_combined_job`](Self::seal_combined_job)
    /// sealed.
    ///
    /// The output needs room for the message alone, whose length is the job's
    /// [result](Job::result). A wrong tag zeroes that much of it.
    #[inline]
    pub fn open_combined_job<'a>(
        &'a self,
        nonce: &'a [u8],
        aad: &'a [u8],
        buffer: Buffer<'a>,
    ) -> Job<'a> {
        let first = self.algorithm.tag_comes_first();
        let operation = if first { open_tag_first } else { self.algorithm.open };
        let job = Job::reading(operation, &self.secret, Bytes::EMPTY);
        fill(job.with_nonce(nonce).with_aad(aad), buffer, |job, input, output| {
            let (given, room) = (input.len(), output.len());
            let short =
                error!(MessageLength, "a sealed message has at least the bytes of its tag", given);
            let len = given.checked_sub(self.tag_len()).ok_or(short)?;
            require!(
                len <= room,
                OutputLength,
                "an output needs as many bytes as the message",
                room
            )?;
            let (ciphertext, tag) = if first {
                (input.skip(self.tag_len()), input.take(self.tag_len()))
            } else {
                (input.take(len), input.skip(len))
            };
            let span = Span { input: ciphertext, output: output.take(len) };
            Ok(job.with_span(span).checking_tag(tag))
        })
    }

    /// Runs one [`seal_combined_job`](Self::seal_combined_job), and returns the sealed length.
    #[inline]
    pub fn seal_combined(
        &self,
        nonce: &[u8],
        aad: &[u8],
        buffer: Buffer<'_>,
    ) -> Result<usize, Error> {
        self.seal_combined_job(nonce, aad, buffer).run_alone()
    }

    /// Runs one [`open_combined_job`](Self::open_combined_job), and returns the message's length.
    #[inline]
    pub fn open_combined(
        &self,
        nonce: &[u8],
        aad: &[u8],
        buffer: Buffer<'_>,
    ) -> Result<usize, Error> {
        self.open_combined_job(nonce, aad, buffer).run_alone()
    }
}

/// Lets `split` share a buffer out among the job's arguments. If either refuses the buffer, the
/// job has failed from the start.
#[inline]
fn fill<'a>(
    job: Job<'a>,
    buffer: Buffer<'a>,
    split: impl FnOnce(Job<'a>, Bytes<'a>, Output<'a>) -> Result<Job<'a>, Error>,
) -> Job<'a> {
    let (shape, (input, output)) = (buffer.shape(), buffer.into_parts());
    let outcome = match shape {
        Shape::Chained(_) => Err(error!(Unsupported, "a chained buffer needs a separate tag")),
        // The buffer is in place, and its input has been cut to fit.
        Shape::Short if input.len() <= output.len() => {
            Err(error!(OutputLength, "an output needs as many bytes as its input", output.len()))
        }
        _ => split(job, input, output),
    };
    outcome.unwrap_or_else(Job::failed)
}

/// Seals with the tag at the end, then moves it to the front. SIV's operations serve every
/// key size.
fn seal_tag_first(jobs: &mut [Job<'_>], config: &Config) {
    job::wrap(
        jobs,
        config,
        |_| Ok(Some(AES_128_SIV.seal)),
        |job| {
            let job = AeadJob::of(job);
            let (sealed, len) = (job.output().as_bytes(), job.input().len());
            let tag = sealed.block(len);
            job.output().skip(16).copy_from(sealed.take(len));
            job.output().set_block(0, tag);
        },
    );
}

/// In place, the message will cover the tag. So this saves the tag, moves the ciphertext to the
/// output and opens it there.
fn open_tag_first(jobs: &mut [Job<'_>], config: &Config) {
    run_stand_ins(
        jobs,
        config,
        AES_128_SIV.open,
        |job| Ok(job.given_tag()),
        |mut job, tag| {
            let Span { input, output } = AeadJob::of(&job).span();
            output.copy_from(input);
            job.read_output(output.len());
            job.checking_tag(tag)
        },
    );
}
