//! RustCrypto. Each mode borrows its expanded key, and is made anew for each nonce.

use aes::cipher::consts::{U12, U16};
use aes::cipher::inout::InOutBuf;
use aes::cipher::{
    BlockCipherDecrypt, BlockCipherEncrypt, BlockModeDecrypt, BlockModeEncrypt, InnerIvInit,
    KeyInit, KeyIvInit, StreamCipher, StreamCipherCore, StreamCipherCoreWrapper,
};
use aes::{Aes128, Aes128Enc, Aes256, Aes256Enc};
use ccm::AeadInOut;
use cmac::Mac;
use cmac::digest::{Digest, FixedOutputReset};

use crate::{Interfaces, Peer, Setup, locked_version, one_by_one};

pub(crate) fn peer() -> Peer {
    let open = |setup: Setup<'_>| match setup.algorithm {
        "aes-128-ecb" => ecb(setup),
        "aes-128-cbc" => cbc::<Aes128>(setup),
        "aes-256-cbc" => cbc::<Aes256>(setup),
        "aes-128-cfb" => cfb(setup),
        "aes-128-ofb" => one_by_one(setup, expand::<Aes128Enc>, |aes, m| {
            apply(ofb::OfbCore::inner_iv_slice_init(&*aes, m.nonce).unwrap(), m.data)
        }),
        "aes-128-ctr" => one_by_one(setup, expand::<Aes128Enc>, |aes, m| {
            type Core<'a> = ctr::CtrCore<&'a Aes128Enc, ctr::flavors::Ctr128BE>;
            apply(Core::inner_iv_slice_init(aes, m.nonce).unwrap(), m.data)
        }),
        "aes-128-cmac" => mac::<cmac::Cmac<Aes128Enc>>(setup),
        "aes-128-pmac" => mac::<pmac::Pmac<Aes128Enc>>(setup),
        "aes-128-ccm" => aead::<ccm::Ccm<Aes128Enc, U16, U12>>(setup),
        "aes-128-ocb" => aead::<ocb3::Ocb3<Aes128, U12, U16>>(setup),
        "aes-128-gcm-siv" => aead::<aes_gcm_siv::AesGcmSiv<Aes128Enc>>(setup),
        "aes-256-gcm-siv" => aead::<aes_gcm_siv::AesGcmSiv<Aes256Enc>>(setup),
        "md5" => hash::<md5::Md5>(setup),
        "sha3-256" => hash::<sha3::Sha3_256>(setup),
        "sha3-512" => hash::<sha3::Sha3_512>(setup),
        "aes-128-siv" => siv(setup),
        "salsa20" => stream::<salsa20::Salsa20>(setup),
        "salsa20-12" => stream::<salsa20::Salsa12>(setup),
        "salsa20-8" => stream::<salsa20::Salsa8>(setup),
        "rabbit" => stream::<rabbit::Rabbit>(setup),
        _ => Vec::new(),
    };
    Peer { label: format!("rustcrypto (aes {})", locked_version("aes")), open: Box::new(open) }
}

fn expand<K: KeyInit>(bytes: &[u8]) -> K {
    K::new_from_slice(bytes).unwrap()
}

fn apply(core: impl StreamCipherCore<BlockSize = U16>, data: InOutBuf<'_, '_, u8>) -> bool {
    StreamCipherCoreWrapper::from_core(core).try_apply_keystream_inout(data).is_ok()
}

fn ecb(setup: Setup<'_>) -> Interfaces {
    one_by_one(setup, expand::<Aes128>, |aes, m| {
        let (blocks, rest) = m.data.into_chunks();
        if m.decrypt {
            aes.decrypt_blocks_inout(blocks)
        } else {
            aes.encrypt_blocks_inout(blocks)
        };
        rest.is_empty()
    })
}

fn cbc<C>(setup: Setup<'_>) -> Interfaces
where
    C: KeyInit + BlockCipherEncrypt + BlockCipherDecrypt + 'static,
{
    one_by_one(setup, expand::<C>, |aes, m| {
        let (blocks, rest) = m.data.into_chunks();
        if m.decrypt {
            cbc::Decryptor::inner_iv_slice_init(&*aes, m.nonce)
                .unwrap()
                .decrypt_blocks_inout(blocks);
        } else {
            cbc::Encryptor::inner_iv_slice_init(&*aes, m.nonce)
                .unwrap()
                .encrypt_blocks_inout(blocks);
        }
        rest.is_empty()
    })
}

fn cfb(setup: Setup<'_>) -> Interfaces {
    one_by_one(setup, expand::<Aes128Enc>, |aes, m| {
        if m.decrypt {
            cfb_mode::Decryptor::inner_iv_slice_init(&*aes, m.nonce).unwrap().decrypt_inout(m.data);
        } else {
            cfb_mode::Encryptor::inner_iv_slice_init(&*aes, m.nonce).unwrap().encrypt_inout(m.data);
        }
        true
    })
}

fn mac<M: KeyInit + Mac + FixedOutputReset + 'static>(setup: Setup<'_>) -> Interfaces {
    one_by_one(setup, expand::<M>, |mac, m| {
        Mac::update(mac, m.data.get_in());
        mac.finalize_into_reset(m.tag.try_into().unwrap());
        true
    })
}

fn hash<H: Digest>(setup: Setup<'_>) -> Interfaces {
    let no_key = |_: &[u8]| ();
    one_by_one(setup, no_key, |(), m| {
        m.tag.copy_from_slice(&H::digest(m.data.get_in()));
        true
    })
}

fn aead<A: KeyInit + AeadInOut + 'static>(setup: Setup<'_>) -> Interfaces {
    one_by_one(setup, expand::<A>, |aead, m| {
        let (nonce, data) = (m.nonce.try_into().unwrap(), m.data);
        if m.decrypt {
            let tag = (&*m.tag).try_into().unwrap();
            return aead.decrypt_inout_detached(nonce, m.aad, data, tag).is_ok();
        }
        let tag = aead.encrypt_inout_detached(nonce, m.aad, data);
        tag.map(|tag| m.tag.copy_from_slice(&tag)).is_ok()
    })
}

fn siv(setup: Setup<'_>) -> Interfaces {
    one_by_one(setup, expand::<aes_siv::siv::CmacSiv<Aes128Enc>>, |siv, m| {
        let (strings, data) = ([m.aad, m.nonce], m.data);
        if m.decrypt {
            return siv
                .decrypt_inout_detached(strings, data, (&*m.tag).try_into().unwrap())
                .is_ok();
        }
        siv.encrypt_inout_detached(strings, data).map(|tag| m.tag.copy_from_slice(&tag)).is_ok()
    })
}

/// These ciphers cannot take a new IV without their key.
fn stream<C: KeyIvInit + StreamCipher>(setup: Setup<'_>) -> Interfaces {
    one_by_one(setup, <[u8]>::to_vec, |key, m| {
        C::new_from_slices(key, m.nonce).unwrap().try_apply_keystream_inout(m.data).is_ok()
    })
}
