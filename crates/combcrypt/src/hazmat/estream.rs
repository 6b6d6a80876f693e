//! The eSTREAM ciphers.

use std::borrow::Borrow;

use super::{Algorithm, Directions, Key, NonceKind, Stream};
use crate::arch::{Buffer, wipe};
use crate::batch::Job;
use crate::batch::job::Operation;
use crate::declare::declare_constants;
use crate::error::{Error, error};
use crate::family::Family;
use crate::keystreams::{self, Hc128, Rabbit, Salsa20, Sosemanuk};

macro_rules! algorithm {
    ($name:literal, $key:expr, nonce: $nonce_len:literal, $cipher:expr) => {
        Algorithm {
            name: $name,
            family: Family::StreamCipher,
            key: $key,
            nonce_len: $nonce_len,
            nonce_kind: NonceKind::Plain,
            block_len: 1,
            whole: Directions::both(|jobs, config| keystreams::whole($cipher, jobs, config)),
            padded: Directions::UNPADDED,
            begin: |key, nonce, progress| keystreams::begin($cipher, key, nonce, progress),
            pieces: Directions::both(|jobs, config| keystreams::pieces($cipher, jobs, config)),
        }
    };
}

declare_constants! {
    /// HC-128. **It is not constant time**: by design it reads tables at secret indices,
    /// which a program that shares the CPU's caches can observe.
    ///
    /// The key and the nonce have 16 bytes. Never use a nonce twice with one key. Each
    /// nonce costs about as much as 8 KiB of keystream.
    HC_128 = algorithm!("hc-128", Hc128::KEY, nonce: 16, Hc128);

    /// Rabbit, with a key of 16 bytes and a nonce of 8. Never use a nonce twice with one
    /// key; it is too short to be picked at random.
    ///
    /// Bytes are in the order of eSTREAM. RFC 4503 prints each key, nonce and 16-byte
    /// block in reverse. See also [`Key::apply_without_nonce_job`].
    RABBIT = algorithm!("rabbit", Rabbit::KEY, nonce: 8, Rabbit::WithNonce);

    /// Salsa20 with 20 rounds, a key of 16 or 32 bytes and a nonce of 8. Never use a nonce
    /// twice with one key; it is too short to be picked at random.
    ///
    /// A stream can [seek](Stream::seek).
    SALSA20 = algorithm!("salsa20", Salsa20::KEY, nonce: 8, Salsa20 { rounds: 20 });

    /// [`SALSA20`] with 12 rounds, as in the eSTREAM portfolio.
    SALSA20_12 = algorithm!("salsa20-12", Salsa20::KEY, nonce: 8, Salsa20 { rounds: 12 });

    /// [`SALSA20`] with 8 rounds, which leaves no margin against the known attacks.
    SALSA20_8 = algorithm!("salsa20-8", Salsa20::KEY, nonce: 8, Salsa20 { rounds: 8 });

    /// Sosemanuk, with a key of 16 to 32 bytes and a nonce of 16. Never use a nonce twice
    /// with one key. Its designers claim 128 bits of security at every key length.
    SOSEMANUK = algorithm!("sosemanuk", Sosemanuk::KEY, nonce: 16, Sosemanuk);
}

impl Key {
    /// A job that encrypts or decrypts with [`RABBIT`], leaving out its nonce set-up. It
    /// fails for any other algorithm.
    ///
    /// The keystream then depends on the key alone, so a key may encrypt only one message.
    ///
    /// ```
    /// use combcrypt::{Buffer, hazmat};
    ///
    /// let key = hazmat::Key::new(&hazmat::RABBIT, &[7; 16])?;
    /// let (mut sent, mut received) = ([0; 9], [0; 9]);
    /// key.apply_without_nonce(Buffer::separate(b"only once", &mut sent))?;
    /// key.apply_without_nonce(Buffer::separate(&sent, &mut received))?;
    /// assert_eq!(&received, b"only once");
    ///
    /// // A nonce of zeros gives another keystream.
    /// key.decrypt(&[0; 8], Buffer::separate(&sent, &mut received))?;
    /// assert_ne!(&received, b"only once");
    /// # Ok::<(), combcrypt::Error>(())
    /// ```
    #[inline]
    pub fn apply_without_nonce_job<'a>(&'a self, buffer: Buffer<'a>) -> Job<'a> {
        let operation: Operation = if *self.algorithm == RABBIT {
            |jobs, config| keystreams::whole(Rabbit::WithoutNonce, jobs, config)
        } else {
            |jobs, _| jobs[0].settle(Err(error!(Unsupported, "only Rabbit can skip its nonce")))
        };
        Job::writing(operation, &self.secret, buffer)
    }

    /// Runs one [`apply_without_nonce_job`](Self::apply_without_nonce_job).
    #[inline]
    pub fn apply_without_nonce(&self, buffer: Buffer<'_>) -> Result<(), Error> {
        self.apply_without_nonce_job(buffer).run_alone().map(drop)
    }
}

impl<K: Borrow<Key>> Stream<K> {
    /// Makes the next piece start at byte `position` of a [Salsa20](SALSA20) keystream.
    ///
    /// Fails for any other algorithm, and beyond the keystream's end at 2^70 bytes; so does
    /// a piece that would pass that end. Never encrypt two messages at the same position.
    ///
    /// ```
    /// use combcrypt::{Buffer, hazmat};
    ///
    /// let key = hazmat::Key::new(&hazmat::SALSA20, &[7; 32])?;
    /// let mut data = *b"skip this, read this";
    /// key.encrypt(&[1; 8], Buffer::in_place(&mut data))?;
    ///
    /// let mut stream = hazmat::Stream::decrypting(&key, &[1; 8])?;
    /// stream.seek(11)?;
    /// stream.update(Buffer::in_place(&mut data[11..]))?;
    /// assert_eq!(&data[11..], b"read this");
    /// # Ok::<(), combcrypt::Error>(())
    /// ```
    pub fn seek(&mut self, position: u128) -> Result<(), Error> {
        let can_seek = [&SALSA20, &SALSA20_12, &SALSA20_8].contains(&self.key.borrow().algorithm);
        let saved = self.progress.keystream.as_deref().filter(|_| can_seek);
        let saved = saved.ok_or(error!(Unsupported, "only Salsa20 can seek"))?;
        let into_block = Salsa20::seek(saved, position)?;
        let mut skipped = [0; 64];
        let result = self.update(Buffer::in_place(&mut skipped[..into_block]));
        wipe::zero(&mut skipped, 0);
        result
    }
}
