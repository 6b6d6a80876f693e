//! COBRA with all lanes on consecutive pairs of one long message.

use super::{Cobra, L, feistel};
use crate::aes::gf::{self, Order, Plain};
use crate::arch::{Block, Blocks, Register, RoundKeys};
use crate::batch::view::AeadJob;
use crate::drive::across::Bulk;
use crate::modes::research::bulk::{bulk, load_pairs, previous, store_pairs};
use crate::modes::research::field::{Doublings, Multiplier};

impl<const OPEN: bool> Bulk<3> for Cobra<OPEN> {
    #[inline(always)]
    fn applies(job: &AeadJob<'_>) -> bool {
        !bulk::<2>(Self::intact(job)).is_empty()
    }

    #[inline(always)]
    fn run<R: Register, const N: usize>(
        token: R::Token,
        job: &AeadJob<'_>,
        aes: &RoundKeys<R, 1>,
        [v, sum, mask]: [&mut Block; 3],
    ) {
        let (input, output) = (bulk::<2>(Self::intact(job)), job.output());
        let l = Blocks::<R, 1>::splat(token, job.key().blocks()[L]).reverse_bytes();
        let by_l_squared = Multiplier::new(Plain::multiply(l, l));
        let l = Blocks::repeat(l);
        let by_l = Multiplier::new(l);
        let mut masks = Doublings::<R, N>::new(token, *mask);
        let mut sums = l.constant(0);
        for at in (0..input.len()).step_by(2 * Blocks::<R, N>::BYTES) {
            let mut pairs = load_pairs::<R, N>(token, input, at);
            if !OPEN {
                // Two steps of the chain at once leave one dependent product a pair.
                let x1 = pairs[0].reverse_bytes();
                let mut p2 = by_l.times(x1) ^ pairs[1].reverse_bytes();
                let mut chain = Blocks::splat(token, *v);
                for lane in p2.as_blocks_mut() {
                    chain = by_l_squared.times(chain) ^ Blocks::splat(token, *lane);
                    *lane = chain.as_blocks()[0];
                }
                let p2 = p2.reload();
                pairs = [by_l.times(previous(v, p2)) ^ x1, p2];
            }
            let mask = masks.step();
            pairs = feistel::<R, N, OPEN>(
                #[inline(always)]
                |blocks| aes.encrypt_wide(blocks),
                [mask, mask ^ l],
                pairs,
                &mut sums,
            );
            if OPEN {
                let [p1, p2] = pairs;
                let x1 = p1 ^ by_l.times(previous(v, p2));
                pairs = [x1.reverse_bytes(), (p2 ^ by_l.times(p1)).reverse_bytes()];
            }
            store_pairs(pairs, output, at);
        }
        *sum ^= gf::sum(sums);
        *mask = masks.first();
    }
}
