//! From the fields of a line to a key derivation.

use combcrypt::Job;
use combcrypt::kdf::{Hkdf, Pbkdf2};
use zeroize::Zeroizing;

use super::fields::{Fields, hex, is_blank, string, whole_number};

/// The longest key that a line may ask for.
pub const LEN_LIMIT: usize = 1 << 20;

/// A key derivation function.
#[derive(Clone, Copy)]
pub enum Function {
    Hkdf(&'static Hkdf),
    Pbkdf2(&'static Pbkdf2),
}

impl Function {
    pub fn all() -> impl Iterator<Item = Self> {
        Hkdf::all().map(Self::Hkdf).chain(Pbkdf2::all().map(Self::Pbkdf2))
    }

    pub fn by_name(name: &str) -> Option<Self> {
        Self::all().find(|function| function.name().eq_ignore_ascii_case(name))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Hkdf(hkdf) => hkdf.name(),
            Self::Pbkdf2(pbkdf2) => pbkdf2.name(),
        }
    }
}

#[derive(Clone, Copy)]
enum Op {
    Derive(&'static Hkdf),
    Extract(&'static Hkdf),
    Expand(&'static Hkdf),
    Iterate(&'static Pbkdf2, u32),
}

/// The arguments of a derivation, and room for its result.
pub struct Derivation {
    op: Op,
    secret: Zeroizing<Vec<u8>>,
    salt: Vec<u8>,
    info: Vec<u8>,
    pub key: Zeroizing<Vec<u8>>,
}

impl Derivation {
    /// Checks every limit, so that a line that is refused costs no time and no memory.
    pub fn new(function: Function, fields: &Fields<'_>) -> Result<Self, String> {
        let name = function.name();
        let op = match (function, &*string("op", fields.op)?) {
            (Function::Hkdf(hkdf), "" | "derive" | "encrypt") => Op::Derive(hkdf),
            (Function::Hkdf(hkdf), "extract") => Op::Extract(hkdf),
            (Function::Hkdf(hkdf), "expand") => Op::Expand(hkdf),
            (Function::Hkdf(_), _) => {
                return Err(format!("`op` must be `derive`, `extract` or `expand` for {name}"));
            }
            (Function::Pbkdf2(pbkdf2), "" | "derive" | "encrypt") => {
                Op::Iterate(pbkdf2, iterations(fields)?)
            }
            (Function::Pbkdf2(_), _) => return Err(format!("`op` must be `derive` for {name}")),
        };

        fields.refuse_those_of_messages(name)?;
        let iterates = matches!(op, Op::Iterate(..));
        for (field, value, applies, place) in [
            ("iterations", fields.iterations, iterates, name),
            ("info", fields.info, !iterates, name),
            ("info", fields.info, !matches!(op, Op::Extract(_)), "`extract`"),
            ("salt", fields.salt, !matches!(op, Op::Expand(_)), "`expand`"),
        ] {
            if !applies && !is_blank(value) {
                return Err(format!("`{field}` does not apply to {place}"));
            }
        }
        // Both may be empty, so a forgotten one must not pass for that.
        if fields.key.is_none() {
            return Err("`key` is missing".to_owned());
        } else if iterates && fields.salt.is_none() {
            return Err("`salt` is missing; each password needs a random one".to_owned());
        }

        Ok(Self {
            op,
            secret: hex("key", fields.key)?.into(),
            salt: hex("salt", fields.salt)?,
            info: hex("info", fields.info)?,
            key: vec![0; key_len(op, fields)?].into(),
        })
    }

    pub fn job(&mut self) -> Job<'_> {
        let Self { op, secret, salt, info, key } = self;
        match *op {
            Op::Derive(hkdf) => hkdf.derive_job(secret, salt, info, key),
            Op::Extract(hkdf) => hkdf.extract_job(secret, salt, key),
            Op::Expand(hkdf) => hkdf.expand_job(secret, info, key),
            Op::Iterate(pbkdf2, count) => pbkdf2.derive_job(secret, salt, count, key),
        }
    }
}

fn iterations(fields: &Fields<'_>) -> Result<u32, String> {
    if is_blank(fields.iterations) {
        return Err("`iterations` is missing".to_owned());
    }
    let count = whole_number(fields.iterations).and_then(|count| u32::try_from(count).ok());
    let count = count.filter(|&count| count > 0);
    count.ok_or_else(|| format!("`iterations` must be a whole number from 1 to {}", u32::MAX))
}

fn key_len(op: Op, fields: &Fields<'_>) -> Result<usize, String> {
    let len = match op {
        Op::Extract(hkdf) if is_blank(fields.len) => hkdf.digest_len(),
        _ if is_blank(fields.len) => return Err("`len` is missing".to_owned()),
        _ => whole_number(fields.len).ok_or("`len` must be a whole number of bytes")?,
    };
    let checked = match op {
        Op::Extract(hkdf) if len != hkdf.digest_len() => {
            return Err(format!("`len` must be {} for `extract`, but is {len}", hkdf.digest_len()));
        }
        Op::Iterate(..) if len > LEN_LIMIT => {
            return Err(format!("`len` may be at most {LEN_LIMIT}, but is {len}"));
        }
        Op::Derive(hkdf) | Op::Extract(hkdf) | Op::Expand(hkdf) => hkdf.check(len),
        Op::Iterate(pbkdf2, count) => pbkdf2.check(count, len),
    };
    checked.map(|()| len).map_err(|error| format!("`len`: {error}"))
}
