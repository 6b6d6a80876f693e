//! The layout of steps in memory, which the checker shares with its plugin for qemu.

/// The system call that lends a [`Log`] to the plugin. Linux has none of this number.
pub const LEND: i64 = 0x7ace;

#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub struct Step {
    pub instruction: u64,
    /// The address that the instruction accesses, or a checksum of several.
    pub addresses: u64,
}

/// A vector of steps, taken apart.
#[repr(C)]
pub struct Log {
    /// The address of the first step, as the emulated program sees it.
    pub steps: u64,
    pub len: usize,
    pub capacity: usize,
}
