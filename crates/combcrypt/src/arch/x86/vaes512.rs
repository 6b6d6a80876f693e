//! VAES and VPCLMULQDQ on 512-bit vectors. The compiler fuses three-way logic into `vpternlog`.

use std::arch::x86_64::*;

use crate::arch::register::entry_point;
use crate::arch::{Block, Bytes, Features, Kernel, Output, Register};

#[derive(Clone, Copy)]
pub(crate) struct Token(pub(super) ());

impl Token {
    #[inline]
    pub fn new(features: Features) -> Option<Self> {
        features
            .has(Features::AES | Features::AVX2 | Features::VAES | Features::AVX512)
            .then_some(Self(()))
    }
}

impl From<Token> for super::vaes256::Token {
    /// This token's features include that one's.
    #[inline]
    fn from(_: Token) -> Self {
        Self(())
    }
}

type Vector = __m512i;

#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Vaes512(Vector);

entry_point!(Vaes512, "aes,pclmulqdq,avx2,bmi1,bmi2,vaes,vpclmulqdq,avx512f,avx512bw,avx512vl");

impl Register for Vaes512 {
    type Token = Token;

    const BLOCKS: usize = 4;
    const ROOMY: bool = true;

    #[inline(always)]
    fn enter<K: Kernel<A>, A, const N: usize>(token: Token, args: A) {
        // SAFETY: the token proves every feature that these need.
        unsafe { K::entry::<N>(token, args).erase_avx512() }
    }

    #[inline(always)]
    fn splat(_: Token, block: Block) -> Self {
        // SAFETY: the token proves the instruction.
        Self(unsafe { _mm512_broadcast_i32x4(block.0) })
    }

    #[inline(always)]
    fn from_fn(_: Token, mut block: impl FnMut(usize) -> Block) -> Self {
        let blocks = [block(0), block(1), block(2), block(3)];
        // SAFETY: the token proves the instructions.
        Self(unsafe {
            let low = _mm256_set_m128i(blocks[1].0, blocks[0].0);
            let high = _mm256_set_m128i(blocks[3].0, blocks[2].0);
            _mm512_inserti64x4::<1>(_mm512_castsi256_si512(low), high)
        })
    }

    #[inline(always)]
    fn block(self, index: usize) -> Block {
        // SAFETY: a register is made only from a token, which proves the instructions.
        Block(unsafe {
            match index {
                0 => _mm512_castsi512_si128(self.0),
                1 => _mm512_extracti32x4_epi32::<1>(self.0),
                2 => _mm512_extracti32x4_epi32::<2>(self.0),
                _ => _mm512_extracti32x4_epi32::<3>(self.0),
            }
        })
    }

    #[inline(always)]
    fn load_transposed<'r>(token: Token, row: impl Fn(usize) -> Bytes<'r>) -> [Self; 4] {
        let (a, b) = (Self::load(token, row(0)).0, Self::load(token, row(1)).0);
        let (c, d) = (Self::load(token, row(2)).0, Self::load(token, row(3)).0);
        // SAFETY: the token proves the instruction.
        unsafe {
            // First the low and the high halves of two rows, then their even and odd blocks.
            let low = (_mm512_shuffle_i64x2::<0x44>(a, b), _mm512_shuffle_i64x2::<0x44>(c, d));
            let high = (_mm512_shuffle_i64x2::<0xee>(a, b), _mm512_shuffle_i64x2::<0xee>(c, d));
            [
                Self(_mm512_shuffle_i64x2::<0x88>(low.0, low.1)),
                Self(_mm512_shuffle_i64x2::<0xdd>(low.0, low.1)),
                Self(_mm512_shuffle_i64x2::<0x88>(high.0, high.1)),
                Self(_mm512_shuffle_i64x2::<0xdd>(high.0, high.1)),
            ]
        }
    }

    const MASKED: bool = true;

    #[inline(always)]
    fn load_masked(_: Token, bytes: Bytes<'_>) -> Self {
        // SAFETY: the token proves the instruction, which reads only the bytes under the mask.
        Self(unsafe { _mm512_maskz_loadu_epi8(first_bytes(bytes.len()), bytes.as_ptr().cast()) })
    }

    #[inline(always)]
    fn store_masked(self, output: Output<'_>) {
        // SAFETY: a register proves the instruction, which writes only the cells under the mask.
        unsafe {
            _mm512_mask_storeu_epi8(output.as_ptr().cast(), first_bytes(output.len()), self.0)
        }
    }

    #[inline(always)]
    fn eq64(self, other: Self) -> Self {
        // SAFETY: a register is made only from a token, which proves the instructions.
        Self(unsafe { _mm512_maskz_set1_epi64(_mm512_cmpeq_epi64_mask(self.0, other.0), -1) })
    }

    super::same_at_every_width! {
        binary: xor = _mm512_xor_si512, and = _mm512_and_si512, or = _mm512_or_si512,
            add32 = _mm512_add_epi32, add64 = _mm512_add_epi64,
            shuffle = _mm512_shuffle_epi8;
        shifts: _mm512_sll_epi64, _mm512_srl_epi64, _mm512_srai_epi32;
        clmul: _mm512_clmulepi64_epi128;
        aes: _mm512_aesenc_epi128, _mm512_aesenclast_epi128, _mm512_aesdec_epi128, _mm512_aesdeclast_epi128;
        register: zmm_reg if "avx512f";
        memory:  _mm512_loadu_si512, _mm512_storeu_si512;
    }
}

/// A mask of the first `count` bytes of a register, or all if it has fewer.
#[inline(always)]
fn first_bytes(count: usize) -> __mmask64 {
    if count < 64 { (1 << count) - 1 } else { u64::MAX }
}
