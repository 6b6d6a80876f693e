//! Times combcrypt in core cycles, on machines that have no cycle counter and are shared.
//!
//! A [`Workload`] says how long messages are. [`Traffic`] lays batches of them out in memory
//! for one algorithm, an [`Engine`] processes them, and [`compare`] times several in turn.

#![warn(missing_docs)]

pub mod arch;
#[cfg(feature = "library")]
mod engine;
#[cfg(feature = "command")]
pub mod speed;
#[cfg(feature = "library")]
mod traffic;
mod trials;
mod workload;

#[cfg(feature = "library")]
pub use engine::{Calls, Combcrypt, Engine, Runner};
#[cfg(feature = "library")]
pub use traffic::{Batch, Keys, Sizes, Traffic};
pub use trials::{Cost, Sample, Subject, compare};
pub use workload::Workload;
