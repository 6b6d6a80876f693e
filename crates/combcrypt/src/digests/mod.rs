//! SHA-1 and SHA-2 (FIPS 180-4) and HMAC over them (RFC 2104), one message per lane.
//!
//! [`batch`] sorts the jobs and takes them a [`wave`] at a time. A [`layout`] turns each
//! message and its padding into a task of whole blocks. The wave then gives each group of
//! tasks to the [`Unit`] that finishes it soonest.

mod batch;
mod constants;
pub(crate) mod hmac;
mod layout;
mod rounds;
mod wave;

pub(crate) use batch::{begin, digest, mac, update};

use crate::arch::sha::{self as native, Groups, Unit};
use crate::arch::{Backend, Block, Features};
use crate::batch::key::LengthCheck;
use crate::error::require;

/// A compression function with blocks of `B` bytes, and the ways to run it.
pub(crate) struct Core<const B: usize> {
    /// Runs it on word vectors, or for a single lane on ordinary registers.
    words: fn(Features, Groups<'_, '_, B>),
    /// The [cost](Unit::cost) of `words` with 1, 2, 4, 8 and 16 lanes, or 0 where no
    /// vector has that many.
    costs: [u32; 5],
    /// The CPU's own instructions for it.
    instructions: &'static [Unit<B>],
}

impl<const B: usize> Core<B> {
    /// The unit that a full batch of equal messages runs on.
    pub fn backend(&'static self, features: Features) -> Backend {
        wave::Units::new(self, features, usize::MAX).best().backend
    }
}

// The costs of 1 and of AVX2's lanes are Zen 3's. The others are estimates.
pub(crate) static SHA1: Core<64> = Core {
    words: rounds::run::<rounds::Sha1, _>,
    costs: [290, 0, 600, 470, 400],
    instructions: native::SHA1,
};
pub(crate) static SHA256: Core<64> = Core {
    words: rounds::run::<rounds::Sha256, _>,
    costs: [650, 0, 1400, 1050, 750],
    instructions: native::SHA256,
};
pub(crate) static SHA512: Core<128> = Core {
    words: rounds::run::<rounds::Sha512, _>,
    costs: [830, 1400, 1210, 1000, 0],
    instructions: &[],
};

/// One hash function.
///
/// Its chaining value is always stored as a digest is: big-endian, in `B / 2` bytes.
pub(crate) trait Hash<const B: usize> {
    const CORE: &'static Core<B>;
    const INITIAL: &'static [Block; 4];
    /// The length of a digest.
    const LEN: usize;
    const CHECK_DIGEST_LEN: LengthCheck;
    const CHECK_TAG_LEN: LengthCheck;
}

macro_rules! declare_hashes {
    ($($type:ident: $name:literal, $core:ident<$block:literal>, $len:literal, $initial:ident;)+) => {$(
        pub(crate) struct $type;

        impl Hash<$block> for $type {
            const CORE: &'static Core<$block> = &$core;
            const INITIAL: &'static [Block; 4] = &constants::$initial;
            const LEN: usize = $len;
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
    Sha1: "SHA-1", SHA1<64>, 20, SHA1_INITIAL;
    Sha224: "SHA-224", SHA256<64>, 28, SHA224_INITIAL;
    Sha256: "SHA-256", SHA256<64>, 32, SHA256_INITIAL;
    Sha384: "SHA-384", SHA512<128>, 48, SHA384_INITIAL;
    Sha512: "SHA-512", SHA512<128>, 64, SHA512_INITIAL;
}
