//! HMAC's keys: `HMAC(K, m) = H(K ^ opad || H(K ^ ipad || m))`.
//!
//! Each pad fills a block, so a key is kept as the two chaining values after them, of half a block
//! each. They are the last blocks of the expanded key, which leaves its start to a cipher.

use arrayvec::ArrayVec;

use super::units::Units;
use super::{Function, Hash};
use crate::arch::sha::{Chain, Ending, MAX_LANES, Stage};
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
        blocks: B / 16,
        expand: expand::<H, B>,
    }
}

/// The chaining values after the inner and the outer pad.
#[inline(always)]
pub(super) fn pads<const B: usize>(key: &Secret) -> [Bytes<'_>; 2] {
    let blocks = key.blocks();
    let both = Bytes::from(Block::flatten(&blocks[blocks.len() - B / 16..][..B / 16]));
    [both.take(B / 2), both.skip(B / 2)]
}

/// Sets the state of a new stream.
pub(crate) fn begin<const B: usize>(key: &Secret, progress: &Progress) {
    let [inner, _] = pads::<B>(key);
    (0..B / 32).for_each(|i| progress.hash[i].set(inner.block(16 * i)));
    progress.absorbed.set(B as u64);
}

fn expand<H: Hash<B>, const B: usize>(setup: &mut Setup<'_, '_>) {
    expand_with(H::FUNCTION, setup);
}

#[inline(never)]
fn expand_with<const B: usize>(function: &Function<B>, setup: &mut Setup<'_, '_>) {
    let (units, chain) = (Units::new(function.core, setup.config), B / 32);
    Stage::with(
        #[inline(always)]
        |stage| {
            let mut hmacs = Hmacs { function, units: &units, stage };
            for keys in setup.keys.chunks_mut(MAX_LANES) {
                let pads: ArrayVec<_, MAX_LANES> =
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
pub(super) struct Hmacs<'a, 'm, const B: usize> {
    pub function: &'a Function<B>,
    pub units: &'a Units<B>,
    pub stage: &'a mut Stage<'m, B>,
}

impl<const B: usize> Hmacs<'_, '_, B> {
    /// Computes `pads[i]` from `key(i)`, for up to [`MAX_LANES`] keys.
    #[inline(always)]
    pub fn pad_keys<'k>(&mut self, pads: &[Pads], key: impl Fn(usize) -> Bytes<'k>) {
        let Function { core, initial, len } = *self.function;

        // A key longer than a block is replaced by its digest, which waits in its first pad.
        let mut tasks = self.stage.tasks();
        for (i, [digest, _]) in pads.iter().enumerate().filter(|&(i, _)| key(i).len() > B) {
            digest.set::<B>(|k| initial[k]);
            tasks.push(digest.output(), None, key(i).into(), Ending::Padded(0, core.order));
        }
        self.units.compress(tasks.all());
        drop(tasks);

        let mut tasks = self.stage.tasks();
        for (i, pads) in pads.iter().enumerate() {
            let key = if key(i).len() > B { pads[0].bytes().take(len) } else { key(i) };
            for (pad, byte) in pads.iter().zip([0x36, 0x5c]) {
                tasks.push_block(
                    pad.output(),
                    #[inline(always)]
                    |k| key.skip(16 * k).padded_block() ^ Block::new([byte; 16]),
                );
            }
            pads.iter().for_each(|pad| pad.set::<B>(|k| initial[k]));
        }
        self.units.compress(tasks.all());
    }
}
