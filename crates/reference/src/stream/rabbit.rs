//! Rabbit (RFC 4503, section 2), with little-endian keys, nonces and output.

use std::array::from_fn;

use super::sum;

struct State {
    x: [u32; 8],
    c: [u32; 8],
    carry: u64,
}

impl State {
    fn step(&mut self) {
        for j in 0..8 {
            let a = [0x4d34d34d, 0xd34d34d3, 0x34d34d34][j % 3];
            let total = u64::from(self.c[j]) + a + self.carry;
            (self.c[j], self.carry) = (total as u32, total >> 32);
        }
        let g: [u32; 8] = from_fn(|j| {
            let square = u64::from(sum([self.x[j], self.c[j]])).pow(2);
            square as u32 ^ (square >> 32) as u32
        });
        self.x = from_fn(|j| {
            let [first, second] = [[16, 16], [8, 0]][j % 2];
            sum([g[j], g[(j + 7) % 8].rotate_left(first), g[(j + 6) % 8].rotate_left(second)])
        });
    }
}

/// The 16-bit values number `high` and `low` of `bytes`, side by side.
fn join(bytes: &[u8], high: usize, low: usize) -> u32 {
    let at = |index: usize| bytes[index % bytes.len()];
    u32::from_le_bytes([2 * low, 2 * low + 1, 2 * high, 2 * high + 1].map(at))
}

pub fn keystream(key: &[u8], nonce: &[u8]) -> impl Iterator<Item = u8> + use<> {
    let mut state = State {
        x: from_fn(|j| if j % 2 == 0 { join(key, j + 1, j) } else { join(key, j + 5, j + 4) }),
        c: from_fn(|j| if j % 2 == 0 { join(key, j + 4, j + 5) } else { join(key, j, j + 1) }),
        carry: 0,
    };
    (0..4).for_each(|_| state.step());
    state.c = from_fn(|j| state.c[j] ^ state.x[(j + 4) % 8]);
    if !nonce.is_empty() {
        let words = [(1, 0), (3, 1), (3, 2), (2, 0)].map(|(high, low)| join(nonce, high, low));
        state.c = from_fn(|j| state.c[j] ^ words[j % 4]);
        (0..4).for_each(|_| state.step());
    }
    let block = move || {
        state.step();
        let x = state.x;
        [0, 2, 4, 6].map(|j| x[j] ^ (x[(j + 3) % 8] << 16) ^ (x[(j + 5) % 8] >> 16))
    };
    std::iter::repeat_with(block).flatten().flat_map(u32::to_le_bytes)
}
