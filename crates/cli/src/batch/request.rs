//! From the fields of a line to a job that encrypts, authenticates or hashes a message.

use combcrypt::{Buffer, Family, Job, hazmat};
use combcrypt_catalog::{Algorithm, Data, Direction, Key, Kind};
use zeroize::Zeroizing;

use super::fields::{Field, Fields, flag, hex, is_blank, string, whole_number};

const QUIC_MASK: &str = "quic-mask";

/// The arguments of a job, whose results then replace `data` and `tag`.
pub struct Request {
    pub algorithm: Algorithm,
    pub direction: Direction,
    key: Zeroizing<Vec<u8>>,
    mac_key: Zeroizing<Vec<u8>>,
    nonce: Vec<u8>,
    aad: Vec<u8>,
    suffix: Vec<u8>,
    pub data: Vec<u8>,
    pub tag: Vec<u8>,
    tag_len: usize,
    short_tag: bool,
    /// Room for the result, if this asks for a QUIC mask. `nonce` is then the sample.
    pub mask: Option<[u8; 5]>,
}

impl Request {
    pub fn keys(&self) -> (&[u8], &[u8]) {
        (&self.key, &self.mac_key)
    }

    /// Whether it has no nonce, and runs only because its cipher can do without one.
    pub fn skips_its_nonce(&self) -> bool {
        self.algorithm == Algorithm::Cipher(&hazmat::RABBIT) && self.nonce.is_empty()
    }

    /// Gives the key the tag length that was asked for, if the algorithm allows it.
    pub fn fix_tag_len(&self, key: Key) -> Result<Key, String> {
        let (algorithm, asked) = (self.algorithm, self.tag_len);
        let cut = if self.short_tag { Key::with_short_tag_len } else { Key::with_tag_len };
        let key = cut(key, asked).map_err(|error| format!("`tag_len`: {error}"))?;
        match key.tag_len() + algorithm.trailing_tag_len() {
            fixed if fixed == asked => Ok(key),
            0 => Err(format!("`tag_len` does not apply to {algorithm}")),
            fixed => Err(format!("`tag_len` must be {fixed} for {algorithm}, but is {asked}")),
        }
    }

    pub fn job<'a>(&'a mut self, key: &'a Key) -> Job<'a> {
        let len = self.data.len();
        if self.direction == Direction::Encrypt {
            self.data.resize(self.algorithm.output_len(len).max(len), 0);
            self.tag.resize(key.tag_len(), 0);
        }
        let Self { direction, nonce, aad, suffix, data, tag, mask, .. } = self;
        if let (Key::Cipher(key), Some(mask)) = (key, mask) {
            return key.quic_mask_job(nonce, mask);
        }
        match (key, *direction) {
            (Key::CbcHmac(key), Direction::Encrypt) => {
                key.seal_job(nonce, aad, Buffer::in_place(data), suffix, tag)
            }
            (Key::CbcHmac(key), Direction::Decrypt) => {
                key.open_job(nonce, aad, Buffer::in_place(data), suffix, tag)
            }
            (Key::CtrHmac(key), Direction::Encrypt) => {
                key.seal_job(nonce, aad, Buffer::in_place(data), suffix, tag)
            }
            (Key::CtrHmac(key), Direction::Decrypt) => {
                key.open_job(nonce, aad, Buffer::in_place(data), suffix, tag)
            }
            _ => key.job(*direction, nonce, aad, Data::InPlaceWithRoom(data, len), tag),
        }
    }
}

impl Fields<'_> {
    pub fn request(&self, algorithm: Algorithm) -> Result<Request, String> {
        self.refuse_those_of_derivations(algorithm.name())?;
        let kind = algorithm.kind();
        let (op, direction) = match &*string("op", self.op)? {
            "" | "encrypt" => ("encrypt", Direction::Encrypt),
            "decrypt" if kind == Kind::Hash => return Err("a hash cannot `decrypt`".to_owned()),
            "decrypt" => ("decrypt", Direction::Decrypt),
            QUIC_MASK if makes_masks(algorithm) => (QUIC_MASK, Direction::Encrypt),
            QUIC_MASK => return Err(format!("`{QUIC_MASK}` takes aes-N-ecb or chacha20")),
            _ if makes_masks(algorithm) => {
                return Err(format!("`op` must be `encrypt` or `decrypt`, or else `{QUIC_MASK}`"));
            }
            _ => return Err("`op` must be `encrypt` or `decrypt`".to_owned()),
        };
        let masks = op == QUIC_MASK;

        let bytes = |name, field, applies: bool| {
            if !applies && !string(name, field)?.is_empty() {
                return Err(format!("`{name}` does not apply to {algorithm} when `op` is `{op}`"));
            }
            hex(name, field)
        };
        // HMAC takes an empty key, so a forgotten one must not pass for that.
        let key = |name, field: Field<'_>, applies| match field {
            None if applies => Err(format!("`{name}` is missing")),
            _ => Ok(()),
        };
        key("key", self.key, kind != Kind::Hash)?;
        key("mac_key", self.mac_key, algorithm.hmac().is_some())?;
        // CBC with HMAC takes an empty one, since data that was stored under it must still open.
        if kind == Kind::CtrHmac && is_blank(self.mac_key) {
            return Err("`mac_key` is empty, so anyone could forge the tag".to_owned());
        }

        let short_tag = flag("short_tag", self.short_tag)?;
        let is_hmac = kind == Kind::Mac && algorithm.family() != Family::Aes;
        if short_tag && !is_hmac && algorithm.hmac().is_none() {
            return Err(format!("`short_tag` does not apply to {algorithm}"));
        }
        let full_tag_len = algorithm.tag_len() + algorithm.trailing_tag_len();
        let tag_len = match self.tag_len {
            len if is_blank(len) => full_tag_len,
            len => whole_number(len).ok_or("`tag_len` must be a whole number of bytes")?,
        };

        let checks_tag = direction == Direction::Decrypt && full_tag_len > 0;
        let reads_ct = direction == Direction::Decrypt && algorithm.encrypts();
        let msg = bytes("msg", self.msg, !reads_ct && !masks)?;
        let ct = bytes("ct", self.ct, reads_ct)?;
        let nonce = bytes("nonce", self.nonce, algorithm.nonce_len() > 0 && !masks)?;
        let sample = bytes("sample", self.sample, masks)?;
        let mut data = if reads_ct { ct } else { msg };
        let mut tag = bytes("tag", self.tag, checks_tag)?;
        if checks_tag && tag.len() != tag_len {
            return Err(format!("`tag` has {} bytes, but `tag_len` is {tag_len}", tag.len()));
        }
        if kind == Kind::Expanding {
            data.append(&mut tag);
        }

        Ok(Request {
            algorithm,
            direction,
            key: bytes("key", self.key, kind != Kind::Hash)?.into(),
            mac_key: bytes("mac_key", self.mac_key, algorithm.hmac().is_some())?.into(),
            nonce: if masks { sample } else { nonce },
            aad: bytes("aad", self.aad, algorithm.takes_aad())?,
            suffix: bytes("suffix", self.suffix, algorithm.hmac().is_some())?,
            data,
            tag,
            tag_len,
            short_tag,
            mask: masks.then_some([0; 5]),
        })
    }
}

fn makes_masks(algorithm: Algorithm) -> bool {
    use hazmat::{AES_128_ECB, AES_192_ECB, AES_256_ECB, CHACHA20};
    [&AES_128_ECB, &AES_192_ECB, &AES_256_ECB, &CHACHA20]
        .map(Algorithm::Cipher)
        .contains(&algorithm)
}
