//! Cuts a sorted batch into groups, and picks a width for each.

use std::ops::Range;

/// The lane counts that a back end offers besides a single lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Widths {
    /// A step at this width takes about as long as with one lane.
    pub narrow: usize,
    /// A step at this width takes about a quarter longer.
    pub wide: usize,
}

impl Widths {
    /// Applies the caller's cap on lanes.
    #[inline(always)]
    pub fn capped(self, cap: usize) -> Self {
        Self { narrow: self.narrow.min(cap), wide: self.wide.min(cap) }
    }
}

/// Consecutive groups of one width.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Run {
    pub messages: Range<usize>,
    /// The size of each group but the last, which may be smaller.
    pub lanes: usize,
}

/// Plans `count` messages, whose lengths `len_of` gives in roughly decreasing order.
#[inline(always)]
pub(crate) fn runs(
    count: usize,
    len_of: impl Fn(usize) -> usize,
    widths: Widths,
) -> impl Iterator<Item = Run> {
    let lanes_at = move |first: usize| match count - first {
        1 => 1,
        left if left <= widths.narrow => widths.narrow,
        // The extra lanes must save more steps than they slow down.
        _ if len_of(first + widths.narrow) < len_of(first) / 4 => widths.narrow,
        _ => widths.wide,
    };
    let mut start = 0;
    std::iter::from_fn(move || {
        let lanes = (start < count).then(|| lanes_at(start))?;
        let mut end = start + lanes;
        while end < count && lanes_at(end) == lanes {
            end += lanes;
        }
        let messages = start..end.min(count);
        start = messages.end;
        Some(Run { messages, lanes })
    })
}
