//! A key of any algorithm, in one piece of memory: a header, and then the expanded key.

mod setup;

use std::alloc::{self, Layout};
use std::mem::MaybeUninit;
use std::{ptr, slice};

use combcrypt::hazmat::{cbc_hmac, ctr_hmac};
use combcrypt::{Error, aead, hash, hazmat, mac};

pub use setup::*;

use crate::algorithm::{Algorithm, combcrypt_algorithm};
use crate::status::*;

/// An expanded key of any algorithm. A hash has one too, made from no secret.
///
/// It points into its own memory and into the library, so it cannot be moved, copied, stored or
/// used by another process.
pub struct combcrypt_key {
    /// Its own address if it is ready for use, and otherwise null.
    home: *const combcrypt_key,
    /// [`LENT`] or [`HEAP`]. Any other value means that the other fields mean nothing.
    owner: u32,
    /// The size of its memory, with this header.
    size: u32,
    key: MaybeUninit<Key>,
}

/// Values of `owner` that other data is unlikely to hold.
const LENT: u32 = 0xc0b1_e47d;
const HEAP: u32 = 0xc0b4_ea9d;

/// The unit of a key's size, and its alignment on the heap. No key shares a cache line, and its
/// blocks start on one.
const LINE: usize = 64;
const HEADER: usize = size_of::<combcrypt_key>().next_multiple_of(LINE);
/// What the library's blocks need.
const ALIGN: usize = 16;

/// The library's own key. It owns no memory, so it is never dropped.
// A tag of its own is quicker to test than one that is packed into a key's spare values.
#[repr(u8)]
pub(crate) enum Key {
    Aead(aead::Key),
    Mac(mac::Key),
    Hash(&'static hash::Algorithm),
    Cipher(hazmat::Key),
    CbcHmac(cbc_hmac::Key),
    CtrHmac(ctr_hmac::Key),
}

impl Key {
    /// The key behind a handle, unless it has been moved or wiped.
    ///
    /// # Safety
    ///
    /// `handle` is null or readable, and no call changes the key while the result is in use.
    #[inline(always)]
    pub unsafe fn at(handle: *const combcrypt_key) -> Checked<&'static Self> {
        require(!handle.is_null(), COMBCRYPT_ERROR_NULL)?;
        require(handle.is_aligned(), COMBCRYPT_ERROR_INVALID_KEY)?;
        // SAFETY: it is readable, and only a finished key holds its own address.
        unsafe {
            require((*handle).home == handle, COMBCRYPT_ERROR_INVALID_KEY)?;
            Self::on_heap(handle)
        }
    }

    /// Like [`at`](Self::at), for the typed calls, whose keys can be neither moved nor wiped.
    ///
    /// # Safety
    ///
    /// `handle` is null, or a finished key that no call changes while the result is in use.
    #[inline(always)]
    pub unsafe fn on_heap(handle: *const combcrypt_key) -> Checked<&'static Self> {
        require(!handle.is_null(), COMBCRYPT_ERROR_NULL)?;
        // SAFETY: as the caller vouches.
        Ok(unsafe { (*handle).key.assume_init_ref() })
    }

    /// A key that waits for its secret.
    fn blank(algorithm: Algorithm, blocks: &'static mut [MaybeUninit<u8>]) -> Result<Self, Error> {
        match algorithm {
            Algorithm::Aead(it) => aead::Key::blank_in(it, blocks).map(Self::Aead),
            Algorithm::Mac(it) => mac::Key::blank_in(it, blocks).map(Self::Mac),
            Algorithm::Hash(it) => Ok(Self::Hash(it)),
            Algorithm::Cipher(it) => hazmat::Key::blank_in(it, blocks).map(Self::Cipher),
            Algorithm::CbcHmac(it) => cbc_hmac::Key::blank_in(it, blocks).map(Self::CbcHmac),
            Algorithm::CtrHmac(it) => ctr_hmac::Key::blank_in(it, blocks).map(Self::CtrHmac),
            Algorithm::Hkdf(_) | Algorithm::Pbkdf2(_) => unreachable!("it has no size"),
        }
    }

    /// The algorithm, and the length of the tags or digests that the key takes.
    fn describe(&self) -> (Algorithm, usize) {
        match self {
            Self::Aead(key) => (Algorithm::Aead(key.algorithm()), key.tag_len()),
            Self::Mac(key) => (Algorithm::Mac(key.algorithm()), key.tag_len()),
            Self::Hash(algorithm) => (Algorithm::Hash(algorithm), algorithm.digest_len()),
            Self::Cipher(key) => (Algorithm::Cipher(key.algorithm()), 0),
            Self::CbcHmac(key) => (Algorithm::CbcHmac(key.algorithm()), key.tag_len()),
            Self::CtrHmac(key) => (Algorithm::CtrHmac(key.algorithm()), key.tag_len()),
        }
    }
}

/// The size of an algorithm's keys, if it has any.
fn size(algorithm: Algorithm) -> Option<usize> {
    let blocks = match algorithm {
        Algorithm::Aead(it) => aead::Key::memory_len(it),
        Algorithm::Mac(it) => mac::Key::memory_len(it),
        Algorithm::Hash(_) => 0,
        Algorithm::Cipher(it) => hazmat::Key::memory_len(it),
        Algorithm::CbcHmac(it) => cbc_hmac::Key::memory_len(it),
        Algorithm::CtrHmac(it) => ctr_hmac::Key::memory_len(it),
        Algorithm::Hkdf(_) | Algorithm::Pbkdf2(_) => return None,
    };
    Some(HEADER + blocks.next_multiple_of(LINE))
}

fn layout(size: usize) -> Layout {
    Layout::from_size_align(size, LINE).expect("a key is small")
}

/// Writes a blank key, which is not ready for use yet.
///
/// # Safety
///
/// `handle` is aligned, and writable for `size` bytes, which is the algorithm's [`size`].
unsafe fn place(handle: *mut combcrypt_key, algorithm: Algorithm, size: usize, owner: u32) {
    // SAFETY: as the caller vouches. The blocks are lent until the key is wiped.
    unsafe {
        let blocks = slice::from_raw_parts_mut(handle.byte_add(HEADER).cast(), size - HEADER);
        let key = MaybeUninit::new(Key::blank(algorithm, blocks).expect("room for the blocks"));
        handle.write(combcrypt_key { home: ptr::null(), owner, size: size as u32, key });
    }
}

/// How many bytes a key of the algorithm needs, or 0 for a key derivation, which has none. NULL
/// gives enough for any algorithm. It is a multiple of the alignment, and versions differ in it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn combcrypt_key_size(algorithm: *const combcrypt_algorithm) -> usize {
    // SAFETY: the caller keeps the header's contract.
    let algorithm = unsafe { Algorithm::at(algorithm) };
    algorithm.map_or_else(|| Algorithm::all().filter_map(size).max(), size).unwrap_or(0)
}

/// What the address of a key's memory must be a multiple of. It is a power of two, and at most
/// 64, which is also the fastest choice.
#[unsafe(no_mangle)]
pub extern "C" fn combcrypt_key_align() -> usize {
    ALIGN
}

/// Erases a key that no call or stream is using, and leaves its memory to its owner. It ignores
/// NULL, zeroed memory, a wiped key, and memory that combcrypt_key_init took but made no key in.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn combcrypt_key_wipe(key: *mut combcrypt_key) {
    if key.is_null() || !key.addr().is_multiple_of(ALIGN) {
        return;
    }
    // SAFETY: the header is readable. If it names an owner, its size is that of the memory.
    unsafe {
        let (owner @ (LENT | HEAP), size) = ((*key).owner, (*key).size) else { return };
        for index in 0..size as usize / size_of::<u128>() {
            key.cast::<u128>().add(index).write_volatile(0);
        }
        if owner == HEAP {
            ((*key).owner, (*key).size) = (owner, size);
        }
    }
}

/// Wipes and frees a key from combcrypt_key_new. NULL is ignored, and a key in the caller's
/// memory is only wiped.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn combcrypt_key_free(key: *mut combcrypt_key) {
    // SAFETY: the caller keeps the header's contract. A key on the heap has this layout.
    unsafe {
        combcrypt_key_wipe(key);
        if !key.is_null() && key.addr().is_multiple_of(LINE) && (*key).owner == HEAP {
            alloc::dealloc(key.cast(), layout((*key).size as usize));
        }
    }
}
