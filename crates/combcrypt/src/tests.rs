//! Answers are the same whether jobs share lanes or not, so this looks at the groups themselves.

use crate::drive::across::GROUP_SIZES;
use crate::{Buffer, Config, Family, hazmat};

/// The groups that 64 CBC jobs form, each under its own key, and with CTR jobs between them.
fn groups(config: Config) -> Vec<usize> {
    let key = |index: usize| {
        let algorithm = [&hazmat::AES_128_CBC, &hazmat::AES_128_CTR][index % 2];
        hazmat::Key::new(algorithm, &[index as u8; 16]).unwrap()
    };
    let keys = Vec::from_iter((0..128).map(key));
    let mut messages = Vec::from_iter((0..128).map(|index| vec![0; 320 + 16 * (index % 7)]));
    let pairs = keys.iter().zip(&mut messages);
    let jobs = pairs.map(|(key, bytes)| key.encrypt_job(&[0; 16], Buffer::in_place(bytes)));
    config.run(&mut Vec::from_iter(jobs)).unwrap();
    GROUP_SIZES.take()
}

#[test]
fn jobs_of_one_algorithm_fill_every_lane_whatever_their_keys_and_neighbours() {
    let lanes = Config::new().backend(Family::Aes).lanes;
    assert!(lanes >= 4);
    assert_eq!(groups(Config::new()), vec![lanes; 64 / lanes]);
}

#[test]
fn a_cap_on_lanes_limits_the_groups() {
    assert_eq!(groups(Config::new().with_max_lanes(2)), [2; 32]);
}
