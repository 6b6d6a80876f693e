//! Authenticated encryption, stored as nonce, ciphertext, tag.
//!
//! A nonce that the caller gives is not stored. SIV draws none, and stores its tag first.

use std::io;

use combcrypt::{Buffer, aead};
use pyo3::prelude::*;

use super::keys::Keys;
use super::random::random_bytes;
use super::{TOO_SHORT, find};
use crate::columns::{Batch, Call, Kernel, Kind, Output, Slots};

const RANDOM_NONCE_LEN: usize = 12;

#[pyclass(frozen, module = "combcrypt._native")]
pub struct Aead(Keys<aead::Key>);

#[pymethods]
impl Aead {
    #[new]
    fn new(algorithm: &str, secret: Option<&[u8]>, tag_len: Option<usize>) -> PyResult<Self> {
        Keys::aead(find!(aead, algorithm)?, secret, tag_len).map(Self)
    }

    fn encrypt(&self, call: Call<'_>) -> PyResult<Output> {
        call.run(&Seal(self.layout(&call)), Kind::Bytes)
    }

    fn decrypt(&self, call: Call<'_>) -> PyResult<Output> {
        call.run(&Open(self.layout(&call)), Kind::Bytes)
    }
}

impl Aead {
    fn layout(&self, call: &Call<'_>) -> Layout<'_> {
        let is_siv = self.0.first.algorithm().name().ends_with("-siv");
        let nonce_len = if is_siv || call.gives_nonces() { 0 } else { RANDOM_NONCE_LEN };
        Layout { keys: &self.0, nonce_len, tag_len: self.0.first.tag_len(), tag_first: is_siv }
    }
}

struct Layout<'a> {
    keys: &'a Keys<aead::Key>,
    /// The length of the stored nonce, or 0.
    nonce_len: usize,
    tag_len: usize,
    tag_first: bool,
}

struct Seal<'a>(Layout<'a>);

impl Kernel for Seal<'_> {
    fn room(&self, len: usize) -> usize {
        self.0.nonce_len + len + self.0.tag_len
    }

    fn run(&self, batch: &Batch<'_>, slots: &mut Slots<'_>) -> io::Result<()> {
        let Layout { keys, nonce_len, tag_len, tag_first } = self.0;
        let keys = keys.expand(&batch.secrets);
        let random = random_bytes(nonce_len * batch.values.len())?;
        let (random, _) = random.as_chunks::<RANDOM_NONCE_LEN>();
        slots.run(|row, slot| {
            let (value, (stored, rest)) = (batch.values[row], slot.split_at_mut(nonce_len));
            let nonce = random.get(row).map_or(batch.nonces[row], |nonce| {
                stored.copy_from_slice(nonce);
                nonce
            });
            let (front, back) = rest.split_at_mut(if tag_first { tag_len } else { value.len() });
            let (body, tag) = if tag_first { (back, front) } else { (front, back) };
            Ok(keys.get(row)?.seal_job(nonce, batch.aad[row], Buffer::separate(value, body), tag))
        });
        Ok(())
    }
}

struct Open<'a>(Layout<'a>);

impl Kernel for Open<'_> {
    fn room(&self, len: usize) -> usize {
        len.saturating_sub(self.0.nonce_len + self.0.tag_len)
    }

    fn run(&self, batch: &Batch<'_>, slots: &mut Slots<'_>) -> io::Result<()> {
        let Layout { keys, nonce_len, tag_len, tag_first } = self.0;
        let keys = keys.expand(&batch.secrets);
        slots.run(|row, slot| {
            let value = batch.values[row];
            if value.len() < nonce_len + tag_len {
                return Err(TOO_SHORT);
            }
            let (stored, rest) = value.split_at(nonce_len);
            let nonce = if nonce_len == 0 { batch.nonces[row] } else { stored };
            let (front, back) = rest.split_at(if tag_first { tag_len } else { slot.len() });
            let (body, tag) = if tag_first { (back, front) } else { (front, back) };
            Ok(keys.get(row)?.open_job(nonce, batch.aad[row], Buffer::separate(body, slot), tag))
        });
        Ok(())
    }
}
