//! The reader of `combcrypt batch`: any bytes get one well-formed answer for each job, and each
//! result is the reference crate's.

#![no_main]

use std::collections::BTreeMap;

use combcrypt_catalog::{Algorithm, Kind};
use combcrypt_cli::Lines;
use combcrypt_reference::{Input, compute, xor_bytes};
use libfuzzer_sys::Corpus;
use serde_json::value::RawValue;

/// The most HMACs that one input may ask of the model, which is slow.
const MOST_WORK: usize = 60;

/// An `id` is echoed as it came, so it may hold what a `Value` cannot, such as 1e999.
#[derive(Clone, Debug, Default)]
struct Object(BTreeMap<String, String>);

impl Object {
    fn parse(line: &[u8]) -> Option<Self> {
        let fields: BTreeMap<String, &RawValue> = serde_json::from_slice(line).ok()?;
        Some(Self(fields.into_iter().map(|(name, it)| (name, it.get().to_owned())).collect()))
    }

    fn text(&self, name: &str) -> String {
        self.0.get(name).and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default()
    }

    fn bytes(&self, name: &str) -> Vec<u8> {
        hex::decode(self.text(name)).expect("a job that ran has hex in its fields")
    }

    fn number(&self, name: &str) -> Option<usize> {
        Some(self.0.get(name)?.trim_matches('"').parse::<f64>().ok()? as usize)
    }

    fn work(&self) -> usize {
        let blocks = self.number("len").unwrap_or(0).div_ceil(20);
        match self.number("iterations").unwrap_or(1) {
            // These are refused, and the fuzzer is to see that.
            count if count > u32::MAX as usize || blocks > 1 << 16 => 0,
            count => count.max(1) * blocks,
        }
    }
}

fn answers(input: &[u8]) -> Vec<Object> {
    let mut output = Vec::new();
    combcrypt_cli::answer_jobs(input, &mut output).expect("memory never fails to be read");
    let output = String::from_utf8(output).expect("answers in UTF-8");
    let answer = |line: &str| Object::parse(line.as_bytes()).expect("an object on each line");
    output.split_terminator('\n').map(answer).collect()
}

/// HKDF as in RFC 5869, or PBKDF2 as in RFC 8018.
fn derived(job: &Object) -> Vec<u8> {
    let name = job.text("algorithm").to_ascii_lowercase();
    let (function, hash) = name.split_once('-').expect("a function and a hash");
    let hmac = |key: &[u8], parts: &[&[u8]]| {
        let input = Input { key, message: &parts.concat(), tag_len: 64, ..Input::default() };
        compute(&format!("hmac-{hash}"), &input).expect("a model").tag
    };
    let [secret, salt, info] = ["key", "salt", "info"].map(|name| job.bytes(name));
    let secret = match (function, &*job.text("op")) {
        ("pbkdf2", _) | (_, "expand") => secret,
        (_, "extract") => return hmac(&salt, &[&secret]),
        _ => hmac(&salt, &[&secret]),
    };
    let mut last = Vec::new();
    let block = |number: u32| {
        if function == "hkdf" {
            last = hmac(&secret, &[&last, &info, &[number as u8]]);
            return last.clone();
        }
        last = hmac(&secret, &[&salt, &number.to_be_bytes()]);
        (1..job.number("iterations").expect("a count")).fold(last.clone(), |sum, _| {
            last = hmac(&secret, &[&last]);
            xor_bytes(&sum, &last)
        })
    };
    (1..).flat_map(block).take(job.number("len").expect("a length")).collect()
}

/// Holds a job that succeeded against the model, in the direction of encryption.
fn check_message(algorithm: Algorithm, job: &Object, answer: &Object) {
    let decrypts = job.text("op") == "decrypt";
    let plain = if decrypts && algorithm.encrypts() { answer } else { job };
    let sealed = if decrypts { job } else { answer };
    let [key, mac_key, nonce, aad, suffix] =
        &["key", "mac_key", "nonce", "aad", "suffix"].map(|name| job.bytes(name));
    let tag_len = job.number("tag_len").unwrap_or(algorithm.tag_len());
    let input = Input { key, mac_key, nonce, aad, message: &plain.bytes("msg"), suffix, tag_len };
    let model = compute(algorithm.name(), &input).expect("a model");
    assert_eq!(
        [model.ciphertext, model.tag].concat(),
        [sealed.bytes("ct"), sealed.bytes("tag")].concat(),
        "{job:?}"
    );
    if !decrypts && algorithm.kind() != Kind::Hash {
        // The fuzzer cannot guess a tag, so it gets past the check with the answer's.
        let mut back = job.clone();
        back.0.extend(answer.0.clone().into_iter().chain([("op".into(), "\"decrypt\"".into())]));
        back.0.retain(|name, _| name != "msg" || !algorithm.encrypts());
        let fields = Vec::from_iter(back.0.iter().map(|(name, json)| format!("{name:?}:{json}")));
        let answer = &answers(format!("{{{}}}", fields.join(",")).as_bytes())[0];
        assert!(!answer.0.contains_key("error"), "{back:?} gave {answer:?}");
        assert!(!algorithm.encrypts() || answer.bytes("msg") == job.bytes("msg"), "{job:?}");
    }
}

fn check(job: &Object, answer: &Object) {
    if answer.0.contains_key("error") {
        assert!(answer.0.keys().all(|name| name == "error" || name == "id"), "{answer:?}");
        return;
    }
    assert_eq!(answer.0.get("id"), job.0.get("id"));
    match Algorithm::by_name(&job.text("algorithm")) {
        None => assert_eq!(answer.bytes("key"), derived(job), "{job:?}"),
        Some(algorithm) if job.text("op") == "quic-mask" => {
            let (key, sample) = (&job.bytes("key"), &job.bytes("sample")[..]);
            let (nonce, message) = match algorithm.name() {
                "chacha20" => (sample, &[0; 5][..]),
                _ => (&[][..], sample),
            };
            let model =
                compute(algorithm.name(), &Input { key, nonce, message, ..Input::default() });
            assert_eq!(answer.bytes("mask"), model.expect("a model").ciphertext[..5]);
        }
        Some(algorithm) => check_message(algorithm, job, answer),
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| -> Corpus {
    let (mut lines, mut jobs) = (Lines::new(input, usize::MAX / 2), Vec::new());
    while let Some(line) = lines.next_line().expect("memory never fails to be read") {
        if !line.text.trim_ascii().is_empty() {
            jobs.push(Object::parse(line.text).unwrap_or_default());
        }
    }
    if jobs.iter().map(Object::work).sum::<usize>() > MOST_WORK {
        return Corpus::Reject;
    }
    let answers = answers(input);
    assert_eq!(answers.len(), jobs.len());
    jobs.iter().zip(&answers).for_each(|(job, answer)| check(job, answer));
    Corpus::Keep
});
