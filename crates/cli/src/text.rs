//! Lines of text, however they were saved, and hex.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::streams;

/// How far [`Lines`] looks for the end of a line that is too long.
const SKIP_LIMIT_MIB: u64 = 512;

/// Whether a name on the command line or in a list stands for standard input.
pub fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Opens a file, or standard input for `-`.
pub fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    Ok(if is_stdin(path) { Box::new(streams::stdin()?) } else { Box::new(File::open(path)?) })
}

/// The path that a name in a list stands for.
pub fn to_path(name: Vec<u8>) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(name).into();
    #[cfg(not(unix))]
    String::from_utf8_lossy(&name).into_owned().into()
}

/// Reads lines in bounded memory.
///
/// A byte-order mark is dropped, and UTF-16 that has one becomes UTF-8. All other bytes
/// pass unchanged.
pub struct Lines<'a> {
    input: BufReader<Box<dyn Read + 'a>>,
    line: Vec<u8>,
    limit: usize,
    number: u64,
}

pub struct Line<'a> {
    /// From 1.
    pub number: u64,
    /// Without the LF or CRLF.
    pub text: &'a [u8],
    /// Whether the line is longer than the limit, in which case `text` is only its start.
    pub is_cut: bool,
}

impl<'a> Lines<'a> {
    pub fn new(input: impl Read + 'a, limit: usize) -> Self {
        let mut decoder = DecodeReaderBytesBuilder::new();
        let input = Box::new(decoder.utf8_passthru(true).strip_bom(true).build(input));
        let input = BufReader::with_capacity(1 << 20, input as Box<dyn Read>);
        Self { input, line: Vec::new(), limit, number: 0 }
    }

    /// Whether the next line can be had without waiting for the writer of a pipe.
    pub fn is_ready(&self) -> bool {
        self.input.buffer().contains(&b'\n')
    }

    pub fn next_line(&mut self) -> io::Result<Option<Line<'_>>> {
        self.line.clear();
        let room = self.limit + "\r\n".len();
        while self.line.len() < room && !self.line.ends_with(b"\n") {
            // `read_until` would abort for lack of memory, so it only gets what is reserved.
            let (number, len) = (self.number + 1, self.line.len());
            let step = len.max(1 << 16).min(room - len);
            self.line.try_reserve_exact(step).map_err(|_| {
                let mib = len >> 20;
                io::Error::other(format!("line {number} does not fit in memory after {mib} MiB"))
            })?;
            if self.input.by_ref().take(step as u64).read_until(b'\n', &mut self.line)? < step {
                break;
            }
        }
        if self.line.is_empty() {
            return Ok(None);
        }
        self.number += 1;
        if self.line.len() == room && !self.line.ends_with(b"\n") {
            let mut rest = self.input.by_ref().take(SKIP_LIMIT_MIB << 20);
            rest.skip_until(b'\n')?;
            if rest.limit() == 0 {
                let number = self.number;
                let complaint = format!("line {number} has no end within {SKIP_LIMIT_MIB} MiB");
                return Err(io::Error::other(complaint));
            }
        }
        let text = self.line.strip_suffix(b"\n").unwrap_or(&self.line);
        let text = text.strip_suffix(b"\r").unwrap_or(text);
        Ok(Some(Line { number: self.number, text, is_cut: text.len() > self.limit }))
    }
}

/// Appends `bytes` as lower-case hex.
pub fn push_hex(out: &mut Vec<u8>, bytes: &[u8]) {
    let start = out.len();
    out.resize(start + 2 * bytes.len(), 0);
    base16ct::lower::encode(bytes, &mut out[start..]).expect("there are two digits for each byte");
}

/// Decodes hex in either case. The error does not show the digits, which may be secret.
pub fn parse_hex(hex: &str) -> Result<Vec<u8>, String> {
    let mut bytes = vec![0; hex.len() / 2];
    if base16ct::mixed::decode(hex, &mut bytes).is_ok() {
        return Ok(bytes);
    }
    Err(match hex.chars().position(|digit| !digit.is_ascii_hexdigit()) {
        Some(1) if hex[..1] == *"0" && hex[1..].starts_with(['x', 'X']) => {
            "hex must not start with 0x".to_owned()
        }
        Some(index) => format!("character {} is not a hex digit", index + 1),
        None => format!("hex needs two digits for each byte, but this has {}", hex.len()),
    })
}
