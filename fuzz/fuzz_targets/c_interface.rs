//! The C interface, with null pointers, absurd lengths and buffers that overlap in any way.
//!
//! Each job's buffers lie in a memory of its own. Afterwards every byte of it must be what
//! the Rust interface makes of the same arguments, or untouched if those cannot be used.

#![no_main]

use std::ffi::CString;
use std::ops::Range;
use std::ptr::null_mut;

use combcrypt_capi::status::*;
use combcrypt_capi::typed::{aead::*, cbc_hmac::*, hash::*, hazmat::*, mac::*};
use combcrypt_catalog::Direction::{self, Decrypt, Encrypt};
use combcrypt_catalog::{Algorithm, Key, Kind};
use combcrypt_conformance::{Case, Form, Layout, Staged, Trial, random_bytes};
use fastrand::Rng;
use libfuzzer_sys::arbitrary::{Result, Unstructured};

/// The room for each of a job's six buffers, unless it strays into another's.
const SLOT: usize = 160;
const NONCE: usize = 0;
const AAD: usize = 1;
const SUFFIX: usize = 2;
const INPUT: usize = 3;
const OUTPUT: usize = 4;
const TAG: usize = 5;

/// A pointer, as an offset into a job's memory or null, and a length.
#[derive(Clone, Copy, Debug, Default)]
struct Span {
    at: Option<usize>,
    len: usize,
}

impl Span {
    fn is_unusable(self) -> bool {
        self.len > isize::MAX as usize || self.at.is_none() && self.len > 0
    }

    fn range(self) -> Range<usize> {
        let at = self.at.unwrap_or(0);
        at..at + self.len
    }

    fn overlaps(self, other: Self) -> bool {
        let (this, other) = (self.range(), other.range());
        this.start.max(other.start) < this.end.min(other.end)
    }
}

#[derive(Clone, Debug)]
struct Request {
    memory: Vec<u8>,
    spans: [Span; 6],
}

impl Request {
    /// A sound job, with some of its spans then bent by the fuzzer.
    fn new(input: &mut Unstructured<'_>, keyed: &Case, direction: Direction) -> Result<Self> {
        let (algorithm, rng) = (keyed.algorithm, &mut Rng::with_seed(input.len() as u64));
        let (key, mac_key, len) =
            (keyed.key.clone(), keyed.mac_key.clone(), input.int_in_range(0..=140)?);
        let mut case = Case::usual(algorithm, len, rng).in_form(keyed.form, len, rng);
        (case.key, case.mac_key, case.tag_len) = (key, mac_key, keyed.tag_len);
        let Case { nonce, aad, suffix, message, ciphertext, tag, .. } = case.modelled();
        let text = if direction == Decrypt && algorithm.encrypts() { ciphertext } else { message };
        let output = vec![0; algorithm.output_len(text.len())];
        let mut request = Self { memory: random_bytes(rng, 8 * SLOT), spans: Default::default() };
        for (field, bytes) in [nonce, aad, suffix, text, output, tag].iter().enumerate() {
            request.spans[field] = Span { at: Some(field * SLOT), len: bytes.len() };
            request.memory[request.spans[field].range()].copy_from_slice(bytes);
        }
        for field in fields(algorithm.kind()) {
            let (span, text) = (request.spans[*field], request.spans[INPUT]);
            request.spans[*field] = match input.int_in_range(0..=40)? {
                1 => Span { at: None, ..span },
                2 => Span { at: None, len: 0 },
                3 => Span { len: usize::MAX - input.int_in_range(0..=SLOT)?, ..span },
                4 | 5 => Span { len: input.int_in_range(0..=SLOT)?, ..span },
                6 | 7 => Span { at: Some(input.int_in_range(0..=7 * SLOT)?), ..span },
                8..16 if *field == OUTPUT => Span { at: text.at, ..span },
                _ => span,
            };
        }
        Ok(request)
    }

    /// Whether what the job may write meets another of its buffers, other than in place.
    fn has_overlap(&self, direction: Direction, output_len: usize) -> bool {
        let mut spans = self.spans;
        spans[OUTPUT].len = spans[OUTPUT].len.min(output_len);
        let in_place = |a, b| (a, b) == (OUTPUT, INPUT) && spans[a].at == spans[b].at;
        let written = if direction == Encrypt { &[OUTPUT, TAG][..] } else { &[OUTPUT] };
        let meets =
            |&a: &usize| (0..6).any(|b| a != b && !in_place(a, b) && spans[a].overlaps(spans[b]));
        written.iter().any(meets)
    }

    /// Checks a job's status and memory, given the request as it was before the call.
    fn verify(&self, after: &Self, status: combcrypt_status, trial: Trial<'_>) {
        let mut expected = self.memory.clone();
        if self.spans.iter().any(|span| span.is_unusable()) {
            let causes = [COMBCRYPT_ERROR_NULL, COMBCRYPT_ERROR_TOO_LONG, COMBCRYPT_ERROR_OVERLAP];
            // A job with two faults may report either.
            let too_short = self.spans[OUTPUT].len < self.spans[INPUT].len
                && status == COMBCRYPT_ERROR_OUTPUT_LENGTH;
            assert!(causes.contains(&status) || too_short, "status {status} for {:?}", self.spans);
        } else if status == COMBCRYPT_ERROR_OVERLAP {
            assert!(self.has_overlap(trial.direction, usize::MAX), "{:?}", self.spans);
        } else if trial.case.algorithm.name() == "rabbit" && self.spans[NONCE].len == 0 {
            // The catalog takes this for the call without a nonce, which C does not have.
            assert_ne!(status, COMBCRYPT_OK);
        } else {
            let [nonce, aad, suffix, input, output, tag] =
                self.spans.map(|span| self.memory[span.range()].to_vec());
            let mut staged = Staged { trial, nonce, aad, suffix, input, output, tag };
            let result = combcrypt::run(&mut [staged.job()]).map_err(|error| error.error().kind());
            assert_eq!(status == COMBCRYPT_OK, result.is_ok(), "status {status}, {result:?}");
            let forged = result == Err(combcrypt::ErrorKind::Authentication);
            assert_eq!(status == COMBCRYPT_ERROR_AUTHENTICATION, forged);
            if result.is_ok() || forged {
                assert!(!self.has_overlap(trial.direction, staged.input.len()), "{:?}", self.spans);
                let written = staged.input.len().min(staged.output.len());
                expected[self.spans[OUTPUT].range()][..written]
                    .copy_from_slice(&staged.output[..written]);
                expected[self.spans[TAG].range()].copy_from_slice(&staged.tag);
            }
        }
        assert!(after.memory == expected, "{trial}, status {status}, {:?}", self.spans);
    }
}

/// The buffers that a family's jobs have.
fn fields(kind: Kind) -> &'static [usize] {
    match kind {
        Kind::Cipher => &[NONCE, INPUT, OUTPUT],
        Kind::Aead => &[NONCE, AAD, INPUT, OUTPUT, TAG],
        Kind::Mac => &[AAD, SUFFIX, INPUT, TAG],
        Kind::Hash => &[INPUT, TAG],
        _ => &[NONCE, AAD, SUFFIX, INPUT, OUTPUT, TAG],
    }
}

/// Makes one batch call, and returns the status of each job.
macro_rules! call {
    ($function:ident, $job:ident, $requests:expr, $owner:ident: $key:expr, $($pointer:ident $len:ident $field:ident),+) => {{
        let job = |Request { memory, spans }: &mut Request| {
            let start = memory.as_mut_ptr();
            $job {
                $owner: $key,
                $($pointer: spans[$field].at.map_or(null_mut(), |at| start.add(at)), $len: spans[$field].len,)+
                status: -1,
            }
        };
        let mut jobs = Vec::from_iter($requests.iter_mut().map(job));
        let summary = $function(jobs.as_mut_ptr(), jobs.len());
        let statuses = Vec::from_iter(jobs.iter().map(|job| job.status));
        assert_eq!(summary, statuses.iter().copied().find(|&it| it != COMBCRYPT_OK).unwrap_or(COMBCRYPT_OK));
        statuses
    }};
}

/// Makes the case's key through C, and runs the requests with it. `None` if there is no key.
#[rustfmt::skip]
fn run(case: &Case, direction: Direction, requests: &mut [Request]) -> Option<Vec<combcrypt_status>> {
    let name = CString::new(case.algorithm.name()).expect("no zero in a name");
    let (name, bytes, len, tag_len) = (name.as_ptr(), case.key.as_ptr(), case.key.len(), case.tag_len);
    macro_rules! with_key {
        ($new:ident($($argument:expr),*), $free:ident, [$forth:ident $forth_job:ident], [$back:ident $back_job:ident], $($fields:tt)+) => {{
            let mut key = null_mut();
            let status = $new(name, bytes, len, $($argument,)* &mut key);
            assert_eq!(status == COMBCRYPT_OK, !key.is_null());
            let statuses = (!key.is_null()).then(|| match direction {
                Encrypt => call!($forth, $forth_job, requests, key: key, $($fields)+),
                Decrypt => call!($back, $back_job, requests, key: key, $($fields)+),
            });
            $free(key);
            statuses
        }};
    }
    // SAFETY: each span is null, longer than any memory, or inside its own job's memory,
    // and the interface promises to refuse the first two.
    unsafe {
        match case.algorithm.kind() {
            Kind::Cipher => with_key!(
                combcrypt_hazmat_key_new(), combcrypt_hazmat_key_free,
                [combcrypt_hazmat_encrypt combcrypt_hazmat_encrypt_job],
                [combcrypt_hazmat_decrypt combcrypt_hazmat_decrypt_job],
                nonce nonce_len NONCE, input input_len INPUT, output output_len OUTPUT
            ),
            Kind::Aead => with_key!(
                combcrypt_aead_key_new(tag_len), combcrypt_aead_key_free,
                [combcrypt_aead_seal combcrypt_aead_seal_job], [combcrypt_aead_open combcrypt_aead_open_job],
                nonce nonce_len NONCE, aad aad_len AAD, input input_len INPUT,
                output output_len OUTPUT, tag tag_len TAG
            ),
            Kind::Mac => with_key!(
                combcrypt_mac_key_new(tag_len), combcrypt_mac_key_free,
                [combcrypt_mac_sign combcrypt_mac_sign_job], [combcrypt_mac_verify combcrypt_mac_verify_job],
                prefix prefix_len AAD, input input_len INPUT, suffix suffix_len SUFFIX, tag tag_len TAG
            ),
            Kind::Hash => Some(call!(
                combcrypt_hash_digest, combcrypt_hash_digest_job, requests, algorithm: combcrypt_hash_by_name(name),
                input input_len INPUT, digest digest_len TAG
            )),
            _ => with_key!(
                combcrypt_hazmat_cbc_hmac_key_new(case.mac_key.as_ptr(), case.mac_key.len(), tag_len),
                combcrypt_hazmat_cbc_hmac_key_free,
                [combcrypt_hazmat_cbc_hmac_seal combcrypt_hazmat_cbc_hmac_seal_job],
                [combcrypt_hazmat_cbc_hmac_open combcrypt_hazmat_cbc_hmac_open_job],
                nonce nonce_len NONCE, aad aad_len AAD, input input_len INPUT,
                output output_len OUTPUT, suffix suffix_len SUFFIX, tag tag_len TAG
            ),
        }
    }
}

fn check(input: &mut Unstructured<'_>) -> Result<()> {
    let has_calls = |it: &Algorithm| !it.is_research() && it.kind() != Kind::CtrHmac;
    let algorithm = input.choose_iter(Vec::from_iter(Algorithm::all().filter(has_calls)))?;
    let rng = &mut Rng::with_seed(input.arbitrary::<u8>()?.into());
    let mut case = Case::usual(algorithm, 0, rng).with_any_sizes(rng);
    if matches!(algorithm.kind(), Kind::Mac | Kind::CbcHmac) {
        case.form = Form::Parts;
    }
    if algorithm.kind() != Kind::Hash && input.ratio(1, 16)? {
        case.key = random_bytes(rng, input.int_in_range(0..=70)?);
    }
    let Ok::<Key, _>(key) = case.expand() else {
        assert!(run(&case, Encrypt, &mut []).is_none(), "{algorithm} took a wrong key");
        return Ok(());
    };
    let trial = Trial::new(&case, &key, *input.choose(&[Encrypt, Decrypt])?, Layout::Separate);
    let mut requests = Vec::new();
    while !input.is_empty() && requests.len() < 40 {
        requests.push(Request::new(input, &case, trial.direction)?);
    }
    let before = requests.clone();
    let statuses = run(&case, trial.direction, &mut requests).expect("a key");
    for ((before, after), status) in before.iter().zip(&requests).zip(statuses) {
        before.verify(after, status, trial);
    }
    Ok(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // An error means only that the bytes ran out.
    let _ = check(&mut Unstructured::new(bytes));
});
