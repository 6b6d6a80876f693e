//! The instruments that the checks look through.

pub mod heap;
pub mod pages;
pub mod probe;
pub mod steps;
#[cfg(target_arch = "x86_64")]
pub mod taint;
