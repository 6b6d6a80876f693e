//! ESP (RFC 4303) with each kind of cipher, opened by Scapy.

use combcrypt::hazmat::{cbc_hmac, ctr_hmac};
use combcrypt::{Buffer, Config, Job, Segment, aead};

use crate::{ask, configs, pattern};

const SPI: u32 = 0x100;
/// The SPI and the low half of the sequence number.
const HEADER_LEN: usize = 8;
/// A protocol number for experiments, whose payload Scapy leaves as it is.
const NEXT_HEADER: u8 = 253;

enum Key {
    Aead(aead::Key),
    CtrHmac(ctr_hmac::Key),
    CbcHmac(cbc_hmac::Key),
}

struct Association {
    key: Key,
    /// The start of each nonce, which is never sent.
    salt: Vec<u8>,
    icv_len: usize,
    /// The names and keys, as `oracles.py` takes them.
    for_scapy: String,
}

fn associations() -> Vec<Association> {
    // The key material of a cipher is its key and then the salt.
    let new = |cipher: &str, [key_len, salt_len, mac_len, icv_len]: [usize; 4], mac: &str, name| {
        let (material, mac_key) = (pattern(1, key_len + salt_len), pattern(2, mac_len));
        let (key, salt) = material.split_at(key_len);
        let key = match cipher {
            "AES-CTR" => {
                ctr_hmac::Key::new(ctr_hmac::Algorithm::by_name(name).unwrap(), key, &mac_key)
                    .and_then(|key| key.with_tag_len(icv_len))
                    .map(Key::CtrHmac)
            }
            "AES-CBC" => {
                cbc_hmac::Key::new(cbc_hmac::Algorithm::by_name(name).unwrap(), key, &mac_key)
                    .and_then(|key| key.with_tag_len(icv_len))
                    .map(Key::CbcHmac)
            }
            _ => aead::Key::new(aead::Algorithm::by_name(name).unwrap(), key).map(Key::Aead),
        };
        let for_scapy =
            format!("{cipher},{},{mac},{}", hex::encode(&material), hex::encode(mac_key));
        Association { key: key.unwrap(), salt: salt.into(), icv_len, for_scapy }
    };
    vec![
        new("CHACHA20-POLY1305", [32, 4, 0, 16], "NULL", "chacha20-poly1305"),
        new("AES-GCM", [32, 4, 0, 16], "NULL", "aes-256-gcm"),
        new("AES-CCM", [16, 3, 0, 16], "NULL", "aes-128-ccm"),
        new("AES-CTR", [16, 4, 20, 12], "HMAC-SHA1-96", "aes-128-ctr-hmac-sha1"),
        new("AES-CTR", [32, 4, 64, 32], "SHA2-512-256", "aes-256-ctr-hmac-sha512"),
        new("AES-CBC", [16, 0, 32, 16], "SHA2-256-128", "aes-128-cbc-hmac-sha256"),
    ]
}

struct Packet<'a> {
    association: &'a Association,
    inner: Vec<u8>,
    /// The high half of an extended sequence number, or nothing.
    high: Vec<u8>,
    nonce: Vec<u8>,
    aad: Vec<u8>,
    /// What is sent: the header and the IV, the padded inner packet, and the ICV.
    parts: [Vec<u8>; 3],
}

impl Association {
    /// A packet that is still in the clear.
    fn frame(&self, sequence: u32, high: Vec<u8>, inner: Vec<u8>) -> Packet<'_> {
        let (iv_len, multiple) = if let Key::CbcHmac(_) = self.key { (16, 16) } else { (8, 4) };
        let (spi, low) = (&SPI.to_be_bytes()[..], &sequence.to_be_bytes()[..]);
        let iv = pattern(sequence as usize, iv_len);
        let start = [spi, low, &iv].concat();
        let (nonce, aad) = match self.key {
            Key::Aead(_) => ([&self.salt[..], &iv].concat(), [spi, &high, low].concat()),
            Key::CtrHmac(_) => ([&self.salt[..], &iv, &[0, 0, 0, 1]].concat(), start.clone()),
            Key::CbcHmac(_) => (iv, start[..HEADER_LEN].to_vec()),
        };
        let pad_len = ((inner.len() + 2).next_multiple_of(multiple) - inner.len() - 2) as u8;
        let padded = inner.iter().copied().chain(1..=pad_len).chain([pad_len, NEXT_HEADER]);
        let parts = [start, padded.collect(), vec![0; self.icv_len]];
        Packet { association: self, inner, high, nonce, aad, parts }
    }

    fn job<'a>(
        &'a self,
        [nonce, aad, high]: [&'a [u8]; 3],
        buffer: Buffer<'a>,
        icv: &'a mut [u8],
        seals: bool,
    ) -> Job<'a> {
        match &self.key {
            Key::Aead(key) if seals => key.seal_job(nonce, aad, buffer, icv),
            Key::Aead(key) => key.open_job(nonce, aad, buffer, icv),
            Key::CtrHmac(key) if seals => key.seal_job(nonce, aad, buffer, high, icv),
            Key::CtrHmac(key) => key.open_job(nonce, aad, buffer, high, icv),
            Key::CbcHmac(key) if seals => key.seal_job(nonce, aad, buffer, high, icv),
            Key::CbcHmac(key) => key.open_job(nonce, aad, buffer, high, icv),
        }
    }
}

/// Packets of every association in turn. Half have extended sequence numbers.
fn burst(associations: &[Association]) -> Vec<Packet<'_>> {
    let packets = (1..=20).flat_map(|sequence: u32| {
        let high = if sequence.is_multiple_of(2) { vec![0, 0, 1, 2] } else { vec![] };
        let inner = pattern(sequence as usize, (sequence * sequence * 7 / 2) as usize);
        associations.iter().map(move |it| it.frame(sequence, high.clone(), inner.clone()))
    });
    packets.collect()
}

/// Seals or opens all packets in one call, whole or each in three segments.
fn run(config: Config, burst: &mut [Packet<'_>], seals: bool, chained: bool) {
    let mut lists = Vec::from_iter(burst.iter().map(|_| Vec::new()));
    let jobs = burst.iter_mut().zip(&mut lists).map(|(packet, list)| {
        let Packet { association, high, nonce, aad, parts: [_, payload, icv], .. } = packet;
        let buffer = if chained {
            let cut = payload.len() / 3 + 1;
            list.extend(payload.chunks_mut(cut).map(Segment::in_place));
            Buffer::chained(list)
        } else {
            Buffer::in_place(payload)
        };
        association.job([nonce, aad, high], buffer, icv, seals)
    });
    config.run(&mut Vec::from_iter(jobs)).unwrap();
}

#[test]
fn scapy_opens_a_mixed_burst_and_notices_a_flipped_bit() {
    let associations = associations();
    let sent = |burst: &[Packet<'_>]| Vec::from_iter(burst.iter().map(|it| it.parts.concat()));
    let mut packets = burst(&associations);
    run(Config::new(), &mut packets, true, false);

    for (config, chained) in configs().flat_map(|config| [(config, false), (config, true)]) {
        let mut again = burst(&associations);
        let clear = Vec::from_iter(again.iter().map(|packet| packet.parts[1].clone()));
        run(config, &mut again, true, chained);
        assert!(sent(&again) == sent(&packets), "{config:?}, chained: {chained}");
        run(config, &mut again, false, chained);
        assert!(again.iter().map(|packet| &packet.parts[1]).eq(&clear));
    }

    let damaged = associations.len();
    packets[..damaged].iter_mut().for_each(|packet| packet.parts[1][0] ^= 1);
    let line = |packet: &Packet<'_>| {
        let [high, bytes] = [&packet.high, &packet.parts.concat()].map(hex::encode);
        format!("{},{high},{bytes}", packet.association.for_scapy)
    };
    let Some(rows) = ask("esp", &Vec::from_iter(packets.iter().map(line))) else { return };
    for (at, (packet, row)) in packets.iter().zip(rows).enumerate() {
        let expected = if at < damaged { "rejected".into() } else { hex::encode(&packet.inner) };
        assert_eq!(row[0], expected, "packet {at} of {}", packet.association.for_scapy);
    }
}
