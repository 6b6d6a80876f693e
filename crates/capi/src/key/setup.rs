//! Making keys and giving them new secrets, in batches.
//!
//! Each call has three passes over its jobs. The first checks a job and leaves a key at its `key`
//! that is not ready for use. The second expands the secrets side by side. The third makes each
//! key ready, or takes it back if its job has failed since.

use std::{alloc, ptr};

use arrayvec::ArrayVec;
use combcrypt::hazmat::{cbc_hmac, ctr_hmac};
use combcrypt::{Config, Error, aead, hazmat, mac};

use super::{ALIGN, HEAP, Key, LENT, combcrypt_key, combcrypt_key_free, layout, place, size};
use crate::algorithm::{Algorithm, combcrypt_algorithm};
use crate::config::{self, combcrypt_config};
use crate::span::{self, Span, check_len};
use crate::status::*;

/// Lets an HMAC, alone or after a cipher, have tags as short as 4 bytes, as SRTP needs. A guess
/// at a tag of n bytes passes once in 256^n tries, so use it only where a protocol requires it.
pub const COMBCRYPT_KEY_HAZMAT_SHORT_TAG: u32 = 1;

/// One key for combcrypt_key_new, combcrypt_key_init or combcrypt_key_rekey.
#[repr(C)]
pub struct combcrypt_key_job {
    /// 0, or COMBCRYPT_KEY_* bits.
    pub flags: u32,
    /// Set by the call.
    pub status: combcrypt_status,
    /// combcrypt_key_new sets it. The other calls take it.
    pub key: *mut combcrypt_key,
    /// For combcrypt_key_init: how many bytes there are at `key`.
    pub key_size: usize,
    pub algorithm: *const combcrypt_algorithm,
    /// The key's bytes, which the call does not keep. Only a hash has none.
    pub secret: *const u8,
    pub secret_len: usize,
    /// The second, independent key of a cipher with HMAC. It must not be empty there.
    pub mac_secret: *const u8,
    pub mac_secret_len: usize,
    /// The key writes and accepts only tags of this length; 0 means the full length.
    pub tag_len: usize,
}

/// Makes keys on the heap, with one allocation each. It sets each job's `key`, to NULL after
/// an error.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn combcrypt_key_new(
    jobs: *mut combcrypt_key_job,
    count: usize,
    config: *const combcrypt_config,
) -> combcrypt_status {
    // SAFETY: the caller keeps the header's contract.
    unsafe { run(Call::New, jobs, count, config) }
}

/// Makes keys in the caller's memory, without allocating. Each job's `key` points to at least
/// combcrypt_key_size bytes, at a multiple of combcrypt_key_align.
///
/// Memory that is too small or not aligned stays untouched. After any other error it holds no
/// usable key. If it held a key before, wipe that first.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn combcrypt_key_init(
    jobs: *mut combcrypt_key_job,
    count: usize,
    config: *const combcrypt_config,
) -> combcrypt_status {
    // SAFETY: the caller keeps the header's contract.
    unsafe { run(Call::Init, jobs, count, config) }
}

/// Gives new secrets to keys that no call or stream is using, in place and without allocating.
///
/// A key keeps its algorithm and tag length, so those fields may be 0. After an error, that
/// job's key is unchanged.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn combcrypt_key_rekey(
    jobs: *mut combcrypt_key_job,
    count: usize,
    config: *const combcrypt_config,
) -> combcrypt_status {
    // SAFETY: the caller keeps the header's contract.
    unsafe { run(Call::Rekey, jobs, count, config) }
}

#[derive(Clone, Copy, PartialEq)]
enum Call {
    New,
    Init,
    Rekey,
}

/// How many keys the library expands at once.
const AT_ONCE: usize = 64;

// Each `unsafe` function below asks that its jobs meet the header's contract.
unsafe fn run(
    call: Call,
    jobs: *mut combcrypt_key_job,
    count: usize,
    config: *const combcrypt_config,
) -> combcrypt_status {
    // SAFETY: as the caller vouches. Only the jobs that began are expanded and finished.
    unsafe {
        let (jobs, config) = match span::array(jobs, count) {
            Ok(jobs) => (jobs, config::read(config)),
            Err(status) => return status,
        };
        for chunk in jobs.chunks_mut(AT_ONCE) {
            let mut begun = ArrayVec::<_, AT_ONCE>::new();
            for job in chunk {
                job.status = code(contain(|| job.begin(call)));
                if job.status == COMBCRYPT_OK {
                    begun.push(job);
                }
            }
            let expanded = contain(|| {
                expand(&mut begun, &config);
                Ok(())
            });
            for job in begun {
                job.finish(call, expanded);
            }
        }
        jobs.iter().map(|job| job.status).find(|&it| it != COMBCRYPT_OK).unwrap_or(COMBCRYPT_OK)
    }
}

impl combcrypt_key_job {
    unsafe fn secrets(&self) -> Checked<[&'static [u8]; 2]> {
        let (secret, mac) =
            (Span(self.secret, self.secret_len), Span(self.mac_secret, self.mac_secret_len));
        // SAFETY: as the caller vouches.
        unsafe { Ok([secret.read()?, mac.read()?]) }
    }

    /// Checks the flags and the secrets, which must lie apart from `memory`. The library checks
    /// the length of `secret` when it expands it.
    unsafe fn check(&self, algorithm: Algorithm, memory: Span) -> Checked<()> {
        require(self.flags & !COMBCRYPT_KEY_HAZMAT_SHORT_TAG == 0, COMBCRYPT_ERROR_UNSUPPORTED)?;
        // SAFETY: as the caller vouches.
        let [secret, mac_secret] = unsafe { self.secrets() }?;
        memory.apart_from(Span(secret.as_ptr(), secret.len()))?;
        memory.apart_from(Span(mac_secret.as_ptr(), mac_secret.len()))?;
        match algorithm {
            // A forgotten field must not give a key that anyone knows.
            Algorithm::CbcHmac(_) | Algorithm::CtrHmac(_) => {
                require(!mac_secret.is_empty(), COMBCRYPT_ERROR_KEY_LENGTH)
            }
            Algorithm::Mac(_) if secret.is_empty() => Err(COMBCRYPT_ERROR_KEY_LENGTH),
            Algorithm::Hash(_) if !secret.is_empty() => Err(COMBCRYPT_ERROR_KEY_LENGTH),
            _ => unused(mac_secret.len()),
        }
    }

    /// The first pass.
    unsafe fn begin(&mut self, call: Call) -> Checked<()> {
        // SAFETY: as the caller vouches, and each key's memory is checked before it is written.
        unsafe {
            let algorithm = Algorithm::at(self.algorithm);
            let sized =
                algorithm.and_then(|it| Some((it, size(it)?))).ok_or(COMBCRYPT_ERROR_ALGORITHM);
            match call {
                Call::New => {
                    self.key = ptr::null_mut();
                    let (algorithm, size) = sized?;
                    self.check(algorithm, Span::NONE)?;
                    self.key = alloc::alloc(layout(size)).cast();
                    require(!self.key.is_null(), COMBCRYPT_ERROR_OUT_OF_MEMORY)?;
                    place(self.key, algorithm, size, HEAP);
                }
                Call::Init => {
                    require(!self.key.is_null(), COMBCRYPT_ERROR_NULL)?;
                    check_len(self.key_size)?;
                    let needed = sized.map_or(size_of::<combcrypt_key>(), |(_, size)| size);
                    let fits = needed <= self.key_size && self.key.addr().is_multiple_of(ALIGN);
                    require(fits, sized.err().unwrap_or(COMBCRYPT_ERROR_KEY_MEMORY))?;
                    let memory = Span(self.key.cast(), needed);
                    let checked = sized.and_then(|it| self.check(it.0, memory).map(|()| it));
                    let (algorithm, size) =
                        checked.inspect_err(|_| self.key.cast::<u8>().write_bytes(0, needed))?;
                    place(self.key, algorithm, size, LENT);
                }
                Call::Rekey => {
                    let (own, tag_len) = Key::at(self.key)?.describe();
                    require(algorithm.is_none_or(|it| it == own), COMBCRYPT_ERROR_ALGORITHM)?;
                    require([0, tag_len].contains(&self.tag_len), COMBCRYPT_ERROR_TAG_LENGTH)?;
                    self.check(own, Span(self.key.cast(), (*self.key).size as usize))?;
                    // This also refuses a second job that would borrow the key alongside.
                    (*self.key).home = ptr::null();
                }
            }
        }
        Ok(())
    }

    /// The third pass. `expanded` is an error if the second panicked, which spoils every key.
    unsafe fn finish(&mut self, call: Call, expanded: Checked<()>) {
        // SAFETY: the job began, so there is a key at `key`, which nothing else uses.
        unsafe {
            let key = &raw mut (*self.key).key;
            if let Err(status) = expanded {
                self.status = status;
            } else if self.status == COMBCRYPT_OK && call != Call::Rekey {
                let tagged = contain(|| self.tagged(key.read().assume_init()));
                self.status = code(tagged.map(|tagged| _ = (*key).write(tagged)));
            }
            if self.status == COMBCRYPT_OK || call == Call::Rekey && expanded.is_ok() {
                (*self.key).home = self.key;
            } else if call == Call::New {
                combcrypt_key_free(std::mem::take(&mut self.key));
            } else {
                super::combcrypt_key_wipe(self.key);
            }
        }
    }

    /// Fixes the key's tag length.
    fn tagged(&self, key: Key) -> Checked<Key> {
        let (len, short) = (self.tag_len, self.flags & COMBCRYPT_KEY_HAZMAT_SHORT_TAG != 0);
        let key = match key {
            _ if len == 0 || len == key.describe().1 => Ok(key),
            Key::Aead(key) => key.with_tag_len(len).map(Key::Aead),
            Key::Mac(key) if short => hazmat::with_short_tag_len(key, len).map(Key::Mac),
            Key::Mac(key) => key.with_tag_len(len).map(Key::Mac),
            Key::CbcHmac(key) if short => key.with_short_tag_len(len).map(Key::CbcHmac),
            Key::CbcHmac(key) => key.with_tag_len(len).map(Key::CbcHmac),
            Key::CtrHmac(key) if short => key.with_short_tag_len(len).map(Key::CtrHmac),
            Key::CtrHmac(key) => key.with_tag_len(len).map(Key::CtrHmac),
            Key::Hash(_) | Key::Cipher(_) => return Err(COMBCRYPT_ERROR_TAG_LENGTH),
        };
        key.map_err(status_of)
    }
}

/// The second pass, for jobs that began. It fails those whose secret has a wrong length.
unsafe fn expand(jobs: &mut [&mut combcrypt_key_job], config: &Config) {
    macro_rules! expand {
        ($kind:ident, $front:ident, $entry:expr) => {{
            let (mut keys, mut owners) =
                (ArrayVec::<_, AT_ONCE>::new(), ArrayVec::<_, AT_ONCE>::new());
            for job in jobs.iter_mut() {
                // SAFETY: the job began, so it has a key of its own and secrets apart from it.
                let (key, secrets) = unsafe { ((*job.key).key.assume_init_mut(), job.secrets()) };
                if let Key::$kind(key) = key {
                    keys.push($entry(key, secrets.expect("the secrets were checked")));
                    owners.push(job);
                }
            }
            if !keys.is_empty() {
                let refused = |index: usize, error: Error| owners[index].status = status_of(error);
                $front::Key::rekey_each(keys.drain(..), config, refused);
            }
        }};
    }
    fn one<'k, K>(key: &'k mut K, [secret, _]: [&'k [u8]; 2]) -> (&'k mut K, &'k [u8]) {
        (key, secret)
    }
    fn two<'k, K>(key: &'k mut K, [secret, mac]: [&'k [u8]; 2]) -> (&'k mut K, &'k [u8], &'k [u8]) {
        (key, secret, mac)
    }
    expand!(Aead, aead, one);
    expand!(Mac, mac, one);
    expand!(Cipher, hazmat, one);
    expand!(CbcHmac, cbc_hmac, two);
    expand!(CtrHmac, ctr_hmac, two);
}
