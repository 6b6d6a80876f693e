//! Round keys laid out by lane, so that every lane can have its own key.

use std::mem::MaybeUninit;

use super::cipher::{Full, Rolled, Whitened, no_addend};
use super::register::{LAST_SLOT, slot_of};
use super::{Block, Blocks, Cipher, Register, hint, repeat};

/// The blocks that an expanded key sets aside for one AES key schedule.
pub(crate) const SCHEDULE: usize = LAST_SLOT + 1;

/// An AES key in each lane. It lives in an entry point's frame, and is wiped with it.
// In this order, the keys of the first registers are a `RoundKeys` of their own.
#[repr(C)]
pub(crate) struct RoundKeys<R, const N: usize> {
    /// 10, 12 or 14 once loaded, and 0 before.
    pub(super) rounds: usize,
    /// Whether all lanes have the same key.
    pub(super) shared: bool,
    /// Each register's slots. Those that `rounds` uses are initialised.
    pub(super) slots: [[MaybeUninit<R>; SCHEDULE]; N],
}

impl<R: Register, const N: usize> RoundKeys<R, N> {
    #[inline(always)]
    pub fn new() -> Self {
        Self { rounds: 0, shared: false, slots: [[MaybeUninit::uninit(); SCHEDULE]; N] }
    }

    /// The keys of the first `W` registers.
    #[inline(always)]
    pub fn first_registers<const W: usize>(&self) -> &RoundKeys<R, W> {
        assert!(W <= N);
        // SAFETY: the two types are laid out alike, but for fewer registers at the end.
        unsafe { &*std::ptr::from_ref(self).cast() }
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
        for (n, slots) in self.slots.iter_mut().enumerate() {
            let mut lanes = repeat::<_, 4>(&[Block::ZERO; SCHEDULE]);
            unroll!(i < R::BLOCKS => {
                lanes[i] = schedule(hint::hide(n * R::BLOCKS + i)).first_chunk().expect("a schedule");
            });
            // The last ten keys have the same slots at every key size, and take wide loads.
            unroll!(load, 10usize.div_ceil(R::BLOCKS), {
                let start = (load * R::BLOCKS).min(10 - R::BLOCKS);
                let row = |i: usize| Block::flatten(&lanes[i][rounds - 9 + start..]).into();
                let keys = R::load_transposed(token, row);
                unroll!(j < R::BLOCKS => {
                    slots[LAST_SLOT - 9 + start + j].write(keys[j].prepare_key());
                });
            }, 0 1 2 3 4 5 6 7 8 9);
            slots[0].write(R::from_fn(token, |i| lanes[i][0]).pin().prepare_key());
            if rounds > 10 {
                for round in 1..hint::hide(rounds) - 9 {
                    let key = R::from_fn(token, |i| lanes[i][round]).pin();
                    slots[slot_of(round, rounds)].write(key.prepare_key());
                }
            }
        }
        self.end_load(rounds, false);
    }

    /// Gives every lane the same schedule. Wide groups, which are short of loads, then
    /// fetch each round key once.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn load_shared(&mut self, token: R::Token, rounds: usize, schedule: &[Block]) {
        self.begin_load(rounds);
        let schedule = schedule.first_chunk::<SCHEDULE>().expect("a whole schedule");
        for round in 0..hint::hide(rounds) + 1 {
            let key = R::splat(token, schedule[round]).prepare_key().pin();
            unroll!(n < N => {
                self.slots[n][slot_of(round, rounds)].write(key);
            });
        }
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

    /// A cipher that fetches each round key once, if all lanes have the same key.
    #[inline(always)]
    pub fn shared_cipher(&self) -> Option<Cipher<'_, R, N>> {
        if self.shared { Some(Cipher::new(self, true)) } else { None }
    }

    /// Whether a loop with this many AES calls in each lane is short of loads, and so gains from a
    /// [`shared_cipher`](Self::shared_cipher).
    pub const fn gains_by_sharing(calls: usize) -> bool {
        N >= 4 && N * calls >= 6 && (R::BLOCKS < 4 || calls == 1)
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
        if const { Self::gains_by_sharing(M) }
            && allowed
            && let Some(shared) = self.shared_cipher()
        {
            work(shared)
        } else {
            work(self.cipher())
        }
    }

    /// See [`Cipher::whiten`].
    #[inline(always)]
    pub fn whiten(&self, blocks: Blocks<R, N>) -> Blocks<R, N> {
        self.cipher().whiten(blocks)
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

    /// This call and the next three are [`Rolled`]. A tuned loop uses a [`Cipher`] instead.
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
        self.cipher().call::<Rolled<false>, M>(blocks)
    }

    #[inline(always)]
    pub fn decrypt_all<const M: usize>(&self, blocks: [Blocks<R, N>; M]) -> [Blocks<R, N>; M] {
        self.cipher().call::<Rolled<true>, M>(blocks)
    }

    /// Like [`encrypt_all`](Self::encrypt_all), with `between(0)` to `between(8)`
    /// among the rounds, for work that uses other execution units.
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
        Blocks::join(self.cipher().call::<Full<false>, N>(blocks.split()))
    }

    #[inline(always)]
    pub fn decrypt_wide<const N: usize>(&self, blocks: Blocks<R, N>) -> Blocks<R, N> {
        Blocks::join(self.cipher().call::<Full<true>, N>(blocks.split()))
    }
}
