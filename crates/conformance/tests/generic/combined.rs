//! Sealed messages with the tag in the same buffer.

use combcrypt::{Buffer, ErrorKind, Job, Segment, aead};
use combcrypt_catalog::{Key, Kind};
use combcrypt_conformance::sizes::mode;
use combcrypt_conformance::{Case, configs, one_of_each_mode, rng_for};

/// What a buffer holds before the library writes to it.
const UNWRITTEN: u8 = 0xa5;

/// A case with its key, and its ciphertext and tag in the order of its standard.
struct Sample {
    case: Case,
    key: aead::Key,
    sealed: Vec<u8>,
}

/// Messages of every authenticated cipher, with any sizes of nonce and tag. There are more of
/// each than SIV opens at once.
fn samples() -> Vec<Sample> {
    let mut samples = Vec::new();
    for algorithm in one_of_each_mode().into_iter().filter(|it| it.kind() == Kind::Aead) {
        let rng = &mut rng_for(algorithm);
        for len in (0..35).chain([300]) {
            let case = Case::usual(algorithm, len, rng).with_any_sizes(rng).modelled();
            let Ok(Key::Aead(key)) = case.expand() else { panic!("no key for {algorithm}") };
            let mut parts = [&case.ciphertext[..], &case.tag];
            if mode(algorithm) == "siv" {
                parts.reverse();
            }
            samples.push(Sample { sealed: parts.concat(), case, key });
        }
    }
    samples
}

/// Turns each sample's input into its output in one batch, in place and apart. `texts` gives
/// both, and how the job must fail if it must.
fn check(
    make: impl for<'a> Fn(&'a Sample, Buffer<'a>) -> Job<'a>,
    texts: impl Fn(usize, &Sample) -> (Vec<u8>, Vec<u8>, Option<ErrorKind>),
) {
    let samples = samples();
    let texts = Vec::from_iter(samples.iter().enumerate().map(|(at, sample)| texts(at, sample)));
    let ways = [(true, 0), (true, 20), (false, 0), (false, 20)];
    for (backend, (in_place, spare)) in configs().iter().cycle().zip(ways.repeat(2)) {
        let start = |(input, output, _): &(Vec<u8>, Vec<u8>, _)| {
            let mut bytes = if in_place { input.clone() } else { Vec::new() };
            bytes.resize(bytes.len().max(output.len()) + spare, UNWRITTEN);
            bytes
        };
        let mut buffers = Vec::from_iter(texts.iter().map(start));
        let mut jobs = Vec::new();
        for ((sample, (input, ..)), bytes) in samples.iter().zip(&texts).zip(&mut buffers) {
            jobs.push(match in_place {
                true => make(sample, Buffer::in_place_with_room(bytes, input.len())),
                false => make(sample, Buffer::separate(input, bytes)),
            });
        }
        let _each_job_has_its_result = backend.config.run(&mut jobs);
        let results = Vec::from_iter(jobs.iter().map(|job| job.result().map_err(|it| it.kind())));

        for (at, text @ (_, output, failure)) in texts.iter().enumerate() {
            let context = format!("{} on {backend}, sample {at}", samples[at].case.algorithm);
            let mut expected = start(text);
            expected[..output.len()].copy_from_slice(output);
            assert_eq!(results[at], failure.map_or(Ok(output.len()), Err), "{context}");
            assert_eq!(buffers[at], expected, "{context}");
        }
    }
}

#[test]
fn a_combined_message_is_the_ciphertext_and_the_tag_in_its_standards_order() {
    check(
        |Sample { case, key, .. }, buffer| key.seal_combined_job(&case.nonce, &case.aad, buffer),
        |_, sample| (sample.case.message.clone(), sample.sealed.clone(), None),
    );
}

#[test]
fn a_combined_message_opens_unless_a_byte_has_changed_which_zeroes_its_output() {
    check(
        |Sample { case, key, .. }, buffer| key.open_combined_job(&case.nonce, &case.aad, buffer),
        |at, Sample { case, sealed, .. }| {
            if at % 3 > 0 {
                return (sealed.clone(), case.message.clone(), None);
            }
            let mut forged = sealed.clone();
            forged[at % sealed.len()] ^= 1;
            (forged, vec![0; case.message.len()], Some(ErrorKind::Authentication))
        },
    );
}

#[test]
fn a_combined_buffer_that_does_not_fit_is_refused_and_left_untouched() {
    use ErrorKind::{MessageLength, OutputLength, Unsupported};
    for algorithm in aead::Algorithm::all() {
        let key = aead::Key::new(algorithm, &vec![7; algorithm.key_len()]).unwrap();
        let (nonce, mut bytes) = (vec![1; algorithm.nonce_len()], [UNWRITTEN; 20]);
        let seal = |buffer: Buffer<'_>| key.seal_combined(&nonce, b"", buffer).unwrap_err().kind();
        let open = |buffer: Buffer<'_>| key.open_combined(&nonce, b"", buffer).unwrap_err().kind();
        assert_eq!(seal(Buffer::in_place(&mut bytes)), OutputLength);
        assert_eq!(seal(Buffer::in_place_with_room(&mut bytes, 5)), OutputLength);
        assert_eq!(seal(Buffer::separate(&[2; 5], &mut bytes)), OutputLength);
        assert_eq!(open(Buffer::separate(&[2; 37], &mut bytes)), OutputLength);
        assert_eq!(open(Buffer::in_place_with_room(&mut bytes, 21)), OutputLength);
        assert_eq!(open(Buffer::in_place(&mut bytes[..15])), MessageLength);
        assert_eq!(open(Buffer::in_place(&mut [])), MessageLength);
        assert_eq!(seal(Buffer::chained(&mut [Segment::in_place(&mut bytes)])), Unsupported);
        assert_eq!(open(Buffer::chained(&mut [Segment::in_place(&mut bytes)])), Unsupported);
        assert_eq!(bytes, [UNWRITTEN; 20], "{algorithm:?}");
    }
}
