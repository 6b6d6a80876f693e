//! Stream ciphers, one packet per lane.

use crate::Backend;
use crate::arch::Features;

pub(crate) fn backend(_: Features) -> Backend {
    Backend { name: "portable", lanes: 1 }
}
