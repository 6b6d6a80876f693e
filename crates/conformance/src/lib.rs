//! What the conformance tests, the machine checks and the fuzz targets share.
//!
//! A [`Case`] is a message with its answer, for any algorithm of the catalog. A [`Trial`]
//! is one way to run it, and [`check_batch`] runs trials together on one [`Backend`].
//! The module [`ways`] runs cases on every back end, in each direction and layout.

mod backends;
mod case;
mod choice;
mod files;
mod pieces;
pub mod segments;
pub mod sizes;
mod trial;
pub mod ways;

use std::io::Write;

pub use backends::{Backend, backends, backends_of, configs};
pub use case::{Case, Form, expand_all, random_bytes};
pub use choice::{one_of_each_mode, rng_for};
pub use files::{cavp_dir, shared_json, shared_vectors};
pub use pieces::{Stream, can_be_cut, check_pieces, has_streams, run_pieces};
pub use trial::{Layout, Misaligned, Staged, Trial, check_batch, run_jobs, verify_all};

/// Prints a line that the test harness does not capture.
pub fn announce(line: &str) {
    let line = format!("{line}\n");
    std::io::stderr().write_all(line.as_bytes()).expect("standard error is open");
}

/// Whether a variable is set to anything but the empty string.
pub fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty())
}

/// Whether a slow emulator asks for a short run.
pub fn hurried() -> bool {
    is_set("COMBCRYPT_BEST_ONLY")
}
