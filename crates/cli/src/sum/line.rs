//! The lines of a checksum list, as GNU coreutils writes and reads them.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use combcrypt::hash::{Algorithm, SHA256};

use super::lanes::Digest;
use crate::text::{push_hex, to_path};

/// Each byte that a name cannot hold as it is, and the letter after its backslash.
const ESCAPES: [(u8, u8); 3] = [(b'\\', b'\\'), (b'\n', b'n'), (b'\r', b'r')];

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// So many hex digits are part of a digest, whatever follows them.
const SURE_DIGITS: usize = 16;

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

    /// Returns `None` for an empty line or a comment.
    pub fn parse_listed(&mut self, mut line: &[u8]) -> Option<Parsed> {
        // Each of several lists that were joined may bring its own mark.
        while let Some(rest) = line.strip_prefix(BYTE_ORDER_MARK) {
            line = rest;
        }
        match run_together(line) {
            Some(why) => Some(Parsed::Uncheckable(why.to_owned())),
            None => (!matches!(line, [] | [b'#', ..])).then(|| self.parse(line)),
        }
    }

    pub fn parse(&mut self, line: &[u8]) -> Parsed {
        self.try_parse(line).unwrap_or_else(|| {
            if is_checksum_line(line) {
                self.refuse("this checksum line is damaged, or in a form that cannot be read")
            } else if has_garbled_digest(line) {
                self.refuse("this line is in another encoding; save the whole list as UTF-8")
            } else {
                Parsed::Malformed
            }
        })
    }

    /// For a checksum line that is not checked, which GNU's programs only count as malformed.
    pub fn refuse(&self, why: &str) -> Parsed {
        if self.is_only_hash { Parsed::Malformed } else { Parsed::Uncheckable(why.to_owned()) }
    }

    fn try_parse(&mut self, line: &[u8]) -> Option<Parsed> {
        let (is_escaped, line) = split_escape(line);
        let digits = hex_digits(line);
        let (name, algorithm, digest) = if digits == 2 * self.algorithm.digest_len() {
            let (name, digest) = self.plain(line)?;
            (name, self.algorithm, digest)
        } else if Algorithm::all().any(|other| digits == 2 * other.digest_len()) {
            let has_name = matches!(line[digits..], [b' ' | b'\t', _, ..]);
            return (has_name && !self.is_only_hash).then(|| unnamed_hash(digits / 2));
        } else if self.is_only_hash {
            // For GNU's programs, a padded label or a blank after the digest is malformed.
            let (label, name, text) = split_tagged(line)?;
            let is_padded = !matches!(line[label.len()..], [b'(', ..] | [b' ', b'(', ..]);
            if is_padded || with_dash(label) != self.label {
                return None;
            }
            (name, self.algorithm, digest(self.algorithm, text)?)
        } else {
            let (label, name, text) = split_tagged(line)?;
            match named_hash(label, text.trim_ascii_end()) {
                Ok((algorithm, digest)) => (name, algorithm, digest),
                Err(why) => return why.map(Parsed::Uncheckable),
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
    // Without --strict, -a would pass over the lines of every other hash.
    Parsed::Uncheckable(format!(
        "this digest is not SHA-256's; check such lines in a list of their own, with --strict and {}",
        options.join(" or ")
    ))
}

/// Reads the label and the digest of a tagged line. The error says why it cannot be checked, or
/// is `None` if it is no checksum line after all.
fn named_hash(label: &str, text: &[u8]) -> Result<(&'static Algorithm, Digest), Option<String>> {
    let Some(algorithm) = by_label(label) else {
        return Err(is_digest(text).then(|| format!("there is no hash called {label} here")));
    };
    let digits = 2 * algorithm.digest_len();
    let spoilt = || Some(format!("a digest of {label} must be {digits} hex digits"));
    Ok((algorithm, digest(algorithm, text).ok_or_else(spoilt)?))
}

/// Whether the text could be a digest of any hash, in hex or base64.
fn is_digest(text: &[u8]) -> bool {
    /// A digest of 128 bits in base64. Anything shorter is more likely a word.
    const LEAST_BASE64: usize = 22;
    let in_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=".contains(byte);
    let is_hex = !text.is_empty() && hex_digits(text) == text.len();
    is_hex || (text.len() >= LEAST_BASE64 && text.iter().all(in_base64))
}

/// Whether a line is evidently meant to check a file, be it cut, damaged or of any hash.
///
/// Prose and the lines of a PGP signature, which signed lists have, are not.
fn is_checksum_line(line: &[u8]) -> bool {
    /// The hex digits of a CRC-32. So few count only before the two characters that start a name.
    const LEAST_DIGITS: usize = 8;
    let (_, line) = split_escape(line);
    let (word, rest) =
        line.split_at(line.iter().take_while(|byte| byte.is_ascii_graphic()).count());
    // xxhsum writes `XXH3_` before a digest, and container tools write `sha256:`.
    let word = word.rsplit(|byte| b"_:".contains(byte)).next().unwrap_or(word);
    let has_name = matches!(rest, [b' ', b' ' | b'*', _, ..]);
    hex_digits(line) >= SURE_DIGITS
        || (has_name && word.len() >= LEAST_DIGITS && is_digest(word))
        || split_label(line).is_some_and(|(label, _)| by_label(label).is_some())
        || split_tagged(line).is_some_and(|(.., text)| is_digest(text.trim_ascii_end()))
}

/// Whether the line holds a digest that is garbled, because its list changes encoding midway.
///
/// Its digits then have NULs between them, or two of them have become each character. Nothing is
/// decoded again: this only keeps such a line from passing for prose, with its file unchecked.
fn has_garbled_digest(line: &[u8]) -> bool {
    let is_two_digits = |unit: &u16| hex_digits(&unit.to_be_bytes()) == 2;
    let units = Vec::from_iter(String::from_utf8_lossy(line).encode_utf16());
    (line.contains(&0) && line.iter().filter(|it| it.is_ascii_hexdigit()).count() >= SURE_DIGITS)
        || units.windows(SURE_DIGITS / 2).any(|run| run.iter().all(is_two_digits))
}

/// Says why, if a further checksum line starts in the middle of this one.
fn run_together(line: &[u8]) -> Option<&'static str> {
    if line.split(|&byte| byte == b'\r').skip(1).any(is_checksum_line) {
        return Some("a carriage return alone ends no line; end each line with LF or CRLF");
    }
    let mark = line.windows(BYTE_ORDER_MARK.len()).position(|it| it == BYTE_ORDER_MARK)?;
    is_checksum_line(&line[mark + BYTE_ORDER_MARK.len()..])
        .then_some("another list starts within this line; put a line break between the two")
}

/// Splits off the backslash that starts a line whose name is escaped.
fn split_escape(line: &[u8]) -> (bool, &[u8]) {
    let line = skip_blanks(line);
    line.strip_prefix(b"\\").map_or((false, line), |rest| (true, rest))
}

/// Splits `LABEL (rest`.
fn split_label(line: &[u8]) -> Option<(&str, &[u8])> {
    const LABEL_LIMIT: usize = 32;
    let in_label = |byte: &&u8| byte.is_ascii_alphanumeric() || b"-/_".contains(byte);
    let (label, rest) = line.split_at(line.iter().take(LABEL_LIMIT).take_while(in_label).count());
    let rest = skip_blanks(rest).strip_prefix(b"(")?;
    (!label.is_empty()).then_some((str::from_utf8(label).ok()?, rest))
}

/// Splits `LABEL (name) = digest`.
fn split_tagged(line: &[u8]) -> Option<(&str, &[u8], &[u8])> {
    let (label, rest) = split_label(line)?;
    let (name, rest) = rest.split_at(rest.iter().rposition(|&byte| byte == b')')?);
    Some((label, name, skip_blanks(skip_blanks(&rest[1..]).strip_prefix(b"=")?)))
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

/// How many hex digits the text starts with.
fn hex_digits(text: &[u8]) -> usize {
    text.iter().take_while(|byte| byte.is_ascii_hexdigit()).count()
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
