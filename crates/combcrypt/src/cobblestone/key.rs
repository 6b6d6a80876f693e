//! From the input key to each message's key, base nonce and commitment.

use std::fmt;

use super::{HEADER_LEN, NONCE_LEN, SALT_LEN, Stream, sealed_len};
use crate::arch::{Block, equal_in_constant_time, wipe};
use crate::error::{error, require};
use crate::{Config, Error, aead, kdf};

const COMMITMENT_LEN: usize = HEADER_LEN - SALT_LEN;
const MAX_CONTEXT_LEN: usize = 1 << 20;
/// How many messages are derived together. It fills the widest vectors several times.
const AT_ONCE: usize = 32;
/// Room for the longest key, a base nonce and a commitment.
type Derived = [u8; 32 + NONCE_LEN + COMMITMENT_LEN];

/// The input key, from which each message's is derived. It can be shared between threads, and
/// wipes itself on drop.
pub struct Key {
    bytes: Vec<u8>,
    aead: &'static aead::Algorithm,
    /// How HKDF's `info` begins.
    label: &'static [u8],
}

/// What is needed to begin a [`Stream`]. A context may have up to 1 MiB.
#[derive(Clone, Copy, Debug)]
pub enum Start<'a> {
    /// A message to seal.
    Seal {
        /// Fresh random bytes.
        salt: &'a [u8; SALT_LEN],
        /// What the message is bound to. It may be empty.
        context: &'a [u8],
    },
    /// A message to open.
    Open {
        /// The first [`HEADER_LEN`] bytes of the sealed message. Any more are ignored.
        header: &'a [u8],
        /// The context that it was sealed with.
        context: &'a [u8],
    },
}

impl Key {
    /// Takes 16 random bytes for Cobblestone-128, or 32 for Cobblestone-256.
    pub fn new(bytes: &[u8]) -> Result<Self, Error> {
        let (aead, label) = match bytes.len() {
            16 => (&aead::AES_128_GCM, b"c2sp.org/chunked-encryption@v1+AEAD_AES_128_GCM\0"),
            32 => (&aead::AES_256_GCM, b"c2sp.org/chunked-encryption@v1+AEAD_AES_256_GCM\0"),
            len => return Err(error!(KeyLength, "Cobblestone takes a key of 16 or 32 bytes", len)),
        };
        let mut key = Self { bytes: zeros(bytes.len())?, aead, label };
        wipe::leaving_no_trace(|| key.bytes.copy_from_slice(bytes));
        Ok(key)
    }

    /// Seals a whole message under a fresh random `salt`.
    pub fn seal(
        &self,
        salt: &[u8; SALT_LEN],
        context: &[u8],
        message: &[u8],
    ) -> Result<Vec<u8>, Error> {
        let mut stream = self.stream(Start::Seal { salt, context })?;
        let mut sealed = zeros(sealed_len(message.len()))?;
        let (header, chunks) = sealed.split_at_mut(HEADER_LEN);
        header.copy_from_slice(stream.header());
        stream.last_piece(message, chunks).run()?;
        Ok(sealed)
    }

    /// Opens a whole message.
    pub fn open(&self, context: &[u8], sealed: &[u8]) -> Result<Vec<u8>, Error> {
        let mut stream = self.stream(Start::Open { header: sealed, context })?;
        let chunks = &sealed[HEADER_LEN..];
        let mut message = zeros(stream.output_len(chunks.len()))?;
        stream.last_piece(chunks, &mut message).run()?;
        Ok(message)
    }

    /// Begins a message. Opening fails here already if the key or the context is wrong.
    pub fn stream(&self, start: Start<'_>) -> Result<Stream, Error> {
        self.streams(&[start]).pop().expect("each start has a result")
    }

    /// Begins many messages side by side. Each has its own result.
    pub fn streams(&self, starts: &[Start<'_>]) -> Vec<Result<Stream, Error>> {
        let mut streams = Vec::with_capacity(starts.len());
        let mut derived = [[0; _]; AT_ONCE];
        for starts in starts.chunks(AT_ONCE) {
            self.begin(starts, &mut derived[..starts.len()], &mut streams);
        }
        wipe::zero(&mut derived, [0; _]);
        streams
    }

    fn begin(
        &self,
        starts: &[Start<'_>],
        derived: &mut [Derived],
        streams: &mut Vec<Result<Stream, Error>>,
    ) {
        let key_len = self.bytes.len();
        let infos: Vec<_> = starts.iter().map(|start| self.info(start)).collect();
        let expansions = infos.iter().zip(&mut *derived).map(|(info, derived)| {
            let output = &mut derived[..key_len + NONCE_LEN + COMMITMENT_LEN];
            kdf::HKDF_SHA512.expand_job(&self.bytes, info.as_deref().unwrap_or_default(), output)
        });
        let expanded = Config::new().run(&mut expansions.collect::<Vec<_>>());

        let keys: Vec<_> = derived.iter().map(|derived| &derived[..key_len]).collect();
        let keys = aead::Key::new_batch(self.aead, &keys, &Config::new());
        for (((start, info), derived), key) in starts.iter().zip(infos).zip(&*derived).zip(keys) {
            let valid = info.and(expanded.map_err(|failed| failed.error()));
            streams.push(valid.and(key).and_then(|key| start.finish(key, &derived[key_len..])));
        }
    }

    fn info(&self, start: &Start<'_>) -> Result<Vec<u8>, Error> {
        let (Start::Seal { context, .. } | Start::Open { context, .. }) = start;
        let len = context.len();
        require!(len <= MAX_CONTEXT_LEN, AadLength, "a context may have 1,048,576 bytes", len)?;
        let mut info = with_capacity(self.label.len() + SALT_LEN + len)?;
        for part in [self.label, start.salt()?, context] {
            info.extend_from_slice(part);
        }
        Ok(info)
    }
}

impl Start<'_> {
    fn salt(&self) -> Result<&[u8], Error> {
        match *self {
            Self::Seal { salt, .. } => Ok(salt),
            Self::Open { header, .. } if header.len() >= HEADER_LEN => Ok(&header[..SALT_LEN]),
            Self::Open { .. } => {
                Err(error!(Authentication, "the data is cut short, or not sealed"))
            }
        }
    }

    /// Makes the stream from what was derived: the key, and then the base nonce and commitment.
    fn finish(&self, key: aead::Key, rest: &[u8]) -> Result<Stream, Error> {
        let (base_nonce, rest) = rest.split_first_chunk().expect("a base nonce was derived");
        let commitment = &rest[..COMMITMENT_LEN];
        let mut header = [0; HEADER_LEN];
        match *self {
            Self::Seal { salt, .. } => {
                header[..SALT_LEN].copy_from_slice(salt);
                header[SALT_LEN..].copy_from_slice(commitment);
            }
            Self::Open { header: given, .. } => {
                header.copy_from_slice(&given[..HEADER_LEN]);
                let mut given = [Block::ZERO; 2];
                Block::flatten_mut(&mut given).copy_from_slice(&header[SALT_LEN..]);
                require!(
                    equal_in_constant_time(commitment.into(), &given),
                    Authentication,
                    "the key or the context is wrong, or the data is damaged or not sealed"
                )?;
            }
        }
        Ok(Stream::new(key, base_nonce, header, matches!(self, Self::Seal { .. })))
    }
}

impl Drop for Key {
    fn drop(&mut self) {
        wipe::zero(&mut self.bytes, 0);
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Key").field("aead", self.aead).finish_non_exhaustive()
    }
}

fn with_capacity(len: usize) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(len).or(Err(Error::OUT_OF_MEMORY))?;
    Ok(bytes)
}

fn zeros(len: usize) -> Result<Vec<u8>, Error> {
    let mut bytes = with_capacity(len)?;
    bytes.resize(len, 0);
    Ok(bytes)
}
