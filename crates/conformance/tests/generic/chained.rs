//! Chained buffers whose segments lie apart, so that a kernel which runs over a cut is caught.

use combcrypt::{ErrorKind, Segment};
use combcrypt_catalog::Direction::{self, Decrypt, Encrypt};
use combcrypt_catalog::{Algorithm, Kind};
use combcrypt_conformance::sizes::takes_segments;
use combcrypt_conformance::{
    Backend, Case, Form, Layout, Trial, backends_of, expand_all, hurried, one_of_each_mode,
    rng_for, segments,
};

/// What surrounds each segment's output, and fills a separate one.
const GAP: [u8; 24] = [0xa5; 24];

/// A segment's memory. Every third one is not in place.
struct Part {
    input: Option<Vec<u8>>,
    output: Vec<u8>,
}

impl Part {
    fn new(index: usize, bytes: &[u8]) -> Self {
        let input = index.is_multiple_of(3).then(|| bytes.to_vec());
        let inside = if input.is_some() { vec![GAP[0]; bytes.len()] } else { bytes.to_vec() };
        Self { input, output: [&GAP[..], &inside, &GAP].concat() }
    }

    fn segment(&mut self) -> Segment<'_> {
        let end = self.output.len() - GAP.len();
        let output = &mut self.output[GAP.len()..end];
        match &self.input {
            Some(input) => Segment::separate(input, output).unwrap(),
            None => Segment::in_place(output),
        }
    }

    fn written(&self) -> &[u8] {
        self.output.strip_prefix(&GAP).and_then(|rest| rest.strip_suffix(&GAP)).expect("gaps kept")
    }
}

/// Runs the cases as one batch, each cut to its list of lengths.
fn check(backend: &Backend, cases: &[(Case, Vec<usize>)], direction: Direction) {
    let all = Vec::from_iter(cases.iter().map(|(case, _)| case));
    let keys = expand_all(&all, &backend.config);
    let trials = Trial::each(&all, &keys, direction, Layout::InPlace);
    let mut parts = Vec::from_iter(trials.iter().zip(cases).map(|(trial, (_, lengths))| {
        let mut rest = trial.texts().0;
        let part = |(index, &len)| Part::new(index + lengths.len(), rest.split_off(..len).unwrap());
        Vec::from_iter(lengths.iter().enumerate().map(part))
    }));
    let mut tags = Vec::from_iter(trials.iter().map(|trial| match trial.direction {
        Encrypt => vec![0; trial.case.tag.len()],
        Decrypt => trial.case.tag.clone(),
    }));
    let mut lists = Vec::from_iter(
        parts.iter_mut().map(|parts| Vec::from_iter(parts.iter_mut().map(Part::segment))),
    );
    let mut jobs =
        Vec::from_iter(trials.iter().zip(&mut lists).zip(&mut tags).map(|((trial, list), tag)| {
            let Case { nonce, aad, suffix, .. } = trial.case;
            segments::job(trial, nonce, aad, list, suffix, tag)
        }));
    let _each_job_has_its_result = backend.config.run(&mut jobs);
    let results = Vec::from_iter(jobs.iter().map(|job| job.result().map_err(|error| error.kind())));

    for (index, trial) in trials.iter().enumerate() {
        let (context, answer) =
            (format!("on {backend}, {trial}, cut {:?}", cases[index].1), trial.texts().1);
        let written = Vec::from_iter(parts[index].iter().flat_map(Part::written).copied());
        assert_eq!(results[index], trial.case.failure.map_or(Ok(answer.len()), Err), "{context}");
        assert_eq!(tags[index], trial.case.tag, "{context}");
        let expected = if trial.case.failure.is_some() { &vec![0; answer.len()] } else { answer };
        assert!(written == expected, "{context}: wrong output");
    }
}

fn check_everywhere(algorithm: Algorithm, batches: &[Vec<(Case, Vec<usize>)>]) {
    for backend in backends_of(algorithm) {
        for batch in batches {
            check(&backend, batch, Encrypt);
            check(&backend, batch, Decrypt);
        }
    }
}

fn chainable() -> impl Iterator<Item = Algorithm> {
    one_of_each_mode().into_iter().filter(|&algorithm| takes_segments(algorithm))
}

#[test]
fn a_message_can_be_cut_at_every_byte() {
    for algorithm in chainable() {
        let case = Case::usual(algorithm, 601, &mut rng_for(algorithm)).modelled();
        let len = case.message.len();
        let cuts = (0..=len).step_by(if hurried() { 29 } else { 1 });
        let mut batch = Vec::from_iter(cuts.map(|at| (case.clone(), vec![at, len - at])));
        batch.push((case, vec![1; len]));
        check_everywhere(algorithm, &[batch]);
    }
}

#[test]
fn batches_of_any_size_take_any_cuts_and_a_forgery_zeroes_every_segment() {
    for algorithm in chainable() {
        let rng = &mut rng_for(algorithm);
        let counts: &[usize] = if hurried() { &[1, 19] } else { &[1, 1, 1, 2, 5, 9, 19, 70] };
        let mut case = |index: usize| {
            let len = [rng.usize(..70), rng.usize(..700), rng.usize(..3500)][rng.usize(..3)];
            let case = Case::usual(algorithm, len, rng).with_any_sizes(rng);
            let case = case.in_form(Form::Chained(0), len, rng).modelled();
            let lengths = segments::lengths(case.message.len(), rng.u64(..));
            (if index % 4 == 3 { case.forged(index).unwrap() } else { case }, lengths)
        };
        let batches =
            Vec::from_iter(counts.iter().map(|&count| (0..count).map(&mut case).collect()));
        check_everywhere(algorithm, &batches);
    }
}

#[test]
fn other_algorithms_refuse_segments_and_leave_them_alone() {
    let has_buffer = |algorithm: &Algorithm| matches!(algorithm.kind(), Kind::Aead | Kind::Cipher);
    for algorithm in Algorithm::all().filter(has_buffer).filter(|&it| !takes_segments(it)) {
        let case = Case::usual(algorithm, 32, &mut rng_for(algorithm));
        let (key, mut bytes, mut tag) = (case.expand().unwrap(), [7; 32], vec![0; case.tag_len]);
        let trial = Trial::new(&case, &key, Encrypt, Layout::InPlace);
        let mut list = [Segment::in_place(&mut bytes)];
        let mut jobs = [segments::job(&trial, &case.nonce, &[], &mut list, &[], &mut tag)];
        assert_eq!(
            combcrypt::run(&mut jobs).unwrap_err().error().kind(),
            ErrorKind::Unsupported,
            "{algorithm}"
        );
        assert_eq!(bytes, [7; 32], "{algorithm}");
    }
}
