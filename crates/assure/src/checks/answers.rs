//! Right answers on whatever CPU this is, for runs under an emulator.

use combcrypt_catalog::Algorithm;
use combcrypt_conformance::{
    Backend, Misaligned, Trial, announce, expand_all, run_jobs, verify_all,
};

use super::workload::{WAYS, batches};
use super::{Outcome, faults, on_each};

/// Every algorithm, less HC-128 where the emulator gets its table look-ups wrong.
pub fn runnable() -> Vec<Algorithm> {
    let sound = gathers_work();
    if !sound {
        announce("SKIPPED: hc-128, because this CPU computes vpgatherdd wrongly");
    }
    Algorithm::all().filter(|algorithm| sound || algorithm.name() != "hc-128").collect()
}

/// qemu 7.2 ignores the indices of a gather if they are in register 4.
fn gathers_work() -> bool {
    if !is_x86_feature_detected!("avx2") {
        return true;
    }
    let found: u32;
    // SAFETY: the CPU has AVX2, every index is 1, and the registers are declared.
    unsafe {
        std::arch::asm!(
            "vpcmpeqd xmm1, xmm1, xmm1; vpsrld xmm4, xmm1, 31",
            "vpgatherdd xmm0, [{table} + 4 * xmm4], xmm1; vmovd {found:e}, xmm0",
            table = in(reg) &[0_u32, 1],
            found = out(reg) found,
            out("xmm0") _, out("xmm1") _, out("xmm4") _,
        );
    }
    found == 1
}

pub fn check(algorithm: Algorithm, backends: &[Backend]) -> Outcome {
    let batches = batches(algorithm);
    on_each(backends, |backend| {
        let mut jobs = 0;
        for (batch, (direction, layout)) in batches.iter().zip(WAYS.into_iter().cycle()) {
            let cases = Vec::from_iter(batch);
            let keys = expand_all(&cases, &backend.config);
            let trials = Trial::each(&cases, &keys, direction, layout);
            let mut staged = Vec::from_iter(trials.iter().map(|it| it.stage(Misaligned::new)));
            let results = run_jobs(&backend.config, &mut staged);
            faults::strike_after(&mut staged);
            jobs += verify_all(&staged, &results)?;
        }
        Ok(jobs)
    })
}
