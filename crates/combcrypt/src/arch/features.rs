//! What the CPU offers, less what the caller or the environment switched off.

use std::sync::OnceLock;

/// A CPU feature that can be switched off.
///
/// The environment variable `COMBCRYPT_DISABLE` does the same from outside, with the
/// names in lower case, separated by commas. It is read once, at first use, and names
/// that it does not know are ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Feature {
    /// All AES and carry-less multiply instructions, at any width.
    Aes,
    /// AES instructions on 256-bit and 512-bit vectors.
    Vaes,
    /// All 256-bit and 512-bit vectors.
    Avx2,
    /// 512-bit vectors.
    Avx512,
    /// The SHA instructions.
    Sha,
    /// Everything: only portable code runs.
    All,
    /// The 52-bit multiplications of AVX-512, which Poly1305 uses.
    Ifma,
}

/// The code that runs a full batch of one [`Family`](crate::Family). For display only: later releases
/// may choose differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Backend {
    /// Such as `portable`, `aesni` or `vaes256`.
    pub name: &'static str,
    /// The most messages that advance side by side.
    pub lanes: usize,
}

/// A set of instruction families that this CPU really has. Tokens are made from it.
///
/// Each flag stands for every extension that code behind it may use, because virtual
/// machines offer odd combinations, such as VAES without AES-NI.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Features(u8);

impl Features {
    /// x86: AES-NI, PCLMULQDQ and SSE up to 4.1. Arm: AES and PMULL.
    pub const AES: u8 = 1;
    /// x86: VAES and VPCLMULQDQ.
    pub const VAES: u8 = 2;
    /// x86: AVX, AVX2, BMI1, BMI2 and SSE up to 4.2.
    pub const AVX2: u8 = 4;
    /// x86: AVX-512 F, BW and VL, with the FMA and F16C that they imply.
    pub const AVX512: u8 = 8;
    /// x86: SHA-NI and SSE up to 4.1. Arm: SHA-1 and SHA-256.
    pub const SHA: u8 = 16;
    /// The vectors that every CPU of its architecture has: SSE2 or NEON.
    pub const BASELINE: u8 = 32;
    /// x86: AVX-512 IFMA.
    pub const IFMA: u8 = 64;

    #[inline]
    pub fn detect() -> Self {
        static DETECTED: OnceLock<Features> = OnceLock::new();
        *DETECTED.get_or_init(|| Self(offered()).without(disabled_by_environment()))
    }

    #[inline]
    pub fn without(self, flags: u8) -> Self {
        Self(self.0 & !flags)
    }

    #[inline]
    pub fn has(self, flags: u8) -> bool {
        self.0 & flags == flags
    }

    /// The flags that go when `feature` is switched off.
    pub const fn affected_by(feature: Feature) -> u8 {
        match feature {
            Feature::Aes => Self::AES | Self::VAES,
            Feature::Vaes => Self::VAES,
            Feature::Avx2 => Self::AVX2 | Self::AVX512 | Self::VAES | Self::IFMA,
            Feature::Avx512 => Self::AVX512 | Self::IFMA,
            Feature::Sha => Self::SHA,
            Feature::Ifma => Self::IFMA,
            Feature::All => u8::MAX,
        }
    }

    /// The flags that a comma-separated list of feature names switches off.
    fn named(list: &[u8]) -> u8 {
        let known = [
            ("aes", Feature::Aes),
            ("vaes", Feature::Vaes),
            ("avx2", Feature::Avx2),
            ("avx512", Feature::Avx512),
            ("sha", Feature::Sha),
            ("ifma", Feature::Ifma),
            ("all", Feature::All),
        ];
        let words = || list.split(|&byte| byte == b',').map(<[u8]>::trim_ascii);
        let listed = |name: &str| words().any(|word| word.eq_ignore_ascii_case(name.as_bytes()));
        let named = known.into_iter().filter(|(name, _)| listed(name));
        named.fold(0, |flags, (_, feature)| flags | Self::affected_by(feature))
    }
}

/// Reads `COMBCRYPT_DISABLE` where it lies. The standard library would copy it to the heap,
/// and abort if there were no memory.
#[cfg(unix)]
fn disabled_by_environment() -> u8 {
    use std::ffi::{CStr, c_char};
    unsafe extern "C" {
        fn getenv(name: *const c_char) -> *const c_char;
    }
    // SAFETY: `getenv` returns null or a C string, which lasts until the environment changes.
    // Whoever changes it must see to it that no other thread is reading it.
    unsafe {
        let list = getenv(c"COMBCRYPT_DISABLE".as_ptr());
        if list.is_null() { 0 } else { Features::named(CStr::from_ptr(list).to_bytes()) }
    }
}

#[cfg(not(unix))]
fn disabled_by_environment() -> u8 {
    std::env::var_os("COMBCRYPT_DISABLE").map_or(0, |list| Features::named(list.as_encoded_bytes()))
}

fn flag(flag: u8, present: bool) -> u8 {
    if present { flag } else { 0 }
}

#[cfg(target_arch = "x86_64")]
fn offered() -> u8 {
    macro_rules! has {
        ($($name:tt),+) => { $(std::arch::is_x86_feature_detected!($name))&&+ };
    }
    let sse4 = has!("sse3", "ssse3", "sse4.1");
    let avx2 = sse4 && has!("sse4.2", "avx", "avx2", "bmi1", "bmi2");
    flag(Features::AES, sse4 && has!("aes", "pclmulqdq"))
        | flag(Features::VAES, has!("vaes", "vpclmulqdq"))
        | flag(Features::AVX2, avx2)
        | flag(Features::AVX512, avx2 && has!("fma", "f16c", "avx512f", "avx512bw", "avx512vl"))
        | flag(Features::SHA, sse4 && has!("sha"))
        | flag(Features::IFMA, has!("avx512ifma"))
        | Features::BASELINE
}

#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
fn offered() -> u8 {
    use std::arch::is_aarch64_feature_detected as has;
    flag(Features::AES, has!("aes") && has!("pmull"))
        | flag(Features::SHA, has!("sha2"))
        | flag(Features::BASELINE, has!("neon"))
}

#[cfg(not(any(target_arch = "x86_64", all(target_arch = "aarch64", target_endian = "little"))))]
fn offered() -> u8 {
    flag(Features::BASELINE, false)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_disable_list_allows_spaces_case_and_nothing_at_all() {
        assert_eq!(Features::named(b""), 0);
        assert_eq!(Features::named(b"sse9,,"), 0);
        assert_eq!(Features::named(b" SHA , vaes"), Features::SHA | Features::VAES);
        assert!(!Features(!0).without(Features::named(b"all")).has(Features::BASELINE));
    }

    /// No emulator at hand offers VAES in odd company. Choosing runs no vector instruction.
    #[cfg(target_arch = "x86_64")]
    #[test]
    fn a_back_end_is_chosen_only_with_every_feature_that_it_uses() {
        use crate::arch::{AesUnit, words::Ifma, words::WordUnit};
        for flags in 0..128 {
            let [aes, vaes, avx2, avx512] =
                [Features::AES, Features::VAES, Features::AVX2, Features::AVX512]
                    .map(|flag| flags & flag != 0);
            let for_aes = match (aes, vaes && avx2, avx512) {
                (false, ..) => "portable",
                (true, false, _) => "aesni",
                (true, true, false) => "vaes256",
                (true, true, true) => "vaes512",
            };
            let for_words = match (avx2, avx512) {
                (false, _) => "portable",
                (true, false) => "avx2",
                (true, true) => "avx512",
            };
            let ifma = avx2 && avx512 && flags & Features::IFMA != 0;
            assert_eq!(Ifma::new(Features(flags)).is_some(), ifma, "{flags:#b}");
            assert_eq!(AesUnit::best(Features(flags)).backend().name, for_aes, "{flags:#b}");
            assert_eq!(
                WordUnit::best(Features(flags)).backend::<u32>().name,
                for_words,
                "{flags:#b}"
            );
        }
    }
}
