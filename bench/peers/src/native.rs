//! The C and C++ peers. The types here mirror `shims/shim.h`.

use std::ffi::{CStr, CString, c_char, c_void};

use crate::{Batch, Interface, Interfaces, Peer, Setup};

#[repr(C)]
struct RawSetup {
    mode: *const c_char,
    aes_bits: usize,
    keys: *const u8,
    key_count: usize,
    key_len: usize,
    mac_key_len: usize,
    nonce_len: usize,
    aad_len: usize,
    tag_len: usize,
}

#[repr(C)]
struct RawBatch {
    arena: *mut u8,
    spans: *const [u32; 2],
    nonces: *const [u8; 16],
    tags: *mut [u8; 64],
    count: usize,
}

#[repr(C)]
struct Shim {
    version: extern "C" fn() -> *const c_char,
    interface: extern "C" fn(usize) -> *const c_char,
    create: unsafe extern "C" fn(*const RawSetup, usize) -> *mut c_void,
    run: unsafe extern "C" fn(*mut c_void, bool, *const RawBatch) -> bool,
    destroy: unsafe extern "C" fn(*mut c_void),
}

pub(crate) fn all() -> Vec<Result<Peer, &'static str>> {
    macro_rules! shim {
        ($name:literal, $installed:ident, $symbol:ident) => {{
            #[cfg(not($installed))]
            let shim: Option<&Shim> = None;
            #[cfg($installed)]
            let shim = {
                // SAFETY: the shim defines the symbol as a constant `struct peer`.
                unsafe extern "C" {
                    safe static $symbol: Shim;
                }
                Some(&$symbol)
            };
            shim.map(|shim| peer($name, shim)).ok_or($name)
        }};
    }
    vec![
        shim!("ipsec-mb", ipsec_mb, peer_ipsec_mb),
        shim!("openssl", openssl, peer_openssl),
        shim!("libgcrypt", gcrypt, peer_gcrypt),
        shim!("crypto++", cryptopp, peer_cryptopp),
        shim!("libsodium", sodium, peer_sodium),
    ]
}

fn peer(name: &str, shim: &'static Shim) -> Peer {
    // SAFETY: every shim's version is a C string that lives for good.
    let version = unsafe { CStr::from_ptr((shim.version)()) }.to_string_lossy();
    Peer { label: format!("{name} {version}"), open: Box::new(move |setup| open(shim, setup)) }
}

fn open(shim: &'static Shim, setup: Setup<'_>) -> Interfaces {
    let names = (0..).map(|index| (shim.interface)(index)).take_while(|name| !name.is_null());
    let interfaces = names.enumerate().filter_map(|(index, name)| {
        // SAFETY: a name that is not null is a string literal of the shim.
        let name = unsafe { CStr::from_ptr(name) }.to_string_lossy().into_owned();
        Some((name, Box::new(State::new(shim, setup, index)?) as Box<dyn Interface>))
    });
    interfaces.collect()
}

struct State {
    shim: &'static Shim,
    raw: *mut c_void,
    /// What `raw` points to.
    _borrowed: (Vec<RawSetup>, CString, Vec<u8>),
}

impl State {
    fn new(shim: &'static Shim, setup: Setup<'_>, interface: usize) -> Option<Self> {
        let aes = setup.algorithm.strip_prefix("aes-").and_then(|rest| rest.split_once('-'));
        let (bits, mode) = aes.unwrap_or(("0", setup.algorithm));
        let (mode, keys) = (CString::new(mode).ok()?, setup.keys.concat());
        let raw_setup = vec![RawSetup {
            mode: mode.as_ptr(),
            aes_bits: bits.parse().ok()?,
            keys: keys.as_ptr(),
            key_count: setup.keys.len(),
            key_len: keys.len() / setup.keys.len() - setup.mac_key_len,
            mac_key_len: setup.mac_key_len,
            nonce_len: setup.nonce_len,
            aad_len: setup.aad_len,
            tag_len: setup.tag_len,
        }];
        // SAFETY: the set-up and what it points to are on the heap, and live as long as `Self`.
        let raw = unsafe { (shim.create)(raw_setup.as_ptr(), interface) };
        (!raw.is_null()).then(|| Self { shim, raw, _borrowed: (raw_setup, mode, keys) })
    }
}

impl Interface for State {
    unsafe fn run(&mut self, decrypt: bool, batch: Batch<'_>) -> bool {
        let batch = RawBatch {
            arena: batch.arena.as_mut_ptr(),
            spans: batch.spans.as_ptr(),
            nonces: batch.nonces.as_ptr(),
            tags: batch.tags.as_mut_ptr(),
            count: batch.spans.len(),
        };
        // SAFETY: `raw` came from this shim, and the caller vouches for the batch's bounds.
        unsafe { (self.shim.run)(self.raw, decrypt, &batch) }
    }
}

impl Drop for State {
    fn drop(&mut self) {
        // SAFETY: `raw` came from this shim and is not used again.
        unsafe { (self.shim.destroy)(self.raw) }
    }
}
