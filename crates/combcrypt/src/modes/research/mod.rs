//! The unstandardised AES modes, and the parts that several of them share.

pub(crate) mod cloc;
pub(crate) mod cobra;
pub(crate) mod copa;
pub(crate) mod jambu;
pub(crate) mod julius;
pub(crate) mod mcoe_g;
pub(crate) mod otr;
pub(crate) mod poet;
pub(crate) mod silc;

mod bulk;
mod field;
mod last_block;
mod split_tag;
mod two_calls;
mod verdict;
