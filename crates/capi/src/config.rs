//! The cap on lanes, and CPU features to leave unused.

use combcrypt::{Config, Feature};

/// Every CPU feature, so that only portable code runs.
pub const COMBCRYPT_FEATURE_ALL: u32 = 1;
/// All AES and carry-less multiply instructions.
pub const COMBCRYPT_FEATURE_AES: u32 = 2;
/// AES instructions on 256-bit and 512-bit vectors.
pub const COMBCRYPT_FEATURE_VAES: u32 = 4;
/// All 256-bit and 512-bit vectors.
pub const COMBCRYPT_FEATURE_AVX2: u32 = 8;
/// 512-bit vectors.
pub const COMBCRYPT_FEATURE_AVX512: u32 = 16;
/// The SHA instructions.
pub const COMBCRYPT_FEATURE_SHA: u32 = 32;
/// AVX-512's 52-bit multiplications, which Poly1305 uses.
pub const COMBCRYPT_FEATURE_IFMA: u32 = 64;

/// How to run a call. NULL, like all zeros, uses every lane and all that the CPU offers.
/// Results never depend on it, and a key works under every configuration.
#[repr(C)]
pub struct combcrypt_config {
    /// The most messages that advance side by side, or 0 for no cap.
    pub max_lanes: usize,
    /// COMBCRYPT_FEATURE_* bits to leave unused. Unknown bits are ignored.
    pub disable: u32,
}

const FEATURES: [(u32, Feature); 7] = [
    (COMBCRYPT_FEATURE_AES, Feature::Aes),
    (COMBCRYPT_FEATURE_VAES, Feature::Vaes),
    (COMBCRYPT_FEATURE_AVX2, Feature::Avx2),
    (COMBCRYPT_FEATURE_AVX512, Feature::Avx512),
    (COMBCRYPT_FEATURE_SHA, Feature::Sha),
    (COMBCRYPT_FEATURE_IFMA, Feature::Ifma),
    (COMBCRYPT_FEATURE_ALL, Feature::All),
];

/// # Safety
///
/// `given` is null or readable.
#[inline]
pub(crate) unsafe fn read(given: *const combcrypt_config) -> Config {
    // SAFETY: as the caller vouches.
    let Some(given) = (unsafe { given.as_ref() }) else { return Config::new() };
    let config = match given.max_lanes {
        0 => Config::new(),
        lanes => Config::new().with_max_lanes(lanes),
    };
    let disabled = FEATURES.into_iter().filter(|(bit, _)| given.disable & bit != 0);
    disabled.fold(config, |config, (_, feature)| config.disable(feature))
}
