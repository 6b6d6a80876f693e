//! The CPU's name, and the speed of its AES and carry-less multiply instructions.

use std::time::Duration;
use std::{env, fs};

use combcrypt::{Config, Family};
use combcrypt_measure::arch::{Instruction, instructions};
use combcrypt_measure::{Subject, compare};

#[derive(serde::Serialize)]
pub struct Hardware {
    pub cpu: String,
    pub instructions: Vec<Timing>,
}

#[derive(serde::Serialize)]
pub struct Timing {
    pub name: &'static str,
    pub bits: usize,
    #[serde(skip)]
    pub is_aes: bool,
    /// Cycles until the result is ready.
    pub latency: f64,
    /// Cycles for each of many that do not wait for one another.
    pub cycles_each: f64,
}

impl Timing {
    fn measure(instruction: Instruction) -> Self {
        let Instruction { name, is_aes, blocks, chained, independent } = instruction;
        let mut loops: [Box<dyn Subject>; 2] = [Box::new(chained), Box::new(independent)];
        let costs = compare(&mut loops, Duration::from_millis(60));
        let (latency, cycles_each) = (costs[0].cycles_per_byte, costs[1].cycles_per_byte);
        Self { name, bits: 128 * blocks, is_aes, latency, cycles_each }
    }

    /// How many blocks must be in flight to keep the unit busy.
    pub fn lanes(&self) -> f64 {
        (self.latency / self.cycles_each).round() * (self.bits / 128) as f64
    }

    /// Cycles per byte for the ten rounds of AES-128, or for one multiplication of each block.
    pub fn floor(&self) -> f64 {
        (if self.is_aes { 10.0 } else { 1.0 }) * self.cycles_each / (self.bits / 8) as f64
    }
}

impl Hardware {
    pub fn measure() -> Self {
        let instructions = instructions().into_iter().map(Timing::measure).collect();
        Self { cpu: cpu_name(), instructions }
    }

    /// The AES instruction that a configuration uses, if any.
    pub fn aes(&self, config: Config) -> Option<&Timing> {
        let bits = match config.backend(Family::Aes).name {
            "portable" => return None,
            "vaes512" => 512,
            "vaes256" => 256,
            _ => 128,
        };
        self.instructions.iter().find(|timing| timing.is_aes && timing.bits == bits)
    }
}

/// As Linux or Windows tells it, or else the architecture.
fn cpu_name() -> String {
    let info = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let line = info.lines().find(|line| line.starts_with("model name"));
    let name = line.and_then(|line| line.split_once(':')).map(|(_, name)| name.trim().to_owned());
    name.or_else(|| env::var("PROCESSOR_IDENTIFIER").ok()).unwrap_or(env::consts::ARCH.into())
}
