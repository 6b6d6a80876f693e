//! HMAC's keys: `HMAC(K, m) = H(K ^ opad || H(K ^ ipad || m))`.
//!
//! Each pad fills a block, so a key is kept as the two chaining values after them. They
//! are the last blocks of the expanded key, which leaves its start to a cipher.

use super::wave::{WAVE, with_wave};
use super::{Hash, Task};
use crate::arch::{Block, Bytes};
use crate::engine::Setup;
use crate::key::{KeySpec, Secret};
use crate::pieces::Progress;

pub(crate) const fn key<H: Hash<B>, const B: usize>() -> KeySpec {
    KeySpec {
        len: H::LEN,
        check_len: |_| Ok(()),
        tag_len: H::LEN,
        check_tag_len: H::CHECK_TAG_LEN,
        rounds: 0,
        blocks: 2 * Task::<B>::CHAIN,
        expand: expand::<H, B>,
    }
}

/// The chaining values after the inner and the outer pad.
#[inline(always)]
pub(super) fn pads<const B: usize>(key: &Secret) -> [&[Block]; 2] {
    let blocks = key.blocks();
    blocks[blocks.len() - 2 * Task::<B>::CHAIN..].split_at(Task::<B>::CHAIN).into()
}

/// Sets the state of a new stream.
pub(crate) fn begin<const B: usize>(key: &Secret, progress: &Progress) {
    let [inner, _] = pads::<B>(key);
    progress.chain.iter().zip(inner).for_each(|(cell, &block)| cell.set(block));
    progress.done.set(B as u64);
}

fn expand<H: Hash<B>, const B: usize>(setup: &mut Setup<'_, '_>) {
    let count = 2 * setup.keys.len();
    with_wave(
        H::CORE,
        setup.config,
        count,
        #[inline(always)]
        |units, tasks| {
            for keys in setup.keys.chunks_mut(WAVE / 2) {
                let tasks = &mut tasks[..2 * keys.len()];
                let (inner, outer) = tasks.split_at_mut(keys.len());

                // A key longer than a block is replaced by its digest.
                if keys.iter().any(|(bytes, _)| bytes.len() > B) {
                    for (&(bytes, _), task) in keys.iter().zip(&mut *inner) {
                        task.start(|i| H::INITIAL[i]);
                        task.push(bytes.into());
                        task.pad(bytes.len() as u64);
                    }
                    units.compress(inner);
                }
                for ((&(bytes, _), inner), outer) in keys.iter().zip(inner).zip(outer) {
                    let digest = inner.value();
                    let key =
                        if bytes.len() > B { &Block::flatten(&digest)[..H::LEN] } else { bytes };
                    start_with_pad::<H, B>(inner, key.into(), 0x36);
                    start_with_pad::<H, B>(outer, key.into(), 0x5c);
                }
                units.compress(tasks);

                let (chain, (inner, outer)) = (Task::<B>::CHAIN, tasks.split_at(keys.len()));
                for (((_, blocks), inner), outer) in keys.iter_mut().zip(inner).zip(outer) {
                    let at = blocks.len() - 2 * chain;
                    blocks[at..at + chain].copy_from_slice(&inner.value()[..chain]);
                    blocks[at + chain..].copy_from_slice(&outer.value()[..chain]);
                }
            }
        },
    );
}

#[inline(always)]
fn start_with_pad<H: Hash<B>, const B: usize>(task: &mut Task<'_, B>, key: Bytes<'_>, pad: u8) {
    task.start(|i| H::INITIAL[i]);
    for at in (0..B).step_by(16) {
        let block = key.skip(at).padded_block() ^ Block::new([pad; 16]);
        task.copy(block.bytes()[..].into());
    }
}
