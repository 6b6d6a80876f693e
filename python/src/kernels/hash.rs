//! Digests, raw or in hex.

use std::io;

use combcrypt::hash;
use pyo3::prelude::*;

use super::find;
use crate::columns::{Batch, Call, Kernel, Kind, Output, Slots};

#[pyfunction]
pub fn digest(algorithm: &str, hex: bool, call: Call<'_>) -> PyResult<Output> {
    let digest = Digest(find!(hash, algorithm)?);
    if hex { call.run(&Hex(digest), Kind::Ascii) } else { call.run(&digest, Kind::Bytes) }
}

struct Digest(&'static hash::Algorithm);

impl Kernel for Digest {
    fn room(&self, _: usize) -> usize {
        self.0.digest_len()
    }

    fn run(&self, batch: &Batch<'_>, slots: &mut Slots<'_>) -> io::Result<()> {
        slots.run(|row, digest| Ok(self.0.digest_job(batch.values[row], digest)));
        Ok(())
    }
}

struct Hex(Digest);

impl Kernel for Hex {
    fn room(&self, len: usize) -> usize {
        2 * self.0.room(len)
    }

    fn run(&self, batch: &Batch<'_>, slots: &mut Slots<'_>) -> io::Result<()> {
        let mut bytes = Vec::new();
        let mut digests = slots.scratch(&mut bytes, self.0.rooms(&batch.values));
        self.0.run(batch, &mut digests)?;
        // Every slot is full, so all are encoded in one go.
        const_hex::encode_to_slice(&bytes, slots.bytes).map_err(|e| io::Error::other(e.to_string()))
    }
}
