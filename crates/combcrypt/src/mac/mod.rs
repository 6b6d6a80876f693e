//! Message authentication codes.
//!
//! # Security
//!
//! Check tags with [`Key::verify`] or [`Key::verify_job`], which compare in constant time
//! and accept only the length that the key fixes.
//!
//! ```
//! use combcrypt::mac::{self, Message};
//!
//! let key = mac::Key::new(&mac::AES_128_CMAC, &[7; 16])?.with_tag_len(4)?;
//! let mut tag = [0; 4];
//! key.sign(b"header, payload", &mut tag)?;
//!
//! let parts = Message::new(b"payload").with_prefix(b"header, ");
//! combcrypt::run(&mut [key.verify_job(parts, &tag)])?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod aes;
mod hmac;

use std::borrow::Borrow;
use std::fmt;

pub use aes::*;
pub use hmac::*;

use crate::arch::{Bytes, wipe};
use crate::batch::Job;
use crate::batch::job::{Extra, Operation};
use crate::batch::key::{KeySpec, Secret};
use crate::batch::pieces::Progress;
use crate::declare::{declare_algorithm, key_methods};
use crate::error::Error;
use crate::family::Family;

/// A MAC with one key size or hash. Use the constants of this module.
pub struct Algorithm {
    pub(crate) name: &'static str,
    pub(crate) family: Family,
    pub(crate) key: KeySpec,
    /// Delivers the tag of `aad`, `input` and the suffix. For the end of a stream, `aad`
    /// is the held bytes, and it starts from the stream's state without changing it.
    pub(crate) finish: Operation,
    /// Sets the state of a new stream, which starts as zeros.
    pub(crate) begin: fn(&Secret, &Progress),
    /// Takes one piece of a stream.
    pub(crate) update: Operation,
}

declare_algorithm!(aes::ALL, hmac::ALL);
/// An expanded key. It can be shared between threads, and wipes itself on drop.
#[derive(Clone)]
pub struct Key {
    pub(crate) algorithm: &'static Algorithm,
    pub(crate) secret: Secret,
}

key_methods!(tagged);

/// What a MAC covers: a body, with a prefix and a suffix that need not lie next to it.
///
/// Any reference to bytes converts into a message that is only a body.
///
/// The parts are joined with nothing between them, so the tag does not show where each ends:
///
/// ```
/// use combcrypt::mac::{self, Message};
///
/// let key = mac::Key::new(&mac::HMAC_SHA256, &[7; 32])?;
/// let mut tag = [0; 32];
/// key.sign(Message::new(b"b").with_prefix(b"a").with_suffix(b"c"), &mut tag)?;
/// assert!(key.verify(b"abc", &tag).is_ok());
/// # Ok::<(), combcrypt::Error>(())
/// ```
#[derive(Clone, Copy)]
#[must_use]
pub struct Message<'a> {
    prefix: &'a [u8],
    body: &'a [u8],
    suffix: Option<&'a [u8]>,
}

impl<'a> Message<'a> {
    /// A message that is just `body`.
    #[inline]
    pub fn new(body: &'a [u8]) -> Self {
        Self { prefix: &[], body, suffix: None }
    }

    /// Sets the bytes before the body, such as LoRaWAN's block B0.
    #[inline]
    pub fn with_prefix(self, prefix: &'a [u8]) -> Self {
        Self { prefix, ..self }
    }

    /// Sets the bytes after the body, such as the high half of ESP's sequence number.
    #[inline]
    pub fn with_suffix(self, suffix: &'a [u8]) -> Self {
        Self { suffix: Some(suffix), ..self }
    }
}

impl<'a, T: AsRef<[u8]> + ?Sized> From<&'a T> for Message<'a> {
    #[inline]
    fn from(body: &'a T) -> Self {
        Self::new(body.as_ref())
    }
}

impl fmt::Debug for Message<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Message").finish_non_exhaustive()
    }
}

impl Key {
    #[inline]
    fn job<'a>(&'a self, message: Message<'a>) -> Job<'a> {
        let extra = message.suffix.map_or(Extra::None, |suffix| Extra::Suffix(suffix.into()));
        let job = Job::reading(self.algorithm.finish, &self.secret, message.body.into());
        job.with_aad(message.prefix).with_extra(extra)
    }

    /// A job that writes the message's `tag`, which must have [this key's length](Self::tag_len).
    #[inline]
    pub fn sign_job<'a>(&'a self, message: impl Into<Message<'a>>, tag: &'a mut [u8]) -> Job<'a> {
        self.job(message.into()).writing_tag(tag)
    }

    /// A job that fails unless `tag` is the message's.
    #[inline]
    pub fn verify_job<'a>(&'a self, message: impl Into<Message<'a>>, tag: &'a [u8]) -> Job<'a> {
        self.job(message.into()).checking_tag(tag)
    }

    /// Runs one [`sign_job`](Self::sign_job).
    #[inline]
    pub fn sign<'a>(&self, message: impl Into<Message<'a>>, tag: &mut [u8]) -> Result<(), Error> {
        self.job(message.into()).writing_tag(tag).run_alone().map(drop)
    }

    /// Runs one [`verify_job`](Self::verify_job).
    #[inline]
    pub fn verify<'a>(&self, message: impl Into<Message<'a>>, tag: &[u8]) -> Result<(), Error> {
        self.job(message.into()).checking_tag(tag).run_alone().map(drop)
    }
}

/// A message that arrives in pieces. Many streams can advance in one batch.
///
/// Asking for the tag changes nothing, so a stream can go on afterwards. `K` is how it
/// holds its key: `&Key`, `Arc<Key>` or the `Key` itself.
///
/// ```
/// use combcrypt::mac::{AES_128_CMAC, Key, Stream};
///
/// let key = Key::new(&AES_128_CMAC, &[7; 16])?;
/// let (mut stream, mut tag) = (Stream::new(&key), [0; 16]);
/// stream.update(b"first line, ")?;
/// stream.update(b"second line")?;
/// stream.sign(&mut tag)?;
/// assert!(key.verify(b"first line, second line", &tag).is_ok());
///
/// stream.update(b", third line")?;
/// assert!(stream.verify(&tag).is_err());
/// # Ok::<(), combcrypt::Error>(())
/// ```
pub struct Stream<K> {
    key: K,
    progress: Box<Progress>,
}

impl<K: Borrow<Key>> Stream<K> {
    /// Begins an empty message.
    pub fn new(key: K) -> Self {
        Self::try_new(key).unwrap_or_else(Progress::out_of_memory)
    }

    /// Like [`new`](Self::new), for the bindings, which must outlive a lack of memory.
    #[doc(hidden)]
    pub fn try_new(key: K) -> Result<Self, Error> {
        let (Key { algorithm, secret }, progress) = (key.borrow(), Progress::new()?);
        wipe::leaving_no_trace(|| (algorithm.begin)(secret, &progress));
        Ok(Self { key, progress })
    }

    /// A job that appends `piece`, which may have any length.
    pub fn update_job<'a>(&'a mut self, piece: &'a [u8]) -> Job<'a> {
        let Key { algorithm, secret } = self.key.borrow();
        let job = Job::reading(algorithm.update, secret, piece.into());
        job.with_extra(Extra::Piece(&self.progress))
    }

    fn end_job(&mut self) -> Job<'_> {
        let Key { algorithm, secret } = self.key.borrow();
        let job =
            Job::reading(algorithm.finish, secret, Bytes::EMPTY).with_aad(self.progress.held());
        job.with_extra(Extra::Piece(&self.progress))
    }

    /// A job that writes the tag of all pieces so far.
    pub fn sign_job<'a>(&'a mut self, tag: &'a mut [u8]) -> Job<'a> {
        self.end_job().writing_tag(tag)
    }

    /// A job that fails unless `tag` is that of all pieces so far.
    pub fn verify_job<'a>(&'a mut self, tag: &'a [u8]) -> Job<'a> {
        self.end_job().checking_tag(tag)
    }

    /// Runs one [`update_job`](Self::update_job).
    pub fn update(&mut self, piece: &[u8]) -> Result<(), Error> {
        self.update_job(piece).run_alone().map(drop)
    }

    /// Runs one [`sign_job`](Self::sign_job).
    pub fn sign(&mut self, tag: &mut [u8]) -> Result<(), Error> {
        self.sign_job(tag).run_alone().map(drop)
    }

    /// Runs one [`verify_job`](Self::verify_job).
    pub fn verify(&mut self, tag: &[u8]) -> Result<(), Error> {
        self.verify_job(tag).run_alone().map(drop)
    }
}

impl<K: Borrow<Key>> fmt::Debug for Stream<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stream").field("key", self.key.borrow()).finish_non_exhaustive()
    }
}
