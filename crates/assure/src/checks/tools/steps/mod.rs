//! Follows calls through the machine code, and notes where instructions lie and what they access.

#[cfg_attr(target_arch = "x86_64", path = "x86.rs")]
#[cfg_attr(target_arch = "aarch64", path = "arm.rs")]
mod cpu;
#[cfg_attr(target_arch = "x86_64", expect(dead_code, reason = "only Arm lends a log"))]
mod log;

pub use cpu::IS_FAST;
use log::Step;

/// Stands for the addresses of an instruction that takes them from a vector.
const IN_A_VECTOR: u64 = u64::MAX;
const MOST_CALLS: usize = 8;

/// The steps of some calls. Their room is allocated ahead, since recording must not allocate.
pub struct Trace {
    steps: Vec<Step>,
    /// What each call does, and the number of steps at its end.
    calls: Vec<(&'static str, usize)>,
}

impl Trace {
    pub fn new() -> Self {
        cpu::prepare();
        Self { steps: Vec::with_capacity(cpu::MOST_STEPS), calls: Vec::with_capacity(MOST_CALLS) }
    }

    pub fn clear(&mut self) {
        self.steps.clear();
        self.calls.clear();
    }

    /// Appends the steps of `call`.
    pub fn record(&mut self, what: &'static str, call: &mut dyn FnMut()) {
        let before = self.steps.len();
        cpu::record(&mut self.steps, call);
        let after = self.steps.len();
        assert!(after > before && after < cpu::MOST_STEPS, "{what}: steps are missing");
        assert!(self.calls.len() < MOST_CALLS);
        self.calls.push((what, after));
    }

    /// Describes the first difference from the same calls on a `batch` with other secrets.
    pub fn compare(&self, other: &Self, batch: &str) -> Result<(), String> {
        for (index, (step, twin)) in self.steps.iter().zip(&other.steps).enumerate() {
            let (fault, culprit) = match step.addresses {
                _ if step.instruction != twin.instruction => {
                    ("a secret decided a branch", index - 1)
                }
                IN_A_VECTOR => ("a vector holds addresses", index),
                _ if step != twin => ("a secret decided an address", index),
                _ => continue,
            };
            let (what, _) = self.calls.iter().find(|(_, end)| index < *end).expect("its call");
            let offset = self.steps[culprit].instruction.wrapping_sub(program_start());
            return Err(format!("{what} {batch}: {fault} at {offset:#x} in the program"));
        }
        assert_eq!(self.calls, other.calls);
        Ok(())
    }
}

fn program_start() -> u64 {
    unsafe extern "C" {
        static __ehdr_start: u8;
    }
    (&raw const __ehdr_start).addr() as u64
}
