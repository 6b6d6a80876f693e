//! Sorts by decreasing length, on the stack and with no branch on a comparison.

/// The most items that one sort takes.
const MOST: usize = 256;

/// Up to here, comparing all pairs beats clearing and summing the counts.
const FEW: usize = 8;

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

    if items.len() <= FEW {
        by_comparing(items, ranks, spare);
    } else {
        by_counting(items, ranks, spare);
    }
    &spare[..items.len()]
}

/// An item's place is the number of items that come before it.
#[inline]
fn by_comparing<T: Copy>(items: &[T], ranks: &[u8], sorted: &mut [T]) {
    let key =
        |index: usize| ranks.get(index).map_or(0, |&rank| usize::from(rank) * FEW + FEW - index);
    let keys: [usize; FEW] = std::array::from_fn(key);
    for (&item, own) in items.iter().zip(keys) {
        sorted[keys.iter().filter(|&&other| other > own).count()] = item;
    }
}

#[inline]
fn by_counting<T: Copy>(items: &[T], ranks: &[u8], sorted: &mut [T]) {
    // Each item learns its place among its equals first, so that the last pass only reads
    // the counts. Updating them there too would make it wait on its own stores.
    let (mut counts, mut places) = ([0u32; 256], [0u8; MOST]);
    for (place, &rank) in places[..ranks.len()].iter_mut().zip(ranks) {
        let count = &mut counts[usize::from(rank)];
        *place = *count as u8;
        *count += 1;
    }
    let highest = ranks.iter().fold(0, |highest, &rank| rank.max(highest));
    let (mut starts, mut start) = ([0u8; 256], 0);
    for rank in (0..usize::from(highest) + 1).rev() {
        starts[rank] = start as u8;
        start += counts[rank];
    }
    for ((&item, &rank), &place) in items.iter().zip(ranks).zip(&places) {
        sorted[usize::from(starts[usize::from(rank)].wrapping_add(place))] = item;
    }
}
