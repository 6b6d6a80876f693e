//! Planted faults: operations that forget part of their work.

use super::Config;
use super::job::{self, Job, Operation};
use super::key::NO_KEY;
use crate::arch::{Block, Buffer};
use crate::error::{Error, ErrorKind};

/// "Decrypts" every job and finds its tag right, but for jobs with a nonce, whose tag it skips.
fn forgetful(jobs: &mut [Job<'_>], _: &Config) {
    let waiting = jobs[0].operation.get();
    for job in jobs.iter().filter(|job| job.awaits(waiting) && job.admit(Ok(()))) {
        job.output.fill(b'p');
        if job.nonce.is_empty() {
            job.deliver_tag(&[Block::ZERO]);
        }
    }
}

fn in_two_stages(jobs: &mut [Job<'_>], config: &Config) {
    let second_stage: Operation = |jobs, _| _ = jobs[0].admit(Ok(()));
    job::wrap(jobs, config, |_| Ok(Some(forgetful)), |job| job.operation.set(Some(second_stage)));
}

fn open<'a>(operation: Operation, nonce: &'a [u8], bytes: &'a mut [u8]) -> Job<'a> {
    Job::writing(operation, &NO_KEY, Buffer::in_place(bytes))
        .with_nonce(nonce)
        .checking_tag(&[0; 16][..])
}

#[test]
fn a_job_whose_tag_a_kernel_skips_fails_and_keeps_no_plaintext() {
    for operation in [forgetful as Operation, in_two_stages] {
        let (mut checked, mut skipped) = ([b'c'; 5], [b'c'; 5]);
        let mut jobs = [open(operation, b"", &mut checked), open(operation, b"skip", &mut skipped)];
        let failure = Config::new().run(&mut jobs).unwrap_err();
        assert_eq!((failure.index(), failure.error().kind()), (1, ErrorKind::Authentication));
        assert_eq!(jobs[0].result(), Ok(5));
        assert_eq!((checked, skipped), ([b'p'; 5], [0; 5]));

        let mut alone = [b'c'; 5];
        assert_eq!(open(operation, b"skip", &mut alone).run_alone(), Err(Error::UNVERIFIED));
        assert_eq!(alone, [0; 5]);
    }
}
