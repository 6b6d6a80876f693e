//! What the fuzz targets share.

use std::io::{self, Read};

use libfuzzer_sys::arbitrary::{Result, Unstructured};

/// Gives at most `step` bytes at a time, as a pipe may.
pub struct Pipe<'a> {
    pub bytes: &'a [u8],
    pub step: usize,
}

impl Read for Pipe<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = buffer.len().min(self.step);
        self.bytes.read(&mut buffer[..len])
    }
}

/// Up to `most` bytes of the fuzzer's choice.
pub fn some_bytes<'a>(input: &mut Unstructured<'a>, most: usize) -> Result<&'a [u8]> {
    let len = input.int_in_range(0..=most)?;
    input.bytes(len.min(input.len()))
}

/// Replaces a few runs of bytes, or none, and perhaps cuts the end off.
pub fn damage(input: &mut Unstructured<'_>, bytes: &mut Vec<u8>) -> Result<()> {
    for _ in 0..*input.choose(&[0, 0, 1, 1, 3])? {
        let start = input.int_in_range(0..=bytes.len())?;
        let end = bytes.len().min(start + input.choose(&[1, 0, 4, 16, bytes.len()])?);
        let len = *input.choose(&[end - start, 0, 1, 16])?;
        bytes.splice(start..end, input.bytes(len.min(16).min(input.len()))?.iter().copied());
    }
    Ok(())
}

/// Text with LF line ends, in one of the ways in which editors and shells save it.
pub fn saved(input: &mut Unstructured<'_>, text: &str) -> Result<Vec<u8>> {
    let text = text.replace('\n', input.choose(&["\n", "\r\n"])?);
    let marked = format!("\u{feff}{text}");
    Ok(match input.int_in_range(0..=3)? {
        0 => text.into_bytes(),
        1 => marked.into_bytes(),
        2 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        _ => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    })
}
