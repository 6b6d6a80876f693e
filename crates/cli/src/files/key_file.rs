//! A file that holds a raw key and nothing else.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, anyhow, ensure};
use zeroize::Zeroizing;

use super::access::identity;
use crate::reading::fill;
use crate::screen::{self, shown};
use crate::streams;
use crate::text::is_stdin;

const LIMIT: usize = 1024;
const ADVICE: &str = "A key is raw random bytes, never a password; for new files, \
                      `combcrypt keygen` makes one of 16 or 32 bytes";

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
    ensure!(bytes.len() <= LIMIT, "{name}: the key file has over {LIMIT} bytes. {ADVICE}");

    let key =
        make(bytes).map_err(|error| anyhow!("{name}: {error}{}. {ADVICE}", hint(bytes, lens)))?;
    // A key of half the size, written in hex, has just the right length.
    if bytes.len() == 32 && is_hex(bytes) {
        screen::warn(format_args!("warning: {name} looks like hex, but is used as 32 raw bytes"));
    } else if is_text(bytes) {
        screen::warn(format_args!("warning: {name} is all printable text. {ADVICE}"));
    }
    Ok(key)
}

/// Fails if the key comes from the same stream as one of `inputs`, where `-` is standard input.
/// Reading the key would use that stream up, and the input would pass for empty.
pub fn ensure_apart(
    key: &Path,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> anyhow::Result<()> {
    let Ok(source) = key.metadata() else { return Ok(()) };
    let Some(stream) = identity(key, &source) else { return Ok(()) };
    for input in inputs {
        let input = input.as_ref();
        let found = match is_stdin(input) {
            true => streams::stdin().and_then(streams::as_file).and_then(|it| it.metadata()),
            // A regular file is read from its start each time that it is opened.
            false if source.is_file() => continue,
            false => input.metadata(),
        };
        ensure!(
            found.ok().and_then(|it| identity(input, &it)).as_ref() != Some(&stream),
            "the key in {} and an input are the same stream; give each its own file or pipe",
            shown(key)
        );
    }
    Ok(())
}

/// Guesses why a file of the wrong length is not a key of one of `lens`. It must not tell how to
/// make a password fit.
fn hint(bytes: &[u8], lens: &[usize]) -> &'static str {
    const MARKS: [&[u8]; 3] = [b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"];
    let text = bytes.trim_ascii();
    let has_blank_tail = |&len: &usize| bytes.len() > len && bytes[len..].trim_ascii().is_empty();
    if MARKS.iter().any(|mark| bytes.starts_with(mark)) {
        "; the file starts with a byte-order mark, so it was saved as text"
    } else if text.len() >= 32 && is_hex(text) {
        "; the file looks like hex, and if that spells a random key, `xxd -r -p` decodes it"
    } else if lens.iter().any(|&len| is_base64_of(len, text)) {
        "; the file looks like base64, and if that spells a random key, `base64 -d` decodes it"
    } else if lens.iter().any(has_blank_tail) && !is_text(bytes) {
        "; the file ends with a line break or blanks, and must hold only the raw bytes"
    } else {
        ""
    }
}

/// Whether `text` has the digits and the padding of `len` bytes in base64.
fn is_base64_of(len: usize, text: &[u8]) -> bool {
    let Some((digits, padding)) = text.split_at_checked((4 * len).div_ceil(3)) else {
        return false;
    };
    text.len() == len.div_ceil(3) * 4
        && digits.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(byte))
        && padding.iter().all(|&byte| byte == b'=')
}

/// Whether the bytes have the shape of printable UTF-8, as fewer than one random key in 100,000
/// does. Unlike `str::from_utf8`, this does not stop at the first byte that is not.
fn is_text(bytes: &[u8]) -> bool {
    let (mut is_text, mut to_come) = (true, 0_u32);
    for &byte in bytes {
        let ones = byte.leading_ones();
        is_text &= !byte.is_ascii_control() | byte.is_ascii_whitespace();
        is_text &= (ones <= 4) & ((ones == 1) == (to_come > 0));
        to_come = to_come.saturating_sub(1) + ones.saturating_sub(1);
    }
    is_text & (to_come == 0)
}

/// Takes the same time for all keys of one length.
fn is_hex(text: &[u8]) -> bool {
    base16ct::mixed::decode(text, &mut *Zeroizing::new([0; LIMIT / 2])).is_ok()
}
