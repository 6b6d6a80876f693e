//! Ciphers that do not detect tampering.
//!
//! # Security
//!
//! Anyone can change these ciphertexts unnoticed, often to chosen effect. Use
//! [`aead`](crate::aead) unless a format requires one of them. Each algorithm states its
//! rule for nonces, which is this crate's word for IVs and tweaks too.
//!
//! ```
//! use combcrypt::{Buffer, hazmat};
//!
//! let key = hazmat::Key::new(&hazmat::AES_128_CBC, &[7; 16])?;
//! let (iv, mut data) = ([9; 16], [0; 16]);
//! let len = key.encrypt_padded(&iv, Buffer::separate(b"hello", &mut data))?;
//! let len = key.decrypt_padded(&iv, Buffer::in_place(&mut data[..len]))?;
//! assert_eq!(&data[..len], b"hello");
//! # Ok::<(), combcrypt::Error>(())
//! ```

pub mod cbc_hmac;
mod ccm_star;
mod chacha;
mod chained;
pub mod ctr_hmac;
mod encrypt_then_mac;
mod estream;
mod nist;
mod quic;
mod short_tags;
mod xts;

use std::borrow::Borrow;
use std::fmt;

pub use ccm_star::*;
pub use chacha::*;
pub use estream::*;
pub use nist::*;
pub use short_tags::with_short_tag_len;
pub use xts::*;

use crate::arch::{Buffer, wipe};
use crate::batch::job::{Extra, Operation};
use crate::batch::key::{KeySpec, Secret};
use crate::batch::pieces::Progress;
use crate::batch::{Config, Job};
use crate::declare::{declare_algorithm, key_methods};
use crate::error::{Error, error};
use crate::family::Family;

/// An unauthenticated cipher. Use the constants of this module.
///
/// Code that takes any of them can ask what a nonce and a message must look like:
///
/// ```
/// use combcrypt::hazmat::{AES_128_CBC, AES_128_XTS, Algorithm};
///
/// let chacha20 = Algorithm::by_name("chacha20").expect("the name is known");
/// assert_eq!((chacha20.nonce_len(), chacha20.nonce_counter_len()), (16, 4));
/// assert_eq!((chacha20.block_len(), AES_128_CBC.block_len()), (1, 16));
/// assert!(AES_128_XTS.nonce_is_tweak());
/// ```
pub struct Algorithm {
    pub(crate) name: &'static str,
    pub(crate) family: Family,
    pub(crate) key: KeySpec,
    pub(crate) nonce_len: usize,
    pub(crate) nonce_kind: NonceKind,
    pub(crate) block_len: usize,
    pub(crate) whole: Directions,
    pub(crate) padded: Directions,
    /// Checks the nonce of a new stream, and sets its state.
    pub(crate) begin: fn(&Secret, &[u8], &mut Progress) -> Result<(), Error>,
    pub(crate) pieces: Directions,
}

/// What a caller must know to choose a nonce.
#[derive(Clone, Copy)]
pub(crate) enum NonceKind {
    Plain,
    Tweak,
    /// Its first bytes, this many, number the first block.
    AfterCounter(u8),
}

#[derive(Clone, Copy)]
pub(crate) struct Directions {
    pub encrypt: Operation,
    pub decrypt: Operation,
}

impl Directions {
    /// For an algorithm that takes no padding.
    pub const UNPADDED: Self = Self::both(|jobs: &mut [Job<'_>], _: &Config| {
        jobs[0].settle(Err(error!(Unsupported, "only AES-ECB and -CBC take padding")));
    });

    pub const fn both(operation: Operation) -> Self {
        Self { encrypt: operation, decrypt: operation }
    }
}

declare_algorithm!(nist::ALL, xts::ALL, ccm_star::ALL, estream::ALL, chacha::ALL);
/// An expanded key. It can be shared between threads, and wipes itself on drop.
#[derive(Clone)]
pub struct Key {
    pub(crate) algorithm: &'static Algorithm,
    pub(crate) secret: Secret,
}

key_methods!();

impl Algorithm {
    /// The length of a nonce, IV or tweak in bytes, or 0 if the algorithm takes none.
    pub fn nonce_len(&self) -> usize {
        self.nonce_len
    }

    /// Whether the nonce is a tweak, which names a place in storage and may repeat there.
    pub fn nonce_is_tweak(&self) -> bool {
        matches!(self.nonce_kind, NonceKind::Tweak)
    }

    /// How many bytes at the start of the nonce are a counter that must not run out: 4 for
    /// ChaCha20, and otherwise 0. Leave them zero in a nonce that is drawn at random.
    pub fn nonce_counter_len(&self) -> usize {
        if let NonceKind::AfterCounter(len) = self.nonce_kind { len.into() } else { 0 }
    }

    /// What the length of an unpadded message must be a multiple of: 16 for ECB and CBC,
    /// and otherwise 1.
    pub fn block_len(&self) -> usize {
        self.block_len
    }
}

impl Key {
    /// A job that encrypts `buffer`.
    #[inline]
    pub fn encrypt_job<'a>(&'a self, nonce: &'a [u8], buffer: Buffer<'a>) -> Job<'a> {
        Job::writing(self.algorithm.whole.encrypt, &self.secret, buffer).with_nonce(nonce)
    }

    /// A job that decrypts `buffer`.
    #[inline]
    pub fn decrypt_job<'a>(&'a self, nonce: &'a [u8], buffer: Buffer<'a>) -> Job<'a> {
        Job::writing(self.algorithm.whole.decrypt, &self.secret, buffer).with_nonce(nonce)
    }

    /// A job that adds PKCS#7 padding and encrypts, in ECB or CBC.
    ///
    /// For `n` bytes of input, the output needs `n / 16 * 16 + 16`.
    #[inline]
    pub fn encrypt_padded_job<'a>(&'a self, nonce: &'a [u8], buffer: Buffer<'a>) -> Job<'a> {
        Job::writing(self.algorithm.padded.encrypt, &self.secret, buffer).with_nonce(nonce)
    }

    /// A job that decrypts in ECB or CBC and checks the PKCS#7 padding. Its
    /// [result](Job::result) is the length without the padding, which stays in the output.
    ///
    /// Whoever can submit ciphertexts and learn whether their padding was wrong can
    /// decrypt them, so authenticate first.
    #[inline]
    pub fn decrypt_padded_job<'a>(&'a self, nonce: &'a [u8], buffer: Buffer<'a>) -> Job<'a> {
        Job::writing(self.algorithm.padded.decrypt, &self.secret, buffer).with_nonce(nonce)
    }

    /// Runs one [`encrypt_job`](Self::encrypt_job).
    #[inline]
    pub fn encrypt(&self, nonce: &[u8], buffer: Buffer<'_>) -> Result<(), Error> {
        self.encrypt_job(nonce, buffer).run_alone().map(drop)
    }

    /// Runs one [`decrypt_job`](Self::decrypt_job).
    #[inline]
    pub fn decrypt(&self, nonce: &[u8], buffer: Buffer<'_>) -> Result<(), Error> {
        self.decrypt_job(nonce, buffer).run_alone().map(drop)
    }

    /// Runs one [`encrypt_padded_job`](Self::encrypt_padded_job), and returns the ciphertext's length.
    pub fn encrypt_padded(&self, nonce: &[u8], buffer: Buffer<'_>) -> Result<usize, Error> {
        self.encrypt_padded_job(nonce, buffer).run_alone()
    }

    /// Runs one [`decrypt_padded_job`](Self::decrypt_padded_job), and returns the message's length.
    pub fn decrypt_padded(&self, nonce: &[u8], buffer: Buffer<'_>) -> Result<usize, Error> {
        self.decrypt_padded_job(nonce, buffer).run_alone()
    }
}

/// A message that is encrypted or decrypted in pieces. Many streams can advance in one batch.
///
/// Each piece's output is as long as its input, so pieces must be multiples of the
/// [block length](Algorithm::block_len). `K` is how the stream holds its key: `&Key`,
/// `Arc<Key>` or the `Key` itself.
///
/// ```
/// use combcrypt::Buffer;
/// use combcrypt::hazmat::{AES_128_CTR, Key, Stream};
///
/// let key = Key::new(&AES_128_CTR, &[7; 16])?;
/// let (nonce, mut data) = ([9; 16], *b"a message that comes in pieces");
/// let mut stream = Stream::encrypting(&key, &nonce)?;
/// for piece in data.chunks_mut(7) {
///     stream.update(Buffer::in_place(piece))?;
/// }
///
/// key.decrypt(&nonce, Buffer::in_place(&mut data))?;
/// assert_eq!(&data, b"a message that comes in pieces");
/// # Ok::<(), combcrypt::Error>(())
/// ```
pub struct Stream<K> {
    key: K,
    operation: Operation,
    progress: Box<Progress>,
}

impl<K: Borrow<Key>> Stream<K> {
    /// Begins to encrypt. Fails on a wrong nonce length, and for XTS and CCM*, which have no streams.
    pub fn encrypting(key: K, nonce: &[u8]) -> Result<Self, Error> {
        let operation = key.borrow().algorithm.pieces.encrypt;
        Self::new(key, nonce, operation)
    }

    /// Begins to decrypt. Fails as [`encrypting`](Self::encrypting) does.
    pub fn decrypting(key: K, nonce: &[u8]) -> Result<Self, Error> {
        let operation = key.borrow().algorithm.pieces.decrypt;
        Self::new(key, nonce, operation)
    }

    fn new(key: K, nonce: &[u8], operation: Operation) -> Result<Self, Error> {
        let Key { algorithm, secret } = key.borrow();
        let (mut progress, mut begun) = (Progress::new()?, Ok(()));
        wipe::leaving_no_trace(|| begun = (algorithm.begin)(secret, nonce, &mut progress));
        begun.map(|()| Self { key, operation, progress })
    }

    /// A job for the next piece. If it fails, the stream stays where it was.
    pub fn update_job<'a>(&'a mut self, buffer: Buffer<'a>) -> Job<'a> {
        Job::writing(self.operation, &self.key.borrow().secret, buffer)
            .with_extra(Extra::Piece(&self.progress))
    }

    /// Runs one [`update_job`](Self::update_job).
    pub fn update(&mut self, buffer: Buffer<'_>) -> Result<(), Error> {
        self.update_job(buffer).run_alone().map(drop)
    }
}

impl<K: Borrow<Key>> fmt::Debug for Stream<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stream").field("key", self.key.borrow()).finish_non_exhaustive()
    }
}
