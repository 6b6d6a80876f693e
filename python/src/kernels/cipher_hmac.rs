//! Encrypt, then MAC: stored as header, IV, ciphertext, tag. CBC has PKCS#7 padding.
//!
//! An IV that the caller gives is not stored. The library's combined jobs take no padding, so the
//! halves run as two batches.

use std::ops::Index;

use combcrypt::hazmat::{cbc_hmac, ctr_hmac};
use combcrypt::mac::Message;
use combcrypt::{Buffer, hazmat, mac};
use pyo3::prelude::*;

use super::keys::{CallKeys, Keys};
use super::random::random_bytes;
use super::{TOO_SHORT, find, padded};
use crate::columns::{Batch, Call, Field, Kernel, Output, Role, Slots};
use crate::fault::Fault;

const IV_LEN: usize = 16;
const JWE_KEY: Fault =
    Fault::Layout("the key must have 32, 48 or 64 bytes, as the JWE algorithm says");

#[pyclass(frozen, module = "combcrypt._native")]
pub struct CipherHmac {
    cipher: Keys<hazmat::Key>,
    mac: Keys<mac::Key>,
    /// Whether each row's key is JWE's: the MAC's key, and then the cipher's of the same length.
    has_joined_keys: bool,
}

#[pymethods]
impl CipherHmac {
    #[staticmethod]
    fn cbc(
        algorithm: &str,
        secret: Option<&[u8]>,
        mac_secret: Option<&[u8]>,
        tag_len: Option<usize>,
        has_joined_keys: bool,
    ) -> PyResult<Self> {
        let algorithm = find!(cbc_hmac::Algorithm, algorithm)?;
        Ok(Self {
            cipher: Keys::hazmat(algorithm.cipher(), secret)?,
            mac: Keys::mac(algorithm.mac(), mac_secret, tag_len)?,
            has_joined_keys,
        })
    }

    #[staticmethod]
    fn ctr(
        algorithm: &str,
        secret: Option<&[u8]>,
        mac_secret: Option<&[u8]>,
        tag_len: Option<usize>,
    ) -> PyResult<Self> {
        let algorithm = find!(ctr_hmac::Algorithm, algorithm)?;
        Ok(Self {
            cipher: Keys::hazmat(algorithm.cipher(), secret)?,
            mac: Keys::short_mac(algorithm.mac(), mac_secret, tag_len)?,
            has_joined_keys: false,
        })
    }

    fn encrypt(&self, call: Call<'_>) -> PyResult<Output> {
        call.run(&self.kernel(Direction::Seal, &call), Role::Seal)
    }

    fn decrypt(&self, call: Call<'_>) -> PyResult<Output> {
        call.run(&self.kernel(Direction::Open, &call), Role::Open)
    }
}

impl CipherHmac {
    fn kernel(&self, direction: Direction, call: &Call<'_>) -> Both<'_> {
        let layout = Layout {
            form: if call.gives_nonces() { Form::Packet } else { Form::Jwe },
            tag_len: self.mac.first.tag_len(),
            is_padded: self.cipher.first.algorithm().block_len() > 1,
        };
        let (ciphers, macs) = (self.cipher.for_call(), self.mac.for_call());
        Both { ciphers, macs, layout, direction, has_joined_keys: self.has_joined_keys }
    }
}

enum Direction {
    Seal,
    Open,
}

struct Both<'a> {
    ciphers: CallKeys<'a, hazmat::Key>,
    macs: CallKeys<'a, mac::Key>,
    layout: Layout,
    direction: Direction,
    has_joined_keys: bool,
}

impl Kernel for Both<'_> {
    fn room(&self, len: usize) -> usize {
        match self.direction {
            Direction::Seal => self.layout.sealed_len(len),
            Direction::Open => self.layout.opened_len(len),
        }
    }

    fn run(&self, batch: &Batch<'_>, slots: &mut Slots<'_>) -> PyResult<()> {
        let (mut secrets, mut mac_secrets) = (batch.secrets, batch.mac_secrets);
        let halves: (Vec<_>, Vec<_>);
        if self.has_joined_keys {
            let (half, joined) = (self.ciphers.first().algorithm().key_len(), batch.secrets);
            slots.fill(|row, slot| {
                (joined[row].len() == 2 * half).then_some(slot.len()).ok_or(JWE_KEY)
            });
            halves = (0..batch.values.len())
                .map(|row| joined[row].split_at(joined[row].len() / 2))
                .unzip();
            (mac_secrets, secrets) = (Field::each(&halves.0), Field::each(&halves.1));
        }
        let (ciphers, macs) =
            (self.ciphers.expand(secrets, slots)?, self.macs.expand(mac_secrets, slots)?);
        match self.direction {
            Direction::Seal => self.layout.seal(&ciphers, &macs, Field::default(), batch, slots)?,
            Direction::Open => {
                self.layout.verify(&macs, batch, slots);
                self.layout.decrypt(&ciphers, batch, slots);
            }
        }
        Ok(())
    }
}

/// What is stored before the ciphertext, and what the tag covers.
#[derive(Clone, Copy)]
pub enum Form {
    /// RFC 7518, section 5.2: the tag covers the associated data, the IV, the ciphertext, and the
    /// associated data's length in bits. Tink does the same with CTR.
    Jwe,
    /// SRTP and ESP: the IV is not stored, and the tag covers the associated data, the ciphertext
    /// and a suffix.
    Packet,
    /// A header of this length comes first, and the tag covers all that is stored before it.
    Fernet(usize),
}

#[derive(Clone, Copy)]
pub struct Layout {
    pub form: Form,
    pub tag_len: usize,
    pub is_padded: bool,
}

impl Layout {
    fn header_len(&self) -> usize {
        if let Form::Fernet(len) = self.form { len } else { 0 }
    }

    /// The length of the stored IV, or 0.
    fn iv_len(&self) -> usize {
        if let Form::Packet = self.form { 0 } else { IV_LEN }
    }

    fn overhead(&self) -> usize {
        self.header_len() + self.iv_len() + self.tag_len
    }

    pub fn sealed_len(&self, len: usize) -> usize {
        self.overhead() + if self.is_padded { padded(len) } else { len }
    }

    pub fn opened_len(&self, len: usize) -> usize {
        len.saturating_sub(self.overhead())
    }

    fn covered<'a>(
        &self,
        batch: &Batch<'a>,
        row: usize,
        stored: &'a [u8],
        aad_bits: &'a [[u8; 8]],
    ) -> Message<'a> {
        match self.form {
            Form::Jwe => {
                Message::new(stored).with_prefix(batch.aad[row]).with_suffix(&aad_bits[row])
            }
            Form::Packet => {
                Message::new(stored).with_prefix(batch.aad[row]).with_suffix(batch.suffixes[row])
            }
            Form::Fernet(_) => Message::new(stored),
        }
    }

    pub fn seal(
        &self,
        ciphers: &impl Index<usize, Output = hazmat::Key>,
        macs: &impl Index<usize, Output = mac::Key>,
        headers: Field<'_>,
        batch: &Batch<'_>,
        slots: &mut Slots<'_>,
    ) -> PyResult<()> {
        let iv_len = self.iv_len();
        let random = random_bytes(iv_len * batch.values.len())?;
        slots.run(|row, slot| {
            let (header, rest) = slot.split_at_mut(self.header_len());
            let (stored, body) = rest.split_at_mut(iv_len);
            header.copy_from_slice(headers[row]);
            stored.copy_from_slice(&random[row * iv_len..][..iv_len]);
            let iv = if iv_len == 0 { batch.nonces[row] } else { stored };
            let body_len = body.len() - self.tag_len;
            let buffer = Buffer::separate(batch.values[row], &mut body[..body_len]);
            Ok(match self.is_padded {
                true => ciphers[row].encrypt_padded_job(iv, buffer),
                false => ciphers[row].encrypt_job(iv, buffer),
            })
        });
        let bits = aad_bits(batch);
        slots.run(|row, slot| {
            let (stored, tag) = slot.split_at_mut(slot.len() - self.tag_len);
            Ok(macs[row].sign_job(self.covered(batch, row, stored, &bits), tag))
        });
        Ok(())
    }

    /// Fails the rows whose tag is wrong.
    pub fn verify(
        &self,
        macs: &impl Index<usize, Output = mac::Key>,
        batch: &Batch<'_>,
        slots: &mut Slots<'_>,
    ) {
        let bits = aad_bits(batch);
        slots.run(|row, _| {
            let value = batch.values[row];
            if value.len() < self.overhead() {
                return Err(TOO_SHORT);
            }
            let (stored, tag) = value.split_at(value.len() - self.tag_len);
            Ok(macs[row].verify_job(self.covered(batch, row, stored, &bits), tag))
        });
    }

    /// Decrypts the rows that passed [`verify`](Self::verify).
    pub fn decrypt(
        &self,
        ciphers: &impl Index<usize, Output = hazmat::Key>,
        batch: &Batch<'_>,
        slots: &mut Slots<'_>,
    ) {
        slots.run_and_trim(|row, slot| {
            let value = batch.values[row];
            let covered = &value[self.header_len()..value.len() - self.tag_len];
            let (stored, body) = covered.split_at(self.iv_len());
            let iv = if stored.is_empty() { batch.nonces[row] } else { stored };
            let buffer = Buffer::separate(body, slot);
            Ok(match self.is_padded {
                true => ciphers[row].decrypt_padded_job(iv, buffer),
                false => ciphers[row].decrypt_job(iv, buffer),
            })
        });
    }
}

fn aad_bits(batch: &Batch<'_>) -> Vec<[u8; 8]> {
    (0..batch.values.len()).map(|row| (8 * batch.aad[row].len() as u64).to_be_bytes()).collect()
}
