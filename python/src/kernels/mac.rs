//! Tags, and verdicts on them.

use std::io;

use combcrypt::{ErrorKind, mac};
use pyo3::prelude::*;

use super::find;
use super::keys::Keys;
use crate::columns::{Batch, Call, Fault, Kernel, Kind, Output, Slots};

#[pyclass(frozen, module = "combcrypt._native")]
pub struct Mac(Keys<mac::Key>);

#[pymethods]
impl Mac {
    #[new]
    fn new(algorithm: &str, secret: Option<&[u8]>, tag_len: Option<usize>) -> PyResult<Self> {
        Keys::mac(find!(mac, algorithm)?, secret, tag_len).map(Self)
    }

    fn sign(&self, call: Call<'_>) -> PyResult<Output> {
        call.run(&Sign(&self.0), Kind::Bytes)
    }

    fn verify(&self, call: Call<'_>) -> PyResult<Output> {
        call.run(&Verify(&self.0), Kind::Verdict)
    }
}

struct Sign<'a>(&'a Keys<mac::Key>);

impl Kernel for Sign<'_> {
    fn room(&self, _: usize) -> usize {
        self.0.first.tag_len()
    }

    fn run(&self, batch: &Batch<'_>, slots: &mut Slots<'_>) -> io::Result<()> {
        let keys = self.0.expand(&batch.secrets);
        slots.run(|row, tag| Ok(keys.get(row)?.sign_job(batch.values[row], tag)));
        Ok(())
    }
}

struct Verify<'a>(&'a Keys<mac::Key>);

impl Kernel for Verify<'_> {
    fn room(&self, _: usize) -> usize {
        1
    }

    fn run(&self, batch: &Batch<'_>, slots: &mut Slots<'_>) -> io::Result<()> {
        let keys = self.0.expand(&batch.secrets);
        slots.run(|row, _| Ok(keys.get(row)?.verify_job(batch.values[row], batch.tags[row])));
        for outcome in &mut slots.outcomes {
            if let Err(Fault::Job(error)) = outcome
                && matches!(error.kind(), ErrorKind::Authentication | ErrorKind::TagLength)
            {
                *outcome = Ok(0);
            }
        }
        Ok(())
    }
}
