//! Buffers that lie a page apart compete for one cache set, so chains give some lanes a head start.

use combcrypt::{Buffer, Config, Family, aead, hazmat, mac};
use combcrypt_conformance::{backends, random_bytes};

const PAGE: usize = 4096;
const MESSAGES: usize = 37;

/// What a batch of every kind of chain makes of one message on each page.
fn run_chains(config: Config, lens: &[usize]) -> Vec<Vec<u8>> {
    let pages = random_bytes(&mut fastrand::Rng::with_seed(7), PAGE * MESSAGES);
    let secret = |index: usize, len: usize| &pages[index..][..len];
    let mut results = Vec::new();

    for algorithm in [&hazmat::AES_128_CBC, &hazmat::AES_256_CFB, &hazmat::AES_192_OFB] {
        let key = |index| hazmat::Key::new(algorithm, secret(index, algorithm.key_len())).unwrap();
        let (keys, mut output) = (Vec::from_iter((0..MESSAGES).map(key)), pages.clone());
        let jobs = output.chunks_mut(PAGE).zip(&keys).zip(lens).map(|((page, key), &len)| {
            let len = len - len % algorithm.block_len();
            key.encrypt_job(&[3; 16], Buffer::in_place(&mut page[..len]))
        });
        config.run(&mut Vec::from_iter(jobs)).unwrap();
        results.push(output);
    }

    for algorithm in [&aead::AES_128_CCM, &aead::AES_128_SIV] {
        let key = aead::Key::new(algorithm, secret(0, algorithm.key_len())).unwrap();
        let mut output = vec![0; pages.len()];
        let pairs = pages.chunks(PAGE).zip(output.chunks_mut(PAGE));
        let jobs = pairs.zip(lens).map(|((input, output), &len)| {
            let (output, tag) = output.split_at_mut(PAGE - 16);
            key.seal_job(&[3; 12], b"header", Buffer::separate(&input[..len], output), tag)
        });
        config.run(&mut Vec::from_iter(jobs)).unwrap();
        results.push(output);
    }

    let key = mac::Key::new(&mac::AES_128_CMAC, secret(0, 16)).unwrap();
    let mut tags = vec![0; 16 * MESSAGES];
    let messages = pages.chunks(PAGE).zip(lens).map(|(page, &len)| &page[..len]);
    let jobs = messages.zip(tags.chunks_mut(16)).map(|(message, tag)| key.sign_job(message, tag));
    config.run(&mut Vec::from_iter(jobs)).unwrap();
    results.push(tags);
    results
}

#[test]
fn messages_a_page_apart_get_the_answers_that_they_get_one_at_a_time() {
    let mut rng = fastrand::Rng::with_seed(8);
    let mixed = Vec::from_iter((0..MESSAGES).map(|_| rng.usize(..1500)));
    for lens in [&mixed[..], &[1504; MESSAGES]] {
        let expected = run_chains(Config::new().with_max_lanes(1), lens);
        for backend in backends(&[Family::Aes]) {
            assert!(run_chains(backend.config, lens) == expected, "{}", backend.name);
        }
    }
}
