//! The comb scheduler (Bogdanov, Lauridsen and Tischhauser, FSE 2015). It sees lengths
//! and nothing else.
//!
//! 1. [`sorted`] orders a batch by decreasing length, so that neighbours finish together.
//! 2. The driver cuts it into groups of as many messages as there are lanes.
//! 3. [`Windows`] cuts a group into stretches in which no lane starts or stops, so that
//!    the inner loop has no branch per lane.

mod sort;
mod windows;

pub(crate) use sort::{rank, sorted};
pub(crate) use windows::Windows;

#[cfg(test)]
mod tests;
