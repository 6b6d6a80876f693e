//! AES-XTS, for storage.

use super::Algorithm;
use crate::declare::declare_constants;

declare_constants! {}
