//! The sizes that the catalog states are ones that the library accepts.

use combcrypt::Config;
use combcrypt_catalog::{Algorithm, Data, Direction, Key};

#[test]
fn each_name_finds_its_own_algorithm_in_any_case() {
    for algorithm in Algorithm::all() {
        assert_eq!(Algorithm::by_name(&algorithm.name().to_uppercase()), Some(algorithm));
    }
    assert_eq!(Algorithm::by_name("aes-128"), None);
}

#[test]
fn a_key_from_a_batch_undoes_the_work_of_a_single_key() {
    let message = [7; 48];
    for algorithm in Algorithm::all() {
        let bytes: Vec<u8> = (0..algorithm.key_len() as u8).collect();
        let (mac_key, nonce) = (vec![9; algorithm.mac_key_len()], vec![1; algorithm.nonce_len()]);
        let key = Key::new(algorithm, &bytes, &mac_key).unwrap();
        assert_eq!(key.algorithm(), algorithm);

        let mut tag = vec![0; key.tag_len()];
        let mut bytes_out = vec![0; algorithm.output_len(message.len())];
        let data = Data::Separate(&message, &mut bytes_out);
        let mut jobs = [key.job(Direction::Encrypt, &nonce, b"aad", data, &mut tag)];
        combcrypt::run(&mut jobs).unwrap();
        assert_eq!(jobs[0].result(), Ok(algorithm.output_len(message.len())), "{algorithm}");
        if !algorithm.encrypts() {
            bytes_out = message.to_vec();
        }

        let key =
            Key::new_batch(algorithm, &[(&bytes, &mac_key)], &Config::new()).remove(0).unwrap();
        let data = Data::InPlace(&mut bytes_out);
        combcrypt::run(&mut [key.job(Direction::Decrypt, &nonce, b"aad", data, &mut tag)]).unwrap();
        assert_eq!(bytes_out[..message.len()], message, "{algorithm}");
    }
}
