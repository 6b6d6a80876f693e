//! GCM, OCB, XTS, PMAC and SIV.

use crate::{Input, Output};

/// See [`crate::compute`].
pub fn compute(_name: &str, _input: &Input<'_>) -> Option<Output> {
    None
}
