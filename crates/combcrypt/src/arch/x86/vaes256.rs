//! VAES and VPCLMULQDQ on 256-bit vectors.

use std::arch::x86_64::*;

use crate::arch::register::entry_point;
use crate::arch::{Block, Bytes, Features, Kernel, Register};

#[derive(Clone, Copy)]
pub(crate) struct Token(pub(super) ());

impl Token {
    #[inline]
    pub fn new(features: Features) -> Option<Self> {
        features.has(Features::AES | Features::AVX2 | Features::VAES).then_some(Self(()))
    }
}

impl From<Token> for super::aesni::Token {
    /// This token's features include that one's.
    #[inline]
    fn from(_: Token) -> Self {
        Self(())
    }
}

type Vector = __m256i;

#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Vaes256(Vector);

entry_point!(Vaes256, "aes,pclmulqdq,avx2,bmi1,bmi2,vaes,vpclmulqdq");

impl Register for Vaes256 {
    type Token = Token;

    const BLOCKS: usize = 2;

    #[inline(always)]
    fn enter<K: Kernel<A>, A, const N: usize>(token: Token, args: A) {
        // SAFETY: the token proves every feature that these need.
        unsafe { K::entry::<N>(token, args).erase_avx() }
    }

    #[inline(always)]
    fn splat(_: Token, block: Block) -> Self {
        // SAFETY: the token proves the instruction.
        Self(unsafe { _mm256_broadcastsi128_si256(block.0) })
    }

    #[inline(always)]
    fn from_fn(_: Token, mut block: impl FnMut(usize) -> Block) -> Self {
        let (low, high) = (block(0), block(1));
        // SAFETY: the token proves the instruction.
        Self(unsafe { _mm256_set_m128i(high.0, low.0) })
    }

    #[inline(always)]
    fn block(self, index: usize) -> Block {
        // SAFETY: a register is made only from a token, which proves the instructions.
        Block(unsafe {
            match index {
                0 => _mm256_castsi256_si128(self.0),
                _ => _mm256_extracti128_si256::<1>(self.0),
            }
        })
    }

    #[inline(always)]
    fn load_transposed<'r>(token: Token, row: impl Fn(usize) -> Bytes<'r>) -> [Self; 4] {
        // Pinned, or the compiler would go back to twice as many narrow loads.
        let (a, b) = (Self::load(token, row(0)).pin().0, Self::load(token, row(1)).pin().0);
        // SAFETY: the token proves the instruction.
        let (first, second) = unsafe {
            (_mm256_permute2x128_si256::<0x20>(a, b), _mm256_permute2x128_si256::<0x31>(a, b))
        };
        [Self(first).pin(), Self(second).pin(), Self(a), Self(b)]
    }

    super::same_at_every_width! {
        binary: xor = _mm256_xor_si256, and = _mm256_and_si256, or = _mm256_or_si256,
            add32 = _mm256_add_epi32, add64 = _mm256_add_epi64,
            eq64 = _mm256_cmpeq_epi64, shuffle = _mm256_shuffle_epi8;
        shifts: _mm256_sll_epi64, _mm256_srl_epi64, _mm256_srai_epi32;
        clmul: _mm256_clmulepi64_epi128;
        aes: _mm256_aesenc_epi128, _mm256_aesenclast_epi128, _mm256_aesdec_epi128, _mm256_aesdeclast_epi128;
        register: ymm_reg if "avx";
        memory:  _mm256_loadu_si256, _mm256_storeu_si256;
    }
}
