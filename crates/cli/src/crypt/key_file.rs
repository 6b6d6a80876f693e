//! A file that holds a raw key and nothing else.

use std::fs::File;
use std::path::Path;

use anyhow::{anyhow, ensure};
use combcrypt::hazmat::{Algorithm, Key};
use zeroize::Zeroizing;

use crate::reading::fill;
use crate::screen::{self, shown};

const LIMIT: usize = 1024;

pub fn read(algorithm: &'static Algorithm, path: &Path) -> anyhow::Result<Key> {
    let len = algorithm.key_len();
    let mut buffer = Zeroizing::new([0; LIMIT + 1]);
    let read = fill(&mut File::open(path)?, &mut *buffer)?;
    ensure!(read <= LIMIT, "a key file holds {len} raw bytes, but this one has over {LIMIT}");
    let bytes = &buffer[..read];

    let key = Key::new(algorithm, bytes).map_err(|error| anyhow!("{error}{}", hint(bytes, len)))?;
    // A key of half the size, written in hex, has just the right length.
    if len == 32 && is_hex(bytes) {
        let path = shown(path);
        screen::warn(format_args!("warning: {path} looks like hex, but is used as 32 raw bytes"));
    }
    Ok(key)
}

/// Guesses why a file of the wrong length is not a key of `len` bytes.
fn hint(bytes: &[u8], len: usize) -> &'static str {
    const MARKS: [&[u8]; 3] = [b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"];
    let text = bytes.trim_ascii();
    if MARKS.iter().any(|mark| bytes.starts_with(mark)) {
        "; the file starts with a byte-order mark, and must hold only the raw bytes"
    } else if bytes.len() > len && bytes[len..].trim_ascii().is_empty() {
        "; the file ends with a line break or blanks, and must hold only the raw bytes"
    } else if text.len() >= 32 && is_hex(text) {
        "; the file looks like hex, which `xxd -r -p` turns into raw bytes"
    } else if text.len() == len.div_ceil(3) * 4 && text.is_ascii() {
        "; the file looks like base64, which `base64 -d` turns into raw bytes"
    } else {
        ""
    }
}

/// Takes the same time for all keys of one length.
fn is_hex(text: &[u8]) -> bool {
    base16ct::mixed::decode(text, &mut *Zeroizing::new([0; LIMIT / 2])).is_ok()
}
