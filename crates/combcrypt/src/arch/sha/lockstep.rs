//! The inner loop for messages that are cut into blocks in the same way, as keys, identifiers,
//! pages and the packets of one codec are.
//!
//! Their lanes start and end together, so nothing is looked up between two steps, and a chaining
//! value stays in registers from the key to the tag:
//!
//! ```text
//! for each group of messages:
//!     load the initial values, or those after HMAC's inner pad
//!     compress the heads, the bodies, and the tails with their padding
//!     for HMAC, load the values after the outer pad, and compress the digests
//!     store the results
//! ```

use std::cell::Cell;
use std::hint::select_unpredictable;
use std::marker::PhantomData;
use std::num::NonZeroUsize;
use std::ops::Range;

use super::layout::Room;
use super::stage::List;
use super::{Compress, Ending, Loop, MAX_LANES, Parts, Task};
use crate::arch::{Block, Bytes, Output, hint};

/// Where the parts of one message are. Its [`Lockstep`] knows their lengths.
pub(crate) struct Row<'a> {
    /// The first chaining value, and that of HMAC's outer hash. Each has half a block.
    start: *const u8,
    outer: *const u8,
    result: *const Cell<u8>,
    /// The head, the body and the tail.
    runs: [*const u8; 3],
    borrow: PhantomData<Output<'a>>,
}

impl<'a> Row<'a> {
    /// # Safety
    ///
    /// Its result must have `len` bytes.
    #[inline(always)]
    unsafe fn result(&self, len: usize) -> Output<'a> {
        // SAFETY: as the caller vouches. The cells live for `'a`.
        unsafe { std::slice::from_raw_parts(self.result, len) }.into()
    }
}

/// The lengths of messages that are cut into blocks in the same way.
#[derive(Clone, Copy)]
pub(crate) struct Form<const B: usize> {
    lead: usize,
    after: usize,
    /// The shortest body, and how much longer one may be.
    shortest: usize,
    slack: usize,
    /// Whether the messages fill their blocks. They then have one length, and so the same last
    /// block, which some units expand once for all lanes.
    fills_blocks: bool,
}

impl<const B: usize> Form<B> {
    #[inline(always)]
    pub fn of(parts: Parts<'_, '_>) -> Self {
        let (lead, body, after) = (parts.lead(), parts.body.len(), parts.after.len());
        let fills_blocks = (lead | (body % B) | after) == 0;
        // The layout changes where any of these ends crosses into another block.
        let [a, b, c] = [body % B, (lead + body) % B, (lead + body + after + B / 8) % B];
        let (down, up) =
            if fills_blocks { (0, 0) } else { (a.min(b).min(c), B - 1 - a.max(b).max(c)) };
        Self { lead, after, shortest: body - down, slack: down + up, fills_blocks }
    }

    #[inline(always)]
    pub fn fits(&self, parts: Parts<'_, '_>) -> bool {
        parts.body.len().wrapping_sub(self.shortest) <= self.slack
            && parts.lead() == self.lead
            && parts.after.len() == self.after
    }
}

/// Whole messages of one [`Form`], on a [`Stage`](super::Stage).
pub(crate) struct Rows<'s, const B: usize> {
    room: Room<'s, B>,
    list: List<Row<'s>>,
    form: Form<B>,
    ending: Ending,
    /// The runs of a message of the form. Those of every other have as many whole blocks.
    model: [Bytes<'s>; 3],
    result_len: usize,
}

impl<'s, const B: usize> Rows<'s, B> {
    #[inline(always)]
    pub(super) fn new(
        mut room: Room<'s, B>,
        list: List<Row<'s>>,
        model: Parts<'_, 's>,
        ending: Ending,
        result_len: usize,
    ) -> Self {
        let (form, model) = (Form::of(model), room.lay_out(model, ending));
        Self { room, list, form, ending, model, result_len }
    }

    /// Adds a message and returns true, if it has the form. Its result goes to `result`, or else
    /// to the stage. Only HMAC reads `outer`.
    #[inline(always)]
    pub fn push(
        &mut self,
        [start, outer]: [Bytes<'s>; 2],
        parts: Parts<'_, 's>,
        result: Option<Output<'s>>,
    ) -> bool {
        if !self.form.fits(parts) {
            return false;
        }
        let result = match result {
            Some(result) => result.slice(0, self.result_len),
            None => self.room.take(B / 2, |_| Block::ZERO).slice(0, self.result_len),
        };
        let [head, body, tail] = if self.form.fills_blocks {
            [self.model[0], parts.body, self.model[2]]
        } else {
            self.room.lay_out(parts, self.ending)
        };
        self.list.push(Row {
            start: start.slice(0, B / 2).as_ptr(),
            outer: outer.slice(0, B / 2).as_ptr(),
            result: result.as_ptr().cast(),
            runs: [head.as_ptr(), body.as_ptr(), tail.as_ptr()],
            borrow: PhantomData,
        });
        true
    }

    /// The work on them. With `inner_len`, the length of a digest, it ends with HMAC's outer hash.
    #[inline(always)]
    pub fn work(&self, inner_len: Option<usize>) -> Lockstep<'_, 's, B> {
        let [head, body, tail] = self.model;
        Lockstep {
            rows: self.list.all(),
            lens: [head.len(), body.len() / B * B, tail.len()],
            same_tail: self.form.fills_blocks,
            inner_len: inner_len.and_then(NonZeroUsize::new),
            result_len: self.result_len,
        }
    }

    #[inline(always)]
    pub fn results(&self) -> impl Iterator<Item = Bytes<'s>> {
        // SAFETY: `push` checked the length of each.
        self.list.all().iter().map(|row| unsafe { row.result(self.result_len) }.as_bytes())
    }
}

/// Hashes messages of one form.
#[derive(Clone, Copy)]
pub(crate) struct Lockstep<'t, 'a, const B: usize> {
    rows: &'t [Row<'a>],
    /// The length of each run in every row, in whole blocks.
    lens: [usize; 3],
    /// Whether every row has the same tail, of one block.
    same_tail: bool,
    /// The compiler branches on this number before it looks for `None`, so it must always be set.
    inner_len: Option<NonZeroUsize>,
    /// The length of every row's result.
    result_len: usize,
}

impl<'t, 'a, const B: usize> Lockstep<'t, 'a, B> {
    /// The work that replaces the digest of each finished task, of `len` bytes, with its HMAC.
    #[inline(always)]
    pub fn outer_hashes<const N: usize>(
        tasks: &[Task<'a, B>],
        len: usize,
        rows: &'t mut arrayvec::ArrayVec<Row<'a>, N>,
    ) -> Self {
        rows.clear();
        rows.extend(tasks.iter().map(|task| Row {
            start: task.chain().as_ptr(),
            outer: task.outer().as_ptr(),
            result: task.chain().as_ptr().cast(),
            runs: [std::ptr::null(); 3],
            borrow: PhantomData,
        }));
        Self {
            rows,
            lens: [0; 3],
            same_tail: false,
            inner_len: NonZeroUsize::new(len),
            result_len: B / 2,
        }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// The work on some of the messages.
    #[inline(always)]
    pub fn part(self, range: Range<usize>) -> Self {
        Self { rows: &self.rows[range], ..self }
    }
}

impl<const B: usize> Loop for Lockstep<'_, '_, B> {
    #[inline(always)]
    fn run<C: Compress>(self, unit: C, lanes: usize) {
        assert!(C::LANES <= MAX_LANES && lanes <= C::LANES);
        let shared = C::SHARES && self.same_tail;
        for rows in self.rows.chunks(lanes) {
            // A lane without a message repeats the first, down to storing the same result.
            let mut group = [&rows[0]; MAX_LANES];
            for lane in 1..C::LANES {
                let own = rows.as_ptr().wrapping_add(lane);
                // SAFETY: the row that is chosen exists.
                group[lane] =
                    unsafe { &*select_unpredictable(lane < rows.len(), own, rows.as_ptr()) };
            }
            // SAFETY: it is given only a row's chaining values, and blocks within its runs.
            let bytes = |start: *const u8, len| unsafe { Bytes::from_raw(start, len) };
            let block =
                |lane: usize, run: usize, at| bytes(group[lane].runs[run].wrapping_add(at), B);

            let mut state = unit.load(|lane| bytes(group[lane].start, B / 2));
            // The count is hidden, lest the compiler make a copy of the rounds for each run.
            for run in 0..hint::hide(3 - usize::from(shared)) {
                let (len, mut at) = (self.lens[run], 0);
                while at < len {
                    unit.compress::<false>(&mut state, |lane| block(lane, run, at));
                    at += B;
                }
            }
            if shared {
                unit.compress::<true>(&mut state, |lane| block(lane, 2, 0));
            }
            if let Some(len) = self.inner_len {
                let digest = state;
                state = unit.load(|lane| bytes(group[lane].outer, B / 2));
                unit.compress_digest(&mut state, &digest, len.get());
            }
            // SAFETY: every row's result has this length.
            unit.store(&state, |lane| unsafe { group[lane].result(self.result_len) });
        }
    }
}
