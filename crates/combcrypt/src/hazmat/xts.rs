//! AES-XTS, for storage.

use super::{Algorithm, Directions, Key, NonceKind};
use crate::arch::Buffer;
use crate::batch::Job;
use crate::batch::job::{Extra, Operation};
use crate::declare::declare_constants;
use crate::drive::along::along;
use crate::error::{Error, error};
use crate::family::Family;
use crate::modes::xts::{self, Xts, sectors};

const fn xts(name: &'static str, half: usize) -> Algorithm {
    let whole = Directions { encrypt: along::<Xts<false>>, decrypt: along::<Xts<true>> };
    Algorithm {
        name,
        family: Family::Aes,
        key: xts::key(half),
        nonce_len: 16,
        nonce_kind: NonceKind::Tweak,
        block_len: 1,
        whole,
        padded: Directions::UNPADDED,
        begin: |_, _, _| {
            Err(error!(Unsupported, "AES-XTS takes each message whole, not in pieces"))
        },
        pieces: whole,
    }
}

declare_constants! {
    /// AES-128-XTS (IEEE 1619), with a 32-byte key: the data key, then the tweak key. A key
    /// whose halves are equal can decrypt but not encrypt.
    ///
    /// The nonce is the 16-byte tweak, which names a place in storage and may repeat there.
    /// That shows which blocks have changed. A message has 16 to 2^24 bytes.
    AES_128_XTS = xts("aes-128-xts", 16);
    /// Like [`AES_128_XTS`], with a 64-byte key.
    AES_256_XTS = xts("aes-256-xts", 32);
}

impl Key {
    #[inline]
    fn sectors_job<'a>(
        &'a self,
        mut operation: Operation,
        first: u64,
        len: usize,
        buffer: Buffer<'a>,
    ) -> Job<'a> {
        if !ALL.iter().any(|&xts| std::ptr::eq(self.algorithm, xts)) {
            operation = |jobs, _| {
                jobs[0].settle(Err(error!(Unsupported, "only AES-XTS takes a run of sectors")));
            };
        }
        Job::writing(operation, &self.secret, buffer).with_extra(Extra::Sectors { first, len })
    }

    /// A job that encrypts consecutive sectors with AES-XTS. `buffer` holds a whole number
    /// of them, of `sector_len` bytes each.
    ///
    /// A sector's tweak is its number as 16 little-endian bytes, as in IEEE 1619 and in
    /// dm-crypt's `plain64`.
    ///
    /// ```
    /// use combcrypt::{Buffer, hazmat};
    ///
    /// let key = hazmat::Key::new(&hazmat::AES_128_XTS, &[[7; 16], [8; 16]].concat())?;
    /// let mut disk = [1; 4 * 512];
    /// key.encrypt_sectors(100, 512, Buffer::in_place(&mut disk))?;
    ///
    /// let third = &mut disk[2 * 512..3 * 512];
    /// key.decrypt(&102u128.to_le_bytes(), Buffer::in_place(third))?;
    /// assert_eq!(third, [1; 512]);
    /// # Ok::<(), combcrypt::Error>(())
    /// ```
    #[inline]
    pub fn encrypt_sectors_job<'a>(
        &'a self,
        first_sector: u64,
        sector_len: usize,
        buffer: Buffer<'a>,
    ) -> Job<'a> {
        self.sectors_job(sectors::run::<false>, first_sector, sector_len, buffer)
    }

    /// A job that undoes [`encrypt_sectors_job`](Self::encrypt_sectors_job).
    #[inline]
    pub fn decrypt_sectors_job<'a>(
        &'a self,
        first_sector: u64,
        sector_len: usize,
        buffer: Buffer<'a>,
    ) -> Job<'a> {
        self.sectors_job(sectors::run::<true>, first_sector, sector_len, buffer)
    }

    /// Runs one [`encrypt_sectors_job`](Self::encrypt_sectors_job).
    #[inline]
    pub fn encrypt_sectors(
        &self,
        first_sector: u64,
        sector_len: usize,
        buffer: Buffer<'_>,
    ) -> Result<(), Error> {
        self.encrypt_sectors_job(first_sector, sector_len, buffer).run_alone().map(drop)
    }

    /// Runs one [`decrypt_sectors_job`](Self::decrypt_sectors_job).
    #[inline]
    pub fn decrypt_sectors(
        &self,
        first_sector: u64,
        sector_len: usize,
        buffer: Buffer<'_>,
    ) -> Result<(), Error> {
        self.decrypt_sectors_job(first_sector, sector_len, buffer).run_alone().map(drop)
    }
}
