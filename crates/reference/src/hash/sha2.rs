//! SHA-2 (FIPS 180-4, sections 6.2 to 6.7). Its constants are derived from the primes.

use std::sync::LazyLock;

/// The first 64 bits of the fractional parts of the square roots of the first 16 primes.
static SQUARE_ROOTS: LazyLock<Vec<u64>> = LazyLock::new(|| fractions(2, 16));
/// The same for the cube roots of the first 80.
static CUBE_ROOTS: LazyLock<Vec<u64>> = LazyLock::new(|| fractions(3, 80));

fn fractions(degree: usize, count: usize) -> Vec<u64> {
    let primes = (2..).filter(|n| (2..*n).all(|divisor| n % divisor != 0));
    let root = |prime| {
        let larger = |root: u128, bit: u32| root | 1u128 << bit;
        let fits = |root| whole_part_of_power(root, degree) < prime;
        (0..68)
            .rev()
            .fold(0, |root, bit| if fits(larger(root, bit)) { larger(root, bit) } else { root })
    };
    primes.take(count).map(|prime| root(prime) as u64).collect()
}

/// Raises a number with 64 fractional bits to a power, exactly, in 32-bit digits.
fn whole_part_of_power(number: u128, degree: usize) -> u128 {
    let mut digits = vec![0; 2 * degree + 1];
    digits[0] = 1;
    for _ in 0..degree {
        let mut carry = 0;
        for digit in &mut digits {
            carry += *digit * number;
            (*digit, carry) = (carry % (1 << 32), carry >> 32);
        }
    }
    digits[2 * degree]
}

pub(super) fn sha224(message: &[u8]) -> Vec<u8> {
    sha2(32, |i| SQUARE_ROOTS[8 + i] % (1 << 32), message)[..28].to_vec()
}

pub(super) fn sha256(message: &[u8]) -> Vec<u8> {
    sha2(32, |i| SQUARE_ROOTS[i] >> 32, message)
}

pub(super) fn sha384(message: &[u8]) -> Vec<u8> {
    sha2(64, |i| SQUARE_ROOTS[8 + i], message)[..48].to_vec()
}

pub(super) fn sha512(message: &[u8]) -> Vec<u8> {
    sha2(64, |i| SQUARE_ROOTS[i], message)
}

/// Its initial value is itself a digest (section 5.3.6).
pub(super) fn sha512_256(message: &[u8]) -> Vec<u8> {
    let initial = sha2(64, |i| SQUARE_ROOTS[i] ^ 0xa5a5a5a5a5a5a5a5, b"SHA-512/256");
    sha2(64, |i| u64::from_be_bytes(initial.as_chunks().0[i]), message)[..32].to_vec()
}

/// The computation on words of `bits` bits.
fn sha2(bits: usize, initial: impl Fn(usize) -> u64, message: &[u8]) -> Vec<u8> {
    let mask = u64::MAX >> (64 - bits);
    let sum = |terms: &[u64]| terms.iter().fold(0, |sum: u64, &term| sum.wrapping_add(term)) & mask;
    let rotr = |x: u64, n: usize| (x >> n | x << (bits - n)) & mask;
    let big_sigma = |x, [p, q, r]: [usize; 3]| rotr(x, p) ^ rotr(x, q) ^ rotr(x, r);
    let small_sigma = |x, [p, q, r]: [usize; 3]| rotr(x, p) ^ rotr(x, q) ^ x >> r;
    let (rounds, big, small) = match bits {
        32 => (64, [[2, 13, 22], [6, 11, 25]], [[7, 18, 3], [17, 19, 10]]),
        _ => (80, [[28, 34, 39], [14, 18, 41]], [[1, 8, 7], [19, 61, 6]]),
    };

    let mut hash: [u64; 8] = std::array::from_fn(initial);
    for mut w in super::parse(message, bits / 8) {
        for t in 16..rounds {
            let (s0, s1) = (small_sigma(w[t - 15], small[0]), small_sigma(w[t - 2], small[1]));
            w.push(sum(&[s1, w[t - 7], s0, w[t - 16]]));
        }
        let mut working = hash;
        for (w, root) in w.into_iter().zip(&*CUBE_ROOTS) {
            let [a, b, c, d, e, f, g, h] = working;
            let t1 = sum(&[h, big_sigma(e, big[1]), (e & f) ^ (!e & g), root >> (64 - bits), w]);
            let t2 = sum(&[big_sigma(a, big[0]), (a & b) ^ (a & c) ^ (b & c)]);
            working = [sum(&[t1, t2]), a, b, c, sum(&[d, t1]), e, f, g];
        }
        hash = std::array::from_fn(|i| sum(&[hash[i], working[i]]));
    }
    hash.into_iter().flat_map(|word| word.to_be_bytes().into_iter().skip(8 - bits / 8)).collect()
}
