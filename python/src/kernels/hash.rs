//! Digests.

use combcrypt::hash;
use pyo3::prelude::*;

use super::find;
use crate::columns::{Batch, Call, Kernel, Output, Role, Slots};

#[pyfunction]
pub fn digest(algorithm: &str, call: Call<'_>) -> PyResult<Output> {
    call.run(&Digest(find!(hash::Algorithm, algorithm)?), Role::Seal)
}

struct Digest(&'static hash::Algorithm);

impl Kernel for Digest {
    fn room(&self, _: usize) -> usize {
        self.0.digest_len()
    }

    fn run(&self, batch: &Batch<'_>, slots: &mut Slots<'_>) -> PyResult<()> {
        slots.run(|row, digest| Ok(self.0.digest_job(batch.values[row], digest)));
        Ok(())
    }
}
