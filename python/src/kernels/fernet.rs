//! Fernet tokens: a version and a time, AES-128-CBC and HMAC-SHA-256, in URL-safe base64.

use std::io;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use combcrypt::{hazmat, mac};
use pyo3::prelude::*;

use super::cbc_hmac::{CbcHmac, Layout, Open, Seal};
use super::keys::Keys;
use crate::columns::{Batch, Call, Fault, Kernel, Kind, Output, Slots};

const VERSION: u8 = 0x80;
const HEADER_LEN: usize = 9;
/// How many seconds ahead of ours the writer's clock may be.
const CLOCK_SKEW: u64 = 60;
const MALFORMED: Fault = Fault::Layout("the value is not a Fernet token");

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::URL_SAFE,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

#[pyclass(frozen, module = "combcrypt._native")]
pub struct Fernet(CbcHmac);

#[pymethods]
impl Fernet {
    #[new]
    fn new(secret: &[u8], mac_secret: &[u8]) -> PyResult<Self> {
        let cipher = Keys::hazmat(&hazmat::AES_128_CBC, Some(secret))?;
        Ok(Self(CbcHmac { cipher, mac: Keys::mac(&mac::HMAC_SHA256, Some(mac_secret), None)? }))
    }

    fn encrypt(&self, now: u64, call: Call<'_>) -> PyResult<Output> {
        let mut header = [VERSION; HEADER_LEN];
        header[1..].copy_from_slice(&now.to_be_bytes());
        call.run(&Write(Seal(Layout { keys: &self.0, header: &header })), Kind::Bytes)
    }

    fn decrypt(&self, now: u64, ttl: Option<u64>, call: Call<'_>) -> PyResult<Output> {
        let open = Open(Layout { keys: &self.0, header: &[0; HEADER_LEN] });
        call.run(&Read { open, now, ttl }, Kind::Bytes)
    }
}

struct Write<'a>(Seal<'a>);

impl Kernel for Write<'_> {
    fn room(&self, len: usize) -> usize {
        self.0.room(len).div_ceil(3) * 4
    }

    fn run(&self, batch: &Batch<'_>, slots: &mut Slots<'_>) -> io::Result<()> {
        let mut bytes = Vec::new();
        let mut sealed = slots.scratch(&mut bytes, self.0.rooms(&batch.values));
        self.0.run(batch, &mut sealed)?;
        let sealed: Vec<_> = sealed.results().collect();
        slots.fill(|row, token| BASE64.encode_slice(sealed[row]?, token).map_err(|_| MALFORMED));
        Ok(())
    }
}

struct Read<'a> {
    open: Open<'a>,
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
        self.open.room(base64::decoded_len_estimate(len))
    }

    fn run(&self, batch: &Batch<'_>, slots: &mut Slots<'_>) -> io::Result<()> {
        let mut bytes = Vec::new();
        let rooms = batch.values.iter().map(|token| base64::decoded_len_estimate(token.len()));
        let mut decoded = slots.scratch(&mut bytes, rooms.collect());
        decoded.fill(|row, slot| {
            BASE64.decode_slice(batch.values[row].trim_ascii_end(), slot).map_err(|_| MALFORMED)
        });
        slots.outcomes.clone_from(&decoded.outcomes);
        let tokens: Vec<_> = decoded.results().map(Result::unwrap_or_default).collect();

        self.open.verify(&tokens, batch, slots);
        slots.fill(|row, slot| self.check_header(tokens[row]).map(|()| slot.len()));
        self.open.decrypt(&tokens, batch, slots);
        Ok(())
    }
}
