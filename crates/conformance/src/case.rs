//! One message with its answer.

use combcrypt::{Config, Error, ErrorKind};
use combcrypt_catalog::{Algorithm, Key, Kind};
use combcrypt_reference::{self as reference, Input, Output};
use fastrand::Rng;

use crate::sizes::{self, fit_message, mode};

/// Which of an algorithm's calls a case goes through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// The call that every algorithm has.
    Plain,
    /// ECB or CBC with PKCS#7 padding.
    Padded,
    /// A MAC with `aad` as its prefix and `suffix` as its suffix, or a cipher with HMAC and a suffix.
    Parts,
    /// XTS on a run of sectors of this length. The nonce is the first one's tweak.
    Sectors(usize),
    /// SIV with the case's list of `strings`, in place of `aad` and `nonce`.
    Strings,
    /// The message is in segments, which this seed cuts. A cipher with HMAC also has a suffix.
    Chained(u64),
}

/// The strings of a case that is given no others.
const STRINGS: &[&[u8]] = &[b"short", b"", b"just sixteen ...", &[7; 45]];

impl Form {
    /// The forms that an algorithm has.
    pub fn all(algorithm: Algorithm) -> Vec<Self> {
        let mut forms = match (algorithm.kind(), mode(algorithm)) {
            (_, "ecb" | "cbc") => vec![Self::Plain, Self::Padded],
            (_, "xts") => vec![Self::Plain, Self::Sectors(48), Self::Sectors(270)],
            (_, "siv") => vec![Self::Plain, Self::Strings],
            (Kind::Mac | Kind::CbcHmac | Kind::CtrHmac, _) => vec![Self::Plain, Self::Parts],
            _ => vec![Self::Plain],
        };
        forms.extend(sizes::takes_segments(algorithm).then_some(Self::Chained(0)));
        forms
    }
}

/// The arguments of any algorithm, and what must come of them. Unused fields are empty.
#[derive(Clone, Debug)]
pub struct Case {
    /// Where the case comes from, for failure messages.
    pub origin: String,
    pub algorithm: Algorithm,
    pub form: Form,
    pub key: Vec<u8>,
    pub mac_key: Vec<u8>,
    /// The tag length that the key fixes.
    pub tag_len: usize,
    pub nonce: Vec<u8>,
    pub aad: Vec<u8>,
    /// Only [`Form::Strings`] looks at these.
    pub strings: &'static [&'static [u8]],
    pub message: Vec<u8>,
    pub suffix: Vec<u8>,
    pub ciphertext: Vec<u8>,
    pub tag: Vec<u8>,
    /// How the job must fail, if it must.
    pub failure: Option<ErrorKind>,
}

/// Random bytes.
pub fn random_bytes(rng: &mut Rng, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    rng.fill(&mut bytes);
    bytes
}

/// A random length that is `allowed`, and half of the time the `usual` one.
fn random_len(rng: &mut Rng, usual: usize, most: usize, allowed: impl Fn(usize) -> bool) -> usize {
    if rng.bool() {
        return usual;
    }
    std::iter::repeat_with(|| rng.usize(..=most)).find(|&len| allowed(len)).expect("endless")
}

impl Case {
    /// A case in which everything is empty.
    pub fn blank(algorithm: Algorithm, origin: String) -> Self {
        let [key, mac_key, nonce, aad, message, suffix, ciphertext, tag] = Default::default();
        let (form, tag_len, failure) = (Form::Plain, algorithm.tag_len(), None);
        Self {
            origin,
            algorithm,
            form,
            key,
            mac_key,
            tag_len,
            nonce,
            aad,
            strings: STRINGS,
            message,
            suffix,
            ciphertext,
            tag,
            failure,
        }
    }

    /// Random arguments of the usual sizes, with the shortest message of at least `len`
    /// bytes, and no answer yet.
    pub fn usual(algorithm: Algorithm, len: usize, rng: &mut Rng) -> Self {
        let origin = format!("seed {:#x}", rng.get_seed());
        let aad_len = if algorithm.takes_aad() { rng.usize(..40) } else { 0 };
        Self {
            key: random_bytes(rng, algorithm.key_len()),
            mac_key: random_bytes(rng, algorithm.mac_key_len()),
            nonce: random_bytes(rng, algorithm.nonce_len()),
            aad: random_bytes(rng, aad_len),
            message: random_bytes(rng, fit_message(algorithm, len)),
            ..Self::blank(algorithm, origin)
        }
    }

    /// A case with any form and any allowed sizes, a message of about `len` bytes, and
    /// the model's answer.
    pub fn random(algorithm: Algorithm, len: usize, rng: &mut Rng) -> Self {
        let mut case = Self::usual(algorithm, len, rng).with_any_sizes(rng);
        let short = rng.usize(..40);
        if sizes::is_short_tag(algorithm, short) {
            case.tag_len = short;
        }
        let form = rng.choice(Form::all(algorithm)).expect("a plain form at least");
        case.in_form(form, len, rng).modelled()
    }

    /// Draws the keys, the nonce, the associated data and the tag length from all allowed sizes.
    pub fn with_any_sizes(mut self, rng: &mut Rng) -> Self {
        let algorithm = self.algorithm;
        let key_len = random_len(rng, self.key.len(), 200, |n| sizes::takes_key(algorithm, n));
        let nonce_len = random_len(rng, self.nonce.len(), 70, |n| sizes::takes_nonce(algorithm, n));
        self.tag_len = random_len(rng, self.tag_len, 64, |n| sizes::takes_tag(algorithm, n));
        (self.key, self.nonce) = (random_bytes(rng, key_len), random_bytes(rng, nonce_len));
        if algorithm.takes_aad() {
            let aad_len = [0, self.aad.len(), self.aad.len(), rng.usize(..600)][rng.usize(..4)];
            self.aad = random_bytes(rng, aad_len);
        }
        if algorithm.hmac().is_some() {
            let mac_key_len = random_len(rng, self.mac_key.len(), 200, |_| true);
            self.mac_key = random_bytes(rng, mac_key_len);
        }
        self
    }

    /// Gives the case the further arguments of a form, and a message of about `len` bytes.
    pub fn in_form(mut self, form: Form, len: usize, rng: &mut Rng) -> Self {
        self.form = form;
        match form {
            Form::Plain | Form::Strings => {}
            Form::Padded => self.message = random_bytes(rng, len),
            Form::Chained(_) => {
                self.form = Form::Chained(rng.u64(..));
                let suffix_len = if self.mac_key.is_empty() { 0 } else { 4 * rng.usize(..2) };
                self.suffix = random_bytes(rng, suffix_len);
            }
            Form::Parts => {
                let lens = [(); 2].map(|()| [0, 4, 16, rng.usize(..150)][rng.usize(..4)]);
                [self.aad, self.suffix] = lens.map(|len| random_bytes(rng, len));
            }
            Form::Sectors(sector) => {
                self.message = random_bytes(rng, len.max(1).next_multiple_of(sector));
                self.nonce[7..].fill(0);
            }
        }
        self
    }

    /// The case in [`Form::Strings`], with its answer unchanged. The strings are never freed.
    pub fn with_strings<S: AsRef<[u8]>>(self, strings: impl IntoIterator<Item = S>) -> Self {
        let strings = strings.into_iter().map(|string| &*string.as_ref().to_vec().leak());
        Self { form: Form::Strings, strings: Vec::from_iter(strings).leak(), ..self }
    }

    /// The case under another one's key and tag length, with the model's answer.
    pub fn with_key_of(self, owner: &Self) -> Self {
        let Self { key, mac_key, tag_len, .. } = owner.clone();
        Self { key, mac_key, tag_len, ..self }.modelled()
    }

    /// Whether one expanded key serves both cases.
    pub fn has_key_of(&self, other: &Self) -> bool {
        (self.algorithm, &self.key, &self.mac_key, self.tag_len)
            == (other.algorithm, &other.key, &other.mac_key, other.tag_len)
    }

    /// The number of the first sector, for [`Form::Sectors`].
    pub fn first_sector(&self) -> u64 {
        u64::from_le_bytes(*self.nonce.first_chunk().expect("a tweak"))
    }

    /// What the reference crate makes of the arguments.
    pub fn model(&self) -> Output {
        let Self { key, mac_key, nonce, aad, message, suffix, tag_len, .. } = self;
        let input = Input { key, mac_key, nonce, aad, message, suffix, tag_len: *tag_len };
        let compute = |input: &Input<'_>| {
            let output = reference::compute(self.algorithm.name(), input);
            output.unwrap_or_else(|| panic!("{} has no model", self.algorithm))
        };
        match self.form {
            Form::Padded => compute(&Input { message: &reference::nist::pkcs7(message), ..input }),
            Form::Parts if self.algorithm.kind() == Kind::Mac => {
                let message = &[&aad[..], message, suffix].concat();
                compute(&Input { message, aad: &[], suffix: &[], ..input })
            }
            Form::Sectors(len) => {
                let sectors = message.chunks(len).zip(u128::from(self.first_sector())..);
                let sector = |(message, number): (_, u128)| {
                    compute(&Input { message, nonce: &number.to_le_bytes(), ..input }).ciphertext
                };
                Output::ciphertext(sectors.flat_map(sector).collect())
            }
            Form::Strings => reference::parallel::siv(key, self.strings, message),
            _ => compute(&input),
        }
    }

    /// Takes the model's answer as the right one.
    pub fn modelled(self) -> Self {
        let Output { ciphertext, tag } = self.model();
        Self { ciphertext, tag, ..self }
    }

    /// The case with one bit of its tag flipped, if it has a tag that is ever checked.
    pub fn forged(&self, bit: usize) -> Option<Self> {
        let mut forged = Self { failure: Some(ErrorKind::Authentication), ..self.clone() };
        let bytes = match self.algorithm.kind() {
            Kind::Cipher | Kind::Hash => return None,
            Kind::Expanding => &mut forged.ciphertext,
            _ => &mut forged.tag,
        };
        let at = bit / 8 % bytes.len();
        bytes[at] ^= 1 << (bit % 8);
        Some(forged)
    }

    /// A padded case whose last block decrypts to something that is not padding.
    pub fn badly_padded(&self) -> Option<Self> {
        (self.form == Form::Padded).then(|| {
            let mut message = reference::nist::pkcs7(&self.message);
            *message.last_mut().expect("a block at least") ^= 0x20;
            let plain = Self { form: Form::Plain, message, ..self.clone() }.modelled();
            Self { form: Form::Padded, failure: Some(ErrorKind::Padding), ..plain }
        })
    }

    /// Expands the case's key alone.
    pub fn expand(&self) -> Result<Key, Error> {
        self.fix_tag_len(Key::new(self.algorithm, &self.key, &self.mac_key)?)
    }

    /// Gives a key the case's tag length.
    pub fn fix_tag_len(&self, key: Key) -> Result<Key, Error> {
        match self.tag_len {
            len if len == key.tag_len() => Ok(key),
            len if sizes::is_short_tag(self.algorithm, len) => key.with_short_tag_len(len),
            len => key.with_tag_len(len),
        }
    }
}

/// Expands the keys of many cases under `config`, neighbours of one algorithm side by side.
pub fn expand_all(cases: &[&Case], config: &Config) -> Vec<Key> {
    let expand = |run: &[&Case]| {
        let pairs: Vec<_> = run.iter().map(|case| (&case.key[..], &case.mac_key[..])).collect();
        Key::new_batch(run[0].algorithm, &pairs, config)
    };
    let keys = cases.chunk_by(|a, b| a.algorithm == b.algorithm).flat_map(expand);
    let finish = |(key, case): (Result<Key, Error>, &&Case)| {
        let key = key.and_then(|key| case.fix_tag_len(key));
        key.unwrap_or_else(|error| panic!("{}, {}: {error}", case.algorithm, case.origin))
    };
    keys.zip(cases).map(finish).collect()
}
