//! Unstandardised and broken algorithms, for study only.
