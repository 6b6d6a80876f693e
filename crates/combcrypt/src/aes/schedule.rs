//! Key set-up for many keys at once: the AES key schedule (FIPS 197, sections 5.2 and
//! 5.3.5), with one key per lane.

use crate::arch::{AesUnit, Block, Blocks, Bytes, Kernel, Output, Register, RoundKeys, Width};
use crate::batch::key::{Entry, Setup};

#[derive(Clone, Copy)]
enum Task {
    Expand { source: Source, to: usize },
    Invert { from: usize, to: usize },
    Encrypt { schedule: usize, at: usize },
}

#[derive(Clone, Copy)]
enum Source {
    Byte(usize),
    Block(usize),
}

impl<'k> Setup<'_, 'k> {
    /// Expands the AES key at byte `from` of the given bytes into a schedule at block `to`.
    pub fn expand(&mut self, from: usize, to: usize) {
        self.run(Task::Expand { source: Source::Byte(from), to });
    }

    /// Like [`expand`](Self::expand), for a key that has been derived into block `from`.
    pub fn expand_derived(&mut self, from: usize, to: usize) {
        self.run(Task::Expand { source: Source::Block(from), to });
    }

    /// Writes the decryption schedule that goes with the one at `from`.
    pub fn invert(&mut self, from: usize, to: usize) {
        self.run(Task::Invert { from, to });
    }

    /// Sets block `at` to the encryption of `input` under the schedule at `schedule`.
    pub fn encrypt(&mut self, schedule: usize, input: Block, at: usize) {
        self.each(|_, blocks| blocks[at] = input);
        self.run(Task::Encrypt { schedule, at });
    }

    /// Runs a kernel on these keys, at a width that suits their number.
    pub fn across<K: for<'r> Kernel<(&'r mut [Entry<'k>], A)>, A>(&mut self, args: A) {
        let unit = AesUnit::best(self.config.features());
        let lanes = self.keys.len().min(unit.lanes(Width::Half).min(8));
        unit.across::<K, _>(lanes, (&mut *self.keys, args));
    }

    fn run(&mut self, task: Task) {
        self.across::<Task, _>((task, self.rounds));
    }
}

impl Kernel<(&mut [Entry<'_>], (Task, usize))> for Task {
    const WIDTH: Width = Width::Half;

    #[inline(always)]
    fn run<R: Register, const N: usize>(token: R::Token, args: (&mut [Entry<'_>], (Task, usize))) {
        let (keys, (task, rounds)) = args;
        for keys in keys.chunks_mut(Blocks::<R, N>::LANES) {
            let mut lanes = Lanes::<R, N> { token, keys };
            match task {
                Task::Expand { source, to } => lanes.expand(source, to, rounds),
                Task::Invert { from, to } => {
                    for round in 0..rounds + 1 {
                        let key = lanes.gather(|(_, blocks)| blocks[from + rounds - round]);
                        let inner = 0 < round && round < rounds;
                        lanes.scatter(if inner { key.inv_mix() } else { key }, 16 * (to + round));
                    }
                }
                Task::Encrypt { schedule, at } => {
                    let mut aes = RoundKeys::<R, N>::new();
                    aes.load(token, rounds, |lane| &lanes.key(lane).1[schedule..]);
                    let output = aes.encrypt(lanes.gather(|(_, blocks)| blocks[at]));
                    lanes.scatter(output, 16 * at);
                }
            }
        }
    }
}

struct Lanes<'s, 'k, R: Register, const N: usize> {
    token: R::Token,
    keys: &'s mut [Entry<'k>],
}

impl<'k, R: Register, const N: usize> Lanes<'_, 'k, R, N> {
    /// Idle lanes repeat the first key.
    #[inline(always)]
    fn key(&self, lane: usize) -> &Entry<'k> {
        self.keys.get(lane).unwrap_or(&self.keys[0])
    }

    #[inline(always)]
    fn gather(&self, block: impl Fn(&Entry<'k>) -> Block) -> Blocks<R, N> {
        Blocks::gather(self.token, self.keys, |key| [block(key)])[0]
    }

    /// Writes each lane to byte `at` of its key's blocks.
    #[inline(always)]
    fn scatter(&mut self, vector: Blocks<R, N>, at: usize) {
        for ((_, blocks), &block) in self.keys.iter_mut().zip(vector.as_blocks()) {
            Output::from(Block::flatten_mut(blocks)).set_block(at, block);
        }
    }

    #[inline(always)]
    fn expand(&mut self, source: Source, to: usize, rounds: usize) {
        let len = 4 * (rounds - 6);
        let part = |(bytes, blocks): &Entry<'_>, at| {
            let key = match source {
                Source::Byte(from) => &bytes[from..],
                Source::Block(from) => Block::flatten(&blocks[from..]),
            };
            Bytes::from(&key[..len]).skip(at).padded_block()
        };
        let key = [self.gather(|key| part(key, 0)), self.gather(|key| part(key, 16))];
        expand_lanes(
            key,
            rounds,
            #[inline(always)]
            |at, words| self.scatter(words, 16 * to + at),
        );
    }
}

/// Expands the key in each lane, whose first 16 bytes are in `low` and the others in `high`. Calls
/// `store(at, words)` with 16 bytes of the schedule from byte `at`, in rising order.
///
/// Each turn of the loop yields as many words as the key has.
#[inline(always)]
pub(crate) fn expand_lanes<R: Register, const N: usize>(
    [mut low, mut high]: [Blocks<R, N>; 2],
    rounds: usize,
    mut store: impl FnMut(usize, Blocks<R, N>),
) {
    let (len, mut at, mut round_constant) = (4 * (rounds - 6), 0, 1u32);
    loop {
        store(at, low);
        if at == 16 * rounds {
            return;
        }
        if len > 16 {
            store(at + 16, high);
        }
        at += len;

        // With the same word in all four columns, ShiftRows changes nothing.
        let rotated = match len {
            16 => low.permute(word_everywhere([13, 14, 15, 12])),
            24 => high.permute(word_everywhere([5, 6, 7, 4])),
            _ => high.permute(word_everywhere([13, 14, 15, 12])),
        };
        let constant = low.constant(u128::MAX / 0xffff_ffff * u128::from(round_constant));
        round_constant = (round_constant << 1) ^ ((round_constant >> 7) * 0x11b);
        low = running_xor(low) ^ constant ^ rotated.sub_shift();
        if len > 16 {
            let last = low.permute(word_everywhere([12, 13, 14, 15]));
            high = running_xor(high) ^ if len == 32 { last.sub_shift() } else { last };
        }
    }
}

#[inline(always)]
fn word_everywhere([a, b, c, d]: [u8; 4]) -> [u8; 16] {
    [a, b, c, d, a, b, c, d, a, b, c, d, a, b, c, d]
}

/// Each word becomes the XOR of itself and all before it.
#[inline(always)]
fn running_xor<R: Register, const N: usize>(words: Blocks<R, N>) -> Blocks<R, N> {
    let pairs = words ^ words.shift_bytes::<4>();
    pairs ^ pairs.shift_bytes::<8>()
}
