//! Unauthenticated ciphers, stored as IV, ciphertext. An IV that the caller gives is not stored.

use combcrypt::{Buffer, hazmat};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::keys::{CallKeys, Keys};
use super::random::random_bytes;
use super::{TOO_SHORT, find, padded};
use crate::columns::{Batch, Call, Kernel, Output, Role, Slots};
use crate::input::{Accepts, Nesting, Parameter};

/// Random nonces any shorter than this repeat too soon.
const LEAST_RANDOM_NONCE_LEN: usize = 12;
const QUIC_MASK_LEN: usize = 5;

#[pyclass(frozen, module = "combcrypt._native")]
pub struct Cipher {
    keys: Keys<hazmat::Key>,
    padding: bool,
}

#[pymethods]
impl Cipher {
    #[new]
    fn new(algorithm: &str, secret: Option<&[u8]>, padding: bool) -> PyResult<Self> {
        let algorithm = find!(hazmat::Algorithm, algorithm)?;
        let padding = padding && algorithm.block_len() > 1;
        Ok(Self { keys: Keys::hazmat(algorithm, secret)?, padding })
    }

    #[getter]
    fn is_deterministic(&self) -> bool {
        self.keys.first.algorithm().nonce_len() == 0
    }

    /// Whether two rows under one nonce would give away their plaintexts.
    #[getter]
    fn has_keystream(&self) -> bool {
        let algorithm = self.keys.first.algorithm();
        algorithm.block_len() == 1 && !algorithm.nonce_is_tweak()
    }

    fn encrypt(&self, call: Call<'_>) -> PyResult<Output> {
        call.run(&Encrypt(self.layout(&call)?), Role::Seal)
    }

    fn decrypt(&self, call: Call<'_>) -> PyResult<Output> {
        call.run(&Decrypt(self.layout(&call)?), Role::Open)
    }

    fn quic_masks(&self, call: Call<'_>) -> PyResult<Output> {
        let samples =
            Parameter { name: "samples", accepts: Accepts::Bytes, nesting: Nesting::Refused };
        call.run(&QuicMask(self.keys.for_call()), Role::Derive(samples))
    }
}

impl Cipher {
    fn layout(&self, call: &Call<'_>) -> PyResult<Layout<'_>> {
        let algorithm = self.keys.first.algorithm();
        let (name, len) = (algorithm.name(), algorithm.nonce_len());
        let layout =
            |nonce_len| Ok(Layout { keys: self.keys.for_call(), nonce_len, padding: self.padding });
        let reason = if call.gives_nonces() || len == 0 {
            return layout(0);
        } else if len - algorithm.nonce_counter_len() < LEAST_RANDOM_NONCE_LEN {
            "are too short to be drawn at random"
        } else if algorithm.nonce_is_tweak() {
            "are a tweak that names the value's place"
        } else {
            return layout(len);
        };
        Err(PyValueError::new_err(format!("{name} needs nonce=, whose {len} bytes {reason}")))
    }
}

struct Layout<'a> {
    keys: CallKeys<'a, hazmat::Key>,
    /// The length of the stored IV, or 0.
    nonce_len: usize,
    padding: bool,
}

struct Encrypt<'a>(Layout<'a>);

impl Kernel for Encrypt<'_> {
    fn room(&self, len: usize) -> usize {
        self.0.nonce_len + if self.0.padding { padded(len) } else { len }
    }

    fn run(&self, batch: &Batch<'_>, slots: &mut Slots<'_>) -> PyResult<()> {
        let Layout { ref keys, nonce_len, padding } = self.0;
        // A counter starts at zero, since a random one could run out.
        let counter_len = keys.first().algorithm().nonce_counter_len().min(nonce_len);
        let keys = keys.expand(batch.secrets, slots)?;
        let random = random_bytes(nonce_len * batch.values.len())?;
        slots.run(|row, slot| {
            let (stored, body) = slot.split_at_mut(nonce_len);
            stored.copy_from_slice(&random[row * nonce_len..][..nonce_len]);
            stored[..counter_len].fill(0);
            let nonce = if nonce_len == 0 { batch.nonces[row] } else { stored };
            let buffer = Buffer::separate(batch.values[row], body);
            Ok(match padding {
                true => keys[row].encrypt_padded_job(nonce, buffer),
                false => keys[row].encrypt_job(nonce, buffer),
            })
        });
        Ok(())
    }
}

struct Decrypt<'a>(Layout<'a>);

impl Kernel for Decrypt<'_> {
    fn room(&self, len: usize) -> usize {
        len.saturating_sub(self.0.nonce_len)
    }

    fn run(&self, batch: &Batch<'_>, slots: &mut Slots<'_>) -> PyResult<()> {
        let Layout { ref keys, nonce_len, padding } = self.0;
        let keys = keys.expand(batch.secrets, slots)?;
        slots.run_and_trim(|row, slot| {
            let (stored, body) = batch.values[row].split_at_checked(nonce_len).ok_or(TOO_SHORT)?;
            let nonce = if nonce_len == 0 { batch.nonces[row] } else { stored };
            let buffer = Buffer::separate(body, slot);
            Ok(match padding {
                true => keys[row].decrypt_padded_job(nonce, buffer),
                false => keys[row].decrypt_job(nonce, buffer),
            })
        });
        Ok(())
    }
}

struct QuicMask<'a>(CallKeys<'a, hazmat::Key>);

impl Kernel for QuicMask<'_> {
    fn room(&self, _: usize) -> usize {
        QUIC_MASK_LEN
    }

    fn run(&self, batch: &Batch<'_>, slots: &mut Slots<'_>) -> PyResult<()> {
        let keys = self.0.expand(batch.secrets, slots)?;
        slots.run(|row, slot| {
            let mask = slot.try_into().expect("a slot has the room that its kernel asked for");
            Ok(keys[row].quic_mask_job(batch.values[row], mask))
        });
        Ok(())
    }
}
