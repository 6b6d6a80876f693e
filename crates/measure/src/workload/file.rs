//! Tells what kind of workload a command-line argument is, and reads it.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, bail, ensure};
use clap::builder::{OsStringValueParser, TypedValueParser};

use super::{Workload, capture, gzip, text};

const MOST_TEXT: u64 = 256 << 20;

/// How the files that captures often come in begin.
const ARCHIVES: [(&[u8], &str); 6] = [
    (gzip::MAGIC, "compressed with gzip twice; unpack it first"),
    (b"BZh", "compressed with bzip2; unpack it first"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it first"),
    (b"\xfd7zX", "compressed with xz; unpack it first"),
    (b"\x04\x22\x4d\x18", "compressed with lz4; unpack it first"),
    (b"PK\x03\x04", "a zip archive or a spreadsheet; unpack it, or save it as CSV"),
];

impl Workload {
    /// Reads `--workload`: a [built-in](Self::built_in) name, `-` for standard input, or else a
    /// file's path.
    pub fn parser() -> impl TypedValueParser<Value = Self> {
        OsStringValueParser::new().try_map(|argument: OsString| {
            Self::from_argument(Path::new(&argument)).map_err(|error| format!("{error:#}"))
        })
    }

    fn from_argument(path: &Path) -> anyhow::Result<Self> {
        if let Some(workload) = path.to_str().and_then(Self::built_in) {
            return Ok(workload);
        }
        if path.as_os_str() == "-" {
            return Self::read("standard input", io::stdin());
        }
        ensure!(!path.is_dir(), "this is a folder, not a capture or a file of lengths");
        let file = File::open(path)
            .context("this is not mix, imix or a length above 0, nor a file that opens")?;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        Self::read(&name, file)
    }

    /// Reads a capture or a text file of lengths, which may be compressed with gzip.
    pub fn read(name: &str, file: impl Read + Send) -> anyhow::Result<Self> {
        Ok(Self::Recorded {
            name: name.replace(char::is_control, "?"),
            lengths: read(file)?.into(),
        })
    }
}

/// The lengths above 0, of which there is at least one. It never seeks, so a pipe works too.
fn read(mut file: impl Read + Send) -> anyhow::Result<Vec<usize>> {
    let head = head(&mut file)?;
    if !head.starts_with(gzip::MAGIC) {
        return read_unpacked(head, file);
    }
    let mut file = gzip::Unpacked::new(head.chain(file));
    read_unpacked(self::head(&mut file)?, file)
}

/// The bytes that tell what kind a file is.
fn head(file: impl Read) -> anyhow::Result<Vec<u8>> {
    let mut head = Vec::new();
    file.take(4).read_to_end(&mut head)?;
    ensure!(!head.is_empty(), "the file is empty");
    Ok(head)
}

fn read_unpacked(mut head: Vec<u8>, file: impl Read + Send) -> anyhow::Result<Vec<usize>> {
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
    fn packet_blocks_and_modified_pcap_count_in_both_byte_orders() {
        for order in [u32::to_le_bytes, u32::to_be_bytes] {
            let version = if order(1)[0] == 1 { 1 } else { 1 << 16 };
            let section = [0x0a0d_0d0a, 28, 0x1a2b_3c4d, version, !0, !0, 28];
            let (old, other) = ([2, 36, 0, 0, 0, 4, 60, 0, 36], [0x777, 16, 9, 16]);
            let blocks = [&section[..], &[1, 20, 1, 4, 20], &old, &other, &[3, 20, 1514, 0, 20]];
            assert_eq!(read(&words(&blocks.concat(), order)[..]).unwrap(), [60, 1514]);
            let stunted = [&section[..], &[2, 28, 0, 0, 0, 4, 28]].concat();
            assert!(complaint(&words(&stunted, order)).contains("damaged"));

            let record = |len| [0, 0, 4, len, 7, 7, 0];
            let file = [&[0xa1b2_cd34, 0, 0, 0, 4, 1][..], &record(60), &record(1514)].concat();
            let file = words(&file, order);
            assert_eq!(read(&file[..]).unwrap(), [60, 1514]);
            for len in 4..file.len() {
                assert_eq!(read(&file[..len]).ok(), (len >= 52).then(|| vec![60]), "cut at {len}");
            }
        }
    }

    fn gzipped(bytes: &[u8]) -> Vec<u8> {
        let mut packed = Vec::new();
        let mut encoder = flate2::read::GzEncoder::new(bytes, flate2::Compression::default());
        encoder.read_to_end(&mut packed).unwrap();
        packed
    }

    #[test]
    fn gzip_is_unpacked_with_all_its_members_and_its_checksum_counts() {
        let plain = pcap(u32::to_be_bytes);
        let mut members = [gzipped(&plain[..2]), gzipped(&plain[2..])].concat();
        assert_eq!(read(&members[..]).unwrap(), [60, 1514]);
        assert_eq!(read(&gzipped(b"64\r\n1500\r\n")[..]).unwrap(), [64, 1500]);
        assert_eq!(read(&members[..members.len() - 3]).unwrap(), [60, 1514]);
        let checksum = members.len() - 8;
        members[checksum] ^= 1;
        assert!(complaint(&members).contains("gzip"));
    }

    #[test]
    fn gzip_that_unpacks_out_of_all_proportion_is_refused() {
        // Each member is a block of 1 MiB that holds no packet.
        let mut block = words(&[0x777, 1 << 20], u32::to_le_bytes);
        block.resize((1 << 20) - 4, 0);
        block.extend((1u32 << 20).to_le_bytes());
        let section = words(&[0x0a0d_0d0a, 28, 0x1a2b_3c4d, 1, !0, !0, 28], u32::to_le_bytes);
        let file = [gzipped(&section), gzipped(&block).repeat(4096)].concat();
        assert!(complaint(&file).contains("times its size"));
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
