//! What the back ends with real vectors have in common.

use super::{CipherWords, MAX_LANES, Word, Words};
use crate::arch::{Block, Bytes, Output, hint};

/// A vector made of 16-byte blocks, each of `K` words, which move between rows and lanes
/// as square tiles.
pub(super) trait Tiled<const K: usize>: Words {
    fn from_blocks(token: Self::Token, blocks: [Block; 4]) -> Self;
    fn block(self, index: usize) -> Block;
    /// Transposes the tile that the vectors form at each block position.
    fn transpose(tile: [Self; K]) -> [Self; K];

    /// Reorders the blocks: the first of each vector, then the second of each, and so on.
    #[inline(always)]
    fn interleave(vectors: [Self; 4]) -> [Self; 4] {
        let (mut all, width) = (vectors, Self::LANES / K);
        for i in 0..4 {
            let mut blocks = [Block::ZERO; 4];
            for at in 0..width {
                blocks[at] = vectors[(width * i + at) % 4].block((width * i + at) / 4);
            }
            all[i] = Self::from_blocks(vectors[0].token(), blocks);
        }
        all
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn load_tiles<'a, const N: usize>(
        token: Self::Token,
        mut row: impl FnMut(usize) -> Bytes<'a>,
    ) -> [Self; N] {
        const { assert!(N.is_multiple_of(K)) };
        let mut rows = [Bytes::EMPTY; MAX_LANES];
        for lane in 0..Self::LANES {
            rows[lane] = row(lane).slice(0, N * Self::Word::BYTES);
        }
        let zero = Self::splat(token, Self::Word::ZERO);
        let mut words = [zero; N];
        for column in 0..N / K {
            let mut tile = [zero; K];
            for k in 0..K {
                let mut blocks = [Block::ZERO; 4];
                for index in 0..Self::LANES / K {
                    blocks[index] = rows[K * index + k].block(16 * column);
                }
                tile[k] = Self::from_blocks(token, blocks);
            }
            let tile = Self::transpose(tile);
            for k in 0..K {
                words[K * column + k] = tile[k].pin();
            }
            // Loaded all at once, the pieces of the widest vectors would fill every register.
            if size_of::<Self>() == 64 {
                hint::forget_memory();
            }
        }
        words
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn store_tiles<'a, const N: usize>(words: [Self; N], mut row: impl FnMut(usize) -> Output<'a>) {
        const { assert!(N.is_multiple_of(K)) };
        let mut rows = [Output::EMPTY; MAX_LANES];
        for lane in 0..Self::LANES {
            rows[lane] = row(lane).slice(0, N * Self::Word::BYTES);
        }
        for column in 0..N / K {
            let mut tile = [words[0]; K];
            for k in 0..K {
                tile[k] = words[K * column + k];
            }
            let tile = Self::transpose(tile);
            for lane in 0..Self::LANES {
                rows[lane].set_block(16 * column, tile[lane % K].block(lane / K));
            }
        }
    }
}

/// See [`CipherWords::store_lanes`].
#[inline(always)]
pub(super) fn store_lanes<V: Tiled<4> + CipherWords>(words: [V; 16], rows: &mut [[u8; 64]]) {
    let mut tiles = [[words[0]; 4]; 4];
    for column in 0..4 {
        tiles[column] = V::transpose(words.as_chunks().0[column]);
    }
    for k in 0..4 {
        store_blocks([tiles[0][k], tiles[1][k], tiles[2][k], tiles[3][k]], &mut rows[k..], 4);
    }
}

/// Like [`CipherWords::store_blocks`], into every `step`th row.
#[inline(always)]
pub(super) fn store_blocks<V: Tiled<4> + CipherWords>(
    vectors: [V; 4],
    rows: &mut [[u8; 64]],
    step: usize,
) {
    let (rows, parts) = (Output::from(rows.as_flattened_mut()), 64 / size_of::<V>());
    let vectors = V::interleave(vectors);
    for i in 0..4 {
        vectors[i].store_bytes(rows.skip(i / parts * step * 64 + i % parts * size_of::<V>()));
    }
}

/// See [`ProductWords::load_halves`](super::ProductWords::load_halves).
#[inline(always)]
pub(super) fn load_halves<V: Tiled<2>>(bytes: Bytes<'_>, _: V::Token) -> [V; 2] {
    // SAFETY: `slice` checked that the bytes exist, any bits make valid vectors, and the token
    // proves their instructions.
    V::transpose(unsafe {
        bytes.slice(0, size_of::<[V; 2]>()).as_ptr().cast::<[V; 2]>().read_unaligned()
    })
}

/// The byte shuffle that reverses each word of a block.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(super) const fn reversal<W: Word>() -> Block {
    const IDENTITY: u128 = 0x0f0e0d0c_0b0a0908_07060504_03020100;
    Block::from_le(IDENTITY ^ u128::from_le_bytes([W::BYTES as u8 - 1; 16]))
}

/// Declares a vector type with its operators, given an intrinsic for each.
macro_rules! declare_vector {
    ($name:ident($native:ty): $add:ident, $xor:ident, $and:ident, $or:ident) => {
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub(crate) struct $name(pub(super) $native);

        declare_vector!(@ $name: Add add $add, BitXor bitxor $xor, BitAnd bitand $and, BitOr bitor $or);

        impl std::ops::Not for $name {
            type Output = Self;

            #[inline(always)]
            fn not(self) -> Self {
                self ^ Self::splat(self.token(), <Self as Words>::Word::ONES)
            }
        }
    };
    (@ $name:ident: $($trait:ident $method:ident $intrinsic:ident),+) => {$(
        impl std::ops::$trait for $name {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                // SAFETY: a vector is made only from a token, which proves the instruction.
                Self(unsafe { $intrinsic(self.0, other.0) })
            }
        }
    )+};
}

/// Declares the part of [`Words`] that is the same for every [`Tiled`] vector.
macro_rules! words_in_memory {
    ($word:ty) => {
        type Word = $word;
        type Token = Token;

        #[inline(always)]
        fn token(self) -> Token {
            Token(())
        }

        #[inline(always)]
        fn load(_: Token, words: &[$word]) -> Self {
            // SAFETY: the slice has the vector's size, and any bits make a valid vector.
            unsafe { words[..Self::LANES].as_ptr().cast::<Self>().read_unaligned() }
        }

        #[inline(always)]
        fn store(self, words: &mut [$word]) {
            // SAFETY: the slice has the vector's size, and any bits make valid words.
            unsafe { words[..Self::LANES].as_mut_ptr().cast::<Self>().write_unaligned(self) }
        }

        #[inline(always)]
        fn load_rows<'a, const N: usize>(
            token: Token,
            row: impl FnMut(usize) -> $crate::arch::Bytes<'a>,
        ) -> [Self; N] {
            Self::load_tiles(token, row)
        }

        #[inline(always)]
        fn store_rows<'a, const N: usize>(
            words: [Self; N],
            row: impl FnMut(usize) -> $crate::arch::Output<'a>,
        ) {
            Self::store_tiles(words, row);
        }
    };
}

/// Declares the part of [`CipherWords`](super::CipherWords) that is the same for every
/// [`Tiled`] vector.
macro_rules! bytes_in_memory {
    () => {
        #[inline(always)]
        fn load_bytes(_: Token, bytes: $crate::arch::Bytes<'_>) -> Self {
            // SAFETY: `slice` checked that the bytes exist, and any bits make a valid vector.
            unsafe { bytes.slice(0, size_of::<Self>()).as_ptr().cast::<Self>().read_unaligned() }
        }

        #[inline(always)]
        fn store_bytes(self, output: $crate::arch::Output<'_>) {
            // SAFETY: `slice` checked that the cells exist.
            unsafe {
                output.slice(0, size_of::<Self>()).as_ptr().cast::<Self>().write_unaligned(self)
            }
        }

        #[inline(always)]
        fn splat_block(token: Token, block: Block) -> Self {
            Self::from_blocks(token, [block; 4])
        }

        #[inline(always)]
        fn store_blocks(vectors: [Self; 4], rows: &mut [[u8; 64]]) {
            super::tiled::store_blocks(vectors, rows, 1);
        }

        #[inline(always)]
        fn store_lanes(words: [Self; 16], rows: &mut [[u8; 64]]) {
            super::tiled::store_lanes(words, rows);
        }
    };
}

/// Declares methods whose bodies are safe wherever the back end's instructions exist.
macro_rules! with_intrinsics {
    ($(fn $name:ident($($parameters:tt)*) -> $result:ty $body:block)+) => {$(
        #[inline(always)]
        fn $name($($parameters)*) -> $result {
            // SAFETY: the body touches no memory through a pointer, and the method takes a
            // token, or a vector made from one, which proves the instructions.
            unsafe { $body }
        }
    )+};
}

/// Declares `vpmuludq` and `vpaddq` as one function, whose calls stay in their order.
///
/// Given the intrinsics, the compiler often loses track of the halves and makes three
/// multiplications of one. It also puts off the additions, and then spills the products.
#[cfg(target_arch = "x86_64")]
macro_rules! add_product {
    ($native:ty, $class:ident, $feature:literal, $multiply:ident, $add:ident) => {
        #[inline]
        #[target_feature(enable = $feature)]
        fn add_product(mut sum: $native, a: $native, b: $native) -> $native {
            // MemorySanitizer would take assembly for a use of the secret.
            if cfg!(memory_sanitizer) {
                return $add(sum, $multiply(a, b));
            }
            // Given `_` and so no type, LLVM picks a register that does not exist.
            let _product: $native;
            // SAFETY: the instructions are enabled, and touch only these registers.
            unsafe {
                std::arch::asm!(
                    "vpmuludq {product}, {a}, {b}",
                    "vpaddq {sum}, {sum}, {product}",
                    sum = inout($class) sum,
                    product = out($class) _product,
                    a = in($class) a,
                    b = in($class) b,
                    options(nomem, nostack, preserves_flags),
                );
            }
            sum
        }
    };
}

#[cfg(target_arch = "x86_64")]
pub(super) use add_product;
pub(super) use {bytes_in_memory, declare_vector, with_intrinsics, words_in_memory};
