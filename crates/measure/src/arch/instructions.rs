//! Loops of one instruction, to measure its latency and throughput.

/// An AES round or a carry-less multiplication that this CPU has.
#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    /// As the vendor's manual spells it.
    pub name: &'static str,
    /// Whether it is an AES round.
    pub is_aes: bool,
    /// The 128-bit blocks that it works on.
    pub blocks: usize,
    /// Runs it many times, each waiting for the one before, and returns how many.
    pub chained: fn() -> usize,
    /// Runs it many times in 12 independent chains, and returns how many.
    pub independent: fn() -> usize,
}

/// An [`Instruction`], if the CPU has it. In its `$text`, `\r` is the register of the chain.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! instruction {
    ($present:expr, $name:literal, $is_aes:literal, $blocks:literal, $text:expr, $after:literal) => {
        $present.then_some(Instruction {
            name: $name,
            is_aes: $is_aes,
            blocks: $blocks,
            chained: || instruction!(@run "0,0,0,0,0,0,0,0,0,0,0,0", $text, $after),
            independent: || instruction!(@run "0,1,2,3,4,5,6,7,8,9,10,11", $text, $after),
        })
    };
    (@run $registers:literal, $text:expr, $after:literal) => {{
        for _ in 0..2048 {
            // SAFETY: these functions are handed out only if the CPU has the instruction. It
            // touches no memory, and only vector registers, which are all declared clobbered.
            unsafe {
                std::arch::asm!(
                    concat!(".irp r,", $registers, ",", $registers), $text, ".endr",
                    clobber_abi("C"), options(nomem, nostack),
                );
            }
        }
        // SAFETY: as above; this is nothing or `vzeroupper`, which comes with any wide vector.
        unsafe { std::arch::asm!($after, clobber_abi("C"), options(nomem, nostack)) };
        2048 * 2 * 12
    }};
}

/// The instructions that can be measured here, narrowest first.
#[cfg(target_arch = "x86_64")]
pub fn instructions() -> Vec<Instruction> {
    use std::is_x86_feature_detected as has;
    let (vaes, vpclmul) = (has!("vaes") && has!("avx2"), has!("vpclmulqdq") && has!("avx2"));
    let (vaes512, vpclmul512) = (vaes && has!("avx512f"), vpclmul && has!("avx512f"));
    #[rustfmt::skip]
    let all = [
        instruction!(has!("aes"), "aesenc", true, 1, r"aesenc xmm\r, xmm15", ""),
        instruction!(vaes, "vaesenc", true, 2, r"vaesenc ymm\r, ymm\r, ymm15", "vzeroupper"),
        instruction!(vaes512, "vaesenc", true, 4, r"vaesenc zmm\r, zmm\r, zmm15", "vzeroupper"),
        instruction!(has!("pclmulqdq"), "pclmulqdq", false, 1, r"pclmulqdq xmm\r, xmm15, 0", ""),
        instruction!(vpclmul, "vpclmulqdq", false, 2, r"vpclmulqdq ymm\r, ymm\r, ymm15, 0", "vzeroupper"),
        instruction!(vpclmul512, "vpclmulqdq", false, 4, r"vpclmulqdq zmm\r, zmm\r, zmm15, 0", "vzeroupper"),
    ];
    all.into_iter().flatten().collect()
}

/// The instructions that can be measured here.
#[cfg(target_arch = "aarch64")]
pub fn instructions() -> Vec<Instruction> {
    let aes = std::arch::is_aarch64_feature_detected!("aes");
    #[rustfmt::skip]
    let all = [
        instruction!(aes, "aese + aesmc", true, 1,
            ".arch_extension aes\naese v\\r\\().16b, v15.16b\naesmc v\\r\\().16b, v\\r\\().16b", ""),
        instruction!(aes, "pmull", false, 1,
            ".arch_extension aes\npmull v\\r\\().1q, v\\r\\().1d, v15.1d", ""),
    ];
    all.into_iter().flatten().collect()
}

/// The instructions that can be measured here: none.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
pub fn instructions() -> Vec<Instruction> {
    Vec::new()
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_listed_instruction_runs_on_this_cpu() {
        for instruction in super::instructions() {
            assert_eq!((instruction.chained)(), (instruction.independent)(), "{instruction:?}");
        }
    }
}
