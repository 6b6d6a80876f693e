//! Erases secrets from the heap, the stack and the vector registers.
//!
//! A compiler spills what it likes, so wiping named variables is not enough. Instead each
//! entry point notes how deep its frame reaches ([`stack_floor`]), and its caller zeroes
//! the stack down to there.

/// Overwrites `values` in a way that the compiler must keep.
pub(crate) fn zero<T: Clone>(values: &mut [T], zero: T) {
    values.fill(zero);
    super::hint::keep(values.as_ptr());
}

/// Runs code that names no instruction set, then erases its stack and registers.
///
/// The functions that it calls may together use up to [`CALLEES`] bytes of stack.
#[inline(always)]
pub(crate) fn leaving_no_trace(work: impl FnOnce()) {
    #[inline(never)]
    fn enter(work: impl FnOnce()) -> Floor {
        let floor = stack_floor();
        work();
        floor
    }
    enter(work).below(CALLEES).erase();
}

/// The stack allowed for functions that portable code calls without inlining.
pub(crate) const CALLEES: usize = 2048;

/// The lowest stack address that a finished call may have written to.
#[derive(Clone, Copy)]
#[must_use]
pub(crate) struct Floor(usize);

impl Floor {
    /// Allows for callees that use up to `bytes` of stack.
    #[inline(always)]
    pub fn below(self, bytes: usize) -> Self {
        Self(self.0 - bytes)
    }
}

pub(crate) use target::stack_floor;

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod target {
    use std::arch::asm;

    use super::Floor;

    /// The bottom of the calling function's frame. Call it first in an `#[inline(never)]` function.
    #[inline(always)]
    pub(crate) fn stack_floor() -> Floor {
        /// What a leaf function may use below the stack pointer.
        const RED_ZONE: usize = 128;
        // Naming a local forces the frame to be set up before the pointer is read.
        let local = 0u8;
        let pointer: usize;
        // SAFETY: this only copies the stack pointer.
        unsafe {
            #[cfg(target_arch = "x86_64")]
            asm!("mov {0}, rsp /* {1} */", out(reg) pointer, in(reg) &raw const local);
            #[cfg(target_arch = "aarch64")]
            asm!("mov {0}, sp /* {1} */", out(reg) pointer, in(reg) &raw const local);
        }
        Floor(pointer - RED_ZONE)
    }

    /// Clears the scratch registers, and zeroes the stack downwards in lines of 64 bytes.
    /// The stack pointer moves ahead of the stores, which suits guard pages and signals.
    #[cfg(target_arch = "x86_64")]
    macro_rules! erase {
        ($floor:expr, $clear:expr, $line:expr) => {
            asm!(
                $clear,
                "mov rax, rsp",
                "sub rsp, 64",
                $line,
                "add rsp, 63",
                "and rsp, -64",
                "2:",
                "sub rsp, 64",
                $line,
                "cmp rsp, rcx",
                "ja 2b",
                "mov rsp, rax",
                ".irp r,edx,esi,edi,r8d,r9d,r10d,r11d\n xor \\r, \\r\n .endr",
                in("rcx") $floor,
                out("rax") _,
                clobber_abi("sysv64"),
            )
        };
    }

    #[cfg(target_arch = "x86_64")]
    impl Floor {
        /// Erases what a call left that used no vectors wider than 128 bits.
        #[inline(always)]
        pub fn erase(self) {
            clear_high_registers();
            // SAFETY: only memory below the stack pointer is written, which an `asm!` block
            // without `nostack` owns. The pointer is restored, and the registers are declared.
            unsafe {
                erase!(
                    self.0,
                    ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n xorps xmm\\n, xmm\\n\n .endr",
                    ".irp at,0,16,32,48\n movups [rsp + \\at], xmm0\n .endr"
                );
            }
        }

        /// Erases what a call left that used wider vectors.
        ///
        /// # Safety
        ///
        /// The CPU must have AVX.
        #[inline(always)]
        pub unsafe fn erase_avx(self) {
            clear_high_registers();
            // SAFETY: as in `erase`, and the caller vouches for the instructions.
            unsafe {
                erase!(self.0, "vzeroall", "vmovups [rsp], ymm0\n vmovups [rsp + 32], ymm0");
                asm!("vzeroupper", clobber_abi("sysv64"), options(nostack, nomem));
            }
        }

        /// Like [`erase_avx`](Self::erase_avx), with one store for each line.
        ///
        /// # Safety
        ///
        /// The CPU must have AVX-512.
        #[inline(always)]
        pub unsafe fn erase_avx512(self) {
            clear_high_registers();
            // SAFETY: as in `erase`, and the caller vouches for the instructions.
            unsafe {
                erase!(self.0, "vzeroall", "vmovups [rsp], zmm0");
                asm!("vzeroupper", clobber_abi("sysv64"), options(nostack, nomem));
            }
        }
    }

    /// Clears the vector and mask registers that AVX-512 adds. This asks the CPU and not the
    /// configuration, because the C library's `memcpy` uses them whatever we have disabled.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn clear_high_registers() {
        if is_x86_feature_detected!("avx512vl") {
            // SAFETY: the CPU has the instruction, and the registers are declared.
            unsafe {
                asm!(
                    ".irp n,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31",
                    "vpxord xmm\\n, xmm\\n, xmm\\n",
                    ".endr",
                    ".irp n,0,1,2,3,4,5,6,7\n kxorw k\\n, k\\n, k\\n\n .endr",
                    clobber_abi("sysv64"),
                    options(nostack, nomem),
                );
            }
        }
    }

    #[cfg(target_arch = "aarch64")]
    impl Floor {
        /// Erases what a call left on the stack and in the vector registers.
        #[inline(always)]
        pub fn erase(self) {
            // SAFETY: only memory below the stack pointer is written, which an `asm!` block
            // without `nostack` owns. The pointer is restored, and the registers are declared.
            unsafe {
                asm!(
                    ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31",
                    "movi v\\n\\().16b, #0",
                    ".endr",
                    "mov x1, sp",
                    "2:",
                    "stp q0, q0, [sp, #-64]!",
                    "stp q0, q0, [sp, #32]",
                    "cmp sp, x0",
                    "b.hi 2b",
                    "mov sp, x1",
                    ".irp n,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17",
                    "mov x\\n, xzr",
                    ".endr",
                    in("x0") self.0,
                    out("x1") _,
                    clobber_abi("C"),
                );
                // Other systems reserve this register, so no kernel leaves anything in it there.
                #[cfg(all(target_os = "linux", not(target_env = "ohos")))]
                asm!("mov x18, xzr", clobber_abi("C"), options(nostack, nomem));
            }
        }
    }
}

/// Without assembly, the best that the language offers.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod target {
    use std::hint::black_box;

    use super::Floor;

    #[inline(always)]
    pub(crate) fn stack_floor() -> Floor {
        let local = 0u8;
        Floor(black_box(&raw const local).addr())
    }

    impl Floor {
        #[inline(never)]
        pub fn erase(self) {
            let mut zeros = [0u8; 16 << 10];
            if black_box(&mut zeros).as_ptr().addr() > self.0 {
                self.erase();
            }
            black_box(&zeros);
        }
    }
}
