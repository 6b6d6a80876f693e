//! HMAC tags below the 10 bytes that RFC 2104 recommends.

use crate::batch::key::{KeySpec, Secret};
use crate::error::{Error, require};
use crate::mac;

/// Like [`mac::Key::with_tag_len`], but also cuts an HMAC's tags to as few as 4 bytes, as
/// SRTP's `HMAC_SHA1_32` does.
///
/// # Security
///
/// One forgery in 2^32 passes a tag of 4 bytes, which is hours of traffic on a fast link.
/// Use it only where a protocol requires it and one forged packet does little harm.
///
/// ```
/// use combcrypt::{hazmat, mac};
///
/// let key = mac::Key::new(&mac::HMAC_SHA1, &[7; 20])?;
/// assert!(key.clone().with_tag_len(4).is_err());
/// assert_eq!(hazmat::with_short_tag_len(key, 4)?.tag_len(), 4);
/// # Ok::<(), combcrypt::Error>(())
/// ```
pub fn with_short_tag_len(mut key: mac::Key, len: usize) -> Result<mac::Key, Error> {
    set_short_tag_len(&mut key.secret, &key.algorithm.key, len)?;
    Ok(key)
}

pub(super) fn set_short_tag_len(key: &mut Secret, spec: &KeySpec, len: usize) -> Result<(), Error> {
    let allowed = (4..=spec.tag_len).contains(&len);
    require!(allowed, TagLength, "a short tag takes from 4 bytes to the MAC's full length", len)?;
    key.set_tag_len(&spec.with_tag(spec.tag_len, |_| Ok(())), len)
}
