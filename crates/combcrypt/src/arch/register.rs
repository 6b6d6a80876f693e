//! What an AES back end provides.

use super::{Block, Bytes, Output, repeat};

/// Work that is written once and compiled for every back end and width.
///
/// `Self` only names the work, and `A` carries its arguments.
pub(crate) trait Kernel<A> {
    /// Matters only to [`AesUnit::across`](super::AesUnit::across).
    const WIDTH: Width = Width::Full;

    /// Does the work on `N` registers at a time. Must be `#[inline(always)]`.
    fn run<R: Register, const N: usize>(token: R::Token, args: A);
}

/// How many registers a kernel takes when each lane holds a message.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Width {
    /// Four. A step has two AES calls' worth of independent work in each lane.
    Half,
    /// Eight, or four of 512 bits.
    Full,
    /// Eight, or four for a small batch. The kernel drops registers whose lanes have finished.
    Narrowing,
}

/// A vector register of [`BLOCKS`](Self::BLOCKS) blocks.
///
/// Every operation treats the blocks separately, and takes the same time for all values.
/// Words within a block are little-endian.
pub(crate) trait Register: Copy {
    /// Proof that the CPU has this back end's instructions.
    type Token: Copy;

    const BLOCKS: usize;

    /// Whether there are 32 registers of four blocks each, so that a loop can afford more in
    /// flight than its width asks for.
    const ROOMY: bool = false;

    /// Runs a kernel with the instructions enabled, then wipes its stack and registers.
    fn enter<K: Kernel<A>, A, const N: usize>(token: Self::Token, args: A);

    fn token(self) -> Self::Token;
    fn splat(token: Self::Token, block: Block) -> Self;
    fn from_fn(token: Self::Token, block: impl FnMut(usize) -> Block) -> Self;
    fn block(self, index: usize) -> Block;

    /// Loads consecutive blocks from the start of `bytes`.
    fn load(token: Self::Token, bytes: Bytes<'_>) -> Self;
    fn store(self, output: Output<'_>);

    /// Takes [`BLOCKS`](Self::BLOCKS) consecutive blocks from each of as many rows. Register `j`
    /// of the result has block `j` of every row, and those past `BLOCKS` are meaningless.
    #[inline(always)]
    fn load_transposed<'r>(token: Self::Token, row: impl Fn(usize) -> Bytes<'r>) -> [Self; 4] {
        let mut columns = repeat(Self::splat(token, Block::ZERO));
        unroll!(j < Self::BLOCKS => {
            columns[j] = Self::from_fn(token, |i| row(i).block(16 * j));
        });
        columns
    }

    /// Whether the next two methods are single instructions, and so worth using.
    const MASKED: bool = false;

    /// Loads as many bytes as there are and fit, followed by zeros.
    #[inline(always)]
    fn load_masked(token: Self::Token, bytes: Bytes<'_>) -> Self {
        Self::from_fn(token, |i| bytes.skip(16 * i).padded_block())
    }

    /// Stores as many bytes as there is room for.
    #[inline(always)]
    fn store_masked(self, output: Output<'_>) {
        for i in 0..Self::BLOCKS {
            output.skip(16 * i).take(16).fill_from(&self.block(i).bytes());
        }
    }

    /// Makes the first `len` bytes of `block`, at most 16, the last of `output`.
    #[inline(always)]
    fn store_end(token: Self::Token, output: Output<'_>, len: usize, block: &Block) {
        if const { Self::MASKED } {
            Self::splat(token, *block).store_masked(output.skip(output.len() - len));
        } else {
            super::partial::store_end::<Self>(token, output, len, block);
        }
    }

    /// The same value, computed here: the compiler cannot put that off, or regroup XORs
    /// across it.
    #[inline(always)]
    fn pin(self) -> Self {
        self
    }

    fn xor(self, other: Self) -> Self;
    fn and(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self;
    fn add32(self, other: Self) -> Self;
    fn add64(self, other: Self) -> Self;
    /// All ones in each 64-bit word that is equal in both.
    fn eq64(self, other: Self) -> Self;
    fn shl64(self, bits: u32) -> Self;
    fn shr64(self, bits: u32) -> Self;
    /// Spreads the top bit of each 32-bit word over that word.
    fn sign32(self) -> Self;
    /// Byte `i` becomes byte `control[i]`, or zero where that is `0x80`. `control` is public.
    fn shuffle(self, control: Self) -> Self;
    /// The carry-less product of a 64-bit half of each: the high one where the flag is set.
    fn clmul(self, high: bool, other: Self, other_high: bool) -> Self;

    /// AES's SubBytes and ShiftRows.
    fn sub_shift(self) -> Self;
    /// AES's InvMixColumns.
    fn inv_mix(self) -> Self;

    /// Whether [`cipher`](Self::cipher) does nothing with round key 0 but XOR it in, as a
    /// separate instruction. It then leaves that out of a [whitened](super::Call::WHITENED) call.
    const WHITENS_FIRST: bool = false;

    /// Whether [`cipher`](Self::cipher) ends by XORing in the last round key as it is.
    const ADDS_LAST_KEY: bool = true;

    /// Whether [`prepare_key`](Self::prepare_key) changes anything.
    const PREPARES_KEYS: bool = false;

    /// Puts round keys into the form that [`cipher`](Self::cipher) takes.
    #[inline(always)]
    fn prepare_key(self) -> Self {
        self
    }

    /// A whole AES call on every register, or as `C` says the equivalent inverse cipher.
    ///
    /// `key(slot, n)` is a round key for register `n` of each of the `M` sets; see [`slot_of`].
    /// `rounds` is 10, 12 or 14. `between(sets, i)` is called for `i` in `0..9`, spread among the
    /// rounds, for work that can run beside them; a rolled call may skip it. Any `addend(m, n)` is XORed into that result, with
    /// [`ADDS_LAST_KEY`](Self::ADDS_LAST_KEY) in place of the last round key.
    fn cipher<C: crate::arch::Call, const N: usize, const M: usize>(
        sets: [[Self; N]; M],
        rounds: usize,
        key: impl Fn(usize, usize) -> Self,
        between: impl FnMut(&mut [[Self; N]; M], usize),
        addend: impl Fn(usize, usize) -> Option<Self>,
    ) -> [[Self; N]; M];
}

/// Declares a back end's entry point: the one function that enables its instructions.
///
/// It is a trait method so that each kernel's copy is compiled in that kernel's own
/// codegen unit, which lets a build use every core.
macro_rules! entry_point {
    ($register:ty $(, $features:literal)?) => {
        trait Entry<A>: $crate::arch::Kernel<A> {
            /// # Safety
            ///
            /// The CPU must have the enabled features, which the token proves.
            $(#[target_feature(enable = $features)])?
            #[inline(never)]
            unsafe fn entry<const N: usize>(
                token: <$register as $crate::arch::Register>::Token,
                args: A,
            ) -> $crate::arch::wipe::Floor {
                let floor = $crate::arch::wipe::stack_floor();
                Self::run::<$register, N>(token, args);
                floor
            }
        }

        impl<A, K: $crate::arch::Kernel<A>> Entry<A> for K {}
    };
}

pub(super) use entry_point;

/// Replaces each register `$x` of `$sets` by `$new`, with `$k` its key for round `$round`,
/// or what `$instead` gives for it.
macro_rules! each_register {
    ($sets:ident, $key:ident($round:expr) $(or $instead:ident)?, |$x:ident, $k:ident| $new:expr) => {
        unroll!(n < N => {
            let $k = $key($round, n);
            unroll!(m < M => {
                let $x = $sets[m][n];
                $(let $k = $instead(m, n).unwrap_or($k);)?
                $sets[m][n] = $new;
            });
        })
    };
}

pub(super) use each_register;

/// The slot of every key size's last round key.
pub(super) const LAST_SLOT: usize = 14;

/// Where a round key is kept. Key 0 comes first and the others are pushed to the end, so
/// that the last ten rounds are the same straight-line code for every key size.
#[inline(always)]
pub(super) fn slot_of(round: usize, rounds: usize) -> usize {
    if round == 0 { 0 } else { round + LAST_SLOT - rounds }
}

/// Calls `round(sets, slot)` for the slots between the first and the last, less the final `SKIP`,
/// and unless the call is [rolled](super::Call::ROLLED) `between` beside each of the last nine.
#[inline(always)]
pub(super) fn middle_rounds<C: super::Call, const SKIP: usize, T>(
    sets: &mut T,
    rounds: usize,
    mut round: impl FnMut(&mut T, usize),
    mut between: impl FnMut(&mut T, usize),
) {
    if const { C::ROLLED } {
        let mut slot = slot_of(1, rounds);
        loop {
            round(sets, slot);
            slot = super::hint::hide(slot + 1);
            if slot == LAST_SLOT - SKIP {
                return;
            }
        }
    }
    if rounds > 10 {
        // Not a loop: the register allocator would take that for the hottest code.
        if rounds > 12 {
            round(sets, 1);
            round(sets, 2);
        }
        round(sets, 3);
        round(sets, 4);
    }
    unrolled!(slot in [5 6 7 8 9 10 11 12 13] {
        if slot < LAST_SLOT - SKIP {
            round(sets, slot);
        }
        between(sets, slot - 5);
    });
}
