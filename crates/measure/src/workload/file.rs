//! Tells what kind of workload a command-line argument is, and reads it.

use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, bail, ensure};
use clap::builder::{OsStringValueParser, TypedValueParser};

use super::{Workload, capture, text};

const MOST_TEXT: u64 = 256 << 20;

/// How the files that captures often come in begin.
const ARCHIVES: [(&[u8], &str); 5] = [
    (b"\x1f\x8b", "compressed with gzip; unpack it first"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it first"),
    (b"\xfd7zX", "compressed with xz; unpack it first"),
    (b"\x04\x22\x4d\x18", "compressed with lz4; unpack it first"),
    (b"PK\x03\x04", "a zip archive or a spreadsheet; unpack it, or save it as CSV"),
];

impl Workload {
    /// Reads `--workload`: a [built-in](Self::built_in) name, or else a file's path.
    pub fn parser() -> impl TypedValueParser<Value = Self> {
        OsStringValueParser::new().try_map(|argument: OsString| {
            Self::from_argument(Path::new(&argument)).map_err(|error| format!("{error:#}"))
        })
    }

    fn from_argument(path: &Path) -> anyhow::Result<Self> {
        if let Some(workload) = path.to_str().and_then(Self::built_in) {
            return Ok(workload);
        }
        ensure!(!path.is_dir(), "this is a folder, not a capture or a file of lengths");
        let file = File::open(path)
            .context("this is not mix, imix or a length above 0, nor a file that opens")?;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        Ok(Self::Recorded {
            name: name.replace(char::is_control, "?"),
            lengths: read(file)?.into(),
        })
    }
}

/// The lengths above 0, of which there is at least one. It never seeks, so a pipe works too.
fn read(mut file: impl Read + Send) -> anyhow::Result<Vec<usize>> {
    let mut head = Vec::new();
    file.by_ref().take(4).read_to_end(&mut head)?;
    ensure!(!head.is_empty(), "the file is empty");
    if let Some((_, kind)) = ARCHIVES.iter().find(|(magic, _)| head.starts_with(magic)) {
        bail!("the file is {kind}");
    }
    let mut lengths = if capture::begins_with(&head) {
        capture::lengths(head.chain(file))?
    } else {
        file.take(MOST_TEXT).read_to_end(&mut head)?;
        ensure!(head.len() as u64 <= MOST_TEXT, "this is no capture, and text may have 256 MiB");
        text::lengths(&head)?
    };
    lengths.retain(|&len| len > 0);
    ensure!(!lengths.is_empty(), "every length in the file is 0");
    Ok(lengths)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn complaint(file: &[u8]) -> String {
        format!("{:#}", read(file).unwrap_err())
    }

    fn words(words: &[u32], order: fn(u32) -> [u8; 4]) -> Vec<u8> {
        words.iter().flat_map(|&word| order(word)).collect()
    }

    /// Packets of 60 and 1514 bytes, of which 4 bytes each were captured.
    fn pcap(order: fn(u32) -> [u8; 4]) -> Vec<u8> {
        let version = if order(1)[0] == 1 { 0x0004_0002 } else { 0x0002_0004 };
        words(&[0xa1b2_c3d4, version, 0, 0, 4, 1, 0, 0, 4, 60, 0, 0, 0, 4, 1514, 0], order)
    }

    #[test]
    fn a_capture_gives_the_lengths_on_the_wire() {
        assert_eq!(read(&pcap(u32::to_le_bytes)[..]).unwrap(), [60, 1514]);
        assert_eq!(read(&pcap(u32::to_be_bytes)[..]).unwrap(), [60, 1514]);
        let section = [0x0a0d_0d0a, 28, 0x1a2b_3c4d, 1, !0, !0, 28];
        let (interface, enhanced) = ([1, 20, 1, 4, 20], [6, 36, 0, 0, 0, 4, 60, 0, 36]);
        let blocks = [&section[..], &interface, &enhanced, &[3, 20, 1514, 0, 20]].concat();
        assert_eq!(read(&words(&blocks, u32::to_le_bytes)[..]).unwrap(), [60, 1514]);
    }

    #[test]
    fn a_capture_cut_anywhere_gives_its_whole_packets_or_an_error() {
        let file = pcap(u32::to_le_bytes);
        for len in 0..file.len() {
            assert_eq!(read(&file[..len]).ok(), (len >= 44).then(|| vec![60]), "cut at {len}");
        }
    }

    #[test]
    fn a_file_of_another_kind_is_named_for_what_it_is() {
        assert!(complaint(b"").contains("empty"));
        assert!(complaint(b"\x1f\x8b\x08\0\0").contains("gzip"));
        assert!(complaint(b"\x89PNG\r\n\x1a\n\0\0").contains("binary"));
        assert!(complaint(b"0\n0\n").contains("is 0"));
        assert!(complaint(&pcap(u32::to_le_bytes)[..24]).contains("no packets"));
    }
}
