//! How long messages are.

#[cfg(feature = "command")]
mod capture;
#[cfg(feature = "command")]
mod file;
#[cfg(feature = "command")]
mod gzip;
#[cfg(feature = "command")]
mod text;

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

    /// The usual number of messages in a batch: 256, or fewer if they would pass 16 MiB.
    pub fn usual_batch(&self) -> usize {
        ((16 << 20) / self.mean_len() as usize).clamp(1, 256)
    }

    fn mean_len(&self) -> f64 {
        let mean =
            |all: &[usize]| all.iter().map(|&len| len as f64).sum::<f64>() / all.len() as f64;
        match self {
            Self::Recorded { lengths, .. } => mean(lengths),
            _ => mean(&self.draw(4096, &mut Rng::with_seed(0))),
        }
    }

    /// A phrase for people, which also shows how a file was understood.
    pub fn describe(&self) -> String {
        match self {
            Self::Mix => "the Internet packet mix (40 to 1500 bytes)".into(),
            Self::Imix => "simple IMIX (40, 576 and 1500 bytes)".into(),
            Self::Fixed(len) => format!("{len}-byte messages"),
            Self::Recorded { name, lengths } => {
                let (least, most) = (lengths.iter().min(), lengths.iter().max());
                let (least, most) = (least.unwrap_or(&0), most.unwrap_or(&0));
                let (count, mean) = (lengths.len(), self.mean_len());
                format!("{name} ({count} lengths from {least} to {most} bytes, mean {mean:.1})")
            }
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

#[cfg(test)]
mod tests {
    use super::*;

    fn shares(workload: &Workload, ranges: [std::ops::RangeInclusive<usize>; 3]) -> [usize; 3] {
        let lengths = workload.draw(100_000, &mut Rng::with_seed(1));
        ranges.map(|range| (lengths.iter().filter(|len| range.contains(len)).count() + 500) / 1000)
    }

    #[test]
    fn the_mixes_have_their_stated_shares() {
        assert_eq!(shares(&Workload::Mix, [40..=100, 101..=1399, 1400..=1500]), [44, 19, 37]);
        assert_eq!(shares(&Workload::Imix, [40..=40, 576..=576, 1500..=1500]), [58, 33, 8]);
    }

    #[test]
    fn a_recording_keeps_its_order_and_wraps_around() {
        let recorded = Workload::Recorded { name: String::new(), lengths: [1, 2, 3].into() };
        let lengths = recorded.draw(7, &mut Rng::with_seed(1));
        assert_eq!(lengths.len(), 7);
        assert!(lengths.windows(2).all(|pair| pair[1] == pair[0] % 3 + 1));
    }

    #[test]
    fn long_messages_make_the_usual_batch_smaller() {
        assert_eq!(Workload::Mix.usual_batch(), 256);
        assert_eq!(Workload::Fixed(1 << 20).usual_batch(), 16);
        assert_eq!(Workload::Fixed(usize::MAX).usual_batch(), 1);
    }
}
