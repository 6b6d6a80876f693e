//! The checks of timing and wiping for what the catalog does not describe: key derivation, QUIC's
//! header masks and Cobblestone.

use combcrypt::cobblestone::{self, CHUNK_LEN, HEADER_LEN, SALT_LEN, Start, Stream};
use combcrypt::kdf::{HKDF_SHA512, Hkdf, Pbkdf2};
use combcrypt::{Config, Error, Family, hazmat};
use combcrypt_conformance::{Backend, backends, random_bytes};

use super::tools::heap::{self, Arena};
use super::tools::probe::differences;
use super::tools::steps::Trace;
use super::wiping::Transcript;
use super::{Outcome, faults, on_each, trace};

/// Makes one call of the library under a check's eyes. It is told what the call does.
type Observer<'o> = dyn FnMut(&'static str, &mut dyn FnMut()) + 'o;

/// A check on one batch.
pub type Check = fn(&Config, Batch) -> Outcome;

const SALT: &[u8; SALT_LEN] = &[7; _];

#[derive(Clone, Copy)]
pub enum Extra {
    Hkdf(&'static Hkdf),
    Pbkdf2(&'static Pbkdf2),
    QuicMask(&'static hazmat::Algorithm),
    /// With a key of this length.
    Cobblestone(usize),
}

impl Extra {
    pub fn all() -> impl Iterator<Item = Self> {
        let masks = [&hazmat::AES_128_ECB, &hazmat::AES_256_ECB, &hazmat::CHACHA20];
        let derivations = Hkdf::all().map(Self::Hkdf).chain(Pbkdf2::all().map(Self::Pbkdf2));
        let all =
            derivations.chain(masks.map(Self::QuicMask)).chain([16, 32].map(Self::Cobblestone));
        // MemorySanitizer cannot follow the SHA-1 instructions.
        all.filter(|it| !(cfg!(memory_sanitizer) && it.family() == Family::Sha1))
    }

    pub fn name(self) -> String {
        match self {
            Self::Hkdf(hkdf) => hkdf.name().into(),
            Self::Pbkdf2(pbkdf2) => pbkdf2.name().into(),
            Self::QuicMask(cipher) => format!("quic-{}", cipher.name()),
            Self::Cobblestone(key_len) => format!("cobblestone-{}", 8 * key_len),
        }
    }

    pub fn family(self) -> Family {
        match self {
            Self::Hkdf(hkdf) => hkdf.family(),
            Self::Pbkdf2(pbkdf2) => pbkdf2.family(),
            Self::QuicMask(cipher) => cipher.family(),
            Self::Cobblestone(_) => Family::Aes,
        }
    }

    pub fn backends(self) -> Vec<Backend> {
        let mut backends = backends(&[self.family()]);
        if let Self::Cobblestone(_) = self {
            // It takes no configuration, and so runs on the library's own choice.
            backends.truncate(1);
        }
        backends
    }

    /// Checks a lone job, a few, and more than the widest vector has lanes.
    pub fn check(self, check: Check, backends: &[Backend]) -> Outcome {
        // Cobblestone's lanes are those of HKDF and GCM, which have their own checks.
        let counts = if let Self::Cobblestone(_) = self { &[1, 3][..] } else { &[1, 3, 19] };
        let on = |config, count| check(&config, Batch::new(self, count));
        on_each(backends, |it| counts.iter().map(|&count| on(it.config, count)).sum())
    }
}

/// The secrets of some jobs, and room for their outputs.
#[derive(Clone)]
pub struct Batch {
    extra: Extra,
    keys: Vec<Vec<u8>>,
    messages: Vec<Vec<u8>>,
    outputs: Vec<Vec<u8>>,
    /// Which byte of a forged tag or commitment is wrong, counted from its end.
    forged_byte: usize,
}

impl Batch {
    fn new(extra: Extra, count: usize) -> Self {
        let rng = &mut fastrand::Rng::with_seed(count as u64);
        let mut random = |count, len: &dyn Fn(usize) -> usize| {
            Vec::from_iter((0..count).map(|n| random_bytes(rng, len(n))))
        };
        let (keys, messages, outputs) = match extra {
            // Some secrets are longer than a block, and the outputs take several digests.
            Extra::Hkdf(_) | Extra::Pbkdf2(_) => {
                (random(count, &|n| 16 + 37 * n % 200), Vec::new(), random(count, &|n| 70 - n))
            }
            Extra::QuicMask(cipher) => {
                (random(count, &|_| cipher.key_len()), Vec::new(), random(count, &|_| 5))
            }
            Extra::Cobblestone(key_len) => {
                let len = |n| if n == 2 { CHUNK_LEN + 9 } else { 40 + 23 * n };
                (random(1, &|_| key_len), random(count, &len), random(count, &len))
            }
        };
        Self { extra, keys, messages, outputs, forged_byte: 1 }
    }

    /// Makes every call, from setting up the keys to dropping them.
    fn run(&mut self, config: &Config, observe: &mut Observer<'_>) {
        let pairs = self.keys.iter().zip(&mut self.outputs).enumerate();
        let mut jobs = match self.extra {
            Extra::Hkdf(hkdf) => Vec::from_iter(pairs.map(|(n, (secret, output))| match n {
                1 => hkdf.extract_job(secret, SALT, &mut output[..hkdf.digest_len()]),
                2 => hkdf.expand_job(secret, b"info", output),
                _ => hkdf.derive_job(secret, SALT, b"info", output),
            })),
            Extra::Pbkdf2(pbkdf2) => Vec::from_iter(pairs.map(|(n, (password, output))| {
                pbkdf2.derive_job(password, SALT, 2 + n as u32 % 4, output)
            })),
            Extra::QuicMask(cipher) => return self.mask(cipher, config, observe),
            Extra::Cobblestone(_) => return self.seal_and_open(observe),
        };
        observe("deriving", &mut || config.run(&mut jobs).expect("good jobs"));
    }

    fn mask(
        &mut self,
        cipher: &'static hazmat::Algorithm,
        config: &Config,
        observe: &mut Observer<'_>,
    ) {
        let (bytes, mut keys) = (Vec::from_iter(self.keys.iter().map(Vec::as_slice)), Vec::new());
        observe("expanding", &mut || keys = hazmat::Key::new_batch(cipher, &bytes, config));
        let mut jobs = Vec::from_iter(keys.iter().zip(&mut self.outputs).map(|(key, mask)| {
            let mask = mask.first_chunk_mut().expect("room for a mask");
            key.as_ref().expect("a good key").quic_mask_job(&SALT[..16], mask)
        }));
        observe("masking", &mut || config.run(&mut jobs).expect("good jobs"));
        drop(jobs);
        observe("dropping the keys of", &mut || keys.clear());
    }

    /// Two forgeries of the first message are opened too: one of its tag, one of its commitment.
    fn seal_and_open(&mut self, observe: &mut Observer<'_>) {
        let (count, mut made) = (self.messages.len(), None);
        observe("making the key of", &mut || made = cobblestone::Key::new(&self.keys[0]).ok());
        let key = made.as_ref().expect("a good key");

        // One salt serves all the messages, which keeps the list of `public_bytes` short.
        let starts = vec![Start::Seal { salt: SALT, context: b"" }; count];
        let (mut sealing, mut opening) = (Vec::new(), Vec::new());
        observe("beginning to seal", &mut || sealing = key.streams(&starts));
        let room = |message: &Vec<u8>| vec![0; cobblestone::sealed_len(message.len())];
        let mut sealed = Vec::from_iter(self.messages.iter().map(room));
        let texts = self.messages.iter().zip(&mut sealed);
        let mut pieces =
            Vec::from_iter(begun(&mut sealing).zip(texts).map(|(stream, (message, sealed))| {
                let (header, chunks) = sealed.split_at_mut(HEADER_LEN);
                header.copy_from_slice(stream.header());
                stream.last_piece(message, chunks)
            }));
        observe("sealing", &mut || cobblestone::run(&mut pieces).expect("good pieces"));

        for end in [sealed[0].len(), HEADER_LEN] {
            sealed.push(sealed[0].clone());
            sealed.last_mut().expect("just pushed")[end - self.forged_byte] ^= 1;
        }
        let starts =
            Vec::from_iter(sealed.iter().map(|header| Start::Open { header, context: b"" }));
        observe("beginning to open", &mut || opening = key.streams(&starts));
        assert_eq!(opening.iter().position(Result::is_err), Some(count + 1));
        let mut spare = self.messages[0].clone();
        let texts = sealed.iter().zip(self.outputs.iter_mut().chain([&mut spare]));
        let pieces = begun(&mut opening).zip(texts);
        let pieces =
            pieces.map(|(it, (sealed, output))| it.last_piece(&sealed[HEADER_LEN..], output));
        let (mut pieces, mut verdict) = (Vec::from_iter(pieces), Ok(()));
        observe("opening", &mut || verdict = cobblestone::run(&mut pieces));
        assert_eq!(verdict.map_err(|failed| failed.index()), Err(count));
        observe("dropping the streams and key of", &mut || {
            sealing.clear();
            opening.clear();
            made = None;
        });
    }

    /// What is computed from a key and yet need not be wiped: Cobblestone's nonce and commitment.
    fn public_bytes(&self) -> Vec<u8> {
        let Extra::Cobblestone(key_len) = self.extra else { return Vec::new() };
        let label = format!("c2sp.org/chunked-encryption@v1+AEAD_AES_{}_GCM\0", 8 * key_len);
        let mut derived = vec![0; key_len + 12 + 32];
        let info = [label.as_bytes(), SALT].concat();
        HKDF_SHA512.expand(&self.keys[0], &info, &mut derived).expect("good lengths");
        derived.split_off(key_len)
    }
}

fn begun(streams: &mut [Result<Stream, Error>]) -> impl Iterator<Item = &mut Stream> {
    streams.iter_mut().flatten()
}

fn flip(secrets: &mut [Vec<u8>]) {
    secrets.iter_mut().flatten().for_each(|byte| *byte = !*byte);
}

#[cfg(target_arch = "x86_64")]
pub fn timing(config: &Config, mut batch: Batch) -> Outcome {
    use super::tools::taint;

    let before = taint::objections()?;
    batch.keys.iter().chain(&batch.messages).for_each(|secret| taint::hide(secret));
    batch.run(config, &mut |_, call| {
        call();
        taint::reveal_dead_stack();
    });
    faults::strike_on(&batch.outputs[0]);
    let followed = batch.outputs.iter().all(|output| taint::is_hidden(output));
    let Batch { keys, messages, outputs, .. } = &batch;
    keys.iter().chain(messages).chain(outputs).for_each(|bytes| taint::reveal(bytes));
    match (taint::objections()? > before, followed) {
        (true, _) => Err("a secret decided a branch or an address".into()),
        (_, false) => Err("the tool lost track of the secrets".into()),
        _ => Ok(outputs.len()),
    }
}

pub fn trace(config: &Config, batch: Batch) -> Outcome {
    let mut twin = Batch { forged_byte: 16, ..batch.clone() };
    flip(&mut twin.keys);
    flip(&mut twin.messages);
    let mut traces = [Trace::new(), Trace::new()];
    trace::compare(&mut traces, &[batch, twin], |batch, trace| {
        let mut batch = batch.clone();
        batch.run(config, &mut |what, call| trace.record(what, call));
        trace.record("using an output of", &mut || faults::strike_on(&batch.outputs[0]));
        (batch.messages.is_empty() || batch.outputs == batch.messages)
            .then_some(batch.outputs.len())
    })
}

pub fn wiping(config: &Config, batch: Batch) -> Outcome {
    let mut twin = batch.clone();
    flip(&mut twin.keys);
    let public = batch.public_bytes().into_iter().zip(twin.public_bytes());
    let excused = Vec::from_iter(public.map(|(first, second)| first ^ second));
    let (mut transcripts, mut heaps) = ([Transcript::new(), Transcript::new()], Vec::new());
    for (batch, transcript) in [&batch, &twin].into_iter().zip(&mut transcripts) {
        heap::within(Arena::Harness, || {
            let (key, mut batch) = (batch.keys[0].clone(), batch.clone());
            batch.run(config, &mut |what, call| transcript.observe(what, &key, call));
        });
        // SAFETY: the copies are gone, and a transcript allocates ahead.
        heaps.push(unsafe { heap::empty_arenas() });
    }
    transcripts[0].compare(&transcripts[1], &excused, "a batch")?;
    match differences(&heaps[0], &heaps[1], &excused).len() {
        0 => Ok(batch.outputs.len()),
        count => Err(format!("a batch left {count} secret bytes in freed memory")),
    }
}
