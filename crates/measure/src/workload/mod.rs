//! How long messages are.

use std::fmt;
use std::sync::Arc;

use fastrand::Rng;

/// A distribution of message lengths.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Workload {
    /// Internet packets: 44% of 40 to 100 bytes, 37% of 1400 to 1500, and 19% between.
    Mix,
    /// Simple IMIX: 40, 576 and 1500 bytes, as 7 to 4 to 1.
    Imix,
    /// One length.
    Fixed(usize),
    /// Lengths from a file, in their order. There is at least one, and none is 0.
    Recorded {
        /// The file's name.
        name: String,
        /// The lengths.
        lengths: Arc<[usize]>,
    },
}

impl Workload {
    /// Reads `mix`, `imix` or a length above 0.
    pub fn built_in(name: &str) -> Option<Self> {
        match name.to_ascii_lowercase().as_str() {
            "mix" => Some(Self::Mix),
            "imix" => Some(Self::Imix),
            number => number.parse().ok().filter(|&len| len > 0).map(Self::Fixed),
        }
    }

    /// The lengths of one batch. A recording gives consecutive ones from a random start, so
    /// that its bursts stay together.
    pub fn draw(&self, count: usize, rng: &mut Rng) -> Vec<usize> {
        let mix = |_| match rng.u8(0..100) {
            0..44 => rng.usize(40..=100),
            44..81 => rng.usize(1400..=1500),
            _ => rng.usize(101..1400),
        };
        match self {
            Self::Mix => (0..count).map(mix).collect(),
            Self::Imix => (0..count)
                .map(|_| match rng.u8(0..12) {
                    0..7 => 40,
                    7..11 => 576,
                    _ => 1500,
                })
                .collect(),
            Self::Fixed(len) => vec![*len; count],
            Self::Recorded { lengths, .. } => {
                let start = rng.usize(..lengths.len());
                (start..start + count).map(|index| lengths[index % lengths.len()]).collect()
            }
        }
    }
}

impl fmt::Display for Workload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Mix => f.pad("mix"),
            Self::Imix => f.pad("imix"),
            Self::Fixed(len) => f.pad(&len.to_string()),
            Self::Recorded { name, .. } => f.pad(name),
        }
    }
}
