//! The lines of a checksum list, as GNU coreutils writes and reads them.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use combcrypt::hash::{Algorithm, SHA256};

use super::lanes::Digest;
use crate::text::{push_hex, to_path};

/// Each byte that a name cannot hold as it is, and the letter after its backslash.
const ESCAPES: [(u8, u8); 3] = [(b'\\', b'\\'), (b'\n', b'n'), (b'\r', b'r')];

/// How a tagged line names its hash.
pub fn label(algorithm: &Algorithm) -> String {
    algorithm.name().to_ascii_uppercase()
}

/// How to write lines.
pub struct Style {
    /// Only for tagged lines.
    pub label: Option<String>,
    pub binary: bool,
    pub zero: bool,
}

impl Style {
    pub fn push(&self, out: &mut Vec<u8>, digest: &[u8], path: &Path) {
        let special = |byte: &u8| ESCAPES.iter().any(|(raw, _)| raw == byte);
        let name = start_line(out, path, |name| !self.zero && name.iter().any(special));
        if let Some(label) = &self.label {
            out.extend([label.as_bytes(), b" (", &name, b") = "].concat());
            push_hex(out, digest);
        } else {
            push_hex(out, digest);
            out.extend(if self.binary { b" *" } else { b"  " });
            out.extend_from_slice(&name);
        }
        out.push(if self.zero { 0 } else { b'\n' });
    }
}

/// Appends a line such as `name: OK`.
pub fn push_verdict(out: &mut Vec<u8>, path: &Path, verdict: &str) {
    let name = start_line(out, path, |name| name.contains(&b'\n'));
    for part in [&name[..], b": ", verdict.as_bytes(), b"\n"] {
        out.extend_from_slice(part);
    }
}

/// Returns the name to write. If that is escaped, starts the line with a backslash.
fn start_line<'a>(
    out: &mut Vec<u8>,
    path: &'a Path,
    must_escape: impl Fn(&[u8]) -> bool,
) -> Cow<'a, [u8]> {
    let name = path.as_os_str().as_encoded_bytes();
    if !must_escape(name) {
        return name.into();
    }
    out.push(b'\\');
    let mut escaped = Vec::new();
    for byte in name {
        match ESCAPES.iter().find(|(raw, _)| raw == byte) {
            Some((_, letter)) => escaped.extend([b'\\', *letter]),
            None => escaped.push(*byte),
        }
    }
    escaped.into()
}

/// What a line of a list says.
pub enum Parsed {
    File {
        path: PathBuf,
        algorithm: &'static Algorithm,
        digest: Digest,
    },
    /// A line that is clearly meant to check a file, with the reason why it cannot.
    Uncheckable(String),
    Malformed,
}

pub struct Parser {
    /// The hash of plain lines.
    algorithm: &'static Algorithm,
    label: String,
    /// Whether lines of other hashes are malformed, as they are for `sha256sum`.
    is_only_hash: bool,
    /// Whether plain lines have a space or `*` before the name. The first one decides for
    /// all, or else a name that starts with one of those would have two readings.
    marked: Option<bool>,
}

impl Parser {
    /// With no `algorithm`, plain lines are SHA-256 and each tagged line names its own hash.
    pub fn new(algorithm: Option<&'static Algorithm>) -> Self {
        let (is_only_hash, algorithm) = (algorithm.is_some(), algorithm.unwrap_or(&SHA256));
        Self { algorithm, label: label(algorithm), is_only_hash, marked: None }
    }

    /// The label of the hash of plain lines.
    pub fn label(&self) -> &str {
        &self.label
    }

    pub fn parse(&mut self, line: &[u8]) -> Parsed {
        self.try_parse(line).unwrap_or(Parsed::Malformed)
    }

    fn try_parse(&mut self, line: &[u8]) -> Option<Parsed> {
        let line = skip_blanks(line);
        let (is_escaped, line) =
            line.strip_prefix(b"\\").map_or((false, line), |rest| (true, rest));
        let digits = line.iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
        let (name, algorithm, digest) = if digits == 2 * self.algorithm.digest_len() {
            let (name, digest) = self.plain(line)?;
            (name, self.algorithm, digest)
        } else if Algorithm::all().any(|other| digits == 2 * other.digest_len()) {
            let has_name = matches!(line[digits..], [b' ' | b'\t', _, ..]);
            return (has_name && !self.is_only_hash).then(|| unnamed_hash(digits / 2));
        } else {
            let (label, name, text) = split_tagged(line)?;
            // For GNU's programs, a blank after the digest makes the line malformed.
            let text = if self.is_only_hash { text } else { text.trim_ascii_end() };
            if with_dash(label) == self.label {
                (name, self.algorithm, digest(self.algorithm, text)?)
            } else if self.is_only_hash {
                return None;
            } else {
                match other_hash(label, text) {
                    Ok((algorithm, digest)) => (name, algorithm, digest),
                    Err(parsed) => return Some(parsed),
                }
            }
        };
        let path = to_path(if is_escaped { unescape(name)? } else { name.to_vec() });
        Some(Parsed::File { path, algorithm, digest })
    }

    /// Reads `digest  name`, `digest *name` or `digest name`.
    fn plain<'a>(&mut self, line: &'a [u8]) -> Option<(&'a [u8], Digest)> {
        let (hex, rest) = line.split_at_checked(2 * self.algorithm.digest_len())?;
        let digest = digest(self.algorithm, hex)?;
        let [b' ' | b'\t', rest @ ..] = rest else { return None };
        let has_mark = match rest {
            [] => return None,
            [b' ' | b'*', _, ..] => true,
            _ => false,
        };
        match *self.marked.get_or_insert(has_mark) {
            true => has_mark.then(|| (&rest[1..], digest)),
            false => Some((rest, digest)),
        }
    }
}

/// For a plain line whose digest has `len` bytes, as that of some other hash does.
fn unnamed_hash(len: usize) -> Parsed {
    let hashes = Algorithm::all().filter(|hash| hash.digest_len() == len);
    let options = Vec::from_iter(hashes.map(|hash| format!("-a {}", hash.name())));
    Parsed::Uncheckable(format!("this digest is not SHA-256's; try {}", options.join(" or ")))
}

/// Reads the label and the digest of a tagged line that does not name the hash of plain lines.
fn other_hash(label: &str, text: &[u8]) -> Result<(&'static Algorithm, Digest), Parsed> {
    /// A digest of 128 bits in base64. Anything shorter is more likely a word.
    const LEAST_DIGEST: usize = 22;
    let Some(algorithm) = by_label(label) else {
        let in_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=".contains(byte);
        let is_hex = !text.is_empty() && text.iter().all(u8::is_ascii_hexdigit);
        return Err(match is_hex || (text.len() >= LEAST_DIGEST && text.iter().all(in_base64)) {
            true => Parsed::Uncheckable(format!("there is no hash called {label} here")),
            false => Parsed::Malformed,
        });
    };
    let digits = 2 * algorithm.digest_len();
    let spoilt = || Parsed::Uncheckable(format!("a digest of {label} must be {digits} hex digits"));
    Ok((algorithm, digest(algorithm, text).ok_or_else(spoilt)?))
}

/// Splits `LABEL (name) = digest`.
fn split_tagged(line: &[u8]) -> Option<(&str, &[u8], &[u8])> {
    const LABEL_LIMIT: usize = 32;
    let in_label = |byte: &&u8| byte.is_ascii_alphanumeric() || b"-/_".contains(byte);
    let (label, rest) = line.split_at(line.iter().take(LABEL_LIMIT).take_while(in_label).count());
    let rest = rest.strip_prefix(b" ").unwrap_or(rest).strip_prefix(b"(")?;
    let (name, rest) = rest.split_at(rest.iter().rposition(|&byte| byte == b')')?);
    let digest = skip_blanks(skip_blanks(&rest[1..]).strip_prefix(b"=")?);
    (!label.is_empty()).then_some((str::from_utf8(label).ok()?, name, digest))
}

/// Our `SHA512-256` is `SHA512/256` for Perl's shasum, and `SHA512t256` on BSD.
fn with_dash(label: &str) -> String {
    label.replace(['/', 't'], "-")
}

/// Also knows the spellings of OpenSSL (`SHA2-256`) and of the standard (`SHA-256`).
fn by_label(label: &str) -> Option<&'static Algorithm> {
    let short =
        with_dash(label).to_ascii_uppercase().replace("SHA2-", "SHA").replace("SHA-", "SHA");
    Algorithm::by_name(label).or_else(|| Algorithm::by_name(&short))
}

fn digest(algorithm: &Algorithm, hex: &[u8]) -> Option<Digest> {
    let mut digest: Digest = [0; _];
    let len = base16ct::mixed::decode(hex, &mut digest).ok()?.len();
    (len == algorithm.digest_len()).then_some(digest)
}

fn skip_blanks(text: &[u8]) -> &[u8] {
    &text[text.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count()..]
}

fn unescape(name: &[u8]) -> Option<Vec<u8>> {
    let (mut bytes, mut raw) = (name.iter(), Vec::new());
    while let Some(&byte) = bytes.next() {
        raw.push(match byte {
            b'\\' => {
                let found = *bytes.next()?;
                ESCAPES.iter().find(|(_, letter)| *letter == found)?.0
            }
            _ => byte,
        });
    }
    Some(raw)
}
