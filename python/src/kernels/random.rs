//! Random nonces and IVs.

use std::io;

use combcrypt::{Buffer, hazmat};

/// `len` bytes of AES-256-CTR keystream under a key that the system has just drawn.
///
/// That is many times faster than asking the system for every byte. No state outlives the
/// call, so a fork or a restored snapshot has none to repeat.
pub fn random_bytes(len: usize) -> io::Result<Vec<u8>> {
    let (mut bytes, mut seed) = (vec![0; len], [0; 32]);
    if len > 0 {
        getrandom::fill(&mut seed).map_err(|error| io::Error::other(error.to_string()))?;
        let key = hazmat::Key::new(&hazmat::AES_256_CTR, &seed).map_err(io::Error::other)?;
        key.encrypt(&[0; 16], Buffer::in_place(&mut bytes)).map_err(io::Error::other)?;
    }
    Ok(bytes)
}
