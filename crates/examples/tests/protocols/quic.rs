//! The sample packets of RFC 9001, appendix A, from their secrets to the bytes on the wire.

use combcrypt::kdf::HKDF_SHA256;
use combcrypt::{Buffer, Config, ErrorKind, aead, hazmat};

use crate::{configs, pattern, unhex, xor_end};

const CONNECTION_ID: &str = "8394c8f03e515708";

const CLIENT_HELLO: &str = "\
    060040f1010000ed0303ebf8fa56f12939b9584a3896472ec40bb863cfd3e86804fe3a47f06a2b69484c0000\
    0413011302010000c000000010000e00000b6578616d706c652e636f6dff01000100000a00080006001d0017\
    001800100007000504616c706e000500050100000000003300260024001d00209370b2c9caa47fbabaf4559f\
    edba753de171fa71f50f1ce15d43e994ec74d748002b0003020304000d0010000e0403050306030203080408\
    050806002d00020101001c00024001003900320408ffffffffffffffff05048000ffff07048000ffff080110\
    0104800075300901100f088394c8f03e51570806048000ffff";

const SERVER_HELLO: &str = "\
    02000000000600405a020000560303eefce7f7b37ba1d1632e96677825ddf73988cfc79825df566dc5430b9a\
    045a1200130100002e00330024001d00209d3c940d89690b84d08a60993c144eca684d1081287c834d5311bc\
    f32bb9da1a002b00020304";

/// TLS 1.3's HKDF-Expand-Label, with an empty context.
fn expand_label(secret: &[u8], label: &str, len: usize) -> Vec<u8> {
    let label = format!("tls13 {label}");
    let info = [&[0, len as u8, label.len() as u8], label.as_bytes(), &[0]].concat();
    let mut output = vec![0; len];
    HKDF_SHA256.expand(secret, &info, &mut output).unwrap();
    output
}

fn initial_secret(label: &str) -> Vec<u8> {
    let (salt, mut both) = (unhex("38762cf7f55934b34d179ae6a4c80cadccbb7f0a"), [0; 32]);
    HKDF_SHA256.extract(&unhex(CONNECTION_ID), &salt, &mut both).unwrap();
    expand_label(&both, label, 32)
}

struct Sample {
    key: aead::Key,
    header_key: hazmat::Key,
    nonce: Vec<u8>,
    /// It ends with the packet number, whose length its first byte gives.
    header: Vec<u8>,
    payload: Vec<u8>,
    /// How the protected packet starts, and its tag, which depends on all the rest.
    answer: [&'static str; 2],
}

impl Sample {
    fn new(
        (cipher, header_cipher): (&'static aead::Algorithm, &'static hazmat::Algorithm),
        secret: &[u8],
        (number, header, payload): (u64, &str, Vec<u8>),
        answer: [&'static str; 2],
    ) -> Self {
        let [key, header_key] =
            ["quic key", "quic hp"].map(|label| expand_label(secret, label, cipher.key_len()));
        let mut nonce = expand_label(secret, "quic iv", 12);
        xor_end(&mut nonce, &number.to_be_bytes());
        Self {
            key: aead::Key::new(cipher, &key).unwrap(),
            header_key: hazmat::Key::new(header_cipher, &header_key).unwrap(),
            nonce,
            header: unhex(header),
            payload,
            answer,
        }
    }

    /// Where the packet number starts.
    fn number_at(&self) -> usize {
        self.header.len() - 1 - usize::from(self.header[0] & 3)
    }
}

fn samples() -> [Sample; 3] {
    let aes = (&aead::AES_128_GCM, &hazmat::AES_128_ECB);
    let mut padded = unhex(CLIENT_HELLO);
    padded.resize(1162, 0);
    [
        Sample::new(
            aes,
            &initial_secret("client in"),
            (2, "c300000001088394c8f03e5157080000449e00000002", padded),
            [
                "c000000001088394c8f03e5157080000449e7b9aec34d1b1c98dd7689fb8ec11d242b123dc9b",
                "e221af44860018ab0856972e194cd934",
            ],
        ),
        Sample::new(
            aes,
            &initial_secret("server in"),
            (1, "c1000000010008f067a5502a4262b50040750001", unhex(SERVER_HELLO)),
            [
                "cf000000010008f067a5502a4262b5004075c0d95a482cd0991cd25b0aac406a5816b6394100",
                "3d20398c276456cbc42158407dd074ee",
            ],
        ),
        Sample::new(
            (&aead::CHACHA20_POLY1305, &hazmat::CHACHA20),
            &unhex("9ac312a7f877468ebe69422748ad00a15443f18203a07d6060f688f30f21632b"),
            (654_360_564, "4200bff4", vec![1]),
            ["4cfe418965", "5e5cd55c41f69080575d7999c25a5bfb"],
        ),
    ]
}

/// Applies header protection to every packet, or removes it, with one call for all masks.
fn toggle_masks(config: Config, burst: &mut [(&Sample, Vec<u8>)]) {
    let mut masks = vec![[0; 5]; burst.len()];
    let jobs = burst.iter().zip(&mut masks).map(|((sample, packet), mask)| {
        sample.header_key.quic_mask_job(&packet[sample.number_at() + 4..][..16], mask)
    });
    config.run(&mut Vec::from_iter(jobs)).unwrap();
    for ((sample, packet), mask) in burst.iter_mut().zip(masks) {
        let is_long = packet[0] & 0x80 != 0;
        packet[0] ^= mask[0] & if is_long { 0x0f } else { 0x1f };
        let number = &mut packet[sample.number_at()..sample.header.len()];
        xor_end(number, &mask[1..=number.len()]);
    }
}

#[test]
fn bursts_of_the_sample_packets_are_protected_and_opened() {
    let samples = samples();
    for (config, count) in configs().flat_map(|config| [(config, 3), (config, 60)]) {
        let clear = |sample: &Sample| [&sample.header[..], &sample.payload, &[0; 16]].concat();
        let mut burst =
            Vec::from_iter(samples.iter().cycle().take(count).map(|it| (it, clear(it))));

        let jobs = burst.iter_mut().map(|(sample, packet)| {
            let (header, body) = packet.split_at_mut(sample.header.len());
            let buffer = Buffer::in_place_with_room(body, sample.payload.len());
            sample.key.seal_combined_job(&sample.nonce, header, buffer)
        });
        config.run(&mut Vec::from_iter(jobs)).unwrap();
        toggle_masks(config, &mut burst);
        for (Sample { answer: [start, tag], .. }, packet) in &burst {
            let packet = hex::encode(packet);
            assert!(packet.starts_with(start) && packet.ends_with(tag), "{config:?}: {packet}");
        }

        toggle_masks(config, &mut burst);
        let jobs = burst.iter_mut().map(|(sample, packet)| {
            let (header, body) = packet.split_at_mut(sample.header.len());
            sample.key.open_combined_job(&sample.nonce, header, Buffer::in_place(body))
        });
        config.run(&mut Vec::from_iter(jobs)).unwrap();
        for (sample, packet) in &burst {
            assert!(packet.starts_with(&[&sample.header[..], &sample.payload].concat()));
        }
    }
}

#[test]
fn the_retry_packet_has_its_integrity_tag() {
    let key = aead::Key::new(&aead::AES_128_GCM, &unhex("be0c690b9f66575a1d766b54e368c84e"));
    let nonce = unhex("461599d35d632bf2239825bb");
    let pseudo_packet =
        unhex(&format!("08{CONNECTION_ID}ff000000010008f067a5502a4262b5746f6b656e"));
    let mut tag = [0; 16];
    key.unwrap().seal(&nonce, &pseudo_packet, Buffer::in_place(&mut []), &mut tag).unwrap();
    assert_eq!(hex::encode(tag), "04a265ba2eff4d829058fb3f0f2496ba");
}

/// A sample is ciphertext, so it can be the last value of either cipher's counter. The answers
/// are from pyca/cryptography.
#[test]
fn a_sample_of_all_ones_has_a_mask() {
    for (algorithm, answer) in
        [(&hazmat::AES_256_ECB, "fab53800d0"), (&hazmat::CHACHA20, "1e66f345e0")]
    {
        let key = hazmat::Key::new(algorithm, &[7; 32]).unwrap();
        assert_eq!(hex::encode(key.quic_mask(&[0xff; 16]).unwrap()), answer);
    }
}

#[test]
fn a_wrong_sample_or_cipher_gives_no_mask() {
    let refusal = |algorithm, sample_len| {
        let key = hazmat::Key::new(algorithm, &pattern(0, 32)).unwrap();
        key.quic_mask(&pattern(1, sample_len)).unwrap_err().kind()
    };
    assert_eq!(refusal(&hazmat::AES_256_ECB, 15), ErrorKind::NonceLength);
    assert_eq!(refusal(&hazmat::CHACHA20, 17), ErrorKind::NonceLength);
    assert_eq!(refusal(&hazmat::AES_256_CBC, 16), ErrorKind::Unsupported);
}
