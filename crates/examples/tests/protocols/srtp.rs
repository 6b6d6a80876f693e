//! SRTP with counter mode and HMAC (RFC 3711) and with GCM (RFC 7714).

use combcrypt::hazmat::{self, ctr_hmac};
use combcrypt::{Buffer, Config, ErrorKind, Job, aead};

use crate::{ask, configs, pattern, unhex, xor_end};

/// An RTP header without sources or an extension.
const HEADER_LEN: usize = 12;

/// The keystream of counter mode, with a salt of up to 14 bytes as its first counter block.
fn keystream(key: &[u8], salt: &[u8], len: usize) -> Vec<u8> {
    let algorithm = if key.len() == 16 { &hazmat::AES_128_CTR } else { &hazmat::AES_256_CTR };
    let (key, mut counter) = (hazmat::Key::new(algorithm, key).unwrap(), [0; 16]);
    counter[..salt.len()].copy_from_slice(salt);
    let mut bytes = vec![0; len];
    key.encrypt(&counter, Buffer::in_place(&mut bytes)).unwrap();
    bytes
}

/// The session's key, HMAC key and salt (RFC 3711, section 4.3).
fn derive(master_key: &[u8], master_salt: &[u8]) -> [Vec<u8>; 3] {
    [(0, master_key.len()), (1, 20), (2, master_salt.len())].map(|(label, len)| {
        let mut salt = master_salt.to_vec();
        salt[7] ^= label;
        keystream(master_key, &salt, len)
    })
}

enum Key {
    CtrHmac(ctr_hmac::Key),
    Gcm(aead::Key),
}

struct Session {
    key: Key,
    salt: Vec<u8>,
}

/// An RTP packet with room for its tag, and what its job needs besides.
struct Packet {
    bytes: Vec<u8>,
    nonce: Vec<u8>,
    rollovers: [u8; 4],
}

impl Session {
    fn gcm(key: &[u8], salt: Vec<u8>) -> Self {
        let algorithm = if key.len() == 16 { &aead::AES_128_GCM } else { &aead::AES_256_GCM };
        Self { key: Key::Gcm(aead::Key::new(algorithm, key).unwrap()), salt }
    }

    fn tag_len(&self) -> usize {
        match &self.key {
            Key::CtrHmac(key) => key.tag_len(),
            Key::Gcm(key) => key.tag_len(),
        }
    }

    fn packet(&self, rtp: &[u8], rollovers: u32) -> Packet {
        let (rollovers, mut nonce) = (rollovers.to_be_bytes(), self.salt.clone());
        let (sequence, source) = (&rtp[2..4], &rtp[8..12]);
        xor_end(&mut nonce, &[source, &rollovers, sequence].concat());
        if let Key::CtrHmac(_) = self.key {
            nonce.extend([0, 0]);
        }
        Packet { bytes: [rtp, &vec![0; self.tag_len()]].concat(), nonce, rollovers }
    }

    fn job<'a>(&'a self, packet: &'a mut Packet, seals: bool) -> Job<'a> {
        let Packet { bytes, nonce, rollovers } = packet;
        let (header, rest) = bytes.split_at_mut(HEADER_LEN);
        let (payload, tag) = rest.split_at_mut(rest.len() - self.tag_len());
        let payload = Buffer::in_place(payload);
        match &self.key {
            Key::CtrHmac(key) if seals => key.seal_job(nonce, header, payload, rollovers, tag),
            Key::CtrHmac(key) => key.open_job(nonce, header, payload, rollovers, tag),
            Key::Gcm(key) if seals => key.seal_job(nonce, header, payload, tag),
            Key::Gcm(key) => key.open_job(nonce, header, payload, tag),
        }
    }

    /// Seals or opens a burst, and tells why each packet failed.
    fn run(&self, config: Config, burst: &mut [Packet], seals: bool) -> Vec<Option<ErrorKind>> {
        let mut jobs = Vec::from_iter(burst.iter_mut().map(|packet| self.job(packet, seals)));
        let _each_job_has_its_result = config.run(&mut jobs);
        jobs.iter().map(|job| job.result().err().map(|error| error.kind())).collect()
    }
}

#[test]
fn counter_mode_gives_the_keystream_of_rfc_3711() {
    let (key, salt) = ("2b7e151628aed2a6abf7158809cf4f3c", "f0f1f2f3f4f5f6f7f8f9fafbfcfd");
    let stream = keystream(&unhex(key), &unhex(salt), 1_044_512);
    assert!(stream.starts_with(&unhex(
        "e03ead0935c95e80e166b16dd92b4eb4d23513162b02d0f72a43a2fe4a5f97ab\
         41e95b3bb0a2e8dd477901e4fca894c0"
    )));
    assert!(stream.ends_with(&unhex(
        "ec8cdf7398607cb0f2d21675ea9ea1e4362b7c3c6773516318a077d7fc5073ae\
         6a2cc3787889374fbeb4c81b17ba6c44"
    )));
}

#[test]
fn the_master_key_gives_the_session_keys_of_rfc_3711() {
    let (key, salt) = ("e1f97a0d3e018be0d64fa32c06de4139", "0ec675ad498afeebb6960b3aabe6");
    let expected = [
        "c61e7a93744f39ee10734afe3ff7a087",
        "cebe321f6ff7716b6fd4ab49af256a156d38baa4",
        "30cbbc08863d8c85d49db34a9ae1",
    ];
    assert_eq!(derive(&unhex(key), &unhex(salt)).map(hex::encode), expected);
}

#[test]
fn gcm_gives_the_packets_of_rfc_7714() {
    let header = "8040f17b8041f8d35501a0b2";
    let rtp = [&unhex(header)[..], b"Gallia est omnis divisa in partes tres"].concat();
    for (key_len, sealed, tag_alone) in [
        (
            16,
            "f24de3a3fb34de6cacba861c9d7e4bcabe633bd50d294e6f42a5f47a51c7d19b36de3adf8833\
             899d7f27beb16a9152cf765ee4390cce",
            "22493f82d2bce397e9d79e3b19aa4216",
        ),
        (
            32,
            "32b1de78a822fe12ef9f78fa332e33aab18012389a58e2f3b50b2a0276ffae0f1ba63799b87b\
             7aa3db36dfffd6b0f9bb7878d7a76c13",
            "a866d5910f887463067ceefec45215d4",
        ),
    ] {
        let session = Session::gcm(&Vec::from_iter(0..key_len), b"Quid pro quo".into());
        let mut burst = [session.packet(&rtp, 0)];
        for config in configs() {
            assert_eq!(session.run(config, &mut burst, true), [None]);
            assert_eq!(hex::encode(&burst[0].bytes), format!("{header}{sealed}"));
            assert_eq!(session.run(config, &mut burst, false), [None]);
            assert!(burst[0].bytes.starts_with(&rtp));
        }
        // A packet that is only authenticated is all associated data.
        let Key::Gcm(key) = &session.key else { unreachable!() };
        key.open(&burst[0].nonce, &rtp, Buffer::in_place(&mut []), &unhex(tag_alone)).unwrap();
    }
}

#[test]
fn bursts_agree_with_libsrtp_across_a_rollover() {
    const COUNT: usize = 40;
    const REPLAYED: usize = 30;
    let index = |at: usize| 0x1_0000 - 20 + at as u32;
    let rtp = Vec::from_iter((0..COUNT).map(|at| {
        let sequence = (index(at) as u16).to_be_bytes();
        [&[0x80, 96][..], &sequence, &pattern(at, 4), b"ssrc", &pattern(at, at * 33)].concat()
    }));
    let profiles = [
        ("AES128_CM_SHA1_80", 16, 14, 10),
        ("AES128_CM_SHA1_32", 16, 14, 4),
        ("AEAD_AES_128_GCM", 16, 12, 16),
        ("AEAD_AES_256_GCM", 32, 12, 16),
    ];
    let lines = profiles.iter().flat_map(|(name, key_len, salt_len, _)| {
        let master = hex::encode(pattern(1, key_len + salt_len));
        rtp.iter().map(move |packet| format!("{name},{master},{}", hex::encode(packet)))
    });
    let Some(answers) = ask("srtp", &Vec::from_iter(lines)) else { return };

    for ((name, key_len, salt_len, tag_len), answers) in
        profiles.into_iter().zip(answers.chunks(COUNT))
    {
        let master = pattern(1, key_len + salt_len);
        let [key, mac_key, salt] = derive(&master[..key_len], &master[key_len..]);
        let session = if tag_len == 16 {
            Session::gcm(&key, salt)
        } else {
            let key = ctr_hmac::Key::new(&ctr_hmac::AES_128_CTR_HMAC_SHA1, &key, &mac_key).unwrap();
            Session { key: Key::CtrHmac(key.with_short_tag_len(tag_len).unwrap()), salt }
        };
        for config in configs() {
            let packet = |at: usize| session.packet(&rtp[at], index(at) >> 16);
            let mut burst = Vec::from_iter((0..COUNT).map(packet));
            assert_eq!(session.run(config, &mut burst, true), [None; COUNT]);
            for (at, (packet, answer)) in burst.iter().zip(answers).enumerate() {
                assert_eq!(
                    hex::encode(&packet.bytes),
                    answer[0],
                    "{name}, packet {at}, {config:?}"
                );
            }

            // One packet comes again a rollover later, which only its tag can show.
            let bytes = burst[REPLAYED].bytes.clone();
            burst[REPLAYED] = Packet { bytes, ..session.packet(&rtp[REPLAYED], 2) };
            for (at, failure) in session.run(config, &mut burst, false).into_iter().enumerate() {
                assert_eq!(failure, (at == REPLAYED).then_some(ErrorKind::Authentication));
                assert_eq!(burst[at].bytes.starts_with(&rtp[at]), at != REPLAYED);
            }
        }
    }
}
