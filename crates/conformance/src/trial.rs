//! Runs cases as jobs, and holds everything that they wrote against the answers.

use std::ops::{Deref, DerefMut};

use combcrypt::{Buffer, Config, Error, ErrorKind, Job, mac};
use combcrypt_catalog::Direction::{self, Decrypt, Encrypt};
use combcrypt_catalog::{Data, Key, Kind};

use crate::{Backend, Case, Form, segments};

/// What a buffer holds before the library writes to it.
const UNWRITTEN: u8 = 0xa5;

/// Where a job's output goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// Over the input.
    InPlace,
    /// Into a buffer of just the right length.
    Separate,
    /// Into a longer buffer, whose end must stay as it is.
    Roomy,
}

impl Layout {
    pub const ALL: [Self; 3] = [Self::InPlace, Self::Separate, Self::Roomy];
}

/// One way to run a case.
#[derive(Clone, Copy)]
pub struct Trial<'c> {
    pub case: &'c Case,
    pub key: &'c Key,
    pub direction: Direction,
    pub layout: Layout,
}

impl<'c> Trial<'c> {
    /// Goes in `direction` if the case can: forgeries are only decrypted, and hashes never.
    pub fn new(case: &'c Case, key: &'c Key, direction: Direction, layout: Layout) -> Self {
        let direction = match case.failure {
            Some(ErrorKind::Authentication | ErrorKind::Padding) => Decrypt,
            _ if case.algorithm.kind() == Kind::Hash => Encrypt,
            _ => direction,
        };
        Self { case, key, direction, layout }
    }

    /// The same trial for each case with its key. Cases that have the first one's key share its
    /// object too, which is how the library knows.
    pub fn each(
        cases: &[&'c Case],
        keys: &'c [Key],
        direction: Direction,
        layout: Layout,
    ) -> Vec<Self> {
        let trial = |(case, key): (&&'c Case, _)| {
            let key = if case.has_key_of(cases[0]) { &keys[0] } else { key };
            Self::new(case, key, direction, layout)
        };
        cases.iter().zip(keys).map(trial).collect()
    }

    /// The input, and the output that it must give.
    pub fn texts(&self) -> (&'c [u8], &'c [u8]) {
        let Case { algorithm, message, ciphertext, .. } = self.case;
        match self.direction {
            _ if !algorithm.encrypts() => (message, &[]),
            Encrypt => (message, ciphertext),
            Decrypt => (ciphertext, message),
        }
    }

    /// What the output and tag buffers hold before the job runs.
    fn before(&self) -> (Vec<u8>, Vec<u8>) {
        let (input, answer) = self.texts();
        let needed = match self.case.failure {
            _ if !self.case.algorithm.encrypts() => 0,
            Some(ErrorKind::OutputLength) => input.len() - 1,
            _ => input.len().max(answer.len()),
        };
        let roomy = self.layout == Layout::Roomy && needed >= input.len();
        let mut output = if self.layout == Layout::InPlace { input.to_vec() } else { Vec::new() };
        output.resize(output.len().max(needed + if roomy { 70 } else { 0 }), UNWRITTEN);
        let tag = match self.direction {
            Encrypt => vec![UNWRITTEN; self.case.tag.len()],
            Decrypt => self.case.tag.clone(),
        };
        (output, tag)
    }

    /// Copies the arguments into buffers that `place` provides.
    pub fn stage<B>(self, mut place: impl FnMut(&[u8]) -> B) -> Staged<'c, B> {
        let (output, tag) = self.before();
        let input = if self.layout == Layout::InPlace { &[] } else { self.texts().0 };
        let Case { nonce, aad, suffix, .. } = self.case;
        let [nonce, aad, suffix, input, output, tag] =
            [nonce, aad, suffix, input, &output, &tag].map(&mut place);
        Staged { trial: self, nonce, aad, suffix, input, output, tag }
    }
}

impl std::fmt::Display for Trial<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { case, direction, layout, .. } = self;
        let Case { algorithm, form, origin, .. } = case;
        let lens = [&case.key, &case.nonce, &case.aad, &case.message, &case.suffix, &case.tag];
        write!(f, "{algorithm} {form:?} {direction:?} {layout:?} ({origin}; ")?;
        write!(f, "key, nonce, aad, message, suffix, tag: {:?} bytes)", lens.map(Vec::len))
    }
}

/// A trial with its buffers. In place, `output` holds the input and `input` is empty.
pub struct Staged<'c, B> {
    pub trial: Trial<'c>,
    pub nonce: B,
    pub aad: B,
    pub suffix: B,
    pub input: B,
    pub output: B,
    pub tag: B,
}

impl<B: DerefMut<Target = [u8]>> Staged<'_, B> {
    /// The job on these buffers.
    pub fn job(&mut self) -> Job<'_> {
        let Self { trial, nonce, aad, suffix, input, output, tag } = self;
        if let Form::Chained(seed) = trial.case.form {
            let (input, len) =
                ((trial.layout != Layout::InPlace).then_some(&input[..]), trial.texts().0.len());
            let segments = segments::cut(input, &mut output[..len], seed);
            return segments::job(trial, nonce, aad, segments.leak(), suffix, tag);
        }
        let data = match trial.layout {
            Layout::InPlace => Data::InPlaceWithRoom(output, trial.texts().0.len()),
            _ => Data::Separate(input, output),
        };
        job(trial, nonce, aad, data, suffix, tag)
    }

    /// Fails unless the result and every byte of the buffers are what they must be.
    pub fn verify(&self, result: Verdict) -> Result<(), String> {
        let Self { trial, .. } = self;
        let ((input, answer), (mut output, mut tag)) = (trial.texts(), trial.before());
        let expected = trial.case.failure.map_or(Ok(answer.len()), Err);
        if result.map_err(|error| error.kind()) != expected {
            return Err(format!("{trial}: gave {result:?}, not {expected:?}"));
        }
        let written = if trial.case.algorithm.encrypts() { input.len() } else { 0 };
        match trial.case.failure {
            None => {
                // What lies between a message and the end of its longer ciphertext is not promised.
                output[..written].copy_from_slice(&self.output[..written]);
                output[..answer.len()].copy_from_slice(answer);
                tag.clone_from(&trial.case.tag);
            }
            Some(ErrorKind::Authentication | ErrorKind::Padding) => output[..written].fill(0),
            Some(_) => {}
        }
        same("output", &self.output, &output)
            .and_then(|()| same("tag", &self.tag, &tag))
            .and_then(|()| same("input", &self.input, &input[..self.input.len()]))
            .map_err(|difference| format!("{trial}: {difference}"))
    }
}

fn job<'a>(
    trial: &Trial<'a>,
    nonce: &'a [u8],
    aad: &'a [u8],
    data: Data<'a>,
    suffix: &'a [u8],
    tag: &'a mut [u8],
) -> Job<'a> {
    let buffer = |data| match data {
        Data::InPlace(bytes) => Buffer::in_place(bytes),
        Data::InPlaceWithRoom(bytes, len) => Buffer::in_place_with_room(bytes, len),
        Data::Separate(input, output) => Buffer::separate(input, output),
    };
    let parts = |data| {
        let body = match data {
            Data::InPlace(bytes) | Data::InPlaceWithRoom(bytes, _) => bytes,
            Data::Separate(input, _) => input,
        };
        mac::Message::new(body).with_prefix(aad).with_suffix(suffix)
    };
    match (trial.case.form, trial.key, trial.direction) {
        (Form::Padded, Key::Cipher(key), Encrypt) => key.encrypt_padded_job(nonce, buffer(data)),
        (Form::Padded, Key::Cipher(key), Decrypt) => key.decrypt_padded_job(nonce, buffer(data)),
        (Form::Parts, Key::Mac(key), Encrypt) => key.sign_job(parts(data), tag),
        (Form::Parts, Key::Mac(key), Decrypt) => key.verify_job(parts(data), tag),
        (Form::Parts, Key::CbcHmac(key), Encrypt) => {
            key.seal_job(nonce, aad, buffer(data), suffix, tag)
        }
        (Form::Parts, Key::CbcHmac(key), Decrypt) => {
            key.open_job(nonce, aad, buffer(data), suffix, tag)
        }
        (Form::Parts, Key::CtrHmac(key), Encrypt) => {
            key.seal_job(nonce, aad, buffer(data), suffix, tag)
        }
        (Form::Parts, Key::CtrHmac(key), Decrypt) => {
            key.open_job(nonce, aad, buffer(data), suffix, tag)
        }
        (Form::Strings, Key::Aead(key), Encrypt) => {
            key.seal_strings_job(trial.case.strings, buffer(data), tag)
        }
        (Form::Strings, Key::Aead(key), Decrypt) => {
            key.open_strings_job(trial.case.strings, buffer(data), tag)
        }
        (Form::Sectors(len), Key::Cipher(key), Encrypt) => {
            key.encrypt_sectors_job(trial.case.first_sector(), len, buffer(data))
        }
        (Form::Sectors(len), Key::Cipher(key), Decrypt) => {
            key.decrypt_sectors_job(trial.case.first_sector(), len, buffer(data))
        }
        (_, key, direction) => key.job(direction, nonce, aad, data, tag),
    }
}

/// Names the first byte at which `found` is wrong.
fn same(what: &str, found: &[u8], expected: &[u8]) -> Result<(), String> {
    if found == expected {
        return Ok(());
    }
    let at = found.iter().zip(expected).take_while(|(a, b)| a == b).count();
    let [found, expected] = [found, expected].map(|bytes| &bytes[at..bytes.len().min(at + 16)]);
    let [found, expected] = [found, expected].map(hex::encode);
    Err(format!("from byte {at}, the {what} is {found}, not {expected}"))
}

/// Bytes on the heap at an alignment that varies with their length and first byte. They
/// end where their allocation ends, so that a sanitizer sees any step past them.
pub struct Misaligned {
    bytes: Box<[u8]>,
    skip: usize,
}

impl Misaligned {
    pub fn new(bytes: &[u8]) -> Self {
        let skip = (bytes.len() / 16 + usize::from(*bytes.first().unwrap_or(&0))) % 19;
        Self { bytes: [&[0; 19][..skip], bytes].concat().into(), skip }
    }
}

impl Deref for Misaligned {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes[self.skip..]
    }
}

impl DerefMut for Misaligned {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.bytes[self.skip..]
    }
}

/// The result of one job.
pub type Verdict = Result<usize, Error>;

/// Runs staged trials as one batch. Panics unless the batch's own verdict sums up theirs.
pub fn run_jobs<B>(config: &Config, staged: &mut [Staged<'_, B>]) -> Vec<Verdict>
where
    B: DerefMut<Target = [u8]>,
{
    let mut jobs: Vec<_> = staged.iter_mut().map(Staged::job).collect();
    let summary = config.run(&mut jobs).err().map(|error| (error.index(), error.failed()));
    let failed: Vec<_> = (0..jobs.len()).filter(|&index| jobs[index].result().is_err()).collect();
    assert_eq!(summary, failed.first().map(|&first| (first, failed.len())));
    jobs.iter().map(Job::result).collect()
}

/// [Verifies](Staged::verify) each trial, and counts them.
pub fn verify_all<B>(staged: &[Staged<'_, B>], results: &[Verdict]) -> Result<usize, String>
where
    B: DerefMut<Target = [u8]>,
{
    for (index, it) in staged.iter().enumerate() {
        it.verify(results[index])
            .map_err(|error| format!("job {index} of {}: {error}", staged.len()))?;
    }
    Ok(staged.len())
}

/// Runs trials as one batch. Panics on any wrong result, naming the back end.
#[track_caller]
pub fn check_batch(backend: &Backend, trials: &[Trial<'_>]) {
    let mut staged: Vec<_> = trials.iter().map(|trial| trial.stage(Misaligned::new)).collect();
    let results = run_jobs(&backend.config, &mut staged);
    if let Err(error) = verify_all(&staged, &results) {
        panic!("on {backend}, {error}");
    }
}
