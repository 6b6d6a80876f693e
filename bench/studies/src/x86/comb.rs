//! The comb as published, beside combcrypt's scheduler, on AES-128-CBC with one key.
//!
//! The strict comb has a loop for every lane count, and runs each window with exactly the
//! lanes that are busy. combcrypt has a few widths and lets idle lanes run along.

use std::arch::x86_64::*;
use std::cmp::Reverse;

use anyhow::{Context, ensure};
use combcrypt::{Config, Feature};
use combcrypt_catalog::{Algorithm, Direction};
use combcrypt_measure::{Batch, Calls, Engine, Keys, Runner, Subject, Traffic, Workload};

use super::{cast, timed};
use crate::table::Table;

/// P, for an `aesenc` that takes 4 cycles and starts twice in each.
const LANES: usize = 8;

/// Its round keys prove that the CPU has the features that [`expand`] enables.
struct StrictComb {
    round_keys: [__m128i; 11],
    sorts_batch: bool,
    order: Vec<(Reverse<u32>, u32)>,
}

#[target_feature(enable = "aes,avx2")]
fn expand(key: [u8; 16]) -> [__m128i; 11] {
    let mut keys = [cast(key); 11];
    for (round, constant) in [1, 2, 4, 8, 16, 32, 64, 128, 27, 54].into_iter().enumerate() {
        let mut words: [u32; 4] = cast(keys[round]);
        let assist: [u32; 4] = cast(_mm_aeskeygenassist_si128(keys[round], 0));
        let mut previous = assist[3] ^ constant;
        for word in &mut words {
            *word ^= previous;
            previous = *word;
        }
        keys[round + 1] = cast(words);
    }
    keys
}

/// One group in flight, longest message first.
struct Group {
    messages: [*mut __m128i; LANES],
    chains: [__m128i; LANES],
}

impl Group {
    /// Encrypts the given blocks of the first `N` messages.
    ///
    /// # Safety
    ///
    /// Those messages must have those blocks.
    #[target_feature(enable = "aes,avx2")]
    unsafe fn window<const N: usize>(&mut self, keys: &[__m128i; 11], blocks: [usize; 2]) {
        let (messages, mut chains) = (self.messages, self.chains);
        for block in blocks[0]..blocks[1] {
            for lane in 0..N {
                // SAFETY: the caller vouches for the block.
                let plaintext = unsafe { messages[lane].add(block).read_unaligned() };
                chains[lane] = _mm_xor_si128(chains[lane], _mm_xor_si128(plaintext, keys[0]));
            }
            for &key in &keys[1..10] {
                for chain in &mut chains[..N] {
                    *chain = _mm_aesenc_si128(*chain, key);
                }
            }
            for lane in 0..N {
                chains[lane] = _mm_aesenclast_si128(chains[lane], keys[10]);
                // SAFETY: as above.
                unsafe { messages[lane].add(block).write_unaligned(chains[lane]) };
            }
        }
        self.chains[..N].copy_from_slice(&chains[..N]);
    }
}

type Window = unsafe fn(&mut Group, &[__m128i; 11], [usize; 2]);

#[rustfmt::skip]
const WINDOWS: [Window; LANES] = [
    Group::window::<1>, Group::window::<2>, Group::window::<3>, Group::window::<4>,
    Group::window::<5>, Group::window::<6>, Group::window::<7>, Group::window::<8>,
];

impl Engine for StrictComb {
    fn run(&mut self, _: Direction, batch: Batch<'_>) -> anyhow::Result<()> {
        self.order.clear();
        let spans = batch.spans.iter().zip(0..);
        self.order.extend(spans.map(|([_, len], index)| (Reverse(len / 16), index)));
        let sorted_together = if self.sorts_batch { batch.spans.len() } else { LANES };
        self.order.chunks_mut(sorted_together).for_each(|part| part.sort_unstable_by_key(|m| m.0));
        let arena = batch.arena.as_mut_ptr();
        for members in self.order.chunks(LANES) {
            let mut group =
                Group { messages: [arena.cast(); LANES], chains: [cast(0_u128); LANES] };
            for (lane, &(_, index)) in members.iter().enumerate() {
                let [start, len] = batch.spans[index as usize].map(|n| n as usize);
                ensure!(start.saturating_add(len) <= batch.arena.len(), "a span leaves the arena");
                group.messages[lane] = arena.wrapping_add(start).cast();
                group.chains[lane] = cast(batch.nonces[index as usize].as_chunks::<16>().0[0]);
            }
            let mut done = 0;
            for (last_lane, &(Reverse(blocks), _)) in members.iter().enumerate().rev() {
                if blocks as usize > done {
                    // SAFETY: the lanes up to this one are in the arena and at least this long,
                    // and the round keys show that the CPU has the features.
                    unsafe {
                        WINDOWS[last_lane](&mut group, &self.round_keys, [done, blocks as usize])
                    };
                    done = blocks as usize;
                }
            }
        }
        Ok(())
    }
}

#[target_feature(enable = "aes,avx2")]
pub fn study() -> anyhow::Result<Table> {
    let cbc = Algorithm::by_name("aes-128-cbc").context("no CBC")?;
    let mut rows = [
        "Strict comb, sorted within each group",
        "Strict comb, batch sorted",
        "combcrypt, 128-bit vectors",
        "combcrypt, widest vectors",
    ]
    .map(|name| (name, Vec::<Box<dyn Subject>>::new()));
    let mix = |batch| (Workload::Mix, batch);
    for (workload, batch) in [mix(8), mix(32), mix(256), (Workload::Fixed(2048), 128)] {
        let traffic = Traffic::new(cbc, &workload, batch, Keys::One)?;
        let round_keys = expand(traffic.keys()[0][..].try_into()?);
        for (row, sorts_batch) in [(0, false), (1, true)] {
            let comb = StrictComb { round_keys, sorts_batch, order: Vec::new() };
            rows[row].1.push(Box::new(Runner::checked(&traffic, comb, Direction::Encrypt)?));
        }
        for (row, config) in [(2, Config::new().disable(Feature::Vaes)), (3, Config::new())] {
            rows[row].1.push(Runner::combcrypt(
                &traffic,
                config,
                Calls::Batched,
                Direction::Encrypt,
            )?);
        }
    }
    Ok(timed(&["Cycles per byte", "Mix, 8", "Mix, 32", "Mix, 256", "2048 bytes, 128"], rows))
}
