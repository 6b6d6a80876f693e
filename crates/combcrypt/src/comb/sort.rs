//! Sorts by decreasing length, on the stack and with no branch on a comparison.

/// The most items that one sort takes.
const MOST: usize = 256;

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

    // For a burst, comparing all pairs beats clearing and summing the counts.
    match items.len() {
        ..=8 => by_comparing::<T, 8>(items, ranks, spare),
        9..=32 => by_comparing::<T, 32>(items, ranks, spare),
        _ => by_counting(items, ranks, spare),
    }
    &spare[..items.len()]
}

/// An item's place is the number of items that come before it. The inner loop compiles to a few
/// vector instructions.
#[inline]
fn by_comparing<T: Copy, const FEW: usize>(items: &[T], ranks: &[u8], sorted: &mut [T]) {
    let (mut keys, mut places) = ([0i16; FEW], [0i16; FEW]);
    for (index, (key, &rank)) in keys.iter_mut().zip(ranks).enumerate() {
        *key = (usize::from(rank) * FEW + FEW - index) as i16;
    }
    for &other in &keys[..items.len()] {
        // Otherwise the compiler vectorises the outer loop, which is four times slower.
        let other = std::hint::black_box(other);
        for (place, key) in places.iter_mut().zip(keys) {
            *place += i16::from(other > key);
        }
    }
    for (&item, place) in items.iter().zip(places) {
        sorted[place as usize] = item;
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
