//! The three x86-64 AES back ends. They have the same instructions at three widths.

pub(super) mod aesni;
pub(super) mod vaes256;
pub(super) mod vaes512;

/// Declares the [`Register`](super::Register) methods that differ between widths only in
/// the names of their intrinsics.
macro_rules! same_at_every_width {
    (
        binary: $($method:ident = $binary:ident),+;
        shifts: $shl:ident, $shr:ident, $sar:ident;
        clmul: $clmul:ident;
        aes: $enc:ident, $enc_last:ident, $dec:ident, $dec_last:ident;
        register: $class:ident if $feature:literal;
        memory: $load:ident, $store:ident;
    ) => {
        const WHITENS_FIRST: bool = true;

        #[inline(always)]
        fn token(self) -> Token {
            Token(())
        }

        #[inline(always)]
        fn load(_: Token, bytes: $crate::arch::Bytes<'_>) -> Self {
            // SAFETY: the token proves the instruction, and `slice` that the bytes exist.
            Self(unsafe { $load(bytes.slice(0, size_of::<Self>()).as_ptr().cast()) })
        }

        #[inline(always)]
        fn store(self, output: $crate::arch::Output<'_>) {
            // SAFETY: a register proves the instruction, and `slice` that the cells exist.
            unsafe { $store(output.slice(0, size_of::<Self>()).as_ptr().cast(), self.0) }
        }

        $(
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                // SAFETY: a register is made only from a token, which proves the instruction.
                Self(unsafe { $binary(self.0, other.0) })
            }
        )+

        #[inline(always)]
        fn pin(self) -> Self {
            #[inline]
            #[target_feature(enable = $feature)]
            #[cfg_attr(memory_sanitizer, allow(unused_mut))]
            fn hide(mut x: Vector) -> Vector {
                // MemorySanitizer would take this for a use of the secret.
                #[cfg(not(memory_sanitizer))]
                // SAFETY: the template is empty.
                unsafe { std::arch::asm!("/* {0} */", inout($class) x, options(nomem, nostack, preserves_flags)) };
                x
            }
            // SAFETY: a register is made only from a token, which proves the feature.
            Self(unsafe { hide(self.0) })
        }

        #[inline(always)]
        fn shl64(self, bits: u32) -> Self {
            // SAFETY: a register is made only from a token, which proves the instructions.
            Self(unsafe { $shl(self.0, _mm_cvtsi32_si128(bits as i32)) })
        }

        #[inline(always)]
        fn shr64(self, bits: u32) -> Self {
            // SAFETY: a register is made only from a token, which proves the instructions.
            Self(unsafe { $shr(self.0, _mm_cvtsi32_si128(bits as i32)) })
        }

        #[inline(always)]
        fn sign32(self) -> Self {
            // SAFETY: a register is made only from a token, which proves the instruction.
            Self(unsafe { $sar::<31>(self.0) })
        }

        #[inline(always)]
        fn clmul(self, high: bool, other: Self, other_high: bool) -> Self {
            // SAFETY: a register is made only from a token, which proves the instruction.
            Self(unsafe {
                match (high, other_high) {
                    (false, false) => $clmul::<0x00>(self.0, other.0),
                    (true, false) => $clmul::<0x01>(self.0, other.0),
                    (false, true) => $clmul::<0x10>(self.0, other.0),
                    (true, true) => $clmul::<0x11>(self.0, other.0),
                }
            })
        }

        #[inline(always)]
        fn sub_shift(self) -> Self {
            // SAFETY: a register is made only from a token, which proves the instruction.
            Self(unsafe { $enc_last(self.0, self.xor(self).0) })
        }

        /// A decryption round undoes `sub_shift` before it unmixes the columns.
        #[inline(always)]
        fn inv_mix(self) -> Self {
            // SAFETY: a register is made only from a token, which proves the instruction.
            Self(unsafe { $dec(self.sub_shift().0, self.xor(self).0) })
        }

        #[inline(always)]
        fn cipher<C: $crate::arch::Call, const N: usize, const M: usize>(
            mut sets: [[Self; N]; M],
            rounds: usize,
            key: impl Fn(usize, usize) -> Self,
            between: impl FnMut(&mut [[Self; N]; M], usize),
            addend: impl Fn(usize, usize) -> Option<Self>,
        ) -> [[Self; N]; M] {
            use $crate::arch::register::{LAST_SLOT, each_register, middle_rounds};
            if const { !C::WHITENED } {
                each_register!(sets, key(0), |x, k| x.xor(k));
            }
            middle_rounds::<C, 0, _>(
                &mut sets,
                rounds,
                #[inline(always)]
                |sets, slot| {
                    // SAFETY: a register is made only from a token, which proves the instructions.
                    each_register!(sets, key(slot), |x, k| unsafe {
                        Self(if const { C::INVERSE } { $dec(x.0, k.0) } else { $enc(x.0, k.0) })
                    });
                },
                between,
            );
            // SAFETY: a register is made only from a token, which proves the instructions.
            each_register!(sets, key(LAST_SLOT) or addend, |x, k| unsafe {
                Self(if const { C::INVERSE } { $dec_last(x.0, k.0) } else { $enc_last(x.0, k.0) })
            });
            sets
        }
    };
}

use same_at_every_width;
