//! The loop that every batch call shares.

use arrayvec::ArrayVec;
use combcrypt::Job;

use crate::span::Checked;
use crate::status::*;

/// The most jobs that the library sorts at once. They are built on the stack.
const CHUNK: usize = 256;

/// One of the header's job structs.
pub(crate) trait Descriptor {
    fn status(&mut self) -> &mut combcrypt_status;

    /// # Safety
    ///
    /// The fields meet the header's contract during `'a`.
    unsafe fn job<'a>(&self) -> Checked<Job<'a>>;
}

/// Implements [`Descriptor`], given how to make the job.
macro_rules! descriptor {
    ($type:ty, |$this:ident| $job:expr) => {
        impl $crate::batch::Descriptor for $type {
            #[inline(always)]
            fn status(&mut self) -> &mut combcrypt_status {
                &mut self.status
            }

            #[inline(always)]
            unsafe fn job<'a>(&self) -> $crate::span::Checked<combcrypt::Job<'a>> {
                let $this = self;
                // SAFETY: the job only hands its own fields to `span.rs`, and
                // the caller vouches for the header's contract, which is all that it asks.
                Ok(unsafe { $job })
            }
        }
    };
}

pub(crate) use descriptor;

/// Runs every job, sets its status, and returns the first failure.
///
/// # Safety
///
/// `descriptors` is null or holds `count` jobs that meet the header's contract.
pub(crate) unsafe fn run<D: Descriptor>(descriptors: *mut D, count: usize) -> combcrypt_status {
    if count > isize::MAX as usize / size_of::<D>() {
        return COMBCRYPT_ERROR_TOO_LONG;
    } else if count == 0 {
        return COMBCRYPT_OK;
    } else if descriptors.is_null() {
        return COMBCRYPT_ERROR_NULL;
    }
    // SAFETY: the array is not null, and the caller vouches that it is ours for this call.
    let descriptors = unsafe { std::slice::from_raw_parts_mut(descriptors, count) };
    let mut first = COMBCRYPT_OK;
    for chunk in descriptors.chunks_mut(CHUNK) {
        // SAFETY: as the caller vouches.
        let status = contain(|| Ok(unsafe { run_chunk(chunk) })).unwrap_or_else(|status| {
            chunk.iter_mut().for_each(|descriptor| *descriptor.status() = status);
            status
        });
        if first == COMBCRYPT_OK {
            first = status;
        }
    }
    first
}

/// # Safety
///
/// The jobs meet the header's contract.
#[inline(always)]
unsafe fn run_chunk<D: Descriptor>(descriptors: &mut [D]) -> combcrypt_status {
    let mut jobs = ArrayVec::<Job<'_>, CHUNK>::new();
    for descriptor in descriptors.iter_mut() {
        // SAFETY: as the caller vouches. The job ends with this function.
        *descriptor.status() = match unsafe { descriptor.job() } {
            Ok(job) => {
                jobs.push(job);
                COMBCRYPT_OK
            }
            Err(status) => status,
        };
    }
    if combcrypt::run(&mut jobs).is_ok() && jobs.len() == descriptors.len() {
        return COMBCRYPT_OK;
    }
    let built = descriptors.iter_mut().map(D::status).filter(|status| **status == COMBCRYPT_OK);
    for (status, job) in built.zip(&jobs) {
        *status = job.result().map_or_else(status_of, |_| COMBCRYPT_OK);
    }
    let mut statuses = descriptors.iter_mut().map(|descriptor| *descriptor.status());
    statuses.find(|&status| status != COMBCRYPT_OK).unwrap_or(COMBCRYPT_ERROR_INTERNAL)
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Panics(combcrypt_status);

    impl Descriptor for Panics {
        fn status(&mut self) -> &mut combcrypt_status {
            &mut self.0
        }

        unsafe fn job<'a>(&self) -> Checked<Job<'a>> {
            panic!("a bug")
        }
    }

    #[test]
    fn a_panic_fails_every_job_and_does_not_reach_the_caller() {
        let mut jobs: Vec<_> = (0..CHUNK + 1).map(|_| Panics(COMBCRYPT_OK)).collect();
        // SAFETY: the array holds that many jobs, and they point to nothing.
        let status = unsafe { run(jobs.as_mut_ptr(), jobs.len()) };
        assert_eq!(status, COMBCRYPT_ERROR_INTERNAL);
        assert!(jobs.iter().all(|job| job.0 == COMBCRYPT_ERROR_INTERNAL));
    }
}
