//! Seeded random batches against the reference crate.

use combcrypt_catalog::Algorithm;
use combcrypt_catalog::Direction::Encrypt;
use combcrypt_conformance::sizes::{mode, takes_message};
use combcrypt_conformance::{
    Case, Layout, Trial, backends_of, check_batch, check_pieces, configs, expand_all, has_streams,
    one_of_each_mode, rng_for,
};
use fastrand::Rng;

use crate::ways::{
    DIRECTIONS, check_every_way, directions_and_layouts, hurried, on_each_backend, sample, turned,
    vary,
};

/// Mostly packets, with some empty, short and long messages.
pub fn random_cases(algorithm: Algorithm, count: usize, rng: &mut Rng) -> Vec<Case> {
    let case = |_| {
        let most =
            [1, 17, 70, 70, 300, 300, 1600, 5000][rng.usize(..if hurried() { 7 } else { 8 })];
        Case::random(algorithm, rng.usize(..most), rng)
    };
    (0..count).map(case).collect()
}

#[test]
fn random_batches_match_the_model() {
    for algorithm in Algorithm::all() {
        let count = if hurried() { 20 } else { 70 };
        check_every_way(&random_cases(algorithm, count, &mut rng_for(algorithm)));
    }
}

/// The widest loops take 512 bytes of AES, or 1024 of Salsa20.
#[test]
fn every_length_matches_the_model_alone_and_batched() {
    for algorithm in if hurried() { one_of_each_mode() } else { Algorithm::all().collect() } {
        let rng = &mut rng_for(algorithm);
        // Past 300 bytes, every count of blocks, each with some tail.
        let long =
            (19..140).map(|blocks| 16 * blocks + blocks * 7 % 16 % (17 - algorithm.block_len()));
        let lens = (0..300).chain(long).filter(|&len| takes_message(algorithm, len));
        let cases = sample(lens, 13).map(|len| Case::usual(algorithm, len, rng).modelled());
        on_each_backend(&cases.collect::<Vec<_>>(), |backend, trials| {
            for (direction, layout) in directions_and_layouts() {
                check_batch(backend, &turned(trials, direction, layout));
            }
            trials.iter().for_each(|&trial| check_batch(backend, &[vary(trial, rng)]));
        });
    }
}

/// A sample of the lengths would miss a branch that only one key size takes.
#[test]
fn every_key_size_takes_every_count_of_blocks() {
    for algorithm in Algorithm::all().filter(|it| it.name().starts_with("aes-")) {
        let rng = &mut rng_for(algorithm);
        let case = |blocks: usize| Case::usual(algorithm, 16 * blocks + blocks % 3, rng).modelled();
        on_each_backend(&Vec::from_iter((0..34).chain([65, 83]).map(case)), |backend, trials| {
            for (direction, layout) in directions_and_layouts() {
                check_batch(backend, &turned(trials, direction, layout));
            }
        });
    }
}

#[test]
fn lengths_on_both_sides_of_64_kib_match_the_model_whole_and_in_pieces() {
    for algorithm in sample(one_of_each_mode(), 6) {
        let rng = &mut rng_for(algorithm);
        let lens = sample([65553, 65535, 65536], 3);
        let mut cases = Vec::from_iter(lens.map(|len| Case::usual(algorithm, len, rng)));
        if mode(algorithm) == "ccm-star-no-tag" {
            // Its usual nonce leaves two bytes to count in.
            cases.iter_mut().for_each(|case| case.nonce.truncate(12));
        }
        let cases = Vec::from_iter(cases.into_iter().map(Case::modelled));
        on_each_backend(&cases, |backend, trials| {
            for direction in DIRECTIONS {
                let trials = turned(trials, direction, Layout::InPlace);
                check_batch(backend, &trials);
                if has_streams(algorithm) {
                    check_pieces(backend, &trials, |_, _| 20_003);
                }
            }
        });
    }
}

fn most_lanes(algorithm: Algorithm) -> usize {
    backends_of(algorithm).iter().map(|backend| backend.lanes).max().expect("a back end")
}

#[test]
fn every_batch_size_up_to_twice_the_lanes_plus_one_matches_the_model() {
    for algorithm in one_of_each_mode() {
        let (rng, most) = (&mut rng_for(algorithm), 2 * most_lanes(algorithm) + 1);
        let mut cases =
            Vec::from_iter((0..most).map(|_| Case::random(algorithm, rng.usize(..200), rng)));
        cases.extend((0..most).map(|_| Case::usual(algorithm, 80, rng).modelled()));
        on_each_backend(&cases, |backend, trials| {
            let counts = 0..=2 * backend.lanes + 1;
            // In a hurry, those at which the width changes.
            for count in
                counts.filter(|count| !hurried() || count % if *count < 32 { 4 } else { 16 } < 2)
            {
                for (direction, layout) in directions_and_layouts() {
                    let trials = turned(trials, direction, layout);
                    let (uneven, even) = trials.split_at(most);
                    check_batch(backend, &uneven[..count]);
                    check_batch(backend, &even[..count]);
                }
            }
        });
    }
}

#[test]
fn a_cap_on_lanes_changes_no_answer() {
    for algorithm in one_of_each_mode() {
        let rng = &mut rng_for(algorithm);
        let cases = Vec::from_iter((0..21).map(|_| Case::random(algorithm, rng.usize(..300), rng)));
        on_each_backend(&cases, |backend, trials| {
            for lanes in sample(0..=backend.lanes, 5) {
                for direction in DIRECTIONS {
                    check_batch(
                        &backend.capped(lanes),
                        &turned(trials, direction, Layout::InPlace),
                    );
                }
            }
        });
    }
}

/// Such batches take loops of their own, in full groups and in sparse ones.
#[test]
fn a_whole_batch_may_share_one_key() {
    for algorithm in if hurried() { one_of_each_mode() } else { Algorithm::all().collect() } {
        let rng = &mut rng_for(algorithm);
        let owner = Case::random(algorithm, 0, rng);
        let cases = random_cases(algorithm, if hurried() { 20 } else { 60 }, rng).into_iter();
        let mut cases = Vec::from_iter(cases.map(|case| case.with_key_of(&owner)));
        cases.extend((0..16).map(|n| Case::usual(algorithm, 530 + 3 * n, rng).with_key_of(&owner)));
        on_each_backend(&cases, |backend, trials| {
            assert!(trials.iter().all(|trial| std::ptr::eq(trial.key, trials[0].key)));
            for (direction, layout) in directions_and_layouts() {
                let trials = turned(trials, direction, layout);
                for count in [3, 7, 16, trials.len()] {
                    check_batch(backend, &trials[trials.len() - count..]);
                }
                check_batch(backend, &trials[..12]);
            }
        });
    }
}

/// A run of lanes under one key may keep its round keys, which must not leak into the next.
#[test]
fn messages_may_share_a_key_with_some_of_their_neighbours() {
    for algorithm in one_of_each_mode() {
        let rng = &mut rng_for(algorithm);
        let owners = [(); 2].map(|()| Case::usual(algorithm, 0, rng));
        let keys = owners.each_ref().map(|owner| owner.expand().unwrap());
        let owner = |index: usize| usize::from(matches!(index, 16..32 | 40 | 51..));
        let cases = Vec::from_iter(
            (0..70).map(|index| Case::usual(algorithm, 70, rng).with_key_of(&owners[owner(index)])),
        );
        for backend in combcrypt_conformance::backends_of(algorithm) {
            for direction in DIRECTIONS {
                let trial =
                    |(at, case)| Trial::new(case, &keys[owner(at)], direction, Layout::InPlace);
                check_batch(&backend, &Vec::from_iter(cases.iter().enumerate().map(trial)));
            }
        }
    }
}

#[test]
fn one_batch_may_mix_all_algorithms_key_sizes_and_directions() {
    let count = if hurried() { 3 } else { 12 };
    let cases = Algorithm::all().flat_map(|it| random_cases(it, count, &mut rng_for(it).fork()));
    let cases: Vec<_> = cases.collect();
    let (cases, mut rng) = (Vec::from_iter(&cases), Rng::with_seed(1));
    for backend in configs() {
        let keys = expand_all(&cases, &backend.config);
        let trials = Trial::each(&cases, &keys, Encrypt, Layout::Separate);
        let mut trials: Vec<_> = trials.into_iter().map(|trial| vary(trial, &mut rng)).collect();
        check_batch(&backend, &trials);
        rng.shuffle(&mut trials);
        check_batch(&backend, &trials);
    }
}

/// The library sorts a few hundred jobs at a time.
#[test]
fn a_batch_may_be_longer_than_the_scheduler_sees_at_once() {
    for algorithm in sample(one_of_each_mode(), 5) {
        let rng = &mut rng_for(algorithm);
        let cases = Vec::from_iter((0..31).map(|_| Case::random(algorithm, rng.usize(..70), rng)));
        on_each_backend(&cases, |backend, trials| {
            for (direction, count) in DIRECTIONS.into_iter().zip([257, 600]) {
                let trials = turned(trials, direction, Layout::InPlace);
                check_batch(backend, &Vec::from_iter(trials.into_iter().cycle().take(count)));
            }
        });
    }
}

#[test]
fn ctr_carries_at_every_width_in_every_lane() {
    let algorithm = Algorithm::by_name("aes-128-ctr").unwrap();
    let rng = &mut rng_for(algorithm);
    let mut cases = Vec::new();
    for bits in [8, 16, 31, 32, 63, 64, 96, 128] {
        for short_by in sample(0..34, 3) {
            for len in [16 * (short_by + 1) + 5, 600] {
                let mut case = Case::usual(algorithm, len, rng);
                let counter = rng.u128(..) | u128::MAX >> (128 - bits);
                case.nonce = (counter - short_by as u128).to_be_bytes().into();
                cases.push(case.modelled());
            }
        }
    }
    check_every_way(&cases);
}
