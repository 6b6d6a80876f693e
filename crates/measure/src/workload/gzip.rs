//! Unpacks gzip as a stream, and stops at a file that is built to unpack without end.

use std::io::{self, Read};

use flate2::read::MultiGzDecoder;

pub(super) const MAGIC: &[u8] = b"\x1f\x8b";

/// Up to here a file may unpack at any ratio.
const FREE_MIB: u64 = 256;
/// Deflate reaches about 1,030, and a capture of packets that are all zeros about 100.
const MOST_RATIO: u64 = 250;

pub(super) struct Unpacked<R> {
    /// The limit is only there to count the packed bytes.
    decoder: MultiGzDecoder<io::Take<R>>,
    len: u64,
}

impl<R: Read> Unpacked<R> {
    pub fn new(packed: R) -> Self {
        Self { decoder: MultiGzDecoder::new(packed.take(u64::MAX)), len: 0 }
    }
}

impl<R: Read> Read for Unpacked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.decoder.read(buffer).map_err(|error| {
            io::Error::new(error.kind(), format!("cannot unpack the gzip file: {error}"))
        })?;
        self.len += len as u64;
        let packed = u64::MAX - self.decoder.get_ref().limit();
        if self.len > FREE_MIB << 20 && self.len / MOST_RATIO > packed {
            return Err(io::Error::other(format!(
                "past {FREE_MIB} MiB, a gzip file may unpack to at most {MOST_RATIO} times its size"
            )));
        }
        Ok(len)
    }
}
