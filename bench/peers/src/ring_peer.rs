//! ring.

use ring::aead::{self, Aad, LessSafeKey, Nonce, UnboundKey};
use ring::{digest, hmac};

use crate::{Interfaces, Peer, Setup, locked_version, one_by_one};

pub(crate) fn peer() -> Peer {
    let open = |setup: Setup<'_>| match setup.algorithm {
        "aes-128-gcm" => aead(setup, &aead::AES_128_GCM),
        "aes-256-gcm" => aead(setup, &aead::AES_256_GCM),
        "chacha20-poly1305" => aead(setup, &aead::CHACHA20_POLY1305),
        "sha1" => sha(setup, &digest::SHA1_FOR_LEGACY_USE_ONLY),
        "sha256" => sha(setup, &digest::SHA256),
        "sha512" => sha(setup, &digest::SHA512),
        "hmac-sha1" => mac(setup, hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY),
        "hmac-sha256" => mac(setup, hmac::HMAC_SHA256),
        _ => Vec::new(),
    };
    Peer { label: format!("ring {}", locked_version("ring")), open: Box::new(open) }
}

fn aead(setup: Setup<'_>, algorithm: &'static aead::Algorithm) -> Interfaces {
    let expand = |bytes: &[u8]| LessSafeKey::new(UnboundKey::new(algorithm, bytes).unwrap());
    one_by_one(setup, expand, |key, m| {
        let (nonce, aad) = (Nonce::try_assume_unique_for_key(m.nonce).unwrap(), Aad::from(m.aad));
        // ring works only in place.
        let data = m.data.into_out_with_copied_in();
        if m.decrypt {
            let tag = aead::Tag::try_from(&*m.tag).unwrap();
            return key.open_in_place_separate_tag(nonce, aad, tag, data, 0..).is_ok();
        }
        let tag = key.seal_in_place_separate_tag(nonce, aad, data);
        tag.map(|tag| m.tag.copy_from_slice(tag.as_ref())).is_ok()
    })
}

fn sha(setup: Setup<'_>, algorithm: &'static digest::Algorithm) -> Interfaces {
    let expand = |_: &[u8]| algorithm;
    one_by_one(setup, expand, |algorithm, m| {
        m.tag.copy_from_slice(digest::digest(algorithm, m.data.get_in()).as_ref());
        true
    })
}

fn mac(setup: Setup<'_>, algorithm: hmac::Algorithm) -> Interfaces {
    let expand = |bytes: &[u8]| hmac::Key::new(algorithm, bytes);
    one_by_one(setup, expand, |key, m| {
        m.tag.copy_from_slice(hmac::sign(key, m.data.get_in()).as_ref());
        true
    })
}
