//! Arm's mode for data-independent timing (DIT).
//!
//! Only while the mode is on does Arm promise that the instructions used here take the same time
//! for all operands. Apple's cores also stop prefetching from data that looks like a pointer.

/// Runs `work` with the mode on where the CPU has it, and then restores the caller's setting.
#[inline(always)]
pub(crate) fn with_data_independent_timing<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "aarch64")]
    let _until_the_end = arm::SwitchedOn::unless_on();
    work()
}

#[cfg(target_arch = "aarch64")]
mod arm {
    use std::arch::{asm, is_aarch64_feature_detected};

    /// The mode's bit in its register, which every assembler knows as `s3_3_c4_c2_5`.
    const ON: u64 = 1 << 24;

    /// Whether the mode is on, or `None` if the CPU lacks it.
    #[inline(always)]
    pub fn is_on() -> Option<bool> {
        is_aarch64_feature_detected!("dit").then(|| {
            let state: u64;
            // SAFETY: the CPU has the register, and any program may read it.
            unsafe { asm!("mrs {}, s3_3_c4_c2_5", out(reg) state, options(nostack)) };
            state & ON != 0
        })
    }

    /// Switches the mode off again when it is dropped.
    pub struct SwitchedOn(());

    impl SwitchedOn {
        #[inline(always)]
        pub fn unless_on() -> Option<Self> {
            (!is_on()?).then(|| {
                // SAFETY: `is_on` found the register, and the mode changes no result. The barrier
                // keeps later instructions from starting under the old setting.
                unsafe { asm!("msr s3_3_c4_c2_5, {}", "isb", in(reg) ON, options(nostack)) };
                Self(())
            })
        }
    }

    impl Drop for SwitchedOn {
        #[inline(always)]
        fn drop(&mut self) {
            // SAFETY: a value exists only if the CPU has the register.
            unsafe { asm!("msr s3_3_c4_c2_5, xzr", options(nostack)) };
        }
    }
}

#[cfg(all(test, target_arch = "aarch64"))]
#[test]
fn the_mode_is_on_within_a_call_and_as_the_caller_had_it_afterwards() {
    let Some(before) = arm::is_on() else { return eprintln!("SKIPPED: this CPU lacks DIT") };
    with_data_independent_timing(|| {
        assert_eq!(with_data_independent_timing(arm::is_on), Some(true));
        assert_eq!(arm::is_on(), Some(true));
    });
    assert_eq!(arm::is_on(), Some(before));
}
