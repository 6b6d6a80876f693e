//! Chooses a back end for word vectors, and enters it.

#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
use super::neon;
use super::{CipherWords, Portable, ProductWords, Word, Words};
#[cfg(target_arch = "x86_64")]
use super::{avx2, avx512};
use crate::arch::{Backend, Features};

/// Work that is written once and compiled for every back end.
///
/// `Self` only names the work, and `A` carries its arguments.
pub(crate) trait WordKernel<A> {
    /// Must be `#[inline(always)]`. It may use [`Scalar`](super::Scalar) too, which then
    /// gains the back end's scalar instructions.
    fn run<T: WordToken>(token: T, args: A);
}

/// Proof that the CPU has a back end's instructions.
pub(crate) trait WordToken: Copy {
    type U32: CipherWords<Token = Self>;
    type U64: ProductWords<Token = Self>;

    /// Runs a kernel with the instructions enabled, then wipes its stack and registers.
    fn enter<K: WordKernel<A>, A>(self, args: A);
}

/// Declares a back end's entry point: a trait method, for the same reason as with AES.
macro_rules! entry_point {
    ($token:ty $(, $features:literal)?) => {
        trait Entry<A>: WordKernel<A> {
            /// # Safety
            ///
            /// The CPU must have the enabled features, which the token proves.
            $(#[target_feature(enable = $features)])?
            #[inline(never)]
            unsafe fn entry(token: $token, args: A) -> $crate::arch::wipe::Floor {
                let floor = $crate::arch::wipe::stack_floor();
                Self::run(token, args);
                floor
            }
        }

        impl<A, K: WordKernel<A>> Entry<A> for K {}
    };
}

pub(super) use entry_point;

/// A back end that this CPU can run.
#[derive(Clone, Copy)]
pub(crate) enum WordUnit {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Token),
    #[cfg(target_arch = "x86_64")]
    Avx512(avx512::Token),
    #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
    Neon(neon::Token),
}

impl WordUnit {
    #[inline]
    pub fn best(features: Features) -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(token) = avx512::Token::new(features) {
            return Self::Avx512(token);
        } else if let Some(token) = avx2::Token::new(features) {
            return Self::Avx2(token);
        }
        #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
        if let Some(token) = neon::Token::new(features) {
            return Self::Neon(token);
        }
        let _ = features;
        Self::Portable
    }

    /// The name, and the lanes in a vector of `W`.
    #[inline]
    pub fn backend<W: Word>(self) -> Backend {
        let (name, lanes) = match self {
            Self::Portable => ("portable", W::Vector::<Portable>::LANES),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => ("avx2", W::Vector::<avx2::Token>::LANES),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => ("avx512", W::Vector::<avx512::Token>::LANES),
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            Self::Neon(_) => ("neon", W::Vector::<neon::Token>::LANES),
        };
        Backend { name, lanes }
    }

    #[inline(always)]
    pub fn run<K: WordKernel<A>, A>(self, args: A) {
        match self {
            Self::Portable => Portable.enter::<K, A>(args),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(token) => token.enter::<K, A>(args),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(token) => token.enter::<K, A>(args),
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            Self::Neon(token) => token.enter::<K, A>(args),
        }
    }
}
