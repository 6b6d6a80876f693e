//! HMAC's keys: `HMAC(K, m) = H(K ^ opad || H(K ^ ipad || m))`.
//!
//! Each pad fills a block, so a key is kept as the two chaining values after them. They
//! are the last blocks of the expanded key, which leaves its start to a cipher.

use arrayvec::ArrayVec;

use super::layout::{SLOTS, Slot, with_slots};
use super::units::Units;
use super::{Function, Hash};
use crate::arch::sha::{Chain, Task};
use crate::arch::{Block, Bytes};
use crate::batch::key::{KeySpec, Secret, Setup};
use crate::batch::pieces::Progress;

pub(crate) const fn key<H: Hash<B>, const B: usize>() -> KeySpec {
    KeySpec {
        len: H::LEN,
        check_len: |_| Ok(()),
        tag_len: H::LEN,
        check_tag_len: H::CHECK_TAG_LEN,
        rounds: 0,
        blocks: 2 * Slot::<B>::CHAIN,
        expand: expand::<H, B>,
    }
}

/// The chaining values after the inner and the outer pad.
#[inline(always)]
pub(super) fn pads<const B: usize>(key: &Secret) -> [&[Block]; 2] {
    let blocks = key.blocks();
    blocks[blocks.len() - 2 * Slot::<B>::CHAIN..].split_at(Slot::<B>::CHAIN).into()
}

/// Sets the state of a new stream.
pub(crate) fn begin<const B: usize>(key: &Secret, progress: &Progress) {
    let [inner, _] = pads::<B>(key);
    progress.chain.iter().zip(inner).for_each(|(cell, &block)| cell.set(block));
    progress.done.set(B as u64);
}

fn expand<H: Hash<B>, const B: usize>(setup: &mut Setup<'_, '_>) {
    expand_with(H::FUNCTION, setup);
}

#[inline(never)]
fn expand_with<const B: usize>(function: &Function<B>, setup: &mut Setup<'_, '_>) {
    let (units, chain) = (Units::new(function.core, setup.config), Slot::<B>::CHAIN);
    with_slots(
        setup.keys.len(),
        #[inline(always)]
        |slots| {
            let hmacs = Hmacs { function, units: &units, slots };
            for keys in setup.keys.chunks_mut(SLOTS) {
                let pads: ArrayVec<_, SLOTS> =
                    keys.iter().map(|_| [Chain::new(), Chain::new()]).collect();
                hmacs.pad_keys(&pads, |i| keys[i].0.into());
                for ((_, blocks), pads) in keys.iter_mut().zip(&pads) {
                    let at = blocks.len() - 2 * chain;
                    for k in 0..2 * chain {
                        blocks[at + k] = pads[k / chain].block(k % chain);
                    }
                }
            }
        },
    );
}

/// The chaining values after a key's inner and outer pad.
pub(super) type Pads = [Chain; 2];

/// What it takes to compute HMACs side by side under keys that have not been expanded.
pub(super) struct Hmacs<'a, const B: usize> {
    pub function: &'a Function<B>,
    pub units: &'a Units<B>,
    pub slots: &'a [Slot<B>],
}

impl<'a, const B: usize> Hmacs<'a, B> {
    /// Computes `pads[i]` from `key(i)`, in slot `i`. A key may be that slot's chaining value.
    #[inline(always)]
    pub fn pad_keys<'k>(&self, pads: &[Pads], key: impl Fn(usize) -> Bytes<'k>) {
        let (Function { core, initial, len }, slots) = (*self.function, &self.slots[..pads.len()]);

        // A key longer than a block is replaced by its digest.
        let mut tasks = ArrayVec::<_, { 2 * SLOTS }>::new();
        for (i, slot) in slots.iter().enumerate().filter(|&(i, _)| key(i).len() > B) {
            let mut layout = slot.start(|k| initial[k]);
            layout.push(key(i));
            tasks.push(layout.padded(key(i).len() as u64, core.order));
        }
        self.units.compress(&tasks);

        tasks.clear();
        for (i, (slot, pads)) in slots.iter().zip(pads).enumerate() {
            let key = if key(i).len() > B { slot.chain().bytes().take(len) } else { key(i) };
            for (side, byte) in [0x36, 0x5c].into_iter().enumerate() {
                let block = slot.stage().slice(side * B, B);
                for at in (0..B).step_by(16) {
                    block.set_block(at, key.skip(at).padded_block() ^ Block::new([byte; 16]));
                }
                pads[side].set::<B>(|k| initial[k]);
                tasks.push(Task::new(&pads[side], [block.as_bytes(), Bytes::EMPTY, Bytes::EMPTY]));
            }
        }
        self.units.compress(&tasks);
    }
}
