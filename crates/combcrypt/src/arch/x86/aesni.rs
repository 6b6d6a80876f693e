//! AES-NI and PCLMULQDQ on 128-bit vectors. It needs no AVX, so it runs from Westmere on.

use std::arch::x86_64::*;

use crate::arch::register::entry_point;
use crate::arch::{Block, Features, Kernel, Register};

#[derive(Clone, Copy)]
pub(crate) struct Token(pub(super) ());

impl Token {
    #[inline]
    pub fn new(features: Features) -> Option<Self> {
        features.has(Features::AES).then_some(Self(()))
    }
}

type Vector = __m128i;

#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Aesni(Vector);

entry_point!(Aesni, "aes,pclmulqdq,sse4.1");

impl Register for Aesni {
    type Token = Token;

    const BLOCKS: usize = 1;

    #[inline(always)]
    fn enter<K: Kernel<A>, A, const N: usize>(token: Token, args: A) {
        // SAFETY: the token proves every feature that these need.
        unsafe { K::entry::<N>(token, args).erase() }
    }

    #[inline(always)]
    fn splat(_: Token, block: Block) -> Self {
        Self(block.0)
    }

    #[inline(always)]
    fn from_fn(_: Token, mut block: impl FnMut(usize) -> Block) -> Self {
        Self(block(0).0)
    }

    #[inline(always)]
    fn block(self, _: usize) -> Block {
        Block(self.0)
    }

    super::same_at_every_width! {
        binary: xor = _mm_xor_si128, and = _mm_and_si128, or = _mm_or_si128,
            add32 = _mm_add_epi32, add64 = _mm_add_epi64,
            eq64 = _mm_cmpeq_epi64, shuffle = _mm_shuffle_epi8;
        shifts: _mm_sll_epi64, _mm_srl_epi64, _mm_srai_epi32;
        clmul: _mm_clmulepi64_si128;
        aes: _mm_aesenc_si128, _mm_aesenclast_si128, _mm_aesdec_si128, _mm_aesdeclast_si128;
        register: xmm_reg if "sse2";
        memory:  _mm_loadu_si128, _mm_storeu_si128;
    }
}
