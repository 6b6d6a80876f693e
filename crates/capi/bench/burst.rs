//! The Rust side of `burst.c`: the same bursts through the Rust API.
//!
//! It is linked into one program with the C library, so both sides run the same machine code
//! for the algorithms, and only the way in differs.

use std::ffi::{CStr, c_char};

use combcrypt::{Buffer, Job, aead, hash, hazmat, mac};
use combcrypt_capi as _;

const BURST: usize = 32;

/// `struct packet` in `burst.c`.
#[repr(C)]
struct Packet {
    len: usize,
    nonce: [u8; 16],
    aad: [u8; 8],
    tag: [u8; 32],
    data: [u8; 1536],
}

enum Sender {
    Seal(aead::Key),
    Sign(mac::Key),
    Encrypt(hazmat::Key),
    Digest(&'static hash::Algorithm),
}

/// # Safety
///
/// `name` is a C string.
#[unsafe(no_mangle)]
unsafe extern "C" fn rust_sender(name: *const c_char) -> Box<Sender> {
    // SAFETY: as the caller vouches.
    let name = unsafe { CStr::from_ptr(name) }.to_str().unwrap();
    let key = &[7; 16];
    let seal = aead::Algorithm::by_name(name).map(|a| aead::Key::new(a, key).map(Sender::Seal));
    let sign = mac::Algorithm::by_name(name).map(|a| mac::Key::new(a, key).map(Sender::Sign));
    let cipher = hazmat::Algorithm::by_name(name);
    let encrypt = cipher.map(|a| hazmat::Key::new(a, key).map(Sender::Encrypt));
    let digest = hash::Algorithm::by_name(name).map(|a| Ok(Sender::Digest(a)));
    Box::new(seal.or(sign).or(encrypt).or(digest).unwrap().unwrap())
}

#[unsafe(no_mangle)]
extern "C" fn rust_burst(sender: &Sender, packets: &mut [Packet; BURST]) -> bool {
    match sender {
        Sender::Seal(key) => run(packets, |p| {
            let buffer = Buffer::in_place(&mut p.data[..p.len]);
            key.seal_job(&p.nonce[..12], &p.aad, buffer, &mut p.tag[..16])
        }),
        Sender::Sign(key) => {
            run(packets, |p| key.sign_job(&p.data[..p.len], &mut p.tag[..key.tag_len()]))
        }
        Sender::Encrypt(key) => {
            run(packets, |p| key.encrypt_job(&p.nonce, Buffer::in_place(&mut p.data[..p.len])))
        }
        Sender::Digest(hash) => run(packets, |p| hash.digest_job(&p.data[..p.len], &mut p.tag)),
    }
}

fn run<'a>(packets: &'a mut [Packet; BURST], job: impl FnMut(&'a mut Packet) -> Job<'a>) -> bool {
    let mut jobs = arrayvec::ArrayVec::<_, BURST>::new();
    jobs.extend(packets.iter_mut().map(job));
    combcrypt::run(&mut jobs).is_ok()
}
