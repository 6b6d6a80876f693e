use std::cell::Cell;
use std::fmt::Debug;

use super::*;
use crate::arch::{Features, Output};

/// Every operation of a vector on three operands.
#[inline(always)]
fn operations<V: Words>(a: V, b: V, c: V) -> [V; 13] {
    [
        a + b,
        a ^ b,
        a & b,
        a | b,
        !a,
        a.shl(3),
        a.shr(10),
        a.swap_bytes(),
        a.rotate_left(7),
        a.rotate_right(8),
        a.xor3(b, c),
        a.choose(b, c),
        a.majority(b, c),
    ]
}

#[inline(always)]
fn compare_lanes<W: Word + PartialEq + Debug, T: WordToken>(token: T) {
    let mut rng = fastrand::Rng::with_seed(1);
    let rows = [(); MAX_LANES].map(|()| [(); 64].map(|()| rng.u8(..)));
    let words: [_; 8] = W::Vector::<T>::load_rows(token, |lane| rows[lane][..].into());
    let results = operations(words[0], words[3], words[6]);

    let copies = [(); MAX_LANES].map(|()| [const { Cell::new(0) }; 64]);
    Words::store_rows(words, |lane| Output::from(&copies[lane][..]));

    for lane in 0..W::Vector::<T>::LANES {
        let alone: [_; 8] = W::Vector::<Portable>::load_rows(Portable, |_| rows[lane][..].into());
        for (vector, scalar) in results.iter().zip(operations(alone[0], alone[3], alone[6])) {
            assert_eq!(vector.to_array()[lane], scalar.to_array()[0]);
        }
        let len = 8 * W::BYTES;
        assert_eq!(copies[lane].each_ref().map(Cell::get)[..len], rows[lane][..len]);
    }
}

#[test]
fn every_lane_of_every_back_end_agrees_with_scalar_code() {
    struct Compare;

    impl WordKernel<()> for Compare {
        #[inline(always)]
        fn run<T: WordToken>(token: T, (): ()) {
            compare_lanes::<u32, T>(token);
            compare_lanes::<u64, T>(token);
        }
    }

    for disabled in [0, Features::AVX512] {
        WordUnit::best(Features::detect().without(disabled)).run::<Compare, _>(());
    }
}
