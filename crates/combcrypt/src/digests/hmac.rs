//! HMAC's keys: `HMAC(K, m) = H(K ^ opad || H(K ^ ipad || m))`.
//!
//! Each pad fills a block, so a key is kept as the two chaining values after them. They
//! are the last blocks of the expanded key, which leaves its start to a cipher.

use arrayvec::ArrayVec;

use super::Hash;
use super::layout::Slot;
use super::wave::{Units, WAVE, with_slots};
use crate::arch::sha::Task;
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
    let units = Units::new(H::CORE, setup.config.features(), setup.config.lane_cap());
    with_slots(
        2 * setup.keys.len(),
        #[inline(always)]
        |slots| {
            for keys in setup.keys.chunks_mut(WAVE / 2) {
                expand_wave::<H, B>(&units, keys, slots);
            }
        },
    );
}

/// Each key has two neighbouring slots, for its inner and its outer pad.
#[inline(always)]
fn expand_wave<H: Hash<B>, const B: usize>(
    units: &Units<B>,
    keys: &mut [(&[u8], &mut [Block])],
    slots: &[Slot<B>],
) {
    // A key longer than a block is replaced by its digest.
    let mut tasks = ArrayVec::<_, WAVE>::new();
    for (i, &(bytes, _)) in keys.iter().enumerate().filter(|(_, key)| key.0.len() > B) {
        let mut layout = slots[2 * i].start(|i| H::INITIAL[i]);
        layout.push(bytes.into());
        tasks.push(layout.padded(bytes.len() as u64));
    }
    units.compress(&tasks);

    tasks.clear();
    for (i, &(bytes, _)) in keys.iter().enumerate() {
        let digest = slots[2 * i].value();
        let key = if bytes.len() > B { &Block::flatten(&digest)[..H::LEN] } else { bytes };
        tasks.push(pad::<H, B>(&slots[2 * i], key.into(), 0x36));
        tasks.push(pad::<H, B>(&slots[2 * i + 1], key.into(), 0x5c));
    }
    units.compress(&tasks);

    let chain = Slot::<B>::CHAIN;
    for (i, (_, blocks)) in keys.iter_mut().enumerate() {
        let at = blocks.len() - 2 * chain;
        for k in 0..2 * chain {
            blocks[at + k] = slots[2 * i + k / chain].value()[k % chain];
        }
    }
}

#[inline(always)]
fn pad<'s, H: Hash<B>, const B: usize>(slot: &'s Slot<B>, key: Bytes<'_>, pad: u8) -> Task<'s, B> {
    let mut layout = slot.start(|i| H::INITIAL[i]);
    for at in (0..B).step_by(16) {
        let block = key.skip(at).padded_block() ^ Block::new([pad; 16]);
        layout.copy(block.bytes()[..].into());
    }
    layout.task()
}
