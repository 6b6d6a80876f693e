//! SIV with a list of strings in place of associated data and a nonce.

use super::Key;
use crate::arch::Buffer;
use crate::batch::Job;
use crate::batch::job::{Extra, Operation};
use crate::error::{Error, error};

impl Key {
    #[inline]
    fn strings_job<'a>(
        &'a self,
        mut operation: Operation,
        strings: &'a [&'a [u8]],
        buffer: Buffer<'a>,
    ) -> Job<'a> {
        if !self.algorithm.takes_strings {
            operation = |jobs, _| {
                jobs[0].settle(Err(error!(Unsupported, "only AES-SIV takes a list of strings")));
            };
        }
        Job::writing(operation, &self.secret, buffer).with_extra(Extra::Strings(strings))
    }

    /// Like [`seal_job`](Self::seal_job), for AES-SIV with up to 126 strings of associated
    /// data. A nonce, if there is one, is the last of them. Empty strings count.
    ///
    /// ```
    /// use combcrypt::{Buffer, aead};
    ///
    /// let key = aead::Key::new(&aead::AES_128_SIV, &[7; 32])?;
    /// let context: [&[u8]; 2] = [b"customers", b"postcode"];
    /// let (mut field, mut tag) = (*b"2800", [0; 16]);
    /// key.seal_strings(&context, Buffer::in_place(&mut field), &mut tag)?;
    /// key.open_strings(&context, Buffer::in_place(&mut field), &tag)?;
    /// assert_eq!(&field, b"2800");
    /// # Ok::<(), combcrypt::Error>(())
    /// ```
    #[inline]
    pub fn seal_strings_job<'a>(
        &'a self,
        strings: &'a [&'a [u8]],
        buffer: Buffer<'a>,
        tag: &'a mut [u8],
    ) -> Job<'a> {
        self.strings_job(self.algorithm.seal, strings, buffer).writing_tag(tag)
    }

    /// Like [`open_job`](Self::open_job), for what [`seal_strings_job`](Self::seal_strings_job) sealed.
    #[inline]
    pub fn open_strings_job<'a>(
        &'a self,
        strings: &'a [&'a [u8]],
        buffer: Buffer<'a>,
        tag: &'a [u8],
    ) -> Job<'a> {
        self.strings_job(self.algorithm.open, strings, buffer).checking_tag(tag)
    }

    /// Runs one [`seal_strings_job`](Self::seal_strings_job).
    #[inline]
    pub fn seal_strings(
        &self,
        strings: &[&[u8]],
        buffer: Buffer<'_>,
        tag: &mut [u8],
    ) -> Result<(), Error> {
        self.seal_strings_job(strings, buffer, tag).run_alone().map(drop)
    }

    /// Runs one [`open_strings_job`](Self::open_strings_job).
    #[inline]
    pub fn open_strings(
        &self,
        strings: &[&[u8]],
        buffer: Buffer<'_>,
        tag: &[u8],
    ) -> Result<(), Error> {
        self.open_strings_job(strings, buffer, tag).run_alone().map(drop)
    }
}
