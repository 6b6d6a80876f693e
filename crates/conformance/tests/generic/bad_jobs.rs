//! Forgeries and wrong arguments: each fails alone, for the right reason.

use combcrypt::{Buffer, ErrorKind, hazmat};
use combcrypt_catalog::Direction::Encrypt;
use combcrypt_catalog::{Algorithm, Kind};
use combcrypt_conformance::sizes::{mode, takes_message, takes_nonce};
use combcrypt_conformance::{
    Case, Form, Layout, Misaligned, Trial, check_batch, one_of_each_mode, random_bytes, rng_for,
};

use crate::ways::{DIRECTIONS, check_every_way, on_each_backend, sample, turned};

/// Runs each bad case alone, and all of them scattered among enough good ones to fill the lanes.
fn check_among_good_jobs(algorithm: Algorithm, mut cases: Vec<Case>) {
    let (rng, bad) = (&mut rng_for(algorithm).fork(), cases.len());
    cases.extend(
        (0..if bad > 0 { 20 } else { 0 })
            .map(|len| Case::usual(algorithm, 5 * len, rng).modelled()),
    );
    on_each_backend(&cases, |backend, trials| {
        for (direction, layout) in
            DIRECTIONS.into_iter().flat_map(|it| Layout::ALL.map(|layout| (it, layout)))
        {
            let mut trials = turned(trials, direction, layout);
            let short = |trial: &Trial<'_>| trial.case.failure == Some(ErrorKind::OutputLength);
            trials.retain(|trial| layout != Layout::InPlace || !short(trial));
            sample(&trials[..bad.min(trials.len())], 5)
                .for_each(|&trial| check_batch(backend, &[trial]));
            rng.shuffle(&mut trials);
            check_batch(backend, &trials);
        }
    });
}

#[test]
fn a_forged_tag_zeroes_its_own_output_and_spares_the_rest_of_the_batch() {
    for algorithm in one_of_each_mode() {
        let rng = &mut rng_for(algorithm);
        let empty = Case::usual(algorithm, 0, rng);
        let mut sound =
            vec![Case { aad: Vec::new(), ..empty.clone() }.modelled(), empty.modelled()];
        sound.extend([1, 16, 33, 100, 1100].map(|len| Case::random(algorithm, len, rng)));
        // Each bit of the longest tag is flipped in one of them.
        let bits = sample(0..8 * algorithm.tag_len().max(16), 9);
        let forged =
            bits.flat_map(|bit| [&sound[bit % 2], &sound[2 + bit % 5]].map(|it| it.forged(bit)));
        check_among_good_jobs(algorithm, forged.flatten().collect());
    }
}

#[test]
fn a_change_to_any_authenticated_byte_is_refused() {
    let authenticated = |it: &Algorithm| !matches!(it.kind(), Kind::Cipher | Kind::Hash);
    for algorithm in one_of_each_mode().into_iter().filter(authenticated) {
        let rng = &mut rng_for(algorithm);
        let form =
            if Form::all(algorithm).contains(&Form::Parts) { Form::Parts } else { Form::Plain };
        let mut sound = Case::usual(algorithm, 37, rng).in_form(form, 37, rng);
        // OCB once lost the last byte of its longest nonce.
        let longest = (0..=algorithm.nonce_len().max(16))
            .rev()
            .find(|&len| takes_nonce(algorithm, len))
            .unwrap();
        (sound.nonce, sound.aad) = (random_bytes(rng, longest), random_bytes(rng, 21));
        let sound = Case { failure: Some(ErrorKind::Authentication), ..sound.modelled() };
        let fields: [fn(&mut Case) -> &mut Vec<u8>; 4] = [
            |case| &mut case.nonce,
            |case| &mut case.aad,
            |case| &mut case.suffix,
            |case| if case.algorithm.encrypts() { &mut case.ciphertext } else { &mut case.message },
        ];
        let mut cases = Vec::new();
        // The tag of CTR+HMAC does not cover the nonce.
        for field in &fields[usize::from(algorithm.kind() == Kind::CtrHmac)..] {
            for at in sample((0..field(&mut sound.clone()).len()).rev(), 5) {
                cases.push(sound.clone());
                field(cases.last_mut().unwrap())[at] ^= 1 << (at % 8);
            }
        }
        check_among_good_jobs(algorithm, cases);
    }
}

#[test]
fn a_wrong_argument_fails_alone_and_leaves_its_buffers_untouched() {
    for algorithm in one_of_each_mode() {
        let rng = &mut rng_for(algorithm);
        let sound = Case::usual(algorithm, 32, rng).modelled();
        let failing = |kind| Case { failure: Some(kind), ..sound.clone() };
        let mut cases = Vec::new();
        if algorithm.encrypts() {
            for len in (0..34).filter(|&len| !takes_nonce(algorithm, len)) {
                cases.push(Case { nonce: vec![1; len], ..failing(ErrorKind::NonceLength) });
            }
            for len in (0..34).filter(|&len| !takes_message(algorithm, len)) {
                let (message, ciphertext) = (vec![2; len], vec![3; len]);
                cases.push(Case { message, ciphertext, ..failing(ErrorKind::MessageLength) });
            }
            cases.push(failing(ErrorKind::OutputLength));
        }
        // A right tag that is cut short or extended must not pass either.
        let full = algorithm.tag_len();
        for len in (0..full + 2).filter(|&len| full > 0 && len != full) {
            cases.push(failing(if algorithm.kind() == Kind::Hash {
                ErrorKind::OutputLength
            } else {
                ErrorKind::TagLength
            }));
            cases.last_mut().unwrap().tag.resize(len, 0);
        }
        check_among_good_jobs(algorithm, cases);
    }
}

#[test]
fn ccm_takes_its_longest_message_both_ways_and_refuses_one_byte_more() {
    for name in ["aes-192-ccm", "aes-128-ccm-star-no-tag"] {
        let algorithm = Algorithm::by_name(name).unwrap();
        let longest = Case::usual(algorithm, 65535, &mut rng_for(algorithm));
        let longest = Case { nonce: vec![7; 13], ..longest }.modelled();
        let (message, failure) = (vec![5; 65536], Some(ErrorKind::MessageLength));
        let too_long = Case { ciphertext: message.clone(), message, failure, ..longest.clone() };
        check_every_way(&[longest, too_long]);
    }
}

#[test]
fn padding_of_every_length_is_accepted_and_any_wrong_byte_of_it_refused() {
    for algorithm in one_of_each_mode().into_iter().filter(|&it| matches!(mode(it), "ecb" | "cbc"))
    {
        let rng = &mut rng_for(algorithm);
        let padded =
            |len| Case::usual(algorithm, 0, rng).in_form(Form::Padded, len, rng).modelled();
        let mut cases = Vec::from_iter((0..50).map(padded));
        let mut endings = vec![vec![0], vec![17; 17], vec![255; 32], vec![0x81]];
        for count in 2..=16 {
            let with_wrong =
                |wrong| (0..count).map(|at| count ^ u8::from(at == wrong) << (at % 8)).collect();
            endings.extend((0..count - 1).map(with_wrong));
        }
        for ending in endings {
            let mut case = Case::usual(algorithm, 32, rng);
            case.message[32 - ending.len()..].copy_from_slice(&ending);
            let failure = Some(ErrorKind::Padding);
            cases.push(Case { form: Form::Padded, failure, ..case.modelled() });
        }
        check_every_way(&cases);
    }
}

#[test]
fn padding_needs_room_a_whole_block_and_a_block_mode() {
    let (iv, mut output) = ([0; 16], [9; 31]);
    let kind = |result: Result<usize, combcrypt::Error>| result.unwrap_err().kind();
    let cbc = hazmat::Key::new(&hazmat::AES_128_CBC, &[1; 16]).unwrap();
    let ctr = hazmat::Key::new(&hazmat::AES_128_CTR, &[1; 16]).unwrap();
    let no_room = cbc.encrypt_padded(&iv, Buffer::separate(&[2; 16], &mut output));
    assert_eq!(kind(no_room), ErrorKind::OutputLength);
    let bad_iv = cbc.encrypt_padded(&iv[1..], Buffer::separate(&[2; 3], &mut output));
    assert_eq!(kind(bad_iv), ErrorKind::NonceLength);
    for len in [0, 15, 17] {
        let ragged = cbc.decrypt_padded(&iv, Buffer::in_place(&mut output[..len]));
        assert_eq!(kind(ragged), ErrorKind::MessageLength);
    }
    let no_blocks = ctr.encrypt_padded(&iv, Buffer::separate(&[2; 3], &mut output));
    assert_eq!(kind(no_blocks), ErrorKind::Unsupported);
    assert_eq!(output, [9; 31]);
}

#[test]
fn a_job_says_that_it_has_not_run_and_never_runs_twice() {
    for algorithm in one_of_each_mode() {
        let case = Case::usual(algorithm, 40, &mut rng_for(algorithm)).modelled();
        let key = case.expand().unwrap();
        let mut staged = Trial::new(&case, &key, Encrypt, Layout::InPlace).stage(Misaligned::new);
        let mut jobs = [staged.job()];
        assert_eq!(jobs[0].result().unwrap_err().kind(), ErrorKind::NotRun);
        combcrypt::run(&mut jobs).unwrap();
        combcrypt::run(&mut jobs).unwrap();
        let result = jobs[0].result();
        staged.verify(result).unwrap();
    }
}
