//! The caller's two knobs: a cap on lanes, and CPU features to leave unused.

use super::job::{Job, complete_first};
use crate::arch::{Feature, Features};
use crate::error::BatchError;

/// How to run a batch. The default uses every lane and all that the CPU offers.
///
/// Results never depend on it, and a key works under every configuration.
///
/// ```
/// use combcrypt::{Config, Family, Feature};
///
/// let config = Config::new().with_max_lanes(2).disable(Feature::Aes);
/// assert_eq!(config.backend(Family::Aes).name, "portable");
/// assert_eq!(config.backend(Family::Aes).lanes, 2);
/// config.run(&mut [])?;
/// # Ok::<(), combcrypt::BatchError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Config {
    max_lanes: usize,
    disabled: u8,
}

impl Config {
    /// The default configuration.
    pub const fn new() -> Self {
        Self { max_lanes: usize::MAX, disabled: 0 }
    }

    /// Advances at most `lanes` messages side by side; 0 counts as 1.
    ///
    /// Fewer lanes finish each group of messages sooner, and the whole batch later.
    pub const fn with_max_lanes(mut self, lanes: usize) -> Self {
        self.max_lanes = if lanes == 0 { 1 } else { lanes };
        self
    }

    /// Leaves a CPU feature unused, along with those that build on it.
    pub const fn disable(mut self, feature: Feature) -> Self {
        self.disabled |= Features::affected_by(feature);
        self
    }

    /// Like [`run`](crate::run), under this configuration.
    pub fn run(&self, jobs: &mut [Job<'_>]) -> Result<(), BatchError> {
        let (mut outcome, mut index) = (Ok(()), 0);
        // One operation finishes many jobs, so most need nothing but this look.
        while let Some(passed) = jobs[index..].iter().position(|job| !job.succeeded()) {
            index += passed;
            complete_first(&mut jobs[index..], self);
            if let Err(error) = jobs[index].conclude() {
                BatchError::record(&mut outcome, index, error);
            }
            index += 1;
        }
        outcome
    }

    #[inline]
    pub(crate) fn features(&self) -> Features {
        Features::detect().without(self.disabled)
    }

    #[inline]
    pub(crate) fn lane_cap(&self) -> usize {
        self.max_lanes
    }
}

impl Default for Config {
    fn default() -> Self {
        Self::new()
    }
}
