//! The eSTREAM ciphers.

use super::Algorithm;
use crate::declare::declare_constants;

declare_constants! {}
