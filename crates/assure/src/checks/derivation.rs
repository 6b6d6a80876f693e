//! The checks of timing and wiping for key derivation, whose jobs the catalog does not describe.

use combcrypt::kdf::{Hkdf, Pbkdf2};
use combcrypt::{Config, Family, Job};
use combcrypt_conformance::backends;

use super::tools::heap::{self, Arena};
use super::tools::probe::Remains;
use super::{Outcome, on_each};

#[derive(Clone, Copy)]
enum Function {
    Hkdf(&'static Hkdf),
    Pbkdf2(&'static Pbkdf2),
}

/// Secrets of several lengths, some longer than a block, and room for outputs of several digests.
struct Batch {
    function: Function,
    secrets: Vec<Vec<u8>>,
    outputs: Vec<Vec<u8>>,
}

impl Batch {
    fn new(function: Function, count: usize) -> Self {
        let buffers = |len: fn(usize) -> usize| (0..count).map(|n| vec![1; len(n)]).collect();
        Self { function, secrets: buffers(|n| 16 + 37 * n % 200), outputs: buffers(|n| 70 - n) }
    }

    fn jobs(&mut self) -> Vec<Job<'_>> {
        let pairs = self.secrets.iter().zip(&mut self.outputs);
        Vec::from_iter(pairs.zip(2..).map(|((secret, output), iterations)| match self.function {
            Function::Hkdf(hkdf) => hkdf.derive_job(secret, b"salt", b"info", output),
            Function::Pbkdf2(pbkdf2) => pbkdf2.derive_job(secret, b"salt", iterations, output),
        }))
    }
}

/// Runs the check of this name on every function, if it is one of the two.
pub fn check(name: &str) -> Outcome {
    let check = match name {
        #[cfg(target_arch = "x86_64")]
        "timing" => timing,
        "wiping" => wiping,
        _ => return Ok(0),
    };
    let hkdfs = Hkdf::all().map(|it| (it.name(), it.family(), Function::Hkdf(it)));
    let pbkdf2s = Pbkdf2::all().map(|it| (it.name(), it.family(), Function::Pbkdf2(it)));
    // MemorySanitizer cannot follow the SHA-1 instructions.
    let followed = |family| !(cfg!(memory_sanitizer) && family == Family::Sha1);
    let each = hkdfs.chain(pbkdf2s).filter(|it| followed(it.1)).map(|(name, family, function)| {
        let on = |config: &Config, count| check(config, Batch::new(function, count));
        on_each(&backends(&[family]), |it| [1, 3, 19].into_iter().map(|n| on(&it.config, n)).sum())
            .map_err(|finding| format!("FINDING: {name}: {finding}"))
    });
    each.sum()
}

#[cfg(target_arch = "x86_64")]
fn timing(config: &Config, mut batch: Batch) -> Outcome {
    use super::tools::taint;

    let before = taint::objections()?;
    batch.secrets.iter().for_each(|secret| taint::hide(secret));
    config.run(&mut batch.jobs()).map_err(|error| error.to_string())?;
    taint::reveal_dead_stack();
    let followed = batch.outputs.iter().all(|output| taint::is_hidden(output));
    batch.secrets.iter().chain(&batch.outputs).for_each(|bytes| taint::reveal(bytes));
    match (taint::objections()? > before, followed) {
        (true, _) => Err("a secret decided a branch or an address".into()),
        (_, false) => Err("the tool lost track of the secrets".into()),
        _ => Ok(batch.outputs.len()),
    }
}

fn wiping(config: &Config, mut batch: Batch) -> Outcome {
    let (mut remains, mut outputs) = ([Remains::new(), Remains::new()], Vec::new());
    for (byte, remains) in [0x55, 0xaa].into_iter().zip(&mut remains) {
        batch.secrets.iter_mut().for_each(|secret| secret.fill(byte));
        heap::within(Arena::Harness, || {
            let mut jobs = batch.jobs();
            remains.record(&mut || config.run(&mut jobs).expect("good jobs"));
        });
        // SAFETY: the jobs were all that the arena held.
        unsafe { heap::empty_arenas() };
        outputs.push(batch.outputs.clone());
    }
    assert_ne!(outputs[0], outputs[1]);
    remains[0].compare(&remains[1]).map_err(|left| format!("deriving left {left}"))?;
    Ok(batch.outputs.len())
}
