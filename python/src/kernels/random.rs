//! Random nonces and IVs.

use combcrypt::{Buffer, hazmat};
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;

use super::refused;

/// `len` bytes of AES-256-CTR keystream under a key that the system has just drawn.
///
/// That is many times faster than asking the system for every byte. No state outlives the
/// call, so a fork or a restored snapshot has none to repeat.
pub fn random_bytes(len: usize) -> PyResult<Vec<u8>> {
    let (mut bytes, mut seed) = (vec![0; len], [0; 32]);
    if len > 0 {
        getrandom::fill(&mut seed).map_err(|error| PyOSError::new_err(error.to_string()))?;
        let key = hazmat::Key::new(&hazmat::AES_256_CTR, &seed).map_err(refused)?;
        key.encrypt(&[0; 16], Buffer::in_place(&mut bytes)).map_err(refused)?;
    }
    Ok(bytes)
}
