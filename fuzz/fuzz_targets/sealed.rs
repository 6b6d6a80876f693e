//! Sealed files, in the library and in the command's two readers, against a model of the format.
//!
//! The model has the key, so it can give a right tag to a chunk of a wrong length or number.
//! The file may be damaged after that as well.

#![no_main]

use combcrypt::cobblestone::{CHUNK_LEN, HEADER_LEN, Key, SALT_LEN};
use combcrypt::{Buffer, ErrorKind, aead, kdf};
use combcrypt_catalog::Direction::{Decrypt, Encrypt};
use combcrypt_cli::FileCipher;
use combcrypt_conformance::random_bytes;
use combcrypt_fuzz::{Pipe, damage, some_bytes};
use fastrand::Rng;
use indicatif::ProgressBar;
use libfuzzer_sys::arbitrary::{Result, Unstructured};

const TAG_LEN: usize = 16;

/// One message's key, made as docs/cobblestone.md says from HKDF and GCM.
struct Model {
    key: aead::Key,
    base_nonce: Vec<u8>,
    header: Vec<u8>,
}

impl Model {
    fn new(secret: &[u8], salt: &[u8], context: &[u8]) -> Self {
        let label = format!("c2sp.org/chunked-encryption@v1+AEAD_AES_{}_GCM\0", 8 * secret.len());
        let info = [label.as_bytes(), salt, context].concat();
        let mut derived = vec![0; secret.len() + 12 + 32];
        combcrypt::run(&mut [kdf::HKDF_SHA512.expand_job(secret, &info, &mut derived)]).unwrap();
        let (key, rest) = derived.split_at(secret.len());
        let gcm = if key.len() == 16 { &aead::AES_128_GCM } else { &aead::AES_256_GCM };
        let key = aead::Key::new(gcm, key).unwrap();
        Self { key, base_nonce: rest[..12].to_vec(), header: [salt, &rest[12..]].concat() }
    }

    fn nonce(&self, number: usize) -> Vec<u8> {
        combcrypt_reference::xor_bytes(&self.base_nonce, &(number as u128).to_be_bytes()[4..])
    }

    fn seal_chunk(&self, number: usize, text: &[u8]) -> Vec<u8> {
        let (nonce, mut chunk) = (self.nonce(number), [text, &[0; TAG_LEN]].concat());
        let (text, tag) = chunk.split_at_mut(text.len());
        combcrypt::run(&mut [self.key.seal_job(&nonce, b"", Buffer::in_place(text), tag)]).unwrap();
        chunk
    }

    fn open_chunk(&self, number: usize, chunk: &[u8]) -> Option<Vec<u8>> {
        let (text, tag) = chunk.split_last_chunk::<TAG_LEN>()?;
        let (nonce, mut text) = (self.nonce(number), text.to_vec());
        let job = self.key.open_job(&nonce, b"", Buffer::in_place(&mut text), tag);
        combcrypt::run(&mut [job]).ok()?;
        Some(text)
    }
}

/// The message, or else what the authentic chunks before the first fault hold.
fn open(secret: &[u8], context: &[u8], file: &[u8]) -> std::result::Result<Vec<u8>, Vec<u8>> {
    let mut message = Vec::new();
    if let Some((header, chunks)) = file.split_at_checked(HEADER_LEN) {
        let model = Model::new(secret, &header[..SALT_LEN], context);
        let chunks = chunks.chunks(CHUNK_LEN + TAG_LEN).take_while(|_| header == model.header);
        for text in chunks.enumerate().map_while(|(number, it)| model.open_chunk(number, it)) {
            message.extend(&text);
            if text.len() < CHUNK_LEN {
                return Ok(message);
            }
        }
    }
    Err(message)
}

/// A file that is sound, or has faults behind or in front of its tags.
fn file(input: &mut Unstructured<'_>, secret: &[u8], context: &[u8]) -> Result<Vec<u8>> {
    let rng = &mut Rng::with_seed(input.arbitrary::<u8>()?.into());
    let model = Model::new(secret, &random_bytes(rng, SALT_LEN), context);
    // The command reads eight chunks at a time.
    let last = *input.choose(&[0, 1, 2, 8, 9].map(|it| it * usize::from(rng.u8(..3) == 0)))?;
    let mut file = model.header.clone();
    for number in 0..=last {
        let short = some_bytes(input, 40)?;
        let (number, len) = match input.int_in_range(0..=31)? {
            1 => (number + 1, short.len()),
            2 => (number.saturating_sub(1), CHUNK_LEN),
            3 => (number, short.len()),
            4 => (number, CHUNK_LEN + 20 - short.len()),
            _ => (number, if number < last { CHUNK_LEN } else { short.len() }),
        };
        let mut text = short.to_vec();
        text.resize(len, number as u8);
        file.extend(model.seal_chunk(number, &text));
    }
    damage(input, &mut file)?;
    Ok(file)
}

/// What the command writes for a long file or a pipe, and whether it succeeds.
fn streamed(cipher: FileCipher<'_>, bytes: &[u8], step: usize) -> (Vec<u8>, bool) {
    let mut output = Vec::new();
    let write = |bytes: &[u8]| {
        output.extend(bytes);
        Ok(())
    };
    let result = cipher.stream(&mut Pipe { bytes, step }, write, &ProgressBar::hidden());
    (output, result.is_ok())
}

fn check(input: &mut Unstructured<'_>) -> Result<()> {
    let (secret, context) = (&[7; 32][..*input.choose(&[16, 32])?], some_bytes(input, 150)?);
    let key = &Key::new(secret).unwrap();
    let [opener, sealer] =
        [Decrypt, Encrypt].map(|direction| FileCipher { key, context, direction });
    let step = *input.choose(&[usize::MAX, 55, 4096, CHUNK_LEN, CHUNK_LEN + TAG_LEN + 1])?;
    let mut files = Vec::new();
    for _ in 0..*input.choose(&[1, 1, 1, 2, 3, 5])? {
        let context = if input.int_in_range(0..=15)? == 1 { b"another" } else { context };
        files.push(file(input, secret, context)?);
    }
    let (files, arena) = (Vec::from_iter(files.iter().map(Vec::as_slice)), &mut Vec::new());

    let mut messages = Vec::new();
    for (file, batched) in files.iter().zip(opener.batch(&files, arena).unwrap()) {
        let (expected, whole) = (open(secret, context, file), key.open(context, file));
        let verdict = expected.as_deref().or(Err(ErrorKind::Authentication));
        assert!(whole.as_deref().map_err(|error| error.kind()) == verdict);
        assert!(batched.map_err(|error| error.kind()) == verdict);
        let (written, succeeded) = streamed(opener, file, step);
        match expected {
            Ok(message) => {
                assert!(succeeded && written == message);
                let salt = file.first_chunk().expect("a header");
                assert!(key.seal(salt, context, &message).unwrap() == *file);
                messages.push(message);
            }
            Err(authentic) => assert!(!succeeded && authentic.starts_with(&written)),
        }
    }

    let messages = Vec::from_iter(messages.iter().map(Vec::as_slice));
    for (&message, batched) in messages.iter().zip(sealer.batch(&messages, arena).unwrap()) {
        for file in [batched.unwrap(), &streamed(sealer, message, step).0] {
            assert!(open(secret, context, file).as_deref() == Ok(message));
        }
    }
    Ok(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // An error means only that the bytes ran out.
    let _ = check(&mut Unstructured::new(bytes));
});
