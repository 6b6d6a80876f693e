//! Loops that are unrolled in the source.

/// Runs `$body` for each `$i` below a constant of at most 8, in straight-line code. Kernels
/// hold thousands of these, and LLVM's time to unroll loops grows with their number squared.
macro_rules! unroll {
    ($i:ident < $count:expr => $body:block) => {
        unroll!($i, $count, $body, 0 1 2 3 4 5 6 7)
    };
    ($i:ident, $count:expr, $body:block, $($value:literal)+) => {{
        const { assert!($count <= [$($value),+].len()) };
        $(if const { $value < $count } {
            let $i: usize = const { $value % $count };
            $body
        })+
    }};
}

/// Repeats a block for each of some numbers. The compiler would leave loops with bodies
/// this large rolled up, and their arrays in memory.
macro_rules! unrolled {
    ($i:ident in 0..4 $body:block) => { unrolled!($i in [0 1 2 3] $body) };
    ($i:ident in 0..8 $body:block) => { unrolled!($i in [0 1 2 3 4 5 6 7] $body) };
    ($i:ident in 0..16 $body:block) => {
        unrolled!($i in [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15] $body)
    };
    ($i:ident in [$($value:literal)+] $body:block) => {{
        $({
            let $i: usize = $value;
            $body
        })+
    }};
}
