//! SHA-1 and SHA-2 for many messages at once.
