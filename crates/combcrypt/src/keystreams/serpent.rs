//! The two layers of a Serpent round, on four words per lane.

use crate::arch::words::CipherWords;

/// Applies S-box `number` at every bit position. The first word has the lowest bits.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn substitute<V: CipherWords>(number: usize, [a, b, c, d]: [V; 4]) -> [V; 4] {
    match number {
        0 => {
            let e = b ^ (a | d);
            let y3 = c ^ e;
            let f = a ^ c;
            let g = d ^ a;
            let h = e & !(y3 & g);
            let y2 = (d & !f) ^ h;
            let y1 = !g ^ h ^ (y3 & !f);
            let y0 = y1 ^ f ^ (g & e);
            [y0, y1, y2, y3]
        }
        1 => {
            let e = !b;
            let f = c ^ (a | e);
            let y2 = d ^ f;
            let g = f & !a;
            let h = a ^ e;
            let i = d & (f | h);
            let y1 = b ^ g ^ i;
            let y3 = y2 ^ g ^ (h | i);
            let y0 = f ^ (y3 & !y1);
            [y0, y1, y2, y3]
        }
        2 => {
            let e = d ^ (c & !a);
            let y0 = b ^ e;
            let f = e ^ c;
            let g = y0 ^ a ^ (f & !b);
            let y3 = !g;
            let h = b ^ (d | a);
            let y2 = f ^ (h & !y3);
            let y1 = y2 ^ h ^ g;
            [y0, y1, y2, y3]
        }
        3 => {
            let e = a | (d & !c);
            let f = b & !(c & !d);
            let y0 = e ^ f;
            let g = e ^ c;
            let y2 = d ^ (g & !(y0 ^ a));
            let y3 = b ^ g ^ (a & !y2);
            let y1 = f ^ y2 ^ y3 ^ (y0 & !d);
            [y0, y1, y2, y3]
        }
        4 => {
            let e = d & !a;
            let f = c ^ e;
            let g = a ^ (b | f);
            let y3 = d ^ g;
            let h = b & y3;
            let i = !f;
            let y0 = h ^ i;
            let y1 = b ^ ((y3 ^ e) & (i ^ d));
            let y2 = g ^ h ^ (y1 & !y0);
            [y0, y1, y2, y3]
        }
        5 => {
            let e = b ^ a;
            let f = !d;
            let g = c ^ (e | (b ^ f));
            let y0 = b ^ g;
            let h = y0 & !d;
            let y1 = e ^ h;
            let i = f ^ (g & y0);
            let y2 = (y1 | h) ^ i;
            let y3 = y2 ^ g ^ (y1 | i);
            [y0, y1, y2, y3]
        }
        6 => {
            let e = d & a;
            let f = !c ^ e;
            let y1 = b ^ f;
            let g = a ^ d;
            let h = (f | g) & !(y1 ^ (f & !d));
            let y0 = a ^ h;
            let y2 = h ^ b ^ (g & y1);
            let y3 = e ^ c ^ (y2 & !y0);
            [y0, y1, y2, y3]
        }
        _ => {
            let e = b ^ c;
            let f = d ^ (c & !b);
            let g = a & !f;
            let y3 = e ^ g;
            let h = g | e;
            let i = c ^ a ^ h;
            let y1 = f ^ i;
            let j = c ^ (i & !y1);
            let y2 = f ^ (y3 & !j);
            let y0 = j ^ (y2 | !h);
            [y0, y1, y2, y3]
        }
    }
}

/// The linear layer.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn mix<V: CipherWords>([a, b, c, d]: [V; 4]) -> [V; 4] {
    let (a, c) = (a.rotate_left(13), c.rotate_left(3));
    let (b, d) = (b.xor3(a, c).rotate_left(1), d.xor3(c, a.shl(3)).rotate_left(7));
    [a.xor3(b, d).rotate_left(5), b, c.xor3(d, b.shl(7)).rotate_left(22), d]
}
