//! What measuring needs from the CPU and the operating system.

#![allow(unsafe_code)]

mod instructions;

pub use instructions::{Instruction, instructions};

/// No core gets through [`run_nops`] faster.
pub(crate) const LEAST_NOP_CYCLES: f64 = 4096.0;

/// Keeps this thread on the core where it is, on Linux. Elsewhere, or if the system refuses,
/// the thread may move, which costs a few trials.
pub fn pin_thread() {
    #[cfg(target_os = "linux")]
    // SAFETY: zeros are an empty `cpu_set_t`, the core's number is checked to fit in it, and
    // `sched_setaffinity` reads only the size that it is given.
    unsafe {
        let core = libc::sched_getcpu();
        if (0..libc::CPU_SETSIZE).contains(&core) {
            let mut cores: libc::cpu_set_t = std::mem::zeroed();
            libc::CPU_SET(core as usize, &mut cores);
            libc::sched_setaffinity(0, size_of_val(&cores), &cores);
        }
    }
}

/// How often the system has given this thread's core to another, on Linux; elsewhere 0.
pub(crate) fn preemptions() -> u64 {
    #[cfg(target_os = "linux")]
    // SAFETY: zeros are a valid `rusage`, and `getrusage` writes only that struct.
    unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_THREAD, &mut usage);
        usage.ru_nivcsw as u64
    }
    #[cfg(not(target_os = "linux"))]
    0
}

/// Fills the core's front end, which a busy sibling thread would take half of.
pub(crate) fn run_nops() {
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    for _ in 0..1024 {
        // SAFETY: NOPs change nothing.
        unsafe { std::arch::asm!(".rept 64", "nop", ".endr", options(nomem, nostack)) };
    }
}
