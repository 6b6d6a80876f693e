//! The C and C++ libraries. The types here mirror `shims/shim.h`.

use std::ffi::{CStr, CString, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr;

use crate::{Batch, Interface, Interfaces, Kind, Peer, Setup, Span};

#[repr(C)]
struct RawSetup {
    algorithm: *const c_char,
    kind: Kind,
    mode: *const c_char,
    aes_bits: usize,
    keys: *const u8,
    key_count: usize,
    key_len: usize,
    mac_key_len: usize,
    nonce_len: usize,
    aad_len: usize,
    tag_len: usize,
    batch: usize,
    library: *mut c_void,
}

#[repr(C)]
struct RawBatch {
    input: *mut u8,
    output: *mut u8,
    spans: *const Span,
    nonces: *const [u8; 32],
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
    let open = Box::new(move |setup: Setup<'_>| open(shim, ptr::null_mut(), setup));
    Peer { label: format!("{name} {version}"), open }
}

/// Loads a build of combcrypt's shared library for good, or says why it cannot be loaded.
/// With `sequential`, each message gets a call of its own.
pub fn combcrypt(label: &str, file: &Path, sequential: bool) -> Result<Peer, String> {
    // SAFETY: these are the types that `shims/combcrypt.c` gives the symbols.
    unsafe extern "C" {
        safe static peer_combcrypt: Shim;
        safe static peer_combcrypt_sequential: Shim;
        fn load_combcrypt(file: *const c_char, error: *mut *const c_char) -> *mut c_void;
    }
    // Without a slash, the loader would search the system's folders.
    let file = Path::new(".").join(file);
    let file = CString::new(file.as_os_str().as_bytes()).map_err(|error| error.to_string())?;
    let mut error = ptr::null();
    // SAFETY: both pointers are valid for the call.
    let library = unsafe { load_combcrypt(file.as_ptr(), &mut error) };
    if library.is_null() {
        // SAFETY: a failed call leaves a C string there, which lasts until the next call.
        return Err(unsafe { CStr::from_ptr(error) }.to_string_lossy().into_owned());
    }
    let shim = if sequential { &peer_combcrypt_sequential } else { &peer_combcrypt };
    Ok(Peer { label: label.into(), open: Box::new(move |setup| open(shim, library, setup)) })
}

fn open(shim: &'static Shim, library: *mut c_void, setup: Setup<'_>) -> Interfaces {
    let names = (0..).map(|index| (shim.interface)(index)).take_while(|name| !name.is_null());
    let interfaces = names.enumerate().filter_map(|(index, name)| {
        // SAFETY: a name that is not null is a string literal of the shim.
        let name = unsafe { CStr::from_ptr(name) }.to_string_lossy().into_owned();
        Some((name, Box::new(State::new(shim, library, setup, index)?) as Box<dyn Interface>))
    });
    interfaces.collect()
}

struct State {
    shim: &'static Shim,
    raw: *mut c_void,
    /// What `raw` points to.
    _borrowed: (Vec<RawSetup>, [CString; 2], Vec<u8>),
}

impl State {
    fn new(
        shim: &'static Shim,
        library: *mut c_void,
        setup: Setup<'_>,
        interface: usize,
    ) -> Option<Self> {
        let aes = setup.algorithm.strip_prefix("aes-").and_then(|rest| rest.split_once('-'));
        let (bits, mode) = aes.unwrap_or(("0", setup.algorithm));
        let (mode, keys) = (CString::new(mode).ok()?, setup.keys.concat());
        let algorithm = CString::new(setup.algorithm).ok()?;
        let raw_setup = vec![RawSetup {
            algorithm: algorithm.as_ptr(),
            kind: setup.kind,
            mode: mode.as_ptr(),
            aes_bits: bits.parse().ok()?,
            keys: keys.as_ptr(),
            key_count: setup.keys.len(),
            key_len: keys.len() / setup.keys.len() - setup.mac_key_len,
            mac_key_len: setup.mac_key_len,
            nonce_len: setup.nonce_len,
            aad_len: setup.aad_len,
            tag_len: setup.tag_len,
            batch: setup.batch,
            library,
        }];
        // SAFETY: the set-up and what it points to are on the heap, and live as long as `Self`.
        let raw = unsafe { (shim.create)(raw_setup.as_ptr(), interface) };
        (!raw.is_null()).then(|| Self {
            shim,
            raw,
            _borrowed: (raw_setup, [algorithm, mode], keys),
        })
    }
}

impl Interface for State {
    unsafe fn run(&mut self, decrypt: bool, batch: Batch<'_>) -> bool {
        let input = batch.input.as_mut_ptr();
        let batch = RawBatch {
            input,
            output: batch.output.map_or(input, <[u8]>::as_mut_ptr),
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
