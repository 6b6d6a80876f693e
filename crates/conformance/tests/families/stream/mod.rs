//! What is special to the stream ciphers: their vector files and their limits.

mod cryptopp;
mod vectors;

use combcrypt::hazmat::{self, Algorithm, Key, Stream};
use combcrypt::{Buffer, ErrorKind, Family};
use combcrypt_conformance::ways::{check_both_ways, on_backends};
use combcrypt_conformance::{Backend, Case, backends};

/// Each back end with all its lanes, with one lane fewer, and with one packet at a time.
fn ways() -> Vec<Backend> {
    let mut ways = Vec::new();
    for backend in backends(&[Family::StreamCipher]) {
        let mut caps = vec![backend.lanes, backend.lanes.max(2) - 1, 1];
        caps.dedup();
        ways.extend(caps.into_iter().map(|lanes| backend.capped(lanes)));
    }
    ways
}

/// Runs the cases as one batch in each of the [`ways`], with the keys that each back end expands.
fn check_at_every_width(cases: &[Case]) {
    let ways = ways();
    on_backends(&backends(&[Family::StreamCipher]), cases, |_, trials| {
        ways.iter().for_each(|way| check_both_ways(way, trials));
    });
}

#[test]
fn each_cipher_takes_exactly_its_own_key_and_nonce_lengths() {
    let table: [(&Algorithm, Vec<usize>, usize); 7] = [
        (&hazmat::HC_128, vec![16], 16),
        (&hazmat::RABBIT, vec![16], 8),
        (&hazmat::SALSA20, vec![16, 32], 8),
        (&hazmat::SALSA20_12, vec![16, 32], 8),
        (&hazmat::SALSA20_8, vec![16, 32], 8),
        (&hazmat::SOSEMANUK, (16..=32).collect(), 16),
        (&combcrypt::research::RC4, (1..=256).collect(), 0),
    ];
    for (algorithm, key_lens, nonce_len) in table {
        for len in 0..300 {
            let refusal = Key::new(algorithm, &vec![1; len]).err().map(|error| error.kind());
            let expected = (!key_lens.contains(&len)).then_some(ErrorKind::KeyLength);
            assert_eq!(refusal, expected, "{algorithm:?} with a key of {len}");
        }
        let key = Key::new(algorithm, &[1; 16]).unwrap();
        for nonce in (0..33).filter(|&len| len != nonce_len).map(|len| vec![2; len]) {
            let mut data = [3; 20];
            let error = key.encrypt(&nonce, Buffer::in_place(&mut data)).unwrap_err();
            assert_eq!((error.kind(), data), (ErrorKind::NonceLength, [3; 20]));
            assert!(error.to_string().contains(&format!("nonce of {nonce_len} bytes")));
            assert_eq!(Stream::encrypting(&key, &nonce).unwrap_err(), error);
        }
    }
}

#[test]
fn only_rabbit_runs_without_its_nonce() {
    let key = Key::new(&hazmat::SALSA20, &[1; 16]).unwrap();
    let mut data = [3; 20];
    let error = key.apply_without_nonce(Buffer::in_place(&mut data)).unwrap_err();
    assert_eq!((error.kind(), data), (ErrorKind::Unsupported, [3; 20]));
}

#[test]
fn a_full_batch_of_hc_128_fits_a_stack_of_128_kib() {
    let batch = || {
        let key = Key::new(&hazmat::HC_128, &[0; 16]).unwrap();
        let mut packets = vec![[0; 8]; 256];
        let jobs = packets.iter_mut().map(|data| key.encrypt_job(&[0; 16], Buffer::in_place(data)));
        combcrypt::run(&mut jobs.collect::<Vec<_>>()).unwrap();
        packets
    };
    let thread = std::thread::Builder::new().stack_size(128 << 10).spawn(batch).unwrap();
    // The designer's first test vector.
    assert_eq!(thread.join().unwrap(), [0x82001573_a003fd3b_u64.to_be_bytes(); 256]);
}
