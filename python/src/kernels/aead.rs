//! Authenticated encryption, stored as nonce, ciphertext, tag.
//!
//! A nonce that the caller gives is not stored. SIV draws none, and stores its tag first.

use std::slice;

use combcrypt::{Buffer, Job, aead};
use pyo3::prelude::*;

use super::keys::{CallKeys, Keys};
use super::keyset::Prefix;
use super::random::random_bytes;
use super::{TOO_SHORT, find};
use crate::columns::{Batch, Call, Kernel, Output, Role, Slots};
use crate::fault::Fault;

#[pyclass(frozen, module = "combcrypt._native")]
pub struct Aead(Keys<aead::Key>);

#[pymethods]
impl Aead {
    #[new]
    fn new(algorithm: &str, secret: Option<&[u8]>, tag_len: Option<usize>) -> PyResult<Self> {
        Keys::aead(find!(aead::Algorithm, algorithm)?, secret, tag_len).map(Self)
    }

    #[getter]
    fn is_deterministic(&self) -> bool {
        self.0.first.algorithm().is_deterministic()
    }

    fn encrypt(&self, call: Call<'_>) -> PyResult<Output> {
        call.run(&Seal { keys: self.0.for_call(), layout: self.layout(&call) }, Role::Seal)
    }

    fn decrypt(&self, call: Call<'_>) -> PyResult<Output> {
        call.run(&Open { keys: self.0.for_call(), layout: self.layout(&call) }, Role::Open)
    }
}

impl Aead {
    fn layout(&self, call: &Call<'_>) -> Layout {
        let layout = Layout::of(&self.0.first);
        if call.gives_nonces() { Layout { nonce_len: 0, ..layout } } else { layout }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Layout {
    /// What a keyset stores before everything else, to name the key.
    prefix: Prefix,
    /// The length of the stored nonce, or 0.
    nonce_len: usize,
    tag_len: usize,
    tag_first: bool,
    /// Whether empty associated data counts as a string of SIV's, instead of being left out.
    aad_is_string: bool,
}

impl Layout {
    fn of(key: &aead::Key) -> Self {
        let algorithm = key.algorithm();
        Self {
            prefix: Prefix::NONE,
            nonce_len: if algorithm.is_deterministic() { 0 } else { algorithm.nonce_len() },
            tag_len: key.tag_len(),
            tag_first: algorithm.tag_comes_first(),
            aad_is_string: false,
        }
    }

    /// The layout of a key in one of Tink's keysets.
    pub fn in_keyset(key: &aead::Key, prefix: Prefix) -> Self {
        Self { prefix, aad_is_string: key.algorithm().is_deterministic(), ..Self::of(key) }
    }

    /// Runs `work` on this layout. Nearly every algorithm has the same one, so `work` is compiled
    /// once more with that as a constant, which saves much of the time that building a job takes.
    #[inline(always)]
    fn specialise(self, mut work: impl FnMut(Self)) {
        let usual =
            Self { nonce_len: 12, tag_len: 16, tag_first: false, aad_is_string: false, ..self };
        if self == usual { work(usual) } else { work(self) }
    }

    pub fn overhead(&self) -> usize {
        self.prefix.len() + self.nonce_len + self.tag_len
    }

    /// The job that seals a row, after writing the prefix and the row's part of `random`.
    #[inline(always)]
    fn seal_job<'j>(
        &self,
        key: &'j aead::Key,
        batch: &'j Batch<'_>,
        random: &'j [u8],
        row: usize,
        slot: &'j mut [u8],
    ) -> Job<'j> {
        let Self { prefix, nonce_len, tag_len, tag_first, aad_is_string } = *self;
        let (value, drawn) = (batch.values[row], &random[row * nonce_len..][..nonce_len]);
        let (stored, rest) = prefix.write(slot).split_at_mut(nonce_len);
        stored.copy_from_slice(drawn);
        let nonce = if nonce_len == 0 { batch.nonces[row] } else { drawn };
        let (front, back) = rest.split_at_mut(if tag_first { tag_len } else { value.len() });
        let (body, tag) = if tag_first { (back, front) } else { (front, back) };
        let buffer = Buffer::separate(value, body);
        match aad_is_string {
            true => key.seal_strings_job(slice::from_ref(&batch.aad[row]), buffer, tag),
            false => key.seal_job(nonce, batch.aad[row], buffer, tag),
        }
    }

    /// The job that opens a row. `slot` may be longer than the plaintext.
    #[inline(always)]
    pub fn open_job<'j>(
        &self,
        key: &'j aead::Key,
        batch: &'j Batch<'_>,
        row: usize,
        slot: &'j mut [u8],
    ) -> Result<Job<'j>, Fault> {
        let value = batch.values[row];
        let len = value.len().checked_sub(self.overhead()).ok_or(TOO_SHORT)?;
        let (stored, rest) = value[self.prefix.len()..].split_at(self.nonce_len);
        let nonce = if self.nonce_len == 0 { batch.nonces[row] } else { stored };
        let (front, back) = rest.split_at(if self.tag_first { self.tag_len } else { len });
        let (body, tag) = if self.tag_first { (back, front) } else { (front, back) };
        let buffer = Buffer::separate(body, &mut slot[..len]);
        Ok(match self.aad_is_string {
            true => key.open_strings_job(slice::from_ref(&batch.aad[row]), buffer, tag),
            false => key.open_job(nonce, batch.aad[row], buffer, tag),
        })
    }
}

pub struct Seal<'a> {
    pub keys: CallKeys<'a, aead::Key>,
    pub layout: Layout,
}

impl Kernel for Seal<'_> {
    fn room(&self, len: usize) -> usize {
        len + self.layout.overhead()
    }

    fn run(&self, batch: &Batch<'_>, slots: &mut Slots<'_>) -> PyResult<()> {
        let keys = self.keys.expand(batch.secrets, slots)?;
        let random = random_bytes(self.layout.nonce_len * batch.values.len())?;
        self.layout.specialise(
            #[inline(always)]
            |layout| {
                slots.run(
                    #[inline(always)]
                    |row, slot| Ok(layout.seal_job(&keys[row], batch, &random, row, slot)),
                )
            },
        );
        Ok(())
    }
}

struct Open<'a> {
    keys: CallKeys<'a, aead::Key>,
    layout: Layout,
}

impl Kernel for Open<'_> {
    fn room(&self, len: usize) -> usize {
        len.saturating_sub(self.layout.overhead())
    }

    fn run(&self, batch: &Batch<'_>, slots: &mut Slots<'_>) -> PyResult<()> {
        let keys = self.keys.expand(batch.secrets, slots)?;
        self.layout.specialise(
            #[inline(always)]
            |layout| {
                slots.run(
                    #[inline(always)]
                    |row, slot| layout.open_job(&keys[row], batch, row, slot),
                )
            },
        );
        Ok(())
    }
}
