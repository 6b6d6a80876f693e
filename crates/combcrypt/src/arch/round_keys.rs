//! Round keys laid out by lane, so that every lane can have its own key.

use std::mem::MaybeUninit;

use super::cipher::{Full, Whitened, no_addend};
use super::register::{LAST_SLOT, slot_of};
use super::{Block, Blocks, Cipher, MAX_LANES, Register, hint};

/// The blocks that an expanded key sets aside for one AES key schedule.
pub(crate) const SCHEDULE: usize = LAST_SLOT + 1;

/// An AES key in each lane. It lives in an entry point's frame, and is wiped with it.
pub(crate) struct RoundKeys<R, const N: usize> {
    /// Slot 0 is always initialised, and so are the others that `rounds` uses.
    pub(super) slots: [MaybeUninit<[R; N]>; SCHEDULE],
    /// 10, 12 or 14 once loaded, and 0 before.
    pub(super) rounds: usize,
    /// Whether all lanes have the same key.
    pub(super) shared: bool,
}

impl<R: Register, const N: usize> RoundKeys<R, N> {
    #[inline(always)]
    pub fn new() -> Self {
        let mut keys =
            Self { slots: [const { MaybeUninit::uninit() }; SCHEDULE], rounds: 0, shared: false };
        keys.slots[0] = MaybeUninit::zeroed();
        keys
    }

    /// Gives each lane the schedule at the start of `schedule(lane)`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn load<'k>(
        &mut self,
        token: R::Token,
        rounds: usize,
        schedule: impl Fn(usize) -> &'k [Block],
    ) {
        self.begin_load(rounds);
        // Keys are seldom in the nearest cache. In a short loop of their own, the misses overlap.
        let mut all = [&[Block::ZERO; SCHEDULE]; MAX_LANES];
        for lane in 0..Blocks::<R, N>::LANES {
            all[lane] = schedule(hint::hide(lane)).first_chunk().expect("a whole schedule");
        }
        for n in 0..N {
            let lanes = &all[n * R::BLOCKS..][..R::BLOCKS];
            each_round(
                rounds,
                #[inline(always)]
                |round, slot| {
                    let key = R::from_fn(token, |i| lanes[i][round]).prepare_key();
                    // SAFETY: `n` is below `N`, so this is one register of the slot.
                    unsafe { self.slots[slot].as_mut_ptr().cast::<R>().add(n).write(key) }
                },
            );
        }
        self.end_load(rounds, false);
    }

    /// Gives every lane the same schedule. Wide groups, which are short of loads, then
    /// fetch each round key once.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn load_shared(&mut self, token: R::Token, rounds: usize, schedule: &[Block]) {
        self.begin_load(rounds);
        let schedule = schedule.first_chunk::<SCHEDULE>().expect("a whole schedule");
        each_round(
            rounds,
            #[inline(always)]
            |round, slot| {
                self.slots[slot].write([R::splat(token, schedule[round]).prepare_key(); N]);
            },
        );
        self.end_load(rounds, true);
    }

    #[inline(always)]
    fn begin_load(&mut self, rounds: usize) {
        assert!(matches!(rounds, 10 | 12 | 14));
        self.rounds = 0;
    }

    #[inline(always)]
    fn end_load(&mut self, rounds: usize, shared: bool) {
        (self.rounds, self.shared) = (rounds, shared);
        hint::escape(self);
    }

    /// A cipher for any keys, in which each lane fetches its own.
    #[inline(always)]
    pub fn cipher(&self) -> Cipher<'_, R, N> {
        Cipher::new(self, false)
    }

    /// Runs `work`, whose calls take `M` blocks a lane, with a cipher that knows whether all
    /// lanes have the same key. That compiles `work` twice, so it is kept for inner loops.
    #[inline(always)]
    pub fn specialise<const M: usize, T>(&self, work: impl FnOnce(Cipher<'_, R, N>) -> T) -> T {
        self.specialise_if::<M, T>(true, work)
    }

    /// Like [`specialise`](Self::specialise), where sharing must also be `allowed`.
    #[inline(always)]
    pub fn specialise_if<const M: usize, T>(
        &self,
        allowed: bool,
        work: impl FnOnce(Cipher<'_, R, N>) -> T,
    ) -> T {
        // Only groups that are short of loads gain from fetching each round key once.
        if const { N >= 4 && N * M >= 8 && R::BLOCKS < 4 } && self.shared && allowed {
            work(Cipher::new(self, true))
        } else {
            work(self.cipher())
        }
    }

    /// The part of an encryption that can be done ahead: XORing in round key 0, where that
    /// is an instruction of its own. Other values may be XORed in before or after it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn whiten(&self, mut blocks: Blocks<R, N>) -> Blocks<R, N> {
        unroll!(n < N => {
            blocks.set_part(n, self.whiten_part(n, Blocks([blocks.0[n]])));
        });
        blocks
    }

    /// [`whiten`](Self::whiten) for register `n` alone.
    #[inline(always)]
    pub fn whiten_part(&self, n: usize, part: Blocks<R, 1>) -> Blocks<R, 1> {
        if const { !R::WHITENS_FIRST } {
            return part;
        }
        // SAFETY: slot 0 is always initialised, and zeros make a valid register.
        let key = unsafe { self.slots[0].assume_init_ref()[n] };
        (part ^ Blocks([key])).pin()
    }

    /// Finishes what [`whiten`](Self::whiten) began, with `between` as in
    /// [`encrypt_beside`](Self::encrypt_beside).
    #[inline(always)]
    pub fn encrypt_whitened<const M: usize>(
        &self,
        blocks: [Blocks<R, N>; M],
        between: impl FnMut(usize),
    ) -> [Blocks<R, N>; M] {
        self.specialise::<M, _>(
            #[inline(always)]
            |aes| aes.interleave::<Whitened, M>(blocks, between, no_addend),
        )
    }

    /// `E(block ^ chain)`, where `block` is ready long before `chain`, which then waits for
    /// one XOR and not two.
    #[inline(always)]
    pub fn encrypt_chained(&self, block: Blocks<R, N>, chain: Blocks<R, N>) -> Blocks<R, N> {
        self.encrypt_whitened([self.whiten(block) ^ chain], |_| {})[0]
    }

    #[inline(always)]
    pub fn encrypt(&self, blocks: Blocks<R, N>) -> Blocks<R, N> {
        self.encrypt_all([blocks])[0]
    }

    /// The keys must be an inverse schedule.
    #[inline(always)]
    pub fn decrypt(&self, blocks: Blocks<R, N>) -> Blocks<R, N> {
        self.decrypt_all([blocks])[0]
    }

    /// Several independent calls per lane, interleaved.
    #[inline(always)]
    pub fn encrypt_all<const M: usize>(&self, blocks: [Blocks<R, N>; M]) -> [Blocks<R, N>; M] {
        self.cipher().call(false, blocks)
    }

    #[inline(always)]
    pub fn decrypt_all<const M: usize>(&self, blocks: [Blocks<R, N>; M]) -> [Blocks<R, N>; M] {
        self.cipher().call(true, blocks)
    }

    /// Like [`encrypt_all`](Self::encrypt_all), with `between(0)` to `between(8)` woven
    /// into the rounds, for work that uses other execution units.
    #[inline(always)]
    pub fn encrypt_beside<const M: usize>(
        &self,
        blocks: [Blocks<R, N>; M],
        between: impl FnMut(usize),
    ) -> [Blocks<R, N>; M] {
        self.specialise::<M, _>(
            #[inline(always)]
            |aes| aes.interleave::<Full<false>, M>(blocks, between, no_addend),
        )
    }
}

/// With the same key in every lane, one register of round keys serves any width.
impl<R: Register> RoundKeys<R, 1> {
    #[inline(always)]
    pub fn encrypt_wide<const N: usize>(&self, blocks: Blocks<R, N>) -> Blocks<R, N> {
        Blocks::join(self.encrypt_all(blocks.split()))
    }

    #[inline(always)]
    pub fn decrypt_wide<const N: usize>(&self, blocks: Blocks<R, N>) -> Blocks<R, N> {
        Blocks::join(self.decrypt_all(blocks.split()))
    }
}

/// Calls `copy(round, slot)` for every round key.
#[inline(always)]
fn each_round(rounds: usize, mut copy: impl FnMut(usize, usize)) {
    copy(0, 0);
    unroll!(back < 5 => {
        copy(rounds - 2 * back, LAST_SLOT - 2 * back);
        copy(rounds - 2 * back - 1, LAST_SLOT - 2 * back - 1);
    });
    for round in 1..rounds - 9 {
        copy(round, slot_of(round, rounds));
        hint::forget_memory();
    }
}
