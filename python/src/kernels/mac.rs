//! Tags, and verdicts on them.

use combcrypt::mac::{self, Message};
use pyo3::prelude::*;

use super::find;
use super::keys::{CallKeys, Keys};
use super::keyset::Prefix;
use crate::columns::{Batch, Call, Kernel, Output, Role, Slots};

#[pyclass(frozen, module = "combcrypt._native")]
pub struct Mac(Keys<mac::Key>);

#[pymethods]
impl Mac {
    #[new]
    fn new(algorithm: &str, secret: Option<&[u8]>, tag_len: Option<usize>) -> PyResult<Self> {
        Keys::mac(find!(mac::Algorithm, algorithm)?, secret, tag_len).map(Self)
    }

    #[staticmethod]
    fn short(algorithm: &str, secret: Option<&[u8]>, tag_len: Option<usize>) -> PyResult<Self> {
        Keys::short_mac(find!(mac::Algorithm, algorithm)?, secret, tag_len).map(Self)
    }

    fn sign(&self, call: Call<'_>) -> PyResult<Output> {
        call.run(&Sign { keys: self.0.for_call(), prefix: Prefix::NONE, suffix: &[] }, Role::Seal)
    }

    fn verify(&self, call: Call<'_>) -> PyResult<Output> {
        call.run(&Verify(self.0.for_call()), Role::Verify)
    }
}

pub struct Sign<'a> {
    pub keys: CallKeys<'a, mac::Key>,
    /// What a keyset stores before the tag.
    pub prefix: Prefix,
    /// What is signed after each value.
    pub suffix: &'a [u8],
}

impl Kernel for Sign<'_> {
    fn room(&self, _: usize) -> usize {
        self.prefix.len() + self.keys.first().tag_len()
    }

    fn run(&self, batch: &Batch<'_>, slots: &mut Slots<'_>) -> PyResult<()> {
        let keys = self.keys.expand(batch.secrets, slots)?;
        slots.run(|row, slot| {
            let message = Message::new(batch.values[row]).with_suffix(self.suffix);
            Ok(keys[row].sign_job(message, self.prefix.write(slot)))
        });
        Ok(())
    }
}

struct Verify<'a>(CallKeys<'a, mac::Key>);

impl Kernel for Verify<'_> {
    fn room(&self, _: usize) -> usize {
        1
    }

    fn run(&self, batch: &Batch<'_>, slots: &mut Slots<'_>) -> PyResult<()> {
        let keys = self.0.expand(batch.secrets, slots)?;
        slots.run(|row, _| Ok(keys[row].verify_job(batch.values[row], batch.tags[row])));
        slots.write_verdicts();
        Ok(())
    }
}
