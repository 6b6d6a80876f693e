//! Key derivation.

use crate::algorithm::{Algorithm, combcrypt_algorithm};
use crate::batch::{self, Descriptor, Prepared, Slot};
use crate::config::combcrypt_config;
use crate::op::*;
use crate::span::{Span, Spans};
use crate::status::*;

/// One derivation for combcrypt_kdf_run.
#[repr(C)]
pub struct combcrypt_kdf_job {
    /// COMBCRYPT_OP_DERIVE, or for HKDF also _EXTRACT or _EXPAND.
    pub op: combcrypt_op,
    /// Set by the call.
    pub status: combcrypt_status,
    pub algorithm: *const combcrypt_algorithm,
    /// The key material, or PBKDF2's password. HKDF is far too fast for passwords.
    /// HKDF takes an empty one only as NULL and beside a salt, as the Noise protocols need.
    pub secret: *const u8,
    pub secret_len: usize,
    pub salt: *const u8,
    pub salt_len: usize,
    pub info: *const u8,
    pub info_len: usize,
    /// It must lie apart from the other buffers, `secret` included.
    pub output: *mut u8,
    /// How many bytes to derive, at least 1. HKDF gives up to 255 times the length of its hash.
    pub output_len: usize,
    /// At least 1 for PBKDF2, and 0 for HKDF.
    pub iterations: u32,
}

/// Derives keys side by side, with any mix of algorithms of COMBCRYPT_KIND_KDF.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn combcrypt_kdf_run(
    jobs: *mut combcrypt_kdf_job,
    count: usize,
    config: *const combcrypt_config,
) -> combcrypt_status {
    // SAFETY: the caller keeps the header's contract.
    unsafe { batch::run(jobs, count, config) }
}

impl Descriptor for combcrypt_kdf_job {
    type Shared = ();

    const DEEP: bool = true;

    fn status(&mut self) -> &mut combcrypt_status {
        &mut self.status
    }

    unsafe fn prepare(&mut self, _: &(), slot: Slot<'_>) -> Prepared {
        let reads = [
            Span(self.secret, self.secret_len),
            Span(self.salt, self.salt_len),
            Span(self.info, self.info_len),
        ];
        let spans = Spans::tagging(reads, Span(self.output, self.output_len));
        // SAFETY: the caller vouches for the fields.
        let (algorithm, ([secret, salt, info], _, output)) =
            unsafe { (Algorithm::at(self.algorithm), spans.borrow()?) };
        let job = match (self.op, algorithm) {
            (_, Some(Algorithm::Hkdf(_))) if self.iterations != 0 => {
                return Err(COMBCRYPT_ERROR_UNUSED_FIELD);
            }
            // A forgotten length must not give a key that anyone knows, or none at all.
            (_, Some(Algorithm::Hkdf(_)))
                if secret.is_empty() && (!self.secret.is_null() || salt.is_empty()) =>
            {
                return Err(COMBCRYPT_ERROR_KEY_LENGTH);
            }
            _ if algorithm.is_some() && output.is_empty() => {
                return Err(COMBCRYPT_ERROR_OUTPUT_LENGTH);
            }
            (COMBCRYPT_OP_DERIVE, Some(Algorithm::Hkdf(hkdf))) => {
                hkdf.derive_job(secret, salt, info, output)
            }
            (COMBCRYPT_OP_EXTRACT, Some(Algorithm::Hkdf(hkdf))) => {
                unused(info.len())?;
                hkdf.extract_job(secret, salt, output)
            }
            (COMBCRYPT_OP_EXPAND, Some(Algorithm::Hkdf(hkdf))) => {
                unused(salt.len())?;
                hkdf.expand_job(secret, info, output)
            }
            (COMBCRYPT_OP_DERIVE, Some(Algorithm::Pbkdf2(pbkdf2))) => {
                unused(info.len())?;
                pbkdf2.derive_job(secret, salt, self.iterations, output)
            }
            (_, Some(Algorithm::Hkdf(_) | Algorithm::Pbkdf2(_))) => {
                return Err(COMBCRYPT_ERROR_UNSUPPORTED);
            }
            _ => return Err(COMBCRYPT_ERROR_ALGORITHM),
        };
        slot.fill(job)
    }
}
