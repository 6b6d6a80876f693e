//! AES (FIPS 197) on four blocks at once, as logic on 64-bit words.
//!
//! Plane `i` holds bit `i` of all 64 bytes. Within a plane, the byte in row `r` and
//! column `c` of block `b` has the bit `16 * r + 4 * c + b`. Rotating a plane therefore
//! moves whole rows, which is all that MixColumns needs.

pub(super) type Planes = [u64; 8];

/// Swaps the bit `apart` of the word index with the bit `shift` of the position in the
/// word. `mask` marks the positions that lack the latter.
#[inline(always)]
fn exchange(words: &mut Planes, (apart, shift, mask): (usize, u32, u64)) {
    for i in 0..8 {
        if i & apart == 0 {
            let moved = (words[i] >> shift ^ words[i + apart]) & mask;
            words[i + apart] ^= moved;
            words[i] ^= moved << shift;
        }
    }
}

/// The word index starts as (b1, b0, c1) and the position as (c0, r1, r0, i2, i1, i0).
/// They end as (i1, i0, i2) and (r1, r0, c1, c0, b1, b0).
const EXCHANGES: [(usize, u32, u64); 6] = [
    (1, 8, 0x00ff_00ff_00ff_00ff),
    (1, 16, 0x0000_ffff_0000_ffff),
    (1, 32, 0x0000_0000_ffff_ffff),
    (1, 4, 0x0f0f_0f0f_0f0f_0f0f),
    (4, 2, 0x3333_3333_3333_3333),
    (2, 1, 0x5555_5555_5555_5555),
];

/// Turns four blocks, as pairs of little-endian words, into planes.
#[inline(always)]
pub(super) fn slice(mut words: [u64; 8]) -> Planes {
    for step in EXCHANGES {
        exchange(&mut words, step);
    }
    let [p0, p4, p1, p5, p2, p6, p3, p7] = words;
    [p0, p1, p2, p3, p4, p5, p6, p7]
}

#[inline(always)]
pub(super) fn unslice([p0, p1, p2, p3, p4, p5, p6, p7]: Planes) -> [u64; 8] {
    let mut words = [p0, p4, p1, p5, p2, p6, p3, p7];
    for step in EXCHANGES.into_iter().rev() {
        exchange(&mut words, step);
    }
    words
}

/// The cipher, or the equivalent inverse cipher, under sliced round keys.
#[inline(always)]
pub(super) fn cipher<const INVERSE: bool>(
    mut planes: Planes,
    rounds: usize,
    key: impl Fn(usize) -> Planes,
) -> Planes {
    planes = xor(planes, key(0));
    for round in 1..rounds + 1 {
        planes =
            shift_rows::<INVERSE>(if INVERSE { inv_sub_bytes(planes) } else { sub_bytes(planes) });
        if round < rounds {
            planes = if INVERSE { inv_mix_columns(planes) } else { mix_columns(planes) };
        }
        planes = xor(planes, key(round));
    }
    planes
}

#[inline(always)]
fn xor(a: Planes, b: Planes) -> Planes {
    std::array::from_fn(|i| a[i] ^ b[i])
}

#[inline(always)]
pub(super) fn shift_rows<const INVERSE: bool>(mut planes: Planes) -> Planes {
    for plane in &mut planes {
        // Rows 2 and 3 turn by two columns, then rows 1 and 3 by one.
        let moved = (*plane ^ *plane >> 8) & 0x00ff_00ff_0000_0000;
        let x = *plane ^ moved ^ moved << 8;
        let odd = if INVERSE {
            (x << 4 & 0xfff0_0000_fff0_0000) | (x >> 12 & 0x000f_0000_000f_0000)
        } else {
            (x >> 4 & 0x0fff_0000_0fff_0000) | (x << 12 & 0xf000_0000_f000_0000)
        };
        *plane = (x & 0x0000_ffff_0000_ffff) | odd;
    }
    planes
}

/// Multiplies every byte by x in AES's field.
#[inline(always)]
fn times_x([p0, p1, p2, p3, p4, p5, p6, p7]: Planes) -> Planes {
    [p7, p0 ^ p7, p1, p2 ^ p7, p3 ^ p7, p4, p5, p6]
}

/// Replaces each row by the one `count` below it.
#[inline(always)]
fn rows_below(planes: Planes, count: u32) -> Planes {
    planes.map(|plane| plane.rotate_right(16 * count))
}

#[inline(always)]
fn mix_columns(planes: Planes) -> Planes {
    let next = rows_below(planes, 1);
    let pairs = xor(planes, next);
    xor(xor(times_x(pairs), next), rows_below(pairs, 2))
}

/// The inverse matrix is the forward one times a sparse one with the row (5, 0, 4, 0).
#[inline(always)]
pub(super) fn inv_mix_columns(planes: Planes) -> Planes {
    mix_columns(xor(planes, times_x(times_x(xor(planes, rows_below(planes, 2))))))
}

/// The S-box is an inversion followed by an affine map. Undoing that map on both sides
/// leaves the inverse S-box.
#[inline(always)]
fn inv_sub_bytes(planes: Planes) -> Planes {
    let undo_affine = |p: Planes| -> Planes {
        let constant = |i| if 0x05 >> i & 1 == 1 { !0 } else { 0 };
        std::array::from_fn(|i| p[(i + 2) % 8] ^ p[(i + 5) % 8] ^ p[(i + 7) % 8] ^ constant(i))
    };
    undo_affine(sub_bytes(undo_affine(planes)))
}

/// The S-box as Boyar and Peralta's published circuit: a linear layer, an inversion in a
/// tower field, and another linear layer. They number bits from the top.
#[inline(always)]
#[rustfmt::skip]
pub(super) fn sub_bytes([x7, x6, x5, x4, x3, x2, x1, x0]: Planes) -> Planes {
    let (y14, y13, y9, y8, t0) = (x3 ^ x5, x0 ^ x6, x0 ^ x3, x0 ^ x5, x1 ^ x2);
    let (y1, y12) = (t0 ^ x7, y13 ^ y14);
    let (y4, y2, y5, t1) = (y1 ^ x3, y1 ^ x0, y1 ^ x6, x4 ^ y12);
    let (y3, y15, y20) = (y5 ^ y8, t1 ^ x5, t1 ^ x1);
    let (y6, y10, y11) = (y15 ^ x7, y15 ^ t0, y20 ^ y9);
    let (y7, y17, y19, y16) = (x7 ^ y11, y10 ^ y11, y10 ^ y8, t0 ^ y11);
    let (y21, y18) = (y13 ^ y16, x0 ^ y16);

    let (t2, t7, t12) = (y12 & y15, y13 & y16, y9 & y11);
    let (t14, t16) = ((y14 & y17) ^ t12, (y8 & y10) ^ t12);
    let t21 = (y3 & y6) ^ t2 ^ t14 ^ y20;
    let t22 = (y4 & x7) ^ t2 ^ t16 ^ y19;
    let t23 = (y5 & y1) ^ t7 ^ t14 ^ y21;
    let t24 = (y2 & y7) ^ t7 ^ t16 ^ y18;

    let (t25, t26) = (t21 ^ t22, t21 & t23);
    let t27 = t24 ^ t26;
    let t29 = (t25 & t27) ^ t22;
    let t33 = ((t22 ^ t26) & (t23 ^ t24)) ^ t24;
    let t36 = t24 & (t27 ^ t33);
    let t37 = t36 ^ t23 ^ t33;
    let t40 = t25 ^ (t29 & (t27 ^ t36));
    let (t41, t42, t43, t44) = (t40 ^ t37, t29 ^ t33, t29 ^ t40, t33 ^ t37);
    let t45 = t42 ^ t41;

    let (z0, z1, z2, z3, z4, z5) = (t44 & y15, t37 & y6, t33 & x7, t43 & y16, t40 & y1, t29 & y7);
    let (z6, z7, z8, z9, z10, z11) = (t42 & y11, t45 & y17, t41 & y10, t44 & y12, t37 & y3, t33 & y4);
    let (z12, z13, z14, z15, z16, z17) = (t43 & y13, t40 & y5, t29 & y2, t42 & y9, t45 & y14, t41 & y8);

    let (t46, t48, t49, t53, t54) = (z15 ^ z16, z5 ^ z13, z9 ^ z10, z0 ^ z3, z6 ^ z7);
    let (t57, t58, t59) = (z2 ^ z12 ^ t53, z4 ^ t46, z3 ^ t54);
    let (t61, t62, t63, t64) = (z14 ^ t57, z7 ^ z8 ^ t58, t49 ^ t58, z4 ^ t59);
    let (t65, t66) = (t61 ^ t62, z1 ^ t63);
    let s0 = t59 ^ t63;
    let s3 = t53 ^ t66;
    let s1 = !(t64 ^ s3);
    let s2 = !(z16 ^ z17 ^ t64 ^ t65);
    let s4 = z2 ^ z5 ^ t66;
    let s5 = z10 ^ z11 ^ t65;
    let s6 = !(z12 ^ t48 ^ t62);
    let s7 = !(t48 ^ t46 ^ t57);
    [s7, s6, s5, s4, s3, s2, s1, s0]
}
