//! HC-128, Rabbit, Salsa20 and Sosemanuk.

use crate::{Input, Output};

/// See [`crate::compute`].
pub fn compute(_name: &str, _input: &Input<'_>) -> Option<Output> {
    None
}
