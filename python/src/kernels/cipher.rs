//! Unauthenticated ciphers, stored as IV, ciphertext. An IV that the caller gives is not stored.

use std::io;

use combcrypt::{Buffer, hazmat};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::keys::Keys;
use super::random::random_bytes;
use super::{TOO_SHORT, find, padded};
use crate::columns::{Batch, Call, Kernel, Kind, Output, Slots};

/// Random nonces any shorter than this repeat too soon.
const LEAST_RANDOM_NONCE_LEN: usize = 12;

#[pyclass(frozen, module = "combcrypt._native")]
pub struct Cipher {
    keys: Keys<hazmat::Key>,
    padding: bool,
}

#[pymethods]
impl Cipher {
    #[new]
    fn new(algorithm: &str, secret: Option<&[u8]>, padding: bool) -> PyResult<Self> {
        let algorithm = find!(hazmat, algorithm)?;
        let padding = padding && algorithm.block_len() > 1;
        Ok(Self { keys: Keys::hazmat(algorithm, secret)?, padding })
    }

    fn encrypt(&self, call: Call<'_>) -> PyResult<Output> {
        call.run(&Encrypt { cipher: self, nonce_len: self.stored_nonce_len(&call)? }, Kind::Bytes)
    }

    fn decrypt(&self, call: Call<'_>) -> PyResult<Output> {
        call.run(&Decrypt { cipher: self, nonce_len: self.stored_nonce_len(&call)? }, Kind::Bytes)
    }
}

impl Cipher {
    fn stored_nonce_len(&self, call: &Call<'_>) -> PyResult<usize> {
        let algorithm = self.keys.first.algorithm();
        let (name, len) = (algorithm.name(), algorithm.nonce_len());
        let reason = if call.gives_nonces() || len == 0 {
            return Ok(0);
        } else if len < LEAST_RANDOM_NONCE_LEN {
            "are too short to be drawn at random"
        } else if name.ends_with("-xts") {
            "are a tweak that names the value's place"
        } else {
            return Ok(len);
        };
        Err(PyValueError::new_err(format!("{name} needs nonce=, whose {len} bytes {reason}")))
    }
}

struct Encrypt<'a> {
    cipher: &'a Cipher,
    nonce_len: usize,
}

impl Kernel for Encrypt<'_> {
    fn room(&self, len: usize) -> usize {
        self.nonce_len + if self.cipher.padding { padded(len) } else { len }
    }

    fn run(&self, batch: &Batch<'_>, slots: &mut Slots<'_>) -> io::Result<()> {
        let Self { cipher, nonce_len } = *self;
        let keys = cipher.keys.expand(&batch.secrets);
        let random = random_bytes(nonce_len * batch.values.len())?;
        slots.run(|row, slot| {
            let (stored, body) = slot.split_at_mut(nonce_len);
            stored.copy_from_slice(&random[row * nonce_len..][..nonce_len]);
            let nonce = if nonce_len == 0 { batch.nonces[row] } else { stored };
            let (key, buffer) = (keys.get(row)?, Buffer::separate(batch.values[row], body));
            Ok(match cipher.padding {
                true => key.encrypt_padded_job(nonce, buffer),
                false => key.encrypt_job(nonce, buffer),
            })
        });
        Ok(())
    }
}

struct Decrypt<'a> {
    cipher: &'a Cipher,
    nonce_len: usize,
}

impl Kernel for Decrypt<'_> {
    fn room(&self, len: usize) -> usize {
        len.saturating_sub(self.nonce_len)
    }

    fn run(&self, batch: &Batch<'_>, slots: &mut Slots<'_>) -> io::Result<()> {
        let Self { cipher, nonce_len } = *self;
        let keys = cipher.keys.expand(&batch.secrets);
        slots.run_and_trim(|row, slot| {
            let (stored, body) = batch.values[row].split_at_checked(nonce_len).ok_or(TOO_SHORT)?;
            let nonce = if nonce_len == 0 { batch.nonces[row] } else { stored };
            let (key, buffer) = (keys.get(row)?, Buffer::separate(body, slot));
            Ok(match cipher.padding {
                true => key.decrypt_padded_job(nonce, buffer),
                false => key.decrypt_job(nonce, buffer),
            })
        });
        Ok(())
    }
}
