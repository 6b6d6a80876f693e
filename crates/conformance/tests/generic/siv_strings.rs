//! Runs published cases of SIV through the calls that take a list of strings.

use combcrypt_conformance::Case;

use crate::ways::{check_both_ways, check_model, named, on_each_backend, unhex};

/// Seals and opens cases that have strings, in one batch on every back end.
pub fn check_with_strings(cases: &[Case]) {
    check_model(cases);
    on_each_backend(cases, check_both_ways);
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
    check_with_strings(&[case.with_strings([b""])]);
}
