//! The fields of a line of JSON. No error shows a key or a message.

use std::borrow::Cow;

use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::text::parse_hex;

/// A value that is absent or `null`, or else not yet decoded, so that an error can name it.
pub type Field<'a> = Option<&'a RawValue>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, bound(deserialize = "'de: 'a"))]
pub struct Fields<'a> {
    pub algorithm: Field<'a>,
    pub op: Field<'a>,
    pub key: Field<'a>,
    pub mac_key: Field<'a>,
    pub nonce: Field<'a>,
    pub aad: Field<'a>,
    pub suffix: Field<'a>,
    pub msg: Field<'a>,
    pub ct: Field<'a>,
    pub tag: Field<'a>,
    pub tag_len: Field<'a>,
    pub short_tag: Field<'a>,
    pub sample: Field<'a>,
    pub salt: Field<'a>,
    pub info: Field<'a>,
    pub iterations: Field<'a>,
    pub len: Field<'a>,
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

/// Returns the line's `id` as JSON text, and what `read` makes of its fields.
pub fn parse<T>(
    line: &[u8],
    read: impl FnOnce(&Fields<'_>) -> Result<T, String>,
) -> (Option<String>, Result<T, String>) {
    let (id, request) = match str::from_utf8(line) {
        Err(_) => (None, Err("the text is not UTF-8".to_owned())),
        Ok(line) if !line.trim_start().starts_with('{') => {
            (None, Err("each line must be one JSON object, from `{` to `}`".to_owned()))
        }
        Ok(line) => match serde_json::from_str::<Fields<'_>>(line) {
            Ok(fields) => (fields.id, read(&fields)),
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
    /// Fails if the line has a value in a field that only derivations take.
    pub fn refuse_those_of_derivations(&self, algorithm: &str) -> Result<(), String> {
        let Self { salt, info, iterations, len, .. } = *self;
        refuse(
            &[("salt", salt), ("info", info), ("iterations", iterations), ("len", len)],
            algorithm,
        )
    }

    /// Fails if the line has a value in a field that no derivation takes.
    pub fn refuse_those_of_messages(&self, algorithm: &str) -> Result<(), String> {
        let Self { mac_key, nonce, aad, suffix, msg, ct, tag, tag_len, .. } = *self;
        refuse(
            &[("mac_key", mac_key), ("nonce", nonce), ("aad", aad), ("suffix", suffix)],
            algorithm,
        )?;
        refuse(&[("short_tag", self.short_tag), ("sample", self.sample)], algorithm)?;
        refuse(&[("msg", msg), ("ct", ct), ("tag", tag), ("tag_len", tag_len)], algorithm)
    }
}

fn refuse(fields: &[(&str, Field<'_>)], algorithm: &str) -> Result<(), String> {
    match fields.iter().find(|(_, field)| !is_blank(*field)) {
        Some((name, _)) => Err(format!("`{name}` does not apply to {algorithm}")),
        None => Ok(()),
    }
}

/// Whether a field is absent, `null` or `""`.
pub fn is_blank(field: Field<'_>) -> bool {
    field.is_none_or(|value| value.get() == "\"\"")
}

/// Reads `8`, and also the `8.0` and `"8"` that exported tables have.
pub fn whole_number(field: Field<'_>) -> Option<usize> {
    let digits = field?.get().trim_matches('"');
    digits.strip_suffix(".0").unwrap_or(digits).parse().ok()
}

/// Reads `true` or `false`, with or without quotes. A blank field is false.
pub fn flag(name: &str, field: Field<'_>) -> Result<bool, String> {
    match field.map_or("", |value| value.get().trim_matches('"')) {
        "true" => Ok(true),
        "false" | "" => Ok(false),
        _ => Err(format!("`{name}` must be true or false")),
    }
}

/// The bytes of a field, of which an absent one has none.
pub fn hex(name: &str, field: Field<'_>) -> Result<Vec<u8>, String> {
    parse_hex(&string(name, field)?).map_err(|error| format!("`{name}`: {error}"))
}

/// The text of a field, which is empty if the field is absent.
pub fn string<'a>(name: &str, field: Field<'a>) -> Result<Cow<'a, str>, String> {
    let json = field.map_or("\"\"", RawValue::get);
    match json.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(text) if !text.contains('\\') => Ok(text.into()),
        _ => serde_json::from_str(json).map_err(|_| format!("`{name}` must be a string")),
    }
}
