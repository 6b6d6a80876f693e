//! No access outside the caller's buffers.
//!
//! Each key, nonce, message, output, tag and piece of associated data lies against an
//! unmapped page, first at its end and then at its start. For AddressSanitizer, each is
//! an allocation of its own instead.

use std::ops::DerefMut;

use combcrypt_catalog::Direction::{Decrypt, Encrypt};
use combcrypt_catalog::{Algorithm, Key};
use combcrypt_conformance::sizes::{mode, takes_message};
use combcrypt_conformance::{
    Backend, Case, Form, Layout, Trial, hurried, random_bytes, rng_for, run_jobs, run_pieces,
    verify_all,
};

use super::tools::pages::{self, Edge};
use super::workload::{cuttable, piece_len};
use super::{Outcome, faults, on_each};

pub fn check_against_pages(algorithm: Algorithm, backends: &[Backend]) -> Outcome {
    // Three times the widest loop of AES: 32 blocks with AVX-512, and otherwise 16.
    // Those of Salsa20 and ChaCha20 take 512 bytes with AVX2.
    let wide = backends.iter().any(|backend| backend.to_string().contains("512"));
    let longest = if wide || ["salsa20", "chacha20"].iter().any(|it| mode(algorithm).contains(it)) {
        1600
    } else {
        800
    };
    let lens = (0..=longest).chain((longest..3000).step_by(67));
    // In a hurry: every tail of a 64-byte register, then a sample.
    let cases = Cases::new(algorithm, lens.filter(|len| !hurried() || len < &81 || len % 31 == 16));
    on_each(backends, |backend| {
        let at = |edge| {
            pages::blame(format!("{algorithm} on {backend} ran over the {edge:?} of a buffer"));
            cases.run(backend, &|bytes| pages::place(bytes, edge))
        };
        Ok(at(Edge::End)? + at(Edge::Start)?)
    })
}

/// Sanitized code is slow, so past 130 bytes this takes a sample of the lengths.
pub fn check_on_the_heap(algorithm: Algorithm, backends: &[Backend]) -> Outcome {
    let cases = Cases::new(algorithm, (0..130).chain((130..1700).step_by(47)).chain([2900]));
    on_each(backends, |backend| cases.run(backend, &|bytes| Box::<[u8]>::from(bytes)))
}

struct Cases {
    /// Every length of message, with all sizes of the other arguments among them.
    lengths: Vec<Case>,
    /// The other forms, the other key sizes, and forgeries.
    others: Vec<Case>,
    /// Messages under one key, which take loops of their own.
    one_key: Vec<Case>,
    /// A message that outlasts the scratch space of idle lanes twice over, and the two shortest that there are.
    skew: [Case; 3],
}

impl Cases {
    fn new(algorithm: Algorithm, lens: impl Iterator<Item = usize>) -> Self {
        let rng = &mut rng_for(algorithm);
        let mut lengths = Vec::new();
        for (index, len) in lens.filter(|&len| takes_message(algorithm, len)).enumerate() {
            let mut case = Case::usual(algorithm, len, rng).with_any_sizes(rng);
            if algorithm.takes_aad() {
                case.aad = random_bytes(rng, index * 37 % 401);
            }
            lengths.push(case.modelled());
        }
        let mut others = Vec::from_iter(lengths.iter().step_by(23).filter_map(|it| it.forged(3)));
        for form in Form::all(algorithm).split_off(1) {
            let case = |len| Case::usual(algorithm, len, rng).in_form(form, len, rng).modelled();
            others.extend((0..if hurried() { 35 } else { 150 }).map(case));
        }
        for sibling in Algorithm::all().filter(|&other| mode(other) == mode(algorithm)) {
            others.extend((0..20).map(|len| Case::random(sibling, 7 * len, rng)));
        }
        let bare = |len| Case { aad: Vec::new(), ..Case::usual(algorithm, len, rng) }.modelled();
        let step = if hurried() { 2 } else { 1 };
        let one_key =
            lengths.iter().step_by(step).take(160).map(|it| it.clone().with_key_of(&lengths[0]));
        Self { one_key: one_key.collect(), lengths, others, skew: [3300, 0, 16].map(bare) }
    }

    fn run<B: DerefMut<Target = [u8]>>(&self, backend: &Backend, place: Place<'_, B>) -> Outcome {
        let mut batches = Vec::<(Vec<&Case>, bool)>::new();
        for cases in [&self.lengths, &self.others, &self.one_key] {
            batches.extend(cases.iter().map(|case| (vec![case], false)));
            // Batches of each size in turn, up to more than twice the lanes.
            let (mut rest, mut sizes) = (&cases[..], (2..=2 * backend.lanes + 1).cycle());
            while let Some(batch) = rest.chunks(sizes.next().expect("a cycle")).next() {
                batches.extend([(Vec::from_iter(batch), false), (cuttable(batch), true)]);
                rest = &rest[batch.len()..];
            }
        }
        let [long, short @ ..] = &self.skew;
        // In each lane of a full group, and then in batches of every size.
        let full = (0..backend.lanes).map(|lane| (lane, backend.lanes));
        let skews = full.chain((2..=2 * backend.lanes + 1).map(|count| (count / 2, count)));
        for (lane, count) in skews.step_by(if hurried() { 7 } else { 1 }) {
            let mut batch = vec![&short[lane % 2]; count];
            batch[(lane + 1) % count] = &short[0];
            batch[lane] = long;
            batches.push((batch, false));
        }
        let run = |(cases, in_pieces): &(Vec<_>, _)| run(backend, cases, *in_pieces, place);
        batches.iter().filter(|(cases, _)| !cases.is_empty()).map(run).sum()
    }
}

type Place<'p, B> = &'p dyn Fn(&[u8]) -> B;

fn expand<B>(backend: &Backend, cases: &[&Case], place: Place<'_, B>) -> Vec<Key>
where
    B: DerefMut<Target = [u8]>,
{
    let expand = |run: &[&Case]| {
        let placed =
            Vec::from_iter(run.iter().map(|case| (place(&case.key), place(&case.mac_key))));
        let pairs = Vec::from_iter(placed.iter().map(|(key, mac_key)| (&key[..], &mac_key[..])));
        Key::new_batch(run[0].algorithm, &pairs, &backend.config)
    };
    let keys = cases.chunk_by(|a, b| a.algorithm == b.algorithm).flat_map(expand).zip(cases);
    keys.map(|(key, case)| key.and_then(|key| case.fix_tag_len(key)).expect("a good key")).collect()
}

fn run<B>(backend: &Backend, cases: &[&Case], in_pieces: bool, place: Place<'_, B>) -> Outcome
where
    B: DerefMut<Target = [u8]>,
{
    let (keys, mut jobs) = (expand(backend, cases, place), 0);
    for direction in [Encrypt, Decrypt] {
        let layouts = [Layout::Separate, Layout::InPlace];
        for layout in layouts.into_iter().take(1 + usize::from(cases[0].algorithm.encrypts())) {
            let trials = Trial::each(cases, &keys, direction, layout);
            let mut staged = Vec::from_iter(trials.iter().map(|trial| trial.stage(place)));
            let results = match in_pieces {
                true => run_pieces(&backend.config, &mut staged, piece_len),
                false => run_jobs(&backend.config, &mut staged),
            };
            faults::strike_after(&mut staged);
            jobs += verify_all(&staged, &results)?;
        }
    }
    Ok(jobs)
}
