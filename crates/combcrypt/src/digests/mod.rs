//! MD5 (RFC 1321), SHA-1 and SHA-2 (FIPS 180-4) and HMAC over them (RFC 2104), one message per lane.
//!
//! [`batch`] sorts the jobs and takes up to 32 at a time. A [`Stage`](native::Stage) turns each
//! message and its padding into a task of whole blocks. [`units`] then gives the tasks to the
//! [`Unit`] that finishes them soonest. [`hkdf`] and [`pbkdf2`] build on the same parts.
//! [`sha3`] is built differently, and has a driver of its own.

mod admit;
mod batch;
mod constants;
pub(crate) mod hkdf;
pub(crate) mod hmac;
mod md5;
pub(crate) mod pbkdf2;
mod rounds;
pub(crate) mod sha3;
mod units;

pub(crate) use batch::{begin, digest, mac, update};

use crate::arch::sha::{self as native, ByteOrder, Unit, Work};
use crate::arch::words::WordUnit;
use crate::arch::{Backend, Block, Features};
use crate::batch::Config;
use crate::batch::key::LengthCheck;
use crate::error::require;

/// A compression function with blocks of `B` bytes, and the ways to run it.
pub(crate) struct Core<const B: usize> {
    /// Runs it on word vectors, or for a single lane on ordinary registers.
    words: fn(Features, usize, Work<'_, '_, B>),
    /// The [cost](Unit::cost) of `words` with 1, 2, 4, 8 and 16 lanes, or 0 where no
    /// vector has that many.
    costs: [u32; 5],
    /// Whether `words` runs two vectors side by side, where there are lanes for that.
    paired: bool,
    /// The CPU's own instructions for it.
    instructions: &'static [Unit<B>],
    order: ByteOrder,
    /// How many bytes a unit writes when it stores a chaining value.
    stored_len: usize,
}

impl<const B: usize> Core<B> {
    const fn new<R: rounds::Rounds>(costs: [u32; 5], instructions: &'static [Unit<B>]) -> Self {
        let stored_len = if R::WORDS == 4 { 16 } else { B / 2 };
        Self {
            words: rounds::run::<R, B>,
            costs,
            paired: R::PAIRED,
            instructions,
            order: R::ORDER,
            stored_len,
        }
    }

    /// The unit that a full batch of equal messages runs on.
    pub fn backend(&'static self, config: &Config) -> Backend {
        units::Units::new(self, &config.with_max_lanes(usize::MAX)).best().backend
    }
}

// The costs of 1 and of AVX2's lanes are Zen 3's. The others are estimates.
pub(crate) static MD5: Core<64> = Core::new::<md5::Md5>([300, 0, 0, 700, 480], &[]);
pub(crate) static SHA1: Core<64> = Core::new::<rounds::Sha1>([290, 0, 600, 470, 400], native::SHA1);
pub(crate) static SHA256: Core<64> =
    Core::new::<rounds::Sha256>([650, 0, 1400, 1050, 750], native::SHA256);
pub(crate) static SHA512: Core<128> = Core::new::<rounds::Sha512>([830, 1400, 1210, 1000, 0], &[]);

/// The back end for a single lane in ordinary registers. AVX2 comes with better scalar
/// rotations, and AVX-512 adds none.
#[inline(always)]
fn scalar_unit(features: Features) -> WordUnit {
    WordUnit::best(features.without(Features::AVX512 | Features::BASELINE))
}

/// One hash function.
///
/// Its chaining value is always stored as a digest is, in `B / 2` bytes.
#[derive(Clone, Copy)]
pub(crate) struct Function<const B: usize> {
    core: &'static Core<B>,
    initial: &'static [Block; 4],
    /// The length of a digest.
    pub len: usize,
}

/// Names a [`Function`], so that each has operations of its own.
pub(crate) trait Hash<const B: usize> {
    const FUNCTION: &'static Function<B>;
    const LEN: usize = Self::FUNCTION.len;
    const CHECK_DIGEST_LEN: LengthCheck;
    const CHECK_TAG_LEN: LengthCheck;
}

macro_rules! declare_hashes {
    ($($type:ident: $name:literal, $core:ident<$block:literal>, $len:literal, $initial:ident;)+) => {$(
        pub(crate) struct $type;

        impl Hash<$block> for $type {
            const FUNCTION: &'static Function<$block> =
                &Function { core: &$core, initial: &constants::$initial, len: $len };
            const CHECK_DIGEST_LEN: LengthCheck = |len| {
                const RULE: &str = concat!($name, " takes an output of ", $len, " bytes");
                require!(len == $len, OutputLength, RULE, len)
            };
            const CHECK_TAG_LEN: LengthCheck = |len| {
                const RULE: &str = concat!("HMAC-", $name, " takes a tag of 10 to ", $len, " bytes");
                require!(matches!(len, 10..=$len), TagLength, RULE, len)
            };
        }
    )+};
}

declare_hashes! {
    Md5: "MD5", MD5<64>, 16, MD5_INITIAL;
    Sha1: "SHA-1", SHA1<64>, 20, SHA1_INITIAL;
    Sha224: "SHA-224", SHA256<64>, 28, SHA224_INITIAL;
    Sha256: "SHA-256", SHA256<64>, 32, SHA256_INITIAL;
    Sha384: "SHA-384", SHA512<128>, 48, SHA384_INITIAL;
    Sha512: "SHA-512", SHA512<128>, 64, SHA512_INITIAL;
    Sha512_256: "SHA-512/256", SHA512<128>, 32, SHA512_256_INITIAL;
}
