//! One way to seal and open with every research mode, in which a tag follows its ciphertext.

use combcrypt::research::{self, expanding};
use combcrypt::{Buffer, Config, ErrorKind, aead};
use combcrypt_reference::Input;

/// What fills every buffer before a job.
pub const FILLER: u8 = 0xa5;

pub enum Key {
    Aead(aead::Key),
    Expanding(expanding::Key),
}

impl Key {
    pub fn new(name: &str, bytes: &[u8], tag_len: usize) -> Result<Self, combcrypt::Error> {
        Ok(match research::aeads().find(|mode| mode.name() == name) {
            Some(mode) => Self::Aead(aead::Key::new(mode, bytes)?.with_tag_len(tag_len)?),
            None => {
                let mode = expanding::Algorithm::by_name(name).expect("a research mode");
                Self::Expanding(expanding::Key::new(mode, bytes)?)
            }
        })
    }
}

/// A mode's name, and its usual lengths of key, nonce and tag.
pub fn modes() -> impl Iterator<Item = (&'static str, [usize; 3])> {
    let aeads = research::aeads().map(|m| (m.name(), [m.key_len(), m.nonce_len(), m.tag_len()]));
    aeads.chain(expanding::Algorithm::all().map(|m| (m.name(), [m.key_len(), m.nonce_len(), 0])))
}

#[derive(Clone, Debug)]
pub struct Case {
    pub name: &'static str,
    pub key: Vec<u8>,
    pub nonce: Vec<u8>,
    pub aad: Vec<u8>,
    pub message: Vec<u8>,
    /// The ciphertext, then any tag.
    pub sealed: Vec<u8>,
    /// Zero for the expanding modes.
    pub tag_len: usize,
}

impl Case {
    /// Random inputs of these lengths, sealed by the reference model.
    pub fn random(name: &'static str, lens: [usize; 3], aad_len: usize, len: usize) -> Self {
        let mut rng = fastrand::Rng::with_seed((aad_len << 20 | len) as u64);
        let [key, nonce, aad, message] =
            [lens[0], lens[1], aad_len, len].map(|len| (0..len).map(|_| rng.u8(..)).collect());
        let case = Self { name, key, nonce, aad, message, sealed: Vec::new(), tag_len: lens[2] };
        Self { sealed: case.model(), ..case }
    }

    pub fn model(&self) -> Vec<u8> {
        let Self { key, nonce, aad, message, .. } = self;
        let input = Input { key, nonce, aad, message, tag_len: self.tag_len, ..Input::default() };
        let output = combcrypt_reference::compute(self.name, &input).expect("a model");
        [output.ciphertext, output.tag].concat()
    }
}

/// A job's result, and all of its output buffer. A sealing job's tag counts as output.
pub type Outcome = (Result<usize, ErrorKind>, Vec<u8>);

/// Runs the cases as one batch.
pub fn run(config: &Config, cases: &[Case], open: bool, in_place: bool) -> Vec<Outcome> {
    let key = |case: &Case| Key::new(case.name, &case.key, case.tag_len).expect("a valid key");
    let keys: Vec<Key> = cases.iter().map(key).collect();
    let mut outputs: Vec<Vec<u8>> = (cases.iter())
        .map(|case| vec![FILLER; case.sealed.len() - if open { case.tag_len } else { 0 }])
        .collect();

    let mut jobs = Vec::new();
    for ((case, key), output) in cases.iter().zip(&keys).zip(&mut outputs) {
        let (ciphertext, tag) = case.sealed.split_at(case.sealed.len() - case.tag_len);
        let (output, new_tag) = output.split_at_mut(ciphertext.len());
        let input = if open { ciphertext } else { &case.message };
        let buffer = if in_place {
            output[..input.len()].copy_from_slice(input);
            Buffer::in_place_with_room(output, input.len())
        } else {
            Buffer::separate(input, output)
        };
        let (nonce, aad) = (&case.nonce, &case.aad);
        jobs.push(match key {
            Key::Aead(key) if open => key.open_job(nonce, aad, buffer, tag),
            Key::Aead(key) => key.seal_job(nonce, aad, buffer, new_tag),
            Key::Expanding(key) if open => key.open_job(nonce, aad, buffer),
            Key::Expanding(key) => key.seal_job(nonce, aad, buffer),
        });
    }
    let verdict = config.run(&mut jobs);
    let results: Vec<_> = jobs.iter().map(|job| job.result().map_err(|e| e.kind())).collect();
    assert_eq!(verdict.is_ok(), results.iter().all(Result::is_ok));
    results.into_iter().zip(outputs).collect()
}
