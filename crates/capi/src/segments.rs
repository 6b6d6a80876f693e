//! Messages that lie in several segments.

use arrayvec::ArrayVec;
use combcrypt::{Buffer, Segment};

use crate::span::{self, Borrowed, Span, Spans, check_len};
use crate::status::*;

/// The most segments in one job.
pub const COMBCRYPT_MAX_SEGMENTS: usize = 65536;

/// One part of a message. It may have any length, and `output` may equal `input`.
#[repr(C)]
pub struct combcrypt_segment {
    pub input: *const u8,
    pub output: *mut u8,
    pub len: usize,
}

const _: () = assert!(size_of::<combcrypt_segment>() == size_of::<Segment<'_>>());
const _: () = assert!(align_of::<combcrypt_segment>() == align_of::<Segment<'_>>());

impl combcrypt_segment {
    #[inline(always)]
    fn spans(&self) -> (Span, Span) {
        (Span(self.input, self.len), Span(self.output, self.len))
    }
}

/// Like [`Spans::borrow`], for a message in `count` segments. Also gives its length.
///
/// # Safety
///
/// As for that, where the segments and their array count among the spans.
#[inline(always)]
pub(crate) unsafe fn borrow<'a, const N: usize>(
    reads: [Span; N],
    tag: Span,
    start: *mut combcrypt_segment,
    count: usize,
) -> Checked<(Borrowed<'a, N>, usize)> {
    require(count <= COMBCRYPT_MAX_SEGMENTS, COMBCRYPT_ERROR_TOO_LONG)?;
    let list = Span(start.cast(), count * size_of::<combcrypt_segment>());
    // SAFETY: as the caller vouches. The references are dropped unless the checks below pass.
    let ((slices, _, tag_slice), segments) =
        unsafe { (Spans::tagging(reads, tag).borrow()?, span::array(start, count)?) };
    list.apart_from(tag)?;
    reads.into_iter().try_for_each(|read| list.apart_from(read))?;

    let mut total = 0usize;
    for segment in segments.iter().filter(|segment| segment.len > 0) {
        total = total.saturating_add(segment.len);
        check_len(total)?;
        let (input, output) = segment.spans();
        require(!input.0.is_null() && !output.0.is_null(), COMBCRYPT_ERROR_NULL)?;
        if input.0 != output.0 {
            input.apart_from(output)?;
            input.apart_from(tag)?;
        }
        output.apart_from(tag)?;
        output.apart_from(list)?;
        for read in reads {
            output.apart_from(read)?;
        }
    }
    if count <= 16 { compare_pairs(segments) } else { compare_sorted(segments) }?;

    // SAFETY: the two structs have one layout, which a test pins. Each segment that is not empty
    // has valid pointers, and its output meets nothing else in the job but its own input.
    let segments = unsafe { std::slice::from_raw_parts_mut(start.cast::<Segment<'a>>(), count) };
    Ok(((slices, Buffer::chained(segments), tag_slice), total))
}

/// Requires that no segment's output meets another's input or output.
fn compare_pairs(segments: &[combcrypt_segment]) -> Checked<()> {
    for (index, (input, output)) in segments.iter().map(combcrypt_segment::spans).enumerate() {
        for (other_input, other_output) in segments[..index].iter().map(combcrypt_segment::spans) {
            output.apart_from(other_output)?;
            if (input.0, other_input.0) != (output.0, other_output.0) {
                output.apart_from(other_input)?;
                input.apart_from(other_output)?;
            }
        }
    }
    Ok(())
}

/// The same for many segments. It sorts as many outputs as suit the stack, looks up every other
/// buffer among them, and goes on to the next outputs.
#[inline(never)]
fn compare_sorted(segments: &[combcrypt_segment]) -> Checked<()> {
    const AT_ONCE: usize = 512;
    let filled = |segment: &&combcrypt_segment| segment.len > 0;
    for (index, group) in segments.chunks(AT_ONCE).enumerate() {
        let mut outputs: ArrayVec<_, AT_ONCE> =
            group.iter().filter(filled).map(|segment| segment.spans().1).collect();
        outputs.sort_unstable_by_key(|output| output.0);
        outputs.windows(2).try_for_each(|pair| pair[0].apart_from(pair[1]))?;
        let apart = |span: Span| {
            // If it meets any output, it meets the last one that starts before its end.
            let before = outputs.partition_point(|output| output.0 < span.0.wrapping_add(span.1));
            outputs[..before].last().map_or(Ok(()), |output| output.apart_from(span))
        };
        for (other_index, others) in segments.chunks(AT_ONCE).enumerate() {
            for (input, output) in others.iter().filter(filled).map(combcrypt_segment::spans) {
                if input.0 != output.0 {
                    apart(input)?;
                }
                if other_index > index {
                    apart(output)?;
                }
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_segment_has_the_layout_of_the_librarys() {
        let (input, mut output) = ([0; 5], [0; 5]);
        let expected = (input.as_ptr(), output.as_mut_ptr(), 5);
        let segment = Segment::separate(&input, &mut output).unwrap();
        // SAFETY: the sizes are equal, and any bits suit pointers and a length.
        let ours = unsafe { std::mem::transmute::<Segment<'_>, combcrypt_segment>(segment) };
        assert_eq!((ours.input, ours.output, ours.len), expected);
    }
}
