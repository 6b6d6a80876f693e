//! The initial values of RFC 1321, section 3.3, and FIPS 180-4, section 5.3.

use crate::arch::Block;

pub(super) const MD5_INITIAL: [Block; 4] =
    [Block::from_be(0x01234567_89abcdef_fedcba98_76543210), Block::ZERO, Block::ZERO, Block::ZERO];
pub(super) const SHA1_INITIAL: [Block; 4] = [
    Block::from_be(0x67452301_efcdab89_98badcfe_10325476),
    Block::from_be(0xc3d2e1f0_00000000_00000000_00000000),
    Block::ZERO,
    Block::ZERO,
];
pub(super) const SHA224_INITIAL: [Block; 4] = [
    Block::from_be(0xc1059ed8_367cd507_3070dd17_f70e5939),
    Block::from_be(0xffc00b31_68581511_64f98fa7_befa4fa4),
    Block::ZERO,
    Block::ZERO,
];
pub(super) const SHA256_INITIAL: [Block; 4] = [
    Block::from_be(0x6a09e667_bb67ae85_3c6ef372_a54ff53a),
    Block::from_be(0x510e527f_9b05688c_1f83d9ab_5be0cd19),
    Block::ZERO,
    Block::ZERO,
];
pub(super) const SHA384_INITIAL: [Block; 4] = [
    Block::from_be(0xcbbb9d5dc1059ed8_629a292a367cd507),
    Block::from_be(0x9159015a3070dd17_152fecd8f70e5939),
    Block::from_be(0x67332667ffc00b31_8eb44a8768581511),
    Block::from_be(0xdb0c2e0d64f98fa7_47b5481dbefa4fa4),
];
pub(super) const SHA512_256_INITIAL: [Block; 4] = [
    Block::from_be(0x22312194fc2bf72c_9f555fa3c84c64c2),
    Block::from_be(0x2393b86b6f53b151_963877195940eabd),
    Block::from_be(0x96283ee2a88effe3_be5e1e2553863992),
    Block::from_be(0x2b0199fc2c85b8aa_0eb72ddc81c52ca2),
];
pub(super) const SHA512_INITIAL: [Block; 4] = [
    Block::from_be(0x6a09e667f3bcc908_bb67ae8584caa73b),
    Block::from_be(0x3c6ef372fe94f82b_a54ff53a5f1d36f1),
    Block::from_be(0x510e527fade682d1_9b05688c2b3e6c1f),
    Block::from_be(0x1f83d9abfb41bd6b_5be0cd19137e2179),
];
