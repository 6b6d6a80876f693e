//! Round keys laid out by lane, so that a key per message costs no more than one key.

use std::mem::MaybeUninit;

use super::{Block, Blocks, Register, wipe};

/// The blocks that an expanded key sets aside for one AES key schedule.
pub(crate) const SCHEDULE: usize = 15;

/// An AES key in each lane. It lives in an entry point's frame, and is wiped with it.
pub(crate) struct RoundKeys<R, const N: usize> {
    /// Initialised up to and including index `rounds`.
    keys: [MaybeUninit<[R; N]>; SCHEDULE],
    /// 10, 12 or 14 once loaded.
    rounds: usize,
    /// Whether all lanes have the same key.
    shared: bool,
}

impl<R: Register, const N: usize> RoundKeys<R, N> {
    #[inline(always)]
    pub fn new() -> Self {
        let mut keys = [const { MaybeUninit::uninit() }; SCHEDULE];
        keys[0] = MaybeUninit::zeroed();
        Self { keys, rounds: 0, shared: false }
    }

    /// Gives each lane the schedule at the start of `schedule(lane)`.
    #[inline(always)]
    pub fn load<'k>(
        &mut self,
        token: R::Token,
        rounds: usize,
        schedule: impl Fn(usize) -> &'k [Block],
    ) {
        assert!(matches!(rounds, 10 | 12 | 14));
        (self.rounds, self.shared) = (0, false);
        for n in 0..N {
            let mut lanes = [&[Block::ZERO; SCHEDULE]; 4];
            for (i, lane) in lanes[..R::BLOCKS].iter_mut().enumerate() {
                *lane = schedule(n * R::BLOCKS + i).first_chunk().expect("a whole schedule");
            }
            for round in 0..11 {
                self.set(round, n, R::from_fn(token, |i| lanes[i][round]));
            }
            if rounds > 10 {
                for round in 11..SCHEDULE {
                    self.set(round, n, R::from_fn(token, |i| lanes[i][round]));
                }
            }
        }
        self.rounds = rounds;
    }

    /// Gives every lane the same schedule. Wide groups, which are short of loads, then
    /// fetch each round key once.
    #[inline(always)]
    pub fn load_shared(&mut self, token: R::Token, rounds: usize, schedule: &[Block]) {
        assert!(matches!(rounds, 10 | 12 | 14));
        let schedule = schedule.first_chunk::<SCHEDULE>().expect("a whole schedule");
        for round in 0..rounds + 1 {
            self.keys[round].write([R::splat(token, schedule[round]).prepare_key(); N]);
        }
        (self.rounds, self.shared) = (rounds, true);
    }

    #[inline(always)]
    fn set(&mut self, round: usize, n: usize, key: R) {
        assert!(n < N);
        // SAFETY: `n` is below `N`, so this is one register of the array.
        unsafe { self.keys[round].as_mut_ptr().cast::<R>().add(n).write(key.prepare_key()) }
    }

    /// With `WHITENED`, the blocks have been through [`whiten`](Self::whiten).
    #[inline(always)]
    fn cipher<const INVERSE: bool, const WHITENED: bool, const M: usize>(
        &self,
        mut blocks: [Blocks<R, N>; M],
        mut between: impl FnMut(usize),
    ) -> [Blocks<R, N>; M] {
        let (this, zero) = (self.loaded(), R::splat(blocks[0].token(), Block::ZERO));
        let mut sets = [blocks[0].0; M];
        for m in 0..M {
            sets[m] = blocks[m].0;
        }

        macro_rules! run {
            (|$n:pat_param| $column:expr) => {
                R::cipher::<INVERSE, N, M>(
                    sets,
                    this.rounds,
                    #[inline(always)]
                    |round, $n| match round {
                        0 if WHITENED && R::WHITENS_FIRST => zero,
                        // SAFETY: back ends ask for no round past `rounds`.
                        _ => unsafe { this.key(round, $column) },
                    },
                    #[inline(always)]
                    |round| between(round),
                )
            };
        }
        sets =
            if const { N >= 4 && N * M >= 8 } && this.shared { run!(|_| 0) } else { run!(|n| n) };
        for m in 0..M {
            blocks[m].0 = sets[m];
        }
        blocks
    }

    #[inline(always)]
    fn loaded(&self) -> &Self {
        let this = wipe::opaque(self);
        assert!(this.rounds >= 10);
        this
    }

    /// # Safety
    ///
    /// The keys must be [`loaded`](Self::loaded), and `round` at most `rounds`.
    #[inline(always)]
    unsafe fn key(&self, round: usize, n: usize) -> R {
        // SAFETY: `load` wrote every round up to `rounds`.
        unsafe { self.keys.get_unchecked(round).assume_init_ref()[n] }
    }

    /// The part of an encryption that can be done ahead: XORing in round key 0, where that
    /// is an instruction of its own. Other values may be XORed in before or after it.
    #[inline(always)]
    pub fn whiten(&self, mut blocks: Blocks<R, N>) -> Blocks<R, N> {
        for n in 0..N {
            blocks.set_part(n, self.whiten_part(n, Blocks([blocks.0[n]])));
        }
        blocks
    }

    /// [`whiten`](Self::whiten) for register `n` alone.
    #[inline(always)]
    pub fn whiten_part(&self, n: usize, part: Blocks<R, 1>) -> Blocks<R, 1> {
        if const { !R::WHITENS_FIRST } {
            return part;
        }
        // SAFETY: round key 0 is always initialised, and zeros make a valid register.
        let key = unsafe { self.keys[0].assume_init_ref()[n] };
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
        self.cipher::<false, true, M>(blocks, between)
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
        self.encrypt_beside(blocks, |_| {})
    }

    #[inline(always)]
    pub fn decrypt_all<const M: usize>(&self, blocks: [Blocks<R, N>; M]) -> [Blocks<R, N>; M] {
        self.cipher::<true, false, M>(blocks, |_| {})
    }

    /// Like [`encrypt_all`](Self::encrypt_all), with `between(0)` to `between(8)` woven
    /// into the rounds, for work that uses other execution units.
    #[inline(always)]
    pub fn encrypt_beside<const M: usize>(
        &self,
        blocks: [Blocks<R, N>; M],
        between: impl FnMut(usize),
    ) -> [Blocks<R, N>; M] {
        self.cipher::<false, false, M>(blocks, between)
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
