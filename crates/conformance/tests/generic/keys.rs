//! Making keys: alone, in a batch, and again in place.

use combcrypt::{BatchError, Config, ErrorKind, aead, hazmat, mac};
use combcrypt_catalog::Direction::Encrypt;
use combcrypt_catalog::{Algorithm, Key, Kind};
use combcrypt_conformance::sizes::{is_short_tag, takes_key, takes_tag};
use combcrypt_conformance::{
    Case, Layout, Trial, backends_of, check_batch, configs, expand_all, one_of_each_mode, rng_for,
};

use crate::ways::{DIRECTIONS, hurried, sample};

fn keyed() -> impl Iterator<Item = Algorithm> {
    let all = if hurried() { one_of_each_mode() } else { Algorithm::all().collect() };
    all.into_iter().filter(|algorithm| algorithm.kind() != Kind::Hash)
}

#[test]
fn exactly_the_key_and_tag_lengths_of_the_standards_are_accepted() {
    for algorithm in keyed() {
        let bytes = Vec::from_iter(0..70);
        let given = Vec::from_iter((0..70).map(|len| (&bytes[..len], &bytes[..])));
        let sound = Key::new(algorithm, &bytes[..algorithm.key_len()], &bytes).unwrap();
        for (len, key) in Key::new_batch(algorithm, &given, &Config::new()).into_iter().enumerate()
        {
            let refusal = |key: Result<Key, combcrypt::Error>| key.err().map(|error| error.kind());
            let expected = (!takes_key(algorithm, len)).then_some(ErrorKind::KeyLength);
            assert_eq!(refusal(key), expected, "{algorithm}, a key of {len}");
            assert_eq!(refusal(Key::new(algorithm, &bytes[..len], &[])), expected);
            if algorithm.tag_len() > 0 {
                let expected = (!takes_tag(algorithm, len)).then_some(ErrorKind::TagLength);
                assert_eq!(
                    refusal(sound.clone().with_tag_len(len)),
                    expected,
                    "{algorithm}, a tag of {len}"
                );
                let expected = expected.filter(|_| !is_short_tag(algorithm, len));
                let short = sound.clone().with_short_tag_len(len);
                assert_eq!(refusal(short), expected, "{algorithm}, a short tag of {len}");
            }
        }
    }
}

#[test]
fn keys_expanded_in_a_batch_of_any_size_work_on_every_other_back_end() {
    for algorithm in keyed() {
        let rng = &mut rng_for(algorithm);
        let cases = Vec::from_iter((0..67).map(|_| Case::random(algorithm, 40, rng)));
        let (cases, backends) = (Vec::from_iter(&cases), backends_of(algorithm));
        for (at, maker) in backends.iter().enumerate() {
            for count in sample([17, 1, 2, 3, 5, 9, 8, 16, 33, 67], 5) {
                let (cases, user) = (&cases[..count], &backends[(at + count) % backends.len()]);
                let keys = expand_all(cases, &maker.config).to_vec();
                for direction in DIRECTIONS {
                    check_batch(user, &Trial::each(cases, &keys, direction, Layout::InPlace));
                }
            }
        }
    }
}

/// Rekeys all the keys of one front, which may be for different algorithms.
fn rekey(keys: &mut [Key], bytes: &[&[u8]], config: &Config) -> Result<(), BatchError> {
    macro_rules! front {
        ($variant:path, $front:ident) => {{
            let inner = |key: &Key| if let $variant(key) = key { Some(key.clone()) } else { None };
            let mut inner: Vec<_> = keys.iter().filter_map(inner).collect();
            let verdict = $front::Key::rekey_batch(&mut inner, bytes, config);
            keys.iter_mut().zip(inner).for_each(|(key, inner)| *key = $variant(inner));
            verdict
        }};
    }
    match keys[0] {
        Key::Cipher(_) => front!(Key::Cipher, hazmat),
        Key::Aead(_) => front!(Key::Aead, aead),
        _ => front!(Key::Mac, mac),
    }
}

#[test]
fn rekeying_replaces_every_key_or_after_an_error_none() {
    for kind in [Kind::Cipher, Kind::Aead, Kind::Mac] {
        let (mut old, mut new) = (Vec::new(), Vec::new());
        for algorithm in keyed().filter(|algorithm| algorithm.kind() == kind) {
            let rng = &mut rng_for(algorithm);
            for _ in 0..rng.usize(1..19) {
                let [first, second] = [(); 2].map(|()| Case::random(algorithm, 40, rng));
                new.push(Case { tag_len: first.tag_len, ..second }.modelled());
                old.push(first);
            }
        }
        let (old, new) = (Vec::from_iter(&old), Vec::from_iter(&new));
        let bytes = Vec::from_iter(new.iter().map(|case| &case.key[..]));
        let mut one_wrong = bytes.clone();
        one_wrong[1] = &[0; 5];
        for backend in configs() {
            let mut keys = expand_all(&old, &backend.config);
            assert_eq!(rekey(&mut keys, &one_wrong, &backend.config).unwrap_err().index(), 1);
            let one_short = rekey(&mut keys, &bytes[..bytes.len() - 1], &backend.config);
            assert_eq!(one_short.unwrap_err().error().kind(), combcrypt::ErrorKind::Count);
            check_batch(&backend, &Trial::each(&old, &keys, Encrypt, Layout::InPlace));
            rekey(&mut keys, &bytes, &backend.config).unwrap();
            for direction in DIRECTIONS {
                check_batch(&backend, &Trial::each(&new, &keys, direction, Layout::InPlace));
            }
        }
    }
}

#[test]
fn two_keys_of_one_algorithm_print_alike() {
    for algorithm in keyed() {
        let rng = &mut rng_for(algorithm);
        let [a, b] =
            [(); 2].map(|()| format!("{:?}", Case::usual(algorithm, 0, rng).expand().unwrap()));
        assert_eq!(a, b);
    }
}

#[test]
fn threads_may_share_a_key() {
    for algorithm in one_of_each_mode() {
        let case = Case::usual(algorithm, 100, &mut rng_for(algorithm)).modelled();
        let (key, best) = (case.expand().unwrap(), &backends_of(algorithm)[0]);
        std::thread::scope(|scope| {
            for direction in DIRECTIONS {
                let trials = [Trial::new(&case, &key, direction, Layout::InPlace); 9];
                scope.spawn(move || check_batch(best, &trials));
            }
        });
    }
}
