//! Reading many files piece by piece, each into a lane of its own.

use std::io::{self, Read};
use std::num::NonZero;

use crate::streams::as_file;

/// The most files that one thread advances together. No back end has more lanes.
pub const MAX_LANES: usize = 32;

/// One buffer for each lane.
///
/// Lanes run at the same offset in their buffers. If those lay a multiple of 4 KiB apart,
/// all lanes would compete for the few ways of one L1 cache set, so each starts a few
/// cache lines later than the last.
pub struct Buffers {
    bytes: Vec<u8>,
    len: usize,
}

impl Buffers {
    const CACHE_LINE: usize = 64;
    /// An odd number of lines, so that 64 lanes get 64 different sets.
    const STAGGER: usize = 3 * Self::CACHE_LINE;

    /// `len` should be a multiple of 4 KiB.
    pub fn new(lanes: usize, len: usize) -> Self {
        Self { bytes: vec![0; lanes * (len + Self::STAGGER) + Self::CACHE_LINE - 1], len }
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut [u8]> {
        let (start, len) = (self.bytes.as_ptr().addr().wrapping_neg() % Self::CACHE_LINE, self.len);
        self.bytes[start..].chunks_exact_mut(len + Self::STAGGER).map(move |lane| &mut lane[..len])
    }
}

/// Reads until `buffer` is full or the input ends, and returns the number of bytes.
pub fn fill(input: &mut impl Read, buffer: &mut [u8]) -> io::Result<usize> {
    let mut len = 0;
    while len < buffer.len() {
        match input.read(&mut buffer[len..]) {
            Ok(0) => break,
            Ok(more) => len += more,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(len)
}

/// How many files all lanes together may hold open.
///
/// The limit on descriptors does not tell, since any number of them may have been inherited.
/// So this takes as many as it can get, counts them and gives them back.
pub fn open_file_budget() -> usize {
    const MOST: usize = 512;
    /// For a list, a directory, a pipe and the two ends of the channel for signals.
    const SPARE: usize = 5;
    let taken: Vec<_> = (0..MOST + SPARE).map_while(|_| as_file(io::stderr()).ok()).collect();
    taken.len().saturating_sub(SPARE).max(1)
}

/// The threads to use: as many as `asked`, or else one for each CPU, within bounds.
pub fn thread_count(asked: Option<NonZero<usize>>) -> usize {
    /// More threads than this wait for the one that lists the files.
    const USUAL_MOST: usize = 16;
    const MOST: usize = 64;
    let cpus = || std::thread::available_parallelism().map_or(1, NonZero::get);
    asked.map_or_else(|| cpus().min(USUAL_MOST), |asked| asked.get().min(MOST))
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn each_lane_starts_in_a_cache_set_of_its_own() {
        let mut buffers = Buffers::new(MAX_LANES, 8192);
        let offsets: HashSet<_> = buffers.iter_mut().map(|b| b.as_ptr().addr() % 4096).collect();
        assert_eq!(offsets.len(), MAX_LANES);
        assert!(offsets.iter().all(|offset| offset % 64 == 0));
    }
}
