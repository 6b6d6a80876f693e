//! Every algorithm can be measured, and a wrong engine cannot.

use combcrypt::Config;
use combcrypt_catalog::{Algorithm, Direction};
use combcrypt_measure::{Batch, Calls, Combcrypt, Engine, Keys, Runner, Traffic, Workload};

#[test]
fn every_algorithm_runs_repeatedly_in_both_directions() {
    for algorithm in Algorithm::all() {
        for workload in [Workload::Mix, Workload::Fixed(1)] {
            let traffic = Traffic::new(algorithm, &workload, 19, Keys::Each).unwrap();
            for direction in [Direction::Encrypt, Direction::Decrypt] {
                let runner = Runner::combcrypt(&traffic, Config::new(), Calls::Batched, direction);
                assert_eq!(runner.unwrap().repeat(3).messages, 57, "{algorithm}");
            }
        }
    }
}

/// Gets one bit of the last tag wrong.
struct Faulty(Combcrypt);

impl Engine for Faulty {
    fn run(&mut self, direction: Direction, batch: Batch<'_>) -> anyhow::Result<()> {
        let Batch { arena, spans, nonces, tags } = batch;
        self.0.run(direction, Batch { arena, spans, nonces, tags })?;
        tags.last_mut().unwrap()[15] ^= 1;
        Ok(())
    }
}

#[test]
fn an_engine_with_one_wrong_bit_is_never_timed() {
    let ccm = Algorithm::by_name("aes-128-ccm").unwrap();
    let traffic = Traffic::new(ccm, &Workload::Mix, 8, Keys::One).unwrap();
    let faulty = Faulty(Combcrypt::new(&traffic, Config::new(), Calls::Batched).unwrap());
    let error = Runner::checked(&traffic, faulty, Direction::Encrypt).err().unwrap();
    assert!(error.to_string().contains("other bytes"), "{error}");
}
