//! Nothing that depends on a key stays on the stack, in a vector register or in freed memory.
//!
//! Searching for known round keys would miss them in any other layout. So the same calls
//! run twice, at the same addresses, with nothing changed but the keys. Whatever then
//! differs between the two runs was computed from a key.

use combcrypt::{aead, hazmat, mac};
use combcrypt_catalog::Direction::{Decrypt, Encrypt};
use combcrypt_catalog::{Algorithm, Key, Kind};
use combcrypt_conformance::{Backend, Case, Staged, Stream, Trial, can_be_cut};

use super::tools::heap::{self, Arena};
use super::tools::probe::Remains;
use super::workload::{WAYS, batches, with_other_keys};
use super::{Outcome, faults, on_each};

/// What the calls of one run left behind. It is allocated ahead, outside the arenas.
pub struct Transcript {
    calls: Vec<(&'static str, Remains)>,
    count: usize,
}

impl Transcript {
    pub fn new() -> Self {
        Self { calls: Vec::from_iter((0..20).map(|_| ("", Remains::new()))), count: 0 }
    }

    /// Makes one call of the library, and records what it leaves.
    pub fn observe(&mut self, what: &'static str, key: &[u8], mut call: impl FnMut()) {
        let (name, remains) = &mut self.calls[self.count];
        (*name, self.count) = (what, self.count + 1);
        heap::within(Arena::Library, || {
            remains.record(&mut || {
                call();
                faults::strike_within(key);
            });
        });
    }

    /// Describes the first call on this `batch` that left anything else than under other keys.
    pub fn compare(&self, other: &Self, excused: &[u8], batch: &str) -> Result<(), String> {
        for ((what, first), (_, second)) in self.calls[..self.count].iter().zip(&other.calls) {
            first.compare(second, excused).map_err(|left| format!("{what} {batch} left {left}"))?;
        }
        Ok(())
    }
}

pub fn check(algorithm: Algorithm, backends: &[Backend]) -> Outcome {
    if algorithm.kind() == Kind::Hash {
        return Ok(0);
    }
    let batches = batches(algorithm);
    let twins =
        Vec::from_iter(batches.iter().map(|it| Vec::from_iter(it.iter().map(with_other_keys))));
    let mut transcripts = [Transcript::new(), Transcript::new()];
    on_each(backends, |backend| {
        for (batch, twin) in batches.iter().zip(&twins) {
            let mut heaps = Vec::new();
            for (cases, transcript) in [batch, twin].into_iter().zip(&mut transcripts) {
                transcript.count = 0;
                heap::within(Arena::Harness, || use_and_drop_keys(backend, cases, transcript));
                // SAFETY: that function keeps nothing that it allocates.
                heaps.push(unsafe { heap::empty_arenas() });
            }
            let lens = Vec::from_iter(batch.iter().map(|case| case.message.len()).take(4));
            let batch =
                format!("a batch of {}, {:?}, of {lens:?} bytes", batch.len(), batch[0].form);
            transcripts[0].compare(&transcripts[1], &[], &batch)?;
            if heaps[0] != heaps[1] {
                return Err(format!("{batch} left secrets in freed memory"));
            }
        }
        Ok(batches.iter().map(Vec::len).sum())
    })
}

fn use_and_drop_keys(backend: &Backend, cases: &[Case], log: &mut Transcript) {
    let (cases, config) = (cases.to_vec(), &backend.config);
    let Case { algorithm, key: bytes, .. } = &cases[0];
    let pairs = Vec::from_iter(cases.iter().map(|case| (&case.key[..], &case.mac_key[..])));
    let (mut made, mut spare) = (Vec::new(), Vec::with_capacity(2));
    log.observe("expanding", bytes, || made = Key::new_batch(*algorithm, &pairs, config));
    log.observe("expanding one key of", bytes, || spare.push(cases[0].expand()));
    log.observe("cloning a key of", bytes, || spare.push(spare[0].clone()));
    let fixed = made.drain(..).zip(&cases).map(|(key, case)| case.fix_tag_len(key?));
    let mut keys: Vec<_> = fixed.collect::<Result<_, _>>().expect("good keys");

    let bytes_of_all = Vec::from_iter(pairs.iter().map(|pair| pair.0));
    macro_rules! rekey {
        ($variant:path, $front:ident) => {{
            let inner = |key: &Key| if let $variant(key) = key { Some(key.clone()) } else { None };
            let mut inner = Vec::from_iter(keys.iter().filter_map(inner));
            if !inner.is_empty() {
                log.observe("rekeying", bytes, || {
                    $front::Key::rekey_batch(&mut inner, &bytes_of_all, config).expect("good keys");
                });
            }
        }};
    }
    rekey!(Key::Cipher, hazmat);
    rekey!(Key::Aead, aead);
    rekey!(Key::Mac, mac);

    for ((direction, layout), what) in WAYS.into_iter().zip(["encrypting", "decrypting"]) {
        let trials = Trial::each(&Vec::from_iter(&cases), &keys, direction, layout);
        let mut staged = Vec::from_iter(trials.iter().map(|trial| trial.stage(<[u8]>::to_vec)));
        let mut jobs = Vec::from_iter(staged.iter_mut().map(Staged::job));
        log.observe(what, bytes, || _ = config.run(&mut jobs));
    }

    let cuttable = || cases.iter().zip(&keys).filter(|(case, _)| can_be_cut(case));
    let mut buffers =
        Vec::from_iter(cuttable().map(|(it, _)| (it.message.clone(), it.tag.clone())));
    let mut streams = Vec::with_capacity(buffers.len());
    log.observe("beginning streams for", bytes, || {
        streams.extend(cuttable().map(|(case, key)| Stream::new(key, &case.nonce, Encrypt)));
    });
    for what in ["a first piece of", "a second piece of"] {
        let jobs = streams.iter_mut().zip(&mut buffers);
        let mut jobs =
            Vec::from_iter(jobs.map(|(stream, (piece, _))| stream.update_job(piece, None)));
        log.observe(what, bytes, || config.run(&mut jobs).expect("good pieces"));
    }
    let ends = streams.iter_mut().zip(&mut buffers);
    let mut ends =
        Vec::from_iter(ends.filter_map(|(stream, (_, tag))| stream.end_job(Encrypt, tag)));
    log.observe("ending streams for", bytes, || config.run(&mut ends).expect("good tags"));
    let checks = streams.iter_mut().zip(&mut buffers);
    let mut checks =
        Vec::from_iter(checks.filter_map(|(stream, (_, tag))| stream.end_job(Decrypt, tag)));
    log.observe("verifying streams for", bytes, || config.run(&mut checks).expect("right tags"));
    log.observe("seeking in streams for", bytes, || {
        for stream in &mut streams {
            if let Stream::Cipher(stream) = stream {
                _ = stream.seek(1000);
            }
        }
    });
    log.observe("dropping streams for", bytes, || streams.clear());
    drop(streams);
    log.observe("dropping the keys of", bytes, || {
        keys.clear();
        spare.clear();
    });
}
