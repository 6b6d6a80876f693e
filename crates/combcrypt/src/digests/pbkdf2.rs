//! PBKDF2 with HMAC (RFC 8018, section 5.2), with one block of output in each lane.
//!
//! ```text
//! U(1) = HMAC(password, salt || i)    U(j) = HMAC(password, U(j - 1))
//! block i of the output = U(1) ^ U(2) ^ ... ^ U(iterations)
//! ```
//!
//! Blocks are independent, whether they belong to one job or to several. So the driver is
//!
//! ```text
//! loop:
//!     give every free lane a block, from the jobs with the most iterations first
//!     iterate all busy lanes, in registers, until the first of them is done
//!     write out the blocks that are done
//! ```
//!
//! A job has its password in `input` and its salt in `nonce`. One that runs in slices has its
//! saved state in `tag`: a header whose first byte tells whether it has begun, and then the
//! latest U of each block.

use arrayvec::ArrayVec;

use super::hmac::{Hmacs, Pads};
use super::units::Units;
use super::{Function, Hash, admit};
use crate::arch::sha::{Chain, Ending, Iteration, MAX_LANES, Parts, Stage};
use crate::arch::{Block, Output};
use crate::batch::view::DerivationJob;
use crate::batch::{Config, Job};
use crate::error::{Error, require};

/// The length of a saved state's header, and of each U that follows it.
const SAVED: usize = 64;

pub(crate) fn derive<H: Hash<B>, const B: usize>(jobs: &mut [Job<'_>], config: &Config) {
    run(H::FUNCTION, jobs, config);
}

/// The longest output, since its blocks are numbered in 32 bits.
pub(crate) fn max_len(digest_len: usize) -> usize {
    digest_len.saturating_mul(u32::MAX as usize)
}

pub(crate) fn check(digest_len: usize, iterations: u32, len: usize) -> Result<(), Error> {
    const RULE: &str = "PBKDF2 takes an output of at least 1 byte and at most 2^32 - 1 digests";
    require!(iterations > 0, Iterations, "PBKDF2 takes at least 1 iteration")?;
    require!((1..=max_len(digest_len)).contains(&len), OutputLength, RULE, len)
}

/// The length of the saved state for an output of `len` bytes.
pub(crate) fn state_len(digest_len: usize, len: usize) -> usize {
    (len.div_ceil(digest_len) + 1).saturating_mul(SAVED)
}

#[inline(never)]
fn run<const B: usize>(function: &Function<B>, jobs: &[Job<'_>], config: &Config) {
    let check = |job: &DerivationJob<'_>| {
        check(function.len, job.iterations(), job.output_key().len())?;
        let needed = state_len(function.len, job.output_key().len());
        let given = job.saved_state().map_or(needed, Output::len);
        require!(given == needed, OutputLength, "a saved state must fit its output", given)
    };
    let derive_all = |jobs: &[&DerivationJob<'_>]| {
        let units = Units::new(function.core, config);
        Stage::with(
            #[inline(always)]
            |stage| drive(&mut Hmacs { function, units: &units, stage }, jobs),
        );
    };
    admit::longest_first(jobs, check, |job| job.iterations() as usize, derive_all);
}

/// Where a lane's block goes, and how many iterations it still needs.
struct Destination<'a> {
    output: Output<'a>,
    /// For the latest U, if the job runs in slices.
    saved: Option<Output<'a>>,
    left: u32,
}

/// The blocks in the making.
struct Lanes<'a> {
    values: [Iteration; MAX_LANES],
    busy: [Option<Destination<'a>>; MAX_LANES],
}

#[inline(always)]
fn drive<const B: usize>(hmacs: &mut Hmacs<'_, '_, B>, jobs: &[&DerivationJob<'_>]) {
    const FREE: fn() -> Iteration =
        || Iteration { pads: [Chain::new(), Chain::new()], last: Chain::new(), sum: Chain::new() };
    let mut lanes =
        Lanes { values: std::array::from_fn(|_| FREE()), busy: [const { None }; MAX_LANES] };
    let pads = [const { [Chain::new(), Chain::new()] }; MAX_LANES];
    let salted = [const { Chain::new() }; MAX_LANES];

    for jobs in jobs.chunks(MAX_LANES) {
        absorb_salts(hmacs, jobs, &pads[..jobs.len()], &salted);
        let len = hmacs.function.len;
        let mut blocks = jobs.iter().enumerate().flat_map(|(i, job)| {
            let count = job.output_key().len().div_ceil(len);
            let (pads, salted) = (&pads[i], &salted[i]);
            (0..count).map(move |index| Source { job, pads, salted, index })
        });
        while lanes.fill(hmacs, &mut blocks) {
            lanes.advance(hmacs);
        }
        for state in jobs.iter().filter_map(|job| job.saved_state()) {
            state.set_array(0, [1]);
        }
    }
    while lanes.advance(hmacs) {}
}

/// Does once for each job what its blocks share: pads the password, and takes the inner hash
/// past the whole blocks of the salt.
#[inline(always)]
fn absorb_salts<const B: usize>(
    hmacs: &mut Hmacs<'_, '_, B>,
    jobs: &[&DerivationJob<'_>],
    pads: &[Pads],
    salted: &[Chain],
) {
    hmacs.pad_keys(pads, |i| jobs[i].input());
    let mut tasks = hmacs.stage.tasks();
    for ((job, pads), salted) in jobs.iter().zip(pads).zip(salted) {
        salted.set::<B>(|k| pads[0].block(k));
        if job.salt().len() >= B {
            tasks.push(salted.output(), None, job.salt().into(), Ending::Open);
        }
    }
    hmacs.units.compress(tasks.all());
}

/// A block of output that waits for a lane.
struct Source<'s, 'a> {
    job: &'s DerivationJob<'a>,
    pads: &'s Pads,
    salted: &'s Chain,
    index: usize,
}

impl<'a> Lanes<'a> {
    /// Starts blocks in the free lanes. Returns whether every lane is busy.
    #[inline(always)]
    fn fill<'s, const B: usize>(
        &mut self,
        hmacs: &mut Hmacs<'_, '_, B>,
        blocks: &mut impl Iterator<Item = Source<'s, 'a>>,
    ) -> bool
    where
        'a: 's,
    {
        let Function { core, len, .. } = *hmacs.function;
        let (mut tasks, mut fresh) = (hmacs.stage.tasks(), ArrayVec::<_, MAX_LANES>::new());
        for (busy, lane) in self.busy.iter_mut().zip(&self.values) {
            if busy.is_some() {
                continue;
            }
            let Some(Source { job, pads, salted, index }) = blocks.next() else { break };
            let (output, state) = (job.output_key().skip(index * len).take(len), job.saved_state());
            let saved = state.map(|state| state.slice(SAVED * (index + 1), SAVED));
            let begun = state.is_some_and(|state| state.as_bytes().array(0) != [0]);
            *busy = Some(Destination { output, saved, left: job.iterations() - u32::from(!begun) });

            (0..2).for_each(|side| lane.pads[side].set::<B>(|k| pads[side].block(k)));
            if let (true, Some(saved)) = (begun, saved) {
                lane.last.set::<B>(|k| saved.as_bytes().block(16 * k));
                lane.sum.set::<B>(|_| Block::ZERO);
                lane.sum.output().copy_short(output.as_bytes());
                continue;
            }
            let (whole, number) = (job.salt().len() / B * B, (index as u32 + 1).to_be_bytes());
            let parts = Parts { after: number[..].into(), ..job.salt().skip(whole).into() };
            let ending = Ending::Padded(B as u64 + whole as u64, core.order);
            lane.last.set::<B>(|k| salted.block(k));
            tasks.push(lane.last.output(), Some(lane.pads[1].bytes()), parts, ending);
            fresh.push(lane);
        }
        hmacs.units.hmac(tasks.all(), len);
        for lane in fresh {
            lane.sum.set::<B>(|k| lane.last.block(k));
        }
        self.busy.iter().all(Option::is_some)
    }

    /// Iterates until a block is done, and frees its lane. Returns whether any lane was busy.
    #[inline(always)]
    fn advance<const B: usize>(&mut self, hmacs: &Hmacs<'_, '_, B>) -> bool {
        let Some(count) = self.busy.iter().flatten().map(|to| to.left).min() else { return false };
        if count > 0 {
            let busy = self.values.iter().zip(&self.busy).filter(|(_, busy)| busy.is_some());
            let tasks: ArrayVec<_, MAX_LANES> = busy.map(|(lane, _)| lane).collect();
            hmacs.units.iterate(&tasks, count, hmacs.function.len);
        }
        for (lane, busy) in self.values.iter().zip(&mut self.busy) {
            let Some(to) = busy else { continue };
            to.left -= count;
            if to.left == 0 {
                to.output.copy_short(lane.sum.bytes().take(to.output.len()));
                if let Some(saved) = to.saved {
                    saved.copy_short(lane.last.bytes());
                }
                *busy = None;
            }
        }
        true
    }
}
