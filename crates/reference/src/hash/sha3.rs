//! SHA-3 and Keccak (FIPS 202). Its constants are derived as the standard defines them.

use std::array::from_fn;

/// Indexed by `x`, then `y`.
type State = [[u64; 5]; 5];

/// SHA-3 appends the bits 01 to the message (section 6.1), and padding starts with a 1.
pub(super) fn sha3(len: usize, message: &[u8]) -> Vec<u8> {
    sponge(len, message, 0b110)
}

pub(super) fn keccak(len: usize, message: &[u8]) -> Vec<u8> {
    sponge(len, message, 0b1)
}

/// Algorithms 8 and 9, with a capacity of twice the `len` bytes of output.
fn sponge(len: usize, message: &[u8], next_bits: u8) -> Vec<u8> {
    let rate = 200 - 2 * len;
    let mut padded = [message, &[next_bits]].concat();
    padded.resize(padded.len().next_multiple_of(rate), 0);
    *padded.last_mut().expect("never empty") |= 0x80;

    let mut a = State::default();
    for block in padded.chunks(rate) {
        for (i, &lane) in block.as_chunks().0.iter().enumerate() {
            a[i % 5][i / 5] ^= u64::from_le_bytes(lane);
        }
        let mut register = 1;
        for _ in 0..24 {
            a = iota(chi(pi(rho(theta(a)))), &mut register);
        }
    }
    (0..25).flat_map(|i| a[i % 5][i / 5].to_le_bytes()).take(len).collect()
}

fn theta(a: State) -> State {
    let c = a.map(|sheet| sheet.into_iter().fold(0, |parity, lane| parity ^ lane));
    from_fn(|x| a[x].map(|lane| lane ^ c[(x + 4) % 5] ^ c[(x + 1) % 5].rotate_left(1)))
}

fn rho(mut a: State) -> State {
    let (mut x, mut y) = (1, 0);
    for t in 0..24 {
        a[x][y] = a[x][y].rotate_left((t + 1) * (t + 2) / 2 % 64);
        (x, y) = (y, (2 * x + 3 * y) % 5);
    }
    a
}

fn pi(a: State) -> State {
    from_fn(|x| from_fn(|y| a[(x + 3 * y) % 5][x]))
}

fn chi(a: State) -> State {
    from_fn(|x| from_fn(|y| a[x][y] ^ (!a[(x + 1) % 5][y] & a[(x + 2) % 5][y])))
}

/// `register` is the shift register of algorithm 5, which gives seven bits a round.
fn iota(mut a: State, register: &mut u8) -> State {
    for j in 0..7 {
        a[0][0] ^= u64::from(*register & 1) << ((1 << j) - 1);
        *register = (*register << 1) ^ ((*register >> 7) * 0x71);
    }
    a
}
