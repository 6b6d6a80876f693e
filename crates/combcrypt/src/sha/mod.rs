//! SHA-1 and SHA-2 (FIPS 180-4), one message per lane.

use crate::arch::Features;
use crate::{Backend, Family};

pub(crate) fn backend(_: Family, _: Features) -> Backend {
    Backend { name: "portable", lanes: 1 }
}
