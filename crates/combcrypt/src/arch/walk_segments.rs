//! Takes a group of chained messages through their segments, one message in each lane.
//!
//! All lanes advance together, as for whole messages. A window also ends where any lane's
//! span does, and that lane then moves on to its next span:
//!
//! ```text
//! loop:
//!     give each lane that has used up its span the next one, or retire it
//!     run as many steps as the shortest span has left
//! ```

use arrayvec::ArrayVec;

use super::{Block, Blocks, Cursor, GROUP_LANES, Position, Register, Segments, Span, hint};

/// The most blocks in a window, and so the scratch space that idle lanes need.
const WINDOW: usize = 64;

/// Like [`walk`](super::walk), over the whole blocks of each lane's segments. It neither reads
/// nor writes the bytes after them.
#[inline(always)]
pub(crate) fn walk_segments<'a, R: Register, const N: usize, const S: usize>(
    token: R::Token,
    lanes: usize,
    segments_of: impl Fn(usize) -> Segments<'a>,
    mut state: [Blocks<R, N>; S],
    mut window: impl FnMut(&mut [Blocks<R, N>; S], Position<'_, R, N, 1, true>),
) -> [Blocks<R, N>; S] {
    /// What a retired lane has left.
    const IDLE: usize = usize::MAX;
    assert!(lanes <= Blocks::<R, N>::LANES);
    let mut cursors = ArrayVec::<Cursor<'a, 16>, GROUP_LANES>::new();
    let mut scratch = [Block::ZERO; WINDOW];
    let idle = scratch.as_mut_ptr().cast::<u8>();
    let (mut from, mut to, mut left) =
        ([idle; GROUP_LANES], [idle; GROUP_LANES], [IDLE; GROUP_LANES]);
    for lane in 0..lanes {
        cursors.push(Cursor::new(Span::EMPTY, Some(segments_of(hint::hide(lane)))));
        left[lane] = 0;
    }

    let (mut finished, mut busy, mut steps) = (state, lanes, 0);
    hint::escape(&mut state);
    loop {
        let mut shortest = WINDOW;
        for (lane, cursor) in cursors.iter().enumerate() {
            if left[lane] == IDLE {
                continue;
            }
            left[lane] -= steps;
            from[lane] = from[lane].wrapping_add(16 * steps);
            to[lane] = to[lane].wrapping_add(16 * steps);
            if left[lane] == 0 {
                let Span { input, output } = cursor.next();
                assert!(input.len() <= output.len());
                (from[lane], to[lane]) = (input.as_ptr().cast_mut(), output.as_ptr());
                left[lane] = input.len() / 16;
            }
            if left[lane] == 0 {
                (from[lane], to[lane], left[lane], busy) = (idle, idle, IDLE, busy - 1);
                unroll!(s < S => {
                    finished[s].as_blocks_mut()[lane] = state[s].as_blocks()[lane];
                });
            }
            shortest = shortest.min(left[lane]);
        }
        if busy == 0 {
            return finished;
        }
        steps = shortest;
        hint::forget_memory();
        // SAFETY: a pointer has the layout of one that may be uninitialised.
        let [from, to] = [&from, &to].map(|it| unsafe { &*std::ptr::from_ref(it).cast() });
        // SAFETY: a busy lane has at least `steps` blocks of its span left, and `steps` is not 0.
        // The span is a segment's or its cursor's, which outlive this loop. An idle lane has `scratch`.
        let step = unsafe { Position::new(token, from, to, 0, 16 * (steps - 1)) };
        // As in `walk`, the state rests in memory between windows.
        let mut registers = state;
        window(&mut registers, step);
        state = registers;
        hint::forget_memory();
    }
}
