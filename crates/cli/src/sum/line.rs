//! The lines of a checksum list, as GNU coreutils writes and reads them.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use combcrypt::hash::Algorithm;

use super::lanes::Digest;
use crate::text::push_hex;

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

pub struct Parser {
    label: String,
    digest_len: usize,
    /// Whether plain lines have a space or `*` before the name. The first one decides for
    /// all, or else a name that starts with one of those would have two readings.
    marked: Option<bool>,
}

impl Parser {
    pub fn new(algorithm: &Algorithm) -> Self {
        Self { label: label(algorithm), digest_len: algorithm.digest_len(), marked: None }
    }

    /// `None` if the line is malformed.
    pub fn parse(&mut self, line: &[u8]) -> Option<(PathBuf, Digest)> {
        let line = skip_blanks(line);
        let (is_escaped, line) =
            line.strip_prefix(b"\\").map_or((false, line), |rest| (true, rest));
        let (name, digest) = match line.strip_prefix(self.label.as_bytes()) {
            Some(rest) => self.tagged(rest)?,
            None => self.plain(line)?,
        };
        Some((to_path(if is_escaped { unescape(name)? } else { name.to_vec() }), digest))
    }

    /// Reads ` (name) = digest`.
    fn tagged<'a>(&self, rest: &'a [u8]) -> Option<(&'a [u8], Digest)> {
        let rest = rest.strip_prefix(b" ").unwrap_or(rest).strip_prefix(b"(")?;
        let (name, rest) = rest.split_at(rest.iter().rposition(|&byte| byte == b')')?);
        let hex = skip_blanks(skip_blanks(&rest[1..]).strip_prefix(b"=")?);
        Some((name, self.digest(hex)?))
    }

    /// Reads `digest  name`, `digest *name` or `digest name`.
    fn plain<'a>(&mut self, line: &'a [u8]) -> Option<(&'a [u8], Digest)> {
        let (hex, rest) = line.split_at_checked(2 * self.digest_len)?;
        let digest = self.digest(hex)?;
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

    fn digest(&self, hex: &[u8]) -> Option<Digest> {
        let mut digest: Digest = [0; _];
        let len = base16ct::mixed::decode(hex, &mut digest).ok()?.len();
        (len == self.digest_len).then_some(digest)
    }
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

#[cfg(unix)]
fn to_path(name: Vec<u8>) -> PathBuf {
    <std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(name).into()
}

#[cfg(not(unix))]
fn to_path(name: Vec<u8>) -> PathBuf {
    String::from_utf8_lossy(&name).into_owned().into()
}
