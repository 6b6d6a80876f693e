//! Chooses an AES back end, and the width at which it runs a kernel.

#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
use super::armv8::{self, Armv8};
use super::portable::Portable;
#[cfg(target_arch = "x86_64")]
use super::x86::{aesni, aesni::Aesni, vaes256, vaes256::Vaes256, vaes512, vaes512::Vaes512};
use super::{Features, Kernel, Register, Width};
use crate::arch::Backend;

/// The most messages that share the lanes.
pub(crate) const GROUP_LANES: usize = 32;

/// The most blocks of one message that [`AesUnit::along`] gives a kernel. Tables in keys have this size.
pub(crate) const ALONG_LANES: usize = 16;

/// A back end that this CPU can run.
#[derive(Clone, Copy)]
pub(crate) enum AesUnit {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Aesni(aesni::Token),
    #[cfg(target_arch = "x86_64")]
    Vaes256(vaes256::Token),
    #[cfg(target_arch = "x86_64")]
    Vaes512(vaes512::Token),
    #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
    Armv8(armv8::Token),
}

impl AesUnit {
    #[inline]
    pub fn best(features: Features) -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(token) = vaes512::Token::new(features) {
            return Self::Vaes512(token);
        } else if let Some(token) = vaes256::Token::new(features) {
            return Self::Vaes256(token);
        } else if let Some(token) = aesni::Token::new(features) {
            return Self::Aesni(token);
        }
        #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
        if let Some(token) = armv8::Token::new(features) {
            return Self::Armv8(token);
        }
        let _ = features;
        Self::Portable
    }

    pub fn backend(self) -> Backend {
        let name = match self {
            Self::Portable => "portable",
            #[cfg(target_arch = "x86_64")]
            Self::Aesni(_) => "aesni",
            #[cfg(target_arch = "x86_64")]
            Self::Vaes256(_) => "vaes256",
            #[cfg(target_arch = "x86_64")]
            Self::Vaes512(_) => "vaes512",
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            Self::Armv8(_) => "armv8",
        };
        Backend { name, lanes: self.lanes(Width::Narrowing) }
    }

    /// The most lanes that a kernel of this width gets.
    #[inline]
    pub fn lanes(self, width: Width) -> usize {
        let registers = if width == Width::Half { 4 } else { 8 };
        match self {
            Self::Portable => 4,
            #[cfg(target_arch = "x86_64")]
            Self::Aesni(_) => registers,
            #[cfg(target_arch = "x86_64")]
            Self::Vaes256(_) => 2 * registers,
            #[cfg(target_arch = "x86_64")]
            Self::Vaes512(_) => 4 * if width == Width::Narrowing { 8 } else { 4 },
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            Self::Armv8(_) => registers,
        }
    }

    /// Runs a kernel on the fewest registers that have `lanes` lanes, which must not exceed
    /// what [`lanes`](Self::lanes) offers.
    #[inline(always)]
    pub fn across<K: Kernel<A>, A>(self, lanes: usize, args: A) {
        match self {
            Self::Portable => Portable::enter::<K, A, 1>((), args),
            #[cfg(target_arch = "x86_64")]
            Self::Aesni(token) if lanes > 1 => narrow_or_wide::<Aesni, K, A>(token, lanes, args),
            #[cfg(target_arch = "x86_64")]
            Self::Aesni(token) => Aesni::enter::<K, A, 1>(token, args),
            #[cfg(target_arch = "x86_64")]
            Self::Vaes256(token) => vaes256_or_lone::<K, A>(token, lanes, args),
            #[cfg(target_arch = "x86_64")]
            Self::Vaes512(token) if lanes > 8 => {
                if const { matches!(K::WIDTH, Width::Narrowing) } && lanes > 16 {
                    Vaes512::enter::<K, A, 8>(token, args);
                } else {
                    Vaes512::enter::<K, A, 4>(token, args);
                }
            }
            #[cfg(target_arch = "x86_64")]
            Self::Vaes512(token) => vaes256_or_lone::<K, A>(token.into(), lanes, args),
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            Self::Armv8(token) if lanes > 1 => narrow_or_wide::<Armv8, K, A>(token, lanes, args),
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            Self::Armv8(token) => Armv8::enter::<K, A, 1>(token, args),
        }
    }

    /// Runs a kernel at the width that keeps one message's independent blocks flowing:
    /// 4, 8 or 16 blocks. On [`ROOMY`](Register::ROOMY) registers a kernel may take twice that.
    #[inline(always)]
    pub fn along<K: Kernel<A>, A>(self, args: A) {
        match self {
            Self::Portable => Portable::enter::<K, A, 1>((), args),
            #[cfg(target_arch = "x86_64")]
            Self::Aesni(token) => Aesni::enter::<K, A, 8>(token, args),
            #[cfg(target_arch = "x86_64")]
            Self::Vaes256(token) => Vaes256::enter::<K, A, 8>(token, args),
            #[cfg(target_arch = "x86_64")]
            Self::Vaes512(token) => Vaes512::enter::<K, A, 4>(token, args),
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            Self::Armv8(token) => Armv8::enter::<K, A, 8>(token, args),
        }
    }
}

#[inline(always)]
#[expect(clippy::if_same_then_else, reason = "a constant branch leaves the other width uncompiled")]
fn narrow_or_wide<R: Register, K: Kernel<A>, A>(token: R::Token, lanes: usize, args: A) {
    if const { matches!(K::WIDTH, Width::Half) } {
        R::enter::<K, A, 4>(token, args);
    } else if const { matches!(K::WIDTH, Width::Full) } {
        R::enter::<K, A, 8>(token, args);
    } else if lanes > 4 * R::BLOCKS {
        R::enter::<K, A, 8>(token, args);
    } else {
        R::enter::<K, A, 4>(token, args);
    }
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn vaes256_or_lone<K: Kernel<A>, A>(token: vaes256::Token, lanes: usize, args: A) {
    match lanes {
        1 => Aesni::enter::<K, A, 1>(token.into(), args),
        _ => narrow_or_wide::<Vaes256, K, A>(token, lanes, args),
    }
}
