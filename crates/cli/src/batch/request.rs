//! From a line of JSON to a job. No error shows a key or a message.

use std::borrow::Cow;

use combcrypt::{Buffer, Job};
use combcrypt_catalog::{Algorithm, Data, Direction, Key, Kind};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use zeroize::Zeroizing;

use crate::text::parse_hex;

/// The arguments of a job, whose results then replace `data` and `tag`.
pub struct Request {
    pub algorithm: Algorithm,
    pub direction: Direction,
    key: Zeroizing<Vec<u8>>,
    mac_key: Zeroizing<Vec<u8>>,
    nonce: Vec<u8>,
    aad: Vec<u8>,
    suffix: Vec<u8>,
    pub data: Vec<u8>,
    pub tag: Vec<u8>,
    tag_len: usize,
}

impl Request {
    pub fn keys(&self) -> (&[u8], &[u8]) {
        (&self.key, &self.mac_key)
    }

    /// Gives the key the tag length that was asked for, if the algorithm allows it.
    pub fn fix_tag_len(&self, key: Key) -> Result<Key, String> {
        let (algorithm, asked) = (self.algorithm, self.tag_len);
        let key = key.with_tag_len(asked).map_err(|error| format!("`tag_len`: {error}"))?;
        match key.tag_len() + algorithm.trailing_tag_len() {
            fixed if fixed == asked => Ok(key),
            0 => Err(format!("`tag_len` does not apply to {algorithm}")),
            fixed => Err(format!("`tag_len` must be {fixed} for {algorithm}, but is {asked}")),
        }
    }

    pub fn job<'a>(&'a mut self, key: &'a Key) -> Job<'a> {
        let len = self.data.len();
        if self.direction == Direction::Encrypt {
            self.data.resize(self.algorithm.output_len(len).max(len), 0);
            self.tag.resize(key.tag_len(), 0);
        }
        let Self { direction, nonce, aad, suffix, data, tag, .. } = self;
        match (key, *direction) {
            (Key::CbcHmac(key), Direction::Encrypt) => {
                key.seal_job(nonce, aad, Buffer::in_place(data), suffix, tag)
            }
            (Key::CbcHmac(key), Direction::Decrypt) => {
                key.open_job(nonce, aad, Buffer::in_place(data), suffix, tag)
            }
            (Key::CtrHmac(key), Direction::Encrypt) => {
                key.seal_job(nonce, aad, Buffer::in_place(data), suffix, tag)
            }
            (Key::CtrHmac(key), Direction::Decrypt) => {
                key.open_job(nonce, aad, Buffer::in_place(data), suffix, tag)
            }
            _ => key.job(*direction, nonce, aad, Data::InPlaceWithRoom(data, len), tag),
        }
    }
}

/// A value that is absent or `null`, or else not yet decoded, so that an error can name it.
type Field<'a> = Option<&'a RawValue>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, bound(deserialize = "'de: 'a"))]
struct Fields<'a> {
    algorithm: Field<'a>,
    op: Field<'a>,
    key: Field<'a>,
    mac_key: Field<'a>,
    nonce: Field<'a>,
    aad: Field<'a>,
    suffix: Field<'a>,
    msg: Field<'a>,
    ct: Field<'a>,
    tag: Field<'a>,
    tag_len: Field<'a>,
    #[serde(deserialize_with = "even_null")]
    id: Field<'a>,
}

/// Finds the `id` of a line that [`Fields`] refuses.
#[derive(Deserialize)]
struct OnlyId<'a> {
    #[serde(borrow, deserialize_with = "even_null")]
    id: Field<'a>,
}

fn even_null<'a, D: Deserializer<'a>>(value: D) -> Result<Field<'a>, D::Error> {
    Deserialize::deserialize(value).map(Some)
}

/// Returns the line's `id` as JSON text, and its request.
pub fn parse(line: &[u8]) -> (Option<String>, Result<Request, String>) {
    let (id, request) = match str::from_utf8(line) {
        Err(_) => (None, Err("the text is not UTF-8".to_owned())),
        Ok(line) if !line.trim_start().starts_with('{') => {
            (None, Err("each line must be one JSON object, from `{` to `}`".to_owned()))
        }
        Ok(line) => match serde_json::from_str::<Fields<'_>>(line) {
            Ok(fields) => (fields.id, fields.request()),
            Err(error) => {
                let id = serde_json::from_str::<OnlyId<'_>>(line).ok().and_then(|only| only.id);
                (id, Err(describe(&error)))
            }
        },
    };
    (id.map(|id| id.get().to_owned()), request)
}

fn describe(error: &serde_json::Error) -> String {
    let text = error.to_string().replace(" at line 1 column ", " at column ");
    if error.is_data() { text } else { format!("each line must be one JSON object: {text}") }
}

impl Fields<'_> {
    fn request(&self) -> Result<Request, String> {
        let algorithm = match &*string("algorithm", self.algorithm)? {
            "" => return Err("`algorithm` is missing".to_owned()),
            name => Algorithm::by_name(name).ok_or_else(|| {
                format!("unknown algorithm `{name:.40}`; `combcrypt batch --help` lists them")
            })?,
        };
        let kind = algorithm.kind();
        let (op, direction) = match &*string("op", self.op)? {
            "" | "encrypt" => ("encrypt", Direction::Encrypt),
            "decrypt" if kind == Kind::Hash => return Err("a hash cannot `decrypt`".to_owned()),
            "decrypt" => ("decrypt", Direction::Decrypt),
            _ => return Err("`op` must be `encrypt` or `decrypt`".to_owned()),
        };

        let bytes = |name, field, applies: bool| {
            let hex = string(name, field)?;
            if !applies && !hex.is_empty() {
                return Err(format!("`{name}` does not apply to {algorithm} when `op` is `{op}`"));
            }
            parse_hex(&hex).map_err(|error| format!("`{name}`: {error}"))
        };
        // HMAC takes an empty key, so a forgotten one must not pass for that.
        let key = |name, field: Field<'_>, applies| match field {
            None if applies => Err(format!("`{name}` is missing")),
            _ => Ok(()),
        };
        key("key", self.key, kind != Kind::Hash)?;
        key("mac_key", self.mac_key, algorithm.hmac().is_some())?;

        let full_tag_len = algorithm.tag_len() + algorithm.trailing_tag_len();
        let tag_len = match self.tag_len.map(RawValue::get) {
            None | Some("\"\"") => full_tag_len,
            Some(len) => whole_number(len).ok_or("`tag_len` must be a whole number of bytes")?,
        };

        let checks_tag = direction == Direction::Decrypt && full_tag_len > 0;
        let reads_ct = direction == Direction::Decrypt && algorithm.encrypts();
        let (msg, ct) = (bytes("msg", self.msg, !reads_ct)?, bytes("ct", self.ct, reads_ct)?);
        let mut data = if reads_ct { ct } else { msg };
        let mut tag = bytes("tag", self.tag, checks_tag)?;
        if checks_tag && tag.len() != tag_len {
            return Err(format!("`tag` has {} bytes, but `tag_len` is {tag_len}", tag.len()));
        }
        if kind == Kind::Expanding {
            data.append(&mut tag);
        }

        Ok(Request {
            algorithm,
            direction,
            key: bytes("key", self.key, kind != Kind::Hash)?.into(),
            mac_key: bytes("mac_key", self.mac_key, algorithm.hmac().is_some())?.into(),
            nonce: bytes("nonce", self.nonce, algorithm.nonce_len() > 0)?,
            aad: bytes("aad", self.aad, algorithm.takes_aad())?,
            suffix: bytes("suffix", self.suffix, algorithm.hmac().is_some())?,
            data,
            tag,
            tag_len,
        })
    }
}

/// Reads `8`, and also the `8.0` and `"8"` that exported tables have.
fn whole_number(json: &str) -> Option<usize> {
    let digits = json.trim_matches('"');
    digits.strip_suffix(".0").unwrap_or(digits).parse().ok()
}

/// The text of a field, which is empty if the field is absent.
fn string<'a>(name: &str, field: Field<'a>) -> Result<Cow<'a, str>, String> {
    let json = field.map_or("\"\"", RawValue::get);
    match json.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(text) if !text.contains('\\') => Ok(text.into()),
        _ => serde_json::from_str(json).map_err(|_| format!("`{name}` must be a string")),
    }
}
