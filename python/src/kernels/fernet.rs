//! Fernet tokens: a version and a time, AES-128-CBC and HMAC-SHA-256, in URL-safe base64.
//!
//! A token does not name its key, so the keys are tried in turn. The first one writes.

use std::ops::Index;

use combcrypt::{hazmat, mac};
use pyo3::prelude::*;

use super::cipher_hmac::{Form, Layout};
use super::refused;
use crate::columns::{Batch, Call, Encoding, Field, Kernel, Output, Role, Slots};
use crate::fault::Fault;
use crate::memory::{Scratch, push};

const VERSION: u8 = 0x80;
const HEADER_LEN: usize = 9;
const LAYOUT: Layout = Layout { form: Form::Fernet(HEADER_LEN), tag_len: 32, is_padded: true };
/// How many seconds ahead of ours the writer's clock may be.
const CLOCK_SKEW: u64 = 60;
const MALFORMED: Fault = Fault::Layout("the value is not a Fernet token");
const TEXT: Option<(Encoding, Fault)> = Some((Encoding::Base64Url, MALFORMED));

#[pyclass(frozen, module = "combcrypt._native")]
pub struct Fernet {
    ciphers: Vec<hazmat::Key>,
    macs: Vec<mac::Key>,
}

#[pymethods]
impl Fernet {
    /// Takes one or more keys of 32 bytes.
    #[new]
    fn new(secrets: &Bound<'_, PyAny>) -> PyResult<Self> {
        let mut keys = Self { ciphers: Vec::new(), macs: Vec::new() };
        for secret in secrets.try_iter()? {
            let secret = secret?;
            let secret: &[u8] = secret.extract()?;
            let (mac_secret, secret) = secret.split_at(secret.len() / 2);
            push(
                &mut keys.ciphers,
                hazmat::Key::new(&hazmat::AES_128_CBC, secret).map_err(refused)?,
            )?;
            push(&mut keys.macs, mac::Key::new(&mac::HMAC_SHA256, mac_secret).map_err(refused)?)?;
        }
        Ok(keys)
    }

    fn encrypt(&self, now: u64, call: Call<'_>) -> PyResult<Output> {
        let mut header = [VERSION; HEADER_LEN];
        header[1..].copy_from_slice(&now.to_be_bytes());
        call.run_in(TEXT, &Write { keys: self, header }, Role::Seal)
    }

    fn decrypt(&self, now: u64, ttl: Option<u64>, call: Call<'_>) -> PyResult<Output> {
        call.run_in(TEXT, &Read { keys: self, now, ttl }, Role::Open)
    }

    fn rotate(&self, call: Call<'_>) -> PyResult<Output> {
        let rotate = Rotate(Read { keys: self, now: 0, ttl: None });
        call.run_in(TEXT, &rotate, Role::Reseal)
    }
}

impl Fernet {
    fn seal(&self, headers: Field<'_>, batch: &Batch<'_>, slots: &mut Slots<'_>) -> PyResult<()> {
        let first = vec![0; batch.values.len()];
        LAYOUT.seal(
            &Chosen(&self.ciphers, &first),
            &Chosen(&self.macs, &first),
            headers,
            batch,
            slots,
        )
    }
}

/// Keys, and which of them each row has.
struct Chosen<'a, K>(&'a [K], &'a [usize]);

impl<K> Index<usize> for Chosen<'_, K> {
    type Output = K;

    fn index(&self, row: usize) -> &K {
        &self.0[self.1[row]]
    }
}

struct Write<'a> {
    keys: &'a Fernet,
    header: [u8; HEADER_LEN],
}

impl Kernel for Write<'_> {
    fn room(&self, len: usize) -> usize {
        LAYOUT.sealed_len(len)
    }

    fn run(&self, batch: &Batch<'_>, slots: &mut Slots<'_>) -> PyResult<()> {
        self.keys.seal(Field::same(&self.header), batch, slots)
    }
}

struct Read<'a> {
    keys: &'a Fernet,
    now: u64,
    ttl: Option<u64>,
}

impl Read<'_> {
    /// Checks the header of a token whose tag is right.
    fn check_header(&self, token: &[u8]) -> Result<(), Fault> {
        let Some(&[VERSION, ref time @ ..]) = token.first_chunk::<HEADER_LEN>() else {
            return Err(MALFORMED);
        };
        let time = u64::from_be_bytes(*time);
        match self.ttl {
            Some(ttl) if self.now.saturating_sub(time) > ttl => {
                Err(Fault::Layout("the token has expired"))
            }
            Some(_) if time.saturating_sub(self.now) > CLOCK_SKEW => {
                Err(Fault::Layout("the token's time is in the future"))
            }
            _ => Ok(()),
        }
    }
}

impl Kernel for Read<'_> {
    fn room(&self, len: usize) -> usize {
        LAYOUT.opened_len(len)
    }

    fn run(&self, batch: &Batch<'_>, slots: &mut Slots<'_>) -> PyResult<()> {
        let Fernet { ciphers, macs } = self.keys;
        let mut chosen = vec![0; batch.values.len()];
        let next = |tried: usize| Some(tried + 1).filter(|&next| next < macs.len());
        slots.try_keys(&mut chosen, next, |slots, chosen| {
            LAYOUT.verify(&Chosen(macs, chosen), batch, slots);
            batch.watch.check()
        })?;
        slots.fill(|row, slot| self.check_header(batch.values[row]).map(|()| slot.len()));
        LAYOUT.decrypt(&Chosen(ciphers, &chosen), batch, slots);
        Ok(())
    }
}

/// Each token keeps its time.
struct Rotate<'a>(Read<'a>);

impl Kernel for Rotate<'_> {
    fn room(&self, len: usize) -> usize {
        // The padding was at least one byte.
        LAYOUT.sealed_len(self.0.room(len).saturating_sub(1))
    }

    fn run(&self, batch: &Batch<'_>, slots: &mut Slots<'_>) -> PyResult<()> {
        let mut bytes = Scratch::default();
        let mut opened = slots.scratch(&mut bytes, self.0.rooms(batch.values))?;
        self.0.run(batch, &mut opened)?;
        let values = slots.follow(&opened, &Write { keys: self.0.keys, header: [0; HEADER_LEN] });
        let headers: Vec<_> =
            batch.values.iter().map(|token| token.get(..HEADER_LEN).unwrap_or_default()).collect();
        self.0.keys.seal(Field::each(&headers), &Batch { values: &values, ..*batch }, slots)
    }
}
