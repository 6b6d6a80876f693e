//! The vector that modes compute with: one block per lane, at any width.

use std::mem::MaybeUninit;
use std::ops::{BitAnd, BitOr, BitXor, BitXorAssign};

use super::{ALONG_LANES, Block, Bytes, Output, Register, hint, repeat};

/// `N` registers of blocks. [`Register`] describes the lane-wise operations.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Blocks<R, const N: usize>(pub(super) [R; N]);

/// Lifts operations from one register to all of them.
macro_rules! lanewise {
    ($($vis:vis fn $name:ident = $op:ident($($other:ident)? $(; $scalar:ident: $type:ty)?);)+) => {$(
        #[cfg_attr(not(debug_assertions), inline(always))]
        $vis fn $name(mut self $(, $other: Self)? $(, $scalar: $type)?) -> Self {
            unroll!(n < N => {
                self.0[n] = self.0[n].$op($($other.0[n])? $($scalar)?);
            });
            self
        }
    )+};
}

impl<R: Register, const N: usize> Blocks<R, N> {
    pub const LANES: usize = R::BLOCKS * N;
    pub const BYTES: usize = 16 * Self::LANES;

    #[inline(always)]
    pub fn token(self) -> R::Token {
        self.0[0].token()
    }

    /// The same block in every lane.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn splat(token: R::Token, block: Block) -> Self {
        Self(repeat(R::splat(token, block)))
    }

    /// The same little-endian number in every lane.
    #[inline(always)]
    pub fn constant(self, value: u128) -> Self {
        Self::splat(self.token(), Block::from_le(value))
    }

    /// `block(lane)` in each lane. The call is unrolled, so keep it to a load or so.
    #[inline(always)]
    pub fn from_fn(token: R::Token, mut block: impl FnMut(usize) -> Block) -> Self {
        let mut all = Self::splat(token, Block::ZERO);
        unroll!(n < N => {
            all.0[n] = R::from_fn(token, #[inline(always)] |i| block(n * R::BLOCKS + i));
        });
        all
    }

    /// `K` vectors with `blocks(item)` in each lane. Lanes left over are meaningless.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn gather<T, const K: usize>(
        token: R::Token,
        items: &[T],
        mut blocks: impl FnMut(&T) -> [Block; K],
    ) -> [Self; K] {
        assert!(!items.is_empty() && items.len() <= Self::LANES);
        if const { Self::LANES == 1 } {
            let mut vectors = repeat(Self::splat(token, Block::ZERO));
            let blocks = blocks(&items[0]);
            unroll!(k < K => {
                vectors[k] = Self::splat(token, blocks[k]);
            });
            return vectors;
        }
        let mut vectors = MaybeUninit::<[Self; K]>::uninit();
        // With its bound hidden, this loop stays small.
        for n in 0..hint::hide(N) {
            let mut lanes = repeat::<[Block; K], 4>(repeat(Block::ZERO));
            let item = |i: usize| &items[(n * R::BLOCKS + i).min(items.len() - 1)];
            let views = if const { R::BLOCKS < 4 } {
                unroll!(i < R::BLOCKS => {
                    lanes[i] = blocks(item(i));
                });
                [&lanes; 2]
            } else {
                // Four copies of `blocks` would be slow to compile. See `reload` for the two views.
                for i in 0..hint::hide(4) {
                    lanes[i % 4] = blocks(item(i));
                }
                [&lanes, hint::opaque(&lanes)]
            };
            unroll!(k < K => {
                // A whole register is stored, since a load cannot take its value from two stores.
                let register = R::from_fn(token, |i| views[i % 2][i][k]).pin();
                // SAFETY: the vectors are `K` rows of `N` registers.
                unsafe { vectors.as_mut_ptr().cast::<R>().add(k * N + n).write(register) }
            });
        }
        // SAFETY: the loop wrote every register.
        unsafe { vectors.assume_init() }
    }

    /// Calls `each(lane, block)` for every lane. The call is unrolled too.
    #[inline(always)]
    pub fn for_each(self, mut each: impl FnMut(usize, Block)) {
        unroll!(n < N => {
            unroll!(i < R::BLOCKS => {
                each(n * R::BLOCKS + i, self.0[n].block(i));
            });
        });
    }

    /// The block in lane 0.
    #[inline(always)]
    pub fn first(self) -> Block {
        self.0[0].block(0)
    }

    /// The block in a lane, which should be a constant.
    #[inline(always)]
    pub fn lane(self, lane: usize) -> Block {
        self.0[lane / R::BLOCKS].block(lane % R::BLOCKS)
    }

    /// Moves each block up a lane, and puts `first` in lane 0.
    #[inline(always)]
    pub fn shift_lanes(self, first: Block) -> Self {
        let mut blocks = [first; ALONG_LANES + 1];
        self.for_each(|lane, block| blocks[lane + 1] = block);
        Self::from_fn(self.token(), |lane| blocks[lane])
    }

    /// The lanes as blocks in memory.
    #[inline(always)]
    pub fn as_blocks(&self) -> &[Block] {
        const { assert!(size_of::<R>() == 16 * R::BLOCKS && align_of::<R>() >= align_of::<Block>()) };
        // SAFETY: every register is its blocks in order, as plain bytes, with the size
        // and alignment checked above.
        unsafe { std::slice::from_raw_parts(self.0.as_ptr().cast(), Self::LANES) }
    }

    #[inline(always)]
    pub fn as_blocks_mut(&mut self) -> &mut [Block] {
        let lanes = self.as_blocks().len();
        // SAFETY: as in `as_blocks`, and any bytes make a valid register.
        unsafe { std::slice::from_raw_parts_mut(self.0.as_mut_ptr().cast(), lanes) }
    }

    /// Reads back lanes that were written one by one. A wider load would have to wait
    /// until those stores had reached the cache.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn reload(&self) -> Self {
        let (mut all, token) = (*self, self.token());
        if const { R::BLOCKS > 1 } {
            // Two views, so that the compiler cannot merge neighbouring loads.
            let views = [self.as_blocks(), hint::opaque(self).as_blocks()];
            all = Self::from_fn(token, |lane| views[lane % 2][lane]);
        }
        all
    }

    /// Consecutive blocks of one message, from byte `at`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn load(token: R::Token, bytes: Bytes<'_>, at: usize) -> Self {
        let bytes = bytes.slice(at, Self::BYTES);
        let mut all = Self::splat(token, Block::ZERO);
        unroll!(n < N => {
            all.0[n] = R::load(token, bytes.skip(16 * R::BLOCKS * n));
        });
        all
    }

    /// Like [`load`](Self::load), but one block behind, with `first` in lane 0.
    #[inline(always)]
    pub fn load_after(token: R::Token, first: Block, bytes: Bytes<'_>, at: usize) -> Self {
        let bytes = bytes.slice(at, Self::BYTES);
        let head = R::from_fn(token, |i| if i == 0 { first } else { bytes.block(16 * i - 16) });
        let mut all = Self(repeat(head));
        for n in 1..N {
            all.0[n] = R::load(token, bytes.skip(16 * R::BLOCKS * n - 16));
        }
        all
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn store(self, output: Output<'_>, at: usize) {
        let output = output.slice(at, Self::BYTES);
        unroll!(n < N => {
            self.0[n].store(output.skip(16 * R::BLOCKS * n));
        });
    }

    /// The registers one by one.
    #[inline(always)]
    pub fn split(self) -> [Blocks<R, 1>; N] {
        let mut parts = repeat(Blocks([self.0[0]]));
        unroll!(n < N => {
            parts[n] = Blocks([self.0[n]]);
        });
        parts
    }

    /// Register `n`.
    #[inline(always)]
    pub fn part(&self, n: usize) -> Blocks<R, 1> {
        Blocks([self.0[n]])
    }

    /// Replaces register `n`.
    #[inline(always)]
    pub fn set_part(&mut self, n: usize, part: Blocks<R, 1>) {
        self.0[n] = part.0[0];
    }

    /// The first `W` registers.
    #[inline(always)]
    pub fn first_registers<const W: usize>(&self) -> Blocks<R, W> {
        Blocks(*self.0.first_chunk().expect("no more registers than there are"))
    }

    /// Replaces the first `W` registers.
    #[inline(always)]
    pub fn set_first<const W: usize>(&mut self, first: Blocks<R, W>) {
        unroll!(n < W => {
            self.0[..W][n] = first.0[n];
        });
    }

    /// The same register `N` times.
    #[inline(always)]
    pub fn repeat(part: Blocks<R, 1>) -> Self {
        Self(repeat(part.0[0]))
    }

    /// The inverse of [`split`](Self::split).
    #[inline(always)]
    pub fn join(parts: [Blocks<R, 1>; N]) -> Self {
        let mut all = Self(repeat(parts[0].0[0]));
        unroll!(n < N => {
            all.0[n] = parts[n].0[0];
        });
        all
    }

    lanewise! {
        pub fn add32 = add32(other);
        pub fn add64 = add64(other);
        pub fn eq64 = eq64(other);
        pub fn shl64 = shl64(; bits: u32);
        pub fn shr64 = shr64(; bits: u32);
        pub fn sign32 = sign32();
        pub fn pin = pin();
        pub fn shuffle = shuffle(control);
        pub fn sub_shift = sub_shift();
        pub fn inv_mix = inv_mix();
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn clmul(mut self, high: bool, other: Self, other_high: bool) -> Self {
        unroll!(n < N => {
            self.0[n] = self.0[n].clmul(high, other.0[n], other_high);
        });
        self
    }

    /// [`shuffle`](Self::shuffle) with the same control in every lane.
    #[inline(always)]
    pub fn permute(self, control: [u8; 16]) -> Self {
        self.shuffle(Self::splat(self.token(), Block::new(control)))
    }

    #[inline(always)]
    pub fn reverse_bytes(self) -> Self {
        self.permute([15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0])
    }

    /// Moves each byte `BY` places towards byte 15 (or byte 0, if negative), shifting in zeros.
    #[inline(always)]
    pub fn shift_bytes<const BY: i8>(self) -> Self {
        self.permute(
            const {
                let (mut control, mut i) = ([0x80; 16], 0);
                while i < 16 {
                    if i - BY >= 0 && i - BY < 16 {
                        control[i as usize] = (i - BY) as u8;
                    }
                    i += 1;
                }
                control
            },
        )
    }

    /// `chosen` where the bits of `self` are set, and `other` elsewhere.
    #[inline(always)]
    pub fn select(self, chosen: Self, other: Self) -> Self {
        other ^ ((chosen ^ other) & self)
    }
}

impl<R: Register, const N: usize> BitXor for Blocks<R, N> {
    type Output = Self;
    lanewise! { fn bitxor = xor(other); }
}

impl<R: Register, const N: usize> BitAnd for Blocks<R, N> {
    type Output = Self;
    lanewise! { fn bitand = and(other); }
}

impl<R: Register, const N: usize> BitOr for Blocks<R, N> {
    type Output = Self;
    lanewise! { fn bitor = or(other); }
}

impl<R: Register, const N: usize> BitXorAssign for Blocks<R, N> {
    #[inline(always)]
    fn bitxor_assign(&mut self, other: Self) {
        *self = *self ^ other;
    }
}
