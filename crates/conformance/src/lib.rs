//! What the conformance tests share.

mod backends;
mod files;

use std::io::Write;

pub use backends::{Backend, backends, configs};
pub use files::{cavp_dir, shared_json, shared_vectors};

/// Prints a line that the test harness does not capture.
pub fn announce(line: &str) {
    let line = format!("{line}\n");
    std::io::stderr().write_all(line.as_bytes()).expect("standard error is open");
}

/// Whether a variable is set to anything but the empty string.
pub fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty())
}
