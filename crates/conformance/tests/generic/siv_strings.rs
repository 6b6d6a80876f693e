//! Runs published cases of SIV through the calls that take a list of strings.

use combcrypt::{Buffer, Job};
use combcrypt_catalog::Key;
use combcrypt_conformance::{Case, backends_of};
use combcrypt_reference::parallel::siv;

use crate::ways::{named, unhex};

/// A case with its strings, which may be empty. Its `aad` and `nonce` are not looked at.
pub type Listed = (Case, Vec<Vec<u8>>);

/// Seals and opens each case in one batch, on every back end.
pub fn check_with_strings(cases: &[Listed]) {
    let expand = |(case, _): &Listed| match case.expand() {
        Ok(Key::Aead(key)) => key,
        other => panic!("{}: {other:?}", case.origin),
    };
    let keys = Vec::from_iter(cases.iter().map(expand));
    let lists: Vec<Vec<&[u8]>> =
        cases.iter().map(|(_, strings)| strings.iter().map(|it| &it[..]).collect()).collect();
    for backend in backends_of(cases[0].0.algorithm) {
        let start = |(case, _): &Listed| (case.message.clone(), [0; 16], case.ciphertext.clone());
        let mut buffers = Vec::from_iter(cases.iter().map(start));
        let mut jobs = Vec::new();
        for (at, (sealed, tag, opened)) in buffers.iter_mut().enumerate() {
            let (key, strings) = (&keys[at], &lists[at]);
            jobs.push(key.seal_strings_job(strings, Buffer::in_place(sealed), tag));
            jobs.push(key.open_strings_job(strings, Buffer::in_place(opened), &cases[at].0.tag));
        }
        let _each_job_has_its_result = backend.config.run(&mut jobs);
        let results = Vec::from_iter(jobs.iter().map(Job::result));

        for (at, ((case, _), (sealed, tag, opened))) in cases.iter().zip(&buffers).enumerate() {
            let context = format!("{} on {backend}", case.origin);
            assert_eq!(results[2 * at + 1].err().map(|it| it.kind()), case.failure, "{context}");
            if case.failure.is_some() {
                assert!(opened.iter().all(|&byte| byte == 0), "{context}");
                continue;
            }
            let model = siv(&case.key, &lists[at], &case.message);
            assert_eq!((&model.ciphertext, &model.tag), (&case.ciphertext, &case.tag), "{context}");
            assert_eq!((sealed, &tag[..]), (&case.ciphertext, &case.tag[..]), "{context}");
            assert_eq!(opened, &case.message, "{context}");
        }
    }
}

/// Tink's deterministic AEAD always passes one string, which the plain call would leave out.
#[test]
fn one_empty_string_counts() {
    let case = Case {
        key: (0..64).collect(),
        message: b"ann".into(),
        tag: unhex("eb5c5af419ba08c6347eecd81c196ff0"),
        ciphertext: unhex("e0629c"),
        ..named("aes-256-siv", "one empty string".into())
    };
    assert_ne!(case.model().tag, case.tag);
    check_with_strings(&[(case, vec![Vec::new()])]);
}
