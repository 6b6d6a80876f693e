//! The operations of all jobs that have an `op`.

/// What a job does. Each names the fields that it uses, and 0 is none of them. Later versions may
/// add operations.
pub type combcrypt_op = u32;

/// Encrypts `input` into `output`, and writes a `tag` over it, `nonce` and `aad`. For an AEAD,
/// and for a cipher with HMAC, which also takes a `suffix`.
pub const COMBCRYPT_OP_SEAL: combcrypt_op = 1;
/// Checks the `tag` and decrypts what COMBCRYPT_OP_SEAL wrote. A wrong tag zeroes the output.
pub const COMBCRYPT_OP_OPEN: combcrypt_op = 2;
/// Writes a MAC's `tag` over `aad`, `input` and `suffix`, joined into one message.
pub const COMBCRYPT_OP_SIGN: combcrypt_op = 3;
/// Checks such a `tag` in constant time.
pub const COMBCRYPT_OP_VERIFY: combcrypt_op = 4;
/// Writes the hash of `input` to `tag`.
pub const COMBCRYPT_OP_DIGEST: combcrypt_op = 5;
/// Encrypts `input` into `output` under `nonce`, with a cipher that does not detect tampering.
pub const COMBCRYPT_OP_HAZMAT_ENCRYPT: combcrypt_op = 6;
/// Undoes COMBCRYPT_OP_HAZMAT_ENCRYPT.
pub const COMBCRYPT_OP_HAZMAT_DECRYPT: combcrypt_op = 7;
/// Adds PKCS#7 padding and encrypts, in ECB or CBC. It writes `input_len / 16 * 16 + 16` bytes.
pub const COMBCRYPT_OP_HAZMAT_ENCRYPT_PADDED: combcrypt_op = 8;
/// Decrypts and checks the padding, which stays in the output after `result_len` bytes. Whoever
/// can submit ciphertexts and learn whether their padding was wrong can decrypt them, so
/// authenticate first.
pub const COMBCRYPT_OP_HAZMAT_DECRYPT_PADDED: combcrypt_op = 9;
/// Writes the 5 bytes of a QUIC header protection mask (RFC 9001, section 5.4) to `output`.
/// `nonce` is the sample of 16 bytes, and the key is for "aes-N-ecb" or "chacha20".
pub const COMBCRYPT_OP_QUIC_MASK: combcrypt_op = 10;
/// Appends `input` to a stream. That of a cipher writes as many bytes to `output`.
pub const COMBCRYPT_OP_UPDATE: combcrypt_op = 11;
/// Fills `output` from `secret` and `salt`, with `info` for HKDF and `iterations` for PBKDF2.
pub const COMBCRYPT_OP_DERIVE: combcrypt_op = 12;
/// HKDF's first step, from `secret` and `salt`. `output` has the length of the hash.
pub const COMBCRYPT_OP_EXTRACT: combcrypt_op = 13;
/// HKDF's second step, which fills `output` from `info` and a uniformly random `secret`.
pub const COMBCRYPT_OP_EXPAND: combcrypt_op = 14;
