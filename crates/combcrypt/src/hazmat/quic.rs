//! The masks of QUIC's header protection (RFC 9001, section 5.4).
//!
//! With either cipher, a mask is the start of the keystream whose 16-byte nonce is the sample:
//! the first block of AES-CTR is the encryption of its counter block.

use super::{AES_128_CTR, AES_128_ECB, AES_192_ECB, AES_256_ECB, CHACHA20, Key};
use crate::arch::Buffer;
use crate::batch::Job;
use crate::error::{Error, error};

impl Key {
    /// A job that writes the `mask` that protects a QUIC packet's header, given the 16-byte
    /// `sample` of its ciphertext.
    ///
    /// This is the header protection key, for [`AES_128_ECB`], [`AES_256_ECB`] or [`CHACHA20`] as
    /// the cipher suite says.
    ///
    /// # Security
    ///
    /// A mask hides the packet number and authenticates nothing. Trust the unmasked header only
    /// once the packet has opened, and do not let timing show its number or the number's length.
    ///
    /// ```
    /// use combcrypt::hazmat;
    ///
    /// let key = hazmat::Key::new(&hazmat::AES_128_ECB, &[7; 16])?;
    /// let (samples, mut masks) = ([[1; 16], [2; 16]], [[0; 5]; 2]);
    /// let jobs = samples.iter().zip(&mut masks).map(|(sample, mask)| key.quic_mask_job(sample, mask));
    /// combcrypt::run(&mut Vec::from_iter(jobs))?;
    /// assert_eq!(masks[1], key.quic_mask(&[2; 16])?);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[inline]
    pub fn quic_mask_job<'a>(&'a self, sample: &'a [u8], mask: &'a mut [u8; 5]) -> Job<'a> {
        let is = |algorithm| std::ptr::eq(self.algorithm, algorithm);
        let operation = if sample.len() != 16 {
            let given = sample.len();
            return Job::failed(error!(NonceLength, "QUIC takes a sample of 16 bytes", given));
        } else if is(&AES_128_ECB) || is(&AES_192_ECB) || is(&AES_256_ECB) {
            // A key for ECB starts with the schedule that counter mode reads.
            AES_128_CTR.whole.encrypt
        } else if is(&CHACHA20) {
            CHACHA20.whole.encrypt
        } else {
            return Job::failed(error!(Unsupported, "only AES-ECB and ChaCha20 make QUIC's masks"));
        };
        Job::writing(operation, &self.secret, Buffer::separate(&[0; 5], mask)).with_nonce(sample)
    }

    /// Runs one [`quic_mask_job`](Self::quic_mask_job), and returns the mask.
    #[inline]
    pub fn quic_mask(&self, sample: &[u8]) -> Result<[u8; 5], Error> {
        let mut mask = [0; 5];
        self.quic_mask_job(sample, &mut mask).run_alone()?;
        Ok(mask)
    }
}
