//! The large states that the streams of stream ciphers and sponges keep between pieces.

use std::cell::Cell;

use crate::arch::{Block, try_box, wipe};
use crate::batch::view::MacJob;
use crate::error::Error;

/// A place in a keystream, with what it takes to go on from there.
pub(crate) struct SavedKeystream {
    /// How many bytes of the keystream come before the next piece.
    pub position: Cell<u128>,
    /// The block that was made last. Its bytes from `position` on have not been used.
    pub latest: [Cell<Block>; 4],
    /// The cipher's own state after that block.
    pub state: Vec<Cell<u32>>,
}

impl SavedKeystream {
    /// The start of a keystream, with a zeroed state of so many `words`.
    pub fn new(words: usize) -> Result<Box<Self>, Error> {
        let mut state = Vec::new();
        state.try_reserve_exact(words).map_err(|_| Error::OUT_OF_MEMORY)?;
        state.resize(words, Cell::new(0));
        let latest = [const { Cell::new(Block::ZERO) }; 4];
        try_box(Self { position: Cell::new(0), latest, state })
    }
}

impl Drop for SavedKeystream {
    fn drop(&mut self) {
        wipe::zero(&mut self.latest, Cell::new(Block::ZERO));
        wipe::zero(&mut self.state, Cell::new(0));
    }
}

/// The state of SHA-3 or Keccak after a piece.
pub(crate) struct SavedSponge {
    pub words: [Cell<u64>; 25],
    /// How many bytes of the unfinished block are in `words`.
    pub filled: Cell<usize>,
}

impl SavedSponge {
    pub fn new() -> Result<Box<Self>, Error> {
        try_box(Self { words: [const { Cell::new(0) }; 25], filled: Cell::new(0) })
    }

    /// The stream that a job is a piece of.
    #[inline(always)]
    pub fn of<'a>(job: &MacJob<'a>) -> Option<&'a Self> {
        job.progress()?.sponge.as_deref()
    }
}

impl Drop for SavedSponge {
    fn drop(&mut self) {
        wipe::zero(&mut self.words, Cell::new(0));
    }
}
