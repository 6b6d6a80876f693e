//! Holds both drivers, in both radixes, against the scalar code. Outside answers reach them in
//! the conformance tests, but there the one-time keys are whatever ChaCha20 makes, and the 44-bit
//! limbs run only on a CPU with IFMA.

use super::across::Across;
use super::along::Along;
use super::*;
use crate::arch::words::Words;
use crate::batch::Job;
use crate::batch::key::NO_KEY;

/// IFMA's two instructions, in plain integers.
#[derive(Clone, Copy)]
struct Integers<T>(T);

impl<T: WordToken> Integers<T> {
    fn add(self, operands: [T::U64; 3], shift: u32) -> T::U64 {
        const MASK: u64 = (1 << 52) - 1;
        let [sum, a, b] = operands.map(Words::to_array);
        T::U64::from_fn(self.0, |lane| {
            assert!(a[lane] <= MASK && b[lane] <= MASK, "the multiplier would drop bits");
            let product = u128::from(a[lane]) * u128::from(b[lane]);
            sum[lane].strict_add((product >> shift) as u64 & MASK)
        })
    }
}

impl<T: WordToken> Multiply52 for Integers<T> {
    type Token = T;

    fn token(self) -> T {
        self.0
    }

    fn add_low(self, sum: T::U64, a: T::U64, b: T::U64) -> T::U64 {
        self.add([sum, a, b], 0)
    }

    fn add_high(self, sum: T::U64, a: T::U64, b: T::U64) -> T::U64 {
        self.add([sum, a, b], 52)
    }
}

struct WithIntegers<K>(K);

impl<K: RadixKernel<A>, A> WordKernel<A> for WithIntegers<K> {
    #[inline(always)]
    fn run<T: WordToken>(token: T, args: A) {
        K::run(Radix44(Integers(token)), args);
    }
}

struct Case {
    key: [Block; 2],
    aad: Vec<u8>,
    ciphertext: Vec<u8>,
}

/// Random cases, those with the largest limbs, and hashes on either side of the modulus.
fn cases() -> Vec<Case> {
    let (mut rng, mut cases) = (fastrand::Rng::with_seed(1305), Vec::new());
    for len in (0..1400).step_by(7) {
        let aad_len = if len % 5 == 0 { 1400 - len } else { len % 40 };
        let key = [(); 2].map(|()| Block::from_le(rng.u128(..)));
        let [aad, ciphertext] = [aad_len, len].map(|n| Vec::from_iter((0..n).map(|_| rng.u8(..))));
        cases.push(Case { key, aad, ciphertext });
        let [aad, ciphertext] = [aad_len, len].map(|n| vec![0xff; n]);
        cases.push(Case { key: [Block::ONES; 2], aad, ciphertext });
    }
    // With r = 1 the hash is the sum of the blocks, here 2^130 - below.
    for below in 1..12 {
        let first = (32u128 << 64).wrapping_neg() - below;
        let ciphertext = [first.to_le_bytes(), [0; 16]].concat();
        cases.push(Case { key: [Block::from_le(1), Block::ZERO], aad: Vec::new(), ciphertext });
    }
    cases
}

fn tags(cases: &[Case], deliver: impl FnOnce(&Tags<'_>)) -> Vec<u128> {
    let mut tags = vec![[0; 16]; cases.len()];
    let jobs = Vec::from_iter(cases.iter().zip(&mut tags).map(|(case, tag)| {
        let job = Job::reading(|_, _| {}, &NO_KEY, case.ciphertext[..].into());
        job.with_aad(&case.aad[..]).writing_tag(&mut tag[..])
    }));
    let keys = Vec::from_iter(cases.iter().map(|case| Cell::new(case.key)));
    deliver(&Tags {
        jobs: &Vec::from_iter(AeadJob::all(&jobs)),
        keys: &keys,
        ciphertext: Part::Input,
    });
    tags.into_iter().map(u128::from_le_bytes).collect()
}

#[test]
fn both_drivers_agree_with_scalar_code_in_both_radixes() {
    let cases = cases();
    let expected = tags(&cases, |tags| WordUnit::Portable.run::<InRadix<Along>, _>(tags));
    let around_the_modulus = (1..12).map(|below| if below <= 5 { 5 - below } else { -below });
    assert!(expected.ends_with(&Vec::from_iter(around_the_modulus.map(i128::cast_unsigned))));

    for disabled in [0, Features::IFMA, Features::AVX512] {
        let features = Features::detect().without(disabled);
        let unit = WordUnit::best(features);
        let check = |way: &str, deliver: &dyn Fn(&Tags<'_>)| {
            assert!(tags(&cases, deliver) == expected, "{way}, with {features:?}");
        };
        check("along", &|tags| run::<Along, _>(features, tags));
        check("along in 44 bits", &|tags| unit.run::<WithIntegers<Along>, _>(tags));
        if unit.backend::<u64>().lanes > 1 {
            check("across", &|tags| run::<Across, _>(features, (tags, 8)));
            check("across in 44 bits", &|tags| unit.run::<WithIntegers<Across>, _>((tags, 8)));
        }
    }
}
