//! Vectors of 32-bit and 64-bit words, for SHA and the stream ciphers.
