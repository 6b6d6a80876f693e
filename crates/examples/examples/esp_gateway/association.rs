//! One outbound ESP security association in tunnel mode (RFC 4303).

use std::net::Ipv4Addr;

use anyhow::{Context, Result};
use combcrypt::hazmat::cbc_hmac;
use combcrypt::{Buffer, Job, aead};
use etherparse::{IpNumber, Ipv4Header};

const LOCAL: Ipv4Addr = Ipv4Addr::new(192, 0, 2, 1);
const REMOTE: Ipv4Addr = Ipv4Addr::new(198, 51, 100, 1);

/// The SPI and the sequence number.
const HEADER_LEN: usize = 8;

/// What still fits into an IPv4 packet with the longest IV, padding and ICV.
pub const LONGEST_INNER: usize = 65535 - Ipv4Header::MIN_LEN - HEADER_LEN - 16 - 17 - 16;

pub enum Cipher {
    /// RFC 3602 with RFC 2404.
    CbcHmacSha1(&'static cbc_hmac::Algorithm),
    /// RFC 3602 with RFC 4868.
    CbcHmacSha256(&'static cbc_hmac::Algorithm),
    /// RFC 4106.
    Gcm(&'static aead::Algorithm),
}

enum Key {
    CbcHmac(cbc_hmac::Key),
    Gcm { key: aead::Key, salt: [u8; 4] },
}

pub struct Association {
    spi: u32,
    sequence: u32,
    key: Key,
    /// Wireshark's name for the cipher, its key, and the same for the MAC.
    secrets: [String; 4],
}

/// The outer IP header, the ESP header, the IV, the padded inner packet and the ICV.
pub struct Packet {
    pub bytes: Vec<u8>,
    /// GCM's nonce, which starts with a salt that is never sent.
    nonce: [u8; 12],
}

fn random(len: usize) -> Result<Vec<u8>> {
    let mut bytes = vec![0; len];
    getrandom::fill(&mut bytes).map_err(anyhow::Error::msg)?;
    Ok(bytes)
}

impl Association {
    /// An association with random keys.
    pub fn new(spi: u32, cipher: Cipher) -> Result<Self> {
        let text = |key: &[u8]| format!("0x{}", hex::encode(key));
        let cbc = |algorithm: &'static cbc_hmac::Algorithm, icv_len, mac: &str| -> Result<_> {
            let (key, mac_key) = (random(algorithm.key_len())?, random(algorithm.tag_len())?);
            let secrets = ["AES-CBC [RFC3602]".into(), text(&key), mac.into(), text(&mac_key)];
            let key = cbc_hmac::Key::new(algorithm, &key, &mac_key)?.with_tag_len(icv_len)?;
            Ok((Key::CbcHmac(key), secrets))
        };
        let (key, secrets) = match cipher {
            Cipher::CbcHmacSha1(algorithm) => cbc(algorithm, 12, "HMAC-SHA-1-96 [RFC2404]")?,
            Cipher::CbcHmacSha256(algorithm) => cbc(algorithm, 16, "HMAC-SHA-256-128 [RFC4868]")?,
            Cipher::Gcm(algorithm) => {
                let material = random(algorithm.key_len() + 4)?;
                let (key, salt) = material.split_at(algorithm.key_len());
                let name = "AES-GCM with 16 octet ICV [RFC4106]".into();
                let key = Key::Gcm { key: aead::Key::new(algorithm, key)?, salt: salt.try_into()? };
                (key, [name, text(&material), "NULL".into(), String::new()])
            }
        };
        Ok(Self { spi, sequence: 0, key, secrets })
    }

    pub fn wireshark_line(&self) -> String {
        let secrets = self.secrets.join(r#"",""#);
        format!(r#""IPv4","{LOCAL}","{REMOTE}","{:#010x}","{secrets}""#, self.spi)
    }

    /// The lengths of the IV and the ICV, and what the plaintext is padded to a multiple of.
    fn sizes(&self) -> (usize, usize, usize) {
        match &self.key {
            Key::CbcHmac(key) => (16, key.tag_len(), 16),
            Key::Gcm { key, .. } => (8, key.tag_len(), 4),
        }
    }

    /// Builds the next packet around `inner`, still in the clear.
    pub fn frame(&mut self, inner: &[u8], protocol: IpNumber) -> Result<Packet> {
        self.sequence = self.sequence.checked_add(1).context("the association needs new keys")?;
        let (iv_len, icv_len, multiple) = self.sizes();
        let padded_len = (inner.len() + 2).next_multiple_of(multiple);
        let esp_len = u16::try_from(HEADER_LEN + iv_len + padded_len + icv_len)?;
        let esp = IpNumber::ENCAPSULATING_SECURITY_PAYLOAD;

        let (mut bytes, mut nonce) = (Vec::new(), [0; 12]);
        Ipv4Header::new(esp_len, 64, esp, LOCAL.octets(), REMOTE.octets())?.write(&mut bytes)?;
        bytes.extend(self.spi.to_be_bytes());
        bytes.extend(self.sequence.to_be_bytes());
        match &self.key {
            // CBC's IV must be unpredictable, and GCM's only unique.
            Key::CbcHmac(_) => bytes.extend(random(iv_len)?),
            Key::Gcm { salt, .. } => {
                nonce[..4].copy_from_slice(salt);
                nonce[8..].copy_from_slice(&self.sequence.to_be_bytes());
                bytes.extend(&nonce[4..]);
            }
        }
        let pad_len = (padded_len - inner.len() - 2) as u8;
        bytes.extend(inner);
        bytes.extend((1..=pad_len).chain([pad_len, protocol.0]));
        bytes.resize(bytes.len() + icv_len, 0);
        Ok(Packet { bytes, nonce })
    }

    /// The job that seals one of this association's packets in place.
    pub fn seal_job<'a>(&'a self, packet: &'a mut Packet) -> Job<'a> {
        let (iv_len, icv_len, _) = self.sizes();
        let (header, rest) = packet.bytes[Ipv4Header::MIN_LEN..].split_at_mut(HEADER_LEN);
        let (iv, rest) = rest.split_at_mut(iv_len);
        let (payload, icv) = rest.split_at_mut(rest.len() - icv_len);
        let payload = Buffer::in_place(payload);
        match &self.key {
            Key::CbcHmac(key) => key.seal_job(iv, header, payload, &[], icv),
            Key::Gcm { key, .. } => key.seal_job(&packet.nonce, header, payload, icv),
        }
    }
}
