//! A counting sort by decreasing length, on the stack.

/// Maps a length to one byte, keeping the order: exactly below 128, and then in eight
/// steps per doubling up to about eight million.
#[inline(always)]
pub(crate) fn rank(len: usize) -> u8 {
    if len < 128 {
        return len as u8;
    }
    let doublings = len.ilog2() as usize - 7;
    (120 + 8 * doublings + (len >> (doublings + 4))).min(255) as u8
}

/// Returns `items` by decreasing [`rank`], using `spare` if they are not in order already.
/// Equal ranks keep their order.
#[inline]
pub(crate) fn sorted<'s, T: Copy>(items: &'s [T], ranks: &[u8], spare: &'s mut [T]) -> &'s [T] {
    let pairs = ranks.iter().zip(ranks.get(1..).unwrap_or_default());
    if pairs.fold(true, |ordered, (a, b)| ordered & (a >= b)) {
        return items;
    }

    let mut next = [0u32; 256];
    for &rank in ranks {
        next[usize::from(rank)] += 1;
    }
    let highest = ranks.iter().fold(0, |highest, &rank| rank.max(highest));
    let mut start = 0;
    for slot in next[..=usize::from(highest)].iter_mut().rev() {
        start += std::mem::replace(slot, start);
    }
    for (&item, &rank) in items.iter().zip(ranks) {
        let slot = &mut next[usize::from(rank)];
        spare[*slot as usize] = item;
        *slot += 1;
    }
    &spare[..items.len()]
}
