//! Base64 and hex, around any kernel.
//!
//! One short row is too little for vector instructions, so a whole batch is converted at once.
//! For that, each row is filled up with zeros to a whole group: three bytes and four characters
//! in base64, one byte and two characters in hex. The `=` signs are put in afterwards.

use std::hint::select_unpredictable;
use std::sync::LazyLock;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurposeConfig};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::batch::{Batch, Field, Kernel, Slots};
use crate::fault::Fault;
use crate::memory::{Scratch, reserve};

const CONFIG: GeneralPurposeConfig =
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
static ENGINES: LazyLock<[base64::engine::Simd; 2]> = LazyLock::new(|| {
    [base64::engine::Simd::standard(CONFIG), base64::engine::Simd::url_safe(CONFIG)]
});

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
static ENGINES: LazyLock<[base64::engine::GeneralPurpose; 2]> = LazyLock::new(|| {
    let alphabets = [&base64::alphabet::STANDARD, &base64::alphabet::URL_SAFE];
    alphabets.map(|alphabet| base64::engine::GeneralPurpose::new(alphabet, CONFIG))
});

/// A base64's discriminant is its place in [`ENGINES`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Base64,
    Base64Url,
    Hex,
}

impl FromPyObject<'_, '_> for Encoding {
    type Error = PyErr;

    fn extract(name: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        match name.extract()? {
            "base64" => Ok(Self::Base64),
            "base64url" => Ok(Self::Base64Url),
            "hex" => Ok(Self::Hex),
            _ => Err(PyValueError::new_err("unknown encoding")),
        }
    }
}

impl Encoding {
    pub fn malformed(self) -> Fault {
        Fault::Layout(match self {
            Self::Base64 => "the value is not base64",
            Self::Base64Url => "the value is not base64url",
            Self::Hex => "the value is not hex",
        })
    }

    #[inline(always)]
    fn text_len(self, len: usize) -> usize {
        if self == Self::Hex { 2 * len } else { len.div_ceil(3) * 4 }
    }

    /// The most bytes that `len` characters stand for.
    #[inline(always)]
    fn byte_len(self, len: usize) -> usize {
        if self == Self::Hex { len / 2 } else { len.div_ceil(4) * 3 }
    }

    /// `text` has room for exactly the result.
    fn encode(self, bytes: &[u8], text: &mut [u8]) {
        let fits = match self {
            Self::Hex => const_hex::encode_to_slice(bytes, text).is_ok(),
            base64 => ENGINES[base64 as usize].encode_slice(bytes, &mut *text) == Ok(text.len()),
        };
        assert!(fits, "the slots of a batch add up to the length of its text");
    }

    fn decode(self, text: &[u8], bytes: &mut [u8]) -> Option<usize> {
        match self {
            // The library would skip this prefix.
            Self::Hex if matches!(text, [b'0', b'x' | b'X', ..]) => None,
            Self::Hex => const_hex::decode_to_slice(text, &mut bytes[..text.len() / 2])
                .ok()
                .map(|()| text.len() / 2),
            base64 => ENGINES[base64 as usize].decode_slice(text, bytes).ok(),
        }
    }
}

/// A kernel whose results are turned into text.
pub struct Encoded<'a> {
    pub kernel: &'a dyn Kernel,
    pub encoding: Encoding,
}

impl Kernel for Encoded<'_> {
    fn room(&self, len: usize) -> usize {
        self.encoding.text_len(self.kernel.room(len))
    }

    fn rooms(&self, values: &[&[u8]]) -> Vec<usize> {
        let mut rooms = self.kernel.rooms(values);
        rooms.iter_mut().for_each(|room| *room = self.encoding.text_len(*room));
        rooms
    }

    fn run(&self, batch: &Batch<'_>, slots: &mut Slots<'_>) -> PyResult<()> {
        let Self { kernel, encoding } = *self;
        let spans = slots.rooms.iter().map(|&room| encoding.byte_len(room)).collect();
        let mut bytes = Scratch::default();
        let mut raw = slots.spaced_scratch(&mut bytes, kernel.rooms(batch.values), Some(spans))?;
        kernel.run(batch, &mut raw)?;
        let text_len = encoding.text_len(raw.bytes.len());
        encoding.encode(raw.bytes, &mut slots.bytes[..text_len]);

        for ((_, text, outcome), raw) in slots.each().zip(&raw.outcomes) {
            *outcome = raw.map(|len| {
                let text = &mut text[..encoding.text_len(len)];
                let filling = encoding.byte_len(text.len()) - len;
                if let [.., second_last, last] = text {
                    *last = select_unpredictable(filling > 0, b'=', *last);
                    *second_last = select_unpredictable(filling > 1, b'=', *second_last);
                }
                text.len()
            });
        }
        Ok(())
    }
}

/// A kernel whose values, or else whose tags, are given as text.
pub struct Decoded<'a> {
    pub kernel: &'a dyn Kernel,
    pub encoding: Encoding,
    pub are_tags: bool,
    pub malformed: Fault,
}

impl Kernel for Decoded<'_> {
    fn room(&self, len: usize) -> usize {
        self.kernel.room(self.encoding.byte_len(len))
    }

    fn rooms(&self, values: &[&[u8]]) -> Vec<usize> {
        // Only their lengths count, and no text is shorter than its bytes.
        let stand_ins =
            values.iter().map(|text| &text[..self.encoding.byte_len(text.len()).min(text.len())]);
        self.kernel.rooms(&stand_ins.collect::<Vec<_>>())
    }

    fn run(&self, batch: &Batch<'_>, slots: &mut Slots<'_>) -> PyResult<()> {
        let field = if self.are_tags { batch.tags } else { Field::each(batch.values) };
        let text =
            |(row, outcome): (usize, &Result<_, _>)| if outcome.is_ok() { field[row] } else { &[] };
        let texts: Vec<_> = slots.outcomes.iter().enumerate().map(text).collect();
        let rooms = texts.iter().map(|text| self.encoding.byte_len(text.len())).collect();
        let (mut bytes, mut joined) = (Scratch::default(), Vec::new());
        let mut decoded = slots.scratch(&mut bytes, rooms)?;
        reserve(&mut joined, Field::each(&texts).size(0))?;
        if self.decode_together(&texts, &mut joined, &mut decoded).is_none() {
            decoded.fill(|row, slot| {
                joined.clear();
                texts[row]
                    .split(u8::is_ascii_whitespace)
                    .for_each(|line| joined.extend_from_slice(line));
                self.encoding.decode(&joined, slot).ok_or(self.malformed)
            });
        }

        if self.are_tags {
            // A malformed tag becomes an empty one, which is wrong for every key.
            let tags: Vec<_> = decoded.results().map(Result::unwrap_or_default).collect();
            return self.kernel.run(&Batch { tags: Field::each(&tags), ..*batch }, slots);
        }
        let values = slots.follow(&decoded, self.kernel);
        self.kernel.run(&Batch { values: &values, ..*batch }, slots)
    }
}

impl Decoded<'_> {
    /// Gives up unless every text is whole groups of valid characters.
    fn decode_together(
        &self,
        texts: &[&[u8]],
        joined: &mut Vec<u8>,
        decoded: &mut Slots<'_>,
    ) -> Option<()> {
        let encoding = self.encoding;
        let mut fillings = Vec::with_capacity(texts.len());
        for text in texts {
            if encoding.text_len(encoding.byte_len(text.len())) != text.len() {
                return None;
            }
            let start = joined.len();
            joined.extend_from_slice(text);
            fillings.push(match (&mut joined[start..], text) {
                ([.., second_last, last], &&[.., y, z]) if encoding != Encoding::Hex => {
                    let (one, two) = (z == b'=', (z == b'=') & (y == b'='));
                    *last = select_unpredictable(one, b'A', z);
                    *second_last = select_unpredictable(two, b'A', y);
                    u8::from(one) + u8::from(two)
                }
                _ => 0,
            });
        }
        if encoding.decode(joined, decoded.bytes)? != decoded.bytes.len() {
            return None;
        }
        decoded.fill(|row, slot| {
            // Bits that belong to no byte must be zeros, so that a value has only one text.
            let spare = slot.last_chunk().map_or(0, |&last| u32::from(u16::from_be_bytes(last)));
            let is_clean = spare & ((1 << (8 * fillings[row])) - 1) == 0;
            is_clean.then_some(slot.len() - usize::from(fillings[row])).ok_or(self.malformed)
        });
        Some(())
    }
}
