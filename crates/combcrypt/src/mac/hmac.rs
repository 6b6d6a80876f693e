//! HMAC over each hash.

use super::Algorithm;
use crate::declare::declare_constants;

declare_constants! {}
