//! A file that holds a raw key and nothing else.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, anyhow, ensure};
use zeroize::Zeroizing;

use crate::reading::fill;
use crate::screen::{self, shown};

const LIMIT: usize = 1024;

/// Passes the file's bytes to `make`, which takes keys of the lengths `lens`.
pub fn read<K>(
    path: &Path,
    lens: &[usize],
    make: impl FnOnce(&[u8]) -> Result<K, combcrypt::Error>,
) -> anyhow::Result<K> {
    let name = shown(path);
    let mut buffer = Zeroizing::new([0; LIMIT + 1]);
    let read = File::open(path).and_then(|mut file| fill(&mut file, &mut *buffer));
    let bytes = &buffer[..read.with_context(|| name.clone())?];
    ensure!(bytes.len() <= LIMIT, "{name}: a key file holds a raw key, not over {LIMIT} bytes");

    let key = make(bytes).map_err(|error| anyhow!("{name}: {error}{}", hint(bytes, lens)))?;
    // A key of half the size, written in hex, has just the right length.
    if bytes.len() == 32 && is_hex(bytes) {
        screen::warn(format_args!("warning: {name} looks like hex, but is used as 32 raw bytes"));
    }
    Ok(key)
}

/// Guesses why a file of the wrong length is not a key of one of `lens`.
fn hint(bytes: &[u8], lens: &[usize]) -> &'static str {
    const MARKS: [&[u8]; 3] = [b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"];
    let text = bytes.trim_ascii();
    if MARKS.iter().any(|mark| bytes.starts_with(mark)) {
        "; the file starts with a byte-order mark, and must hold only the raw bytes"
    } else if text.len() >= 32 && is_hex(text) {
        "; the file looks like hex, which `xxd -r -p` turns into raw bytes"
    } else if lens.iter().any(|len| text.len() == len.div_ceil(3) * 4) && text.is_ascii() {
        "; the file looks like base64, which `base64 -d` turns into raw bytes"
    } else if lens.iter().any(|&len| bytes.len() > len && bytes[len..].trim_ascii().is_empty()) {
        "; the file ends with a line break or blanks, and must hold only the raw bytes"
    } else {
        ""
    }
}

/// Takes the same time for all keys of one length.
fn is_hex(text: &[u8]) -> bool {
    base16ct::mixed::decode(text, &mut *Zeroizing::new([0; LIMIT / 2])).is_ok()
}
