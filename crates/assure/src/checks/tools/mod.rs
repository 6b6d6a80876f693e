//! The instruments that the checks look through.

pub mod heap;
pub mod pages;
pub mod probe;
pub mod taint;
