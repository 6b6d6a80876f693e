//! SHA-1, SHA-2, HMAC, and CBC with HMAC.

use crate::{Input, Output};

/// See [`crate::compute`].
pub fn compute(_name: &str, _input: &Input<'_>) -> Option<Output> {
    None
}
