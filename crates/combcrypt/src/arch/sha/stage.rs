//! The scratch memory of the hashes. It is not cleared beforehand, and only as much of it is
//! wiped as was used.

use std::mem::MaybeUninit;
use std::slice;

use super::layout::{Blocks, Room};
use super::lockstep::Row;
use super::{ByteOrder, Ending, MAX_TASKS, Parts, Rows, Task};
use crate::arch::{Block, Bytes, Output, hint, wipe};

#[repr(align(64))]
struct Aligned<T>(T);

/// Room for the blocks of `B` bytes that a hash copies, and for one list of messages at a time.
pub(crate) struct Stage<'m, const B: usize> {
    blocks: &'m mut Blocks<B>,
    /// How many bytes of the blocks may have been written.
    dirty: usize,
    tasks: &'m mut MaybeUninit<[Task<'static, B>; MAX_TASKS]>,
    rows: &'m mut MaybeUninit<[Row<'static>; MAX_TASKS]>,
}

impl<const B: usize> Stage<'_, B> {
    /// Gives `work` a stage, then wipes it and the stack of `work`.
    ///
    /// Whatever that calls with secrets must be inlined, or wipe its own stack as units do.
    #[inline(always)]
    pub fn with(work: impl FnOnce(&mut Stage<'_, B>)) {
        /// For the registers that the functions between `work` and a unit save.
        const CALLEES: usize = 256;

        #[inline(never)]
        fn enter<S>(stage: &mut S, work: impl FnOnce(&mut S)) -> wipe::Floor {
            let floor = wipe::stack_floor();
            work(stage);
            floor
        }

        let blocks = &mut Aligned(MaybeUninit::uninit()).0;
        let (tasks, rows) = (&mut MaybeUninit::uninit(), &mut MaybeUninit::uninit());
        let mut stage = Stage { blocks, dirty: 0, tasks, rows };
        enter(&mut stage, work).below(CALLEES).erase();
        let blocks = stage.blocks.as_mut_ptr().cast::<u8>();
        // SAFETY: a room counts only bytes of the blocks as dirty.
        unsafe { blocks.write_bytes(0, stage.dirty) };
        hint::keep(blocks);
    }

    /// Begins a list of messages of any lengths.
    #[inline(always)]
    pub fn tasks(&mut self) -> Tasks<'_, B> {
        let room = Room::new(self.blocks, &mut self.dirty);
        Tasks { room, list: List { items: self.tasks.as_mut_ptr().cast(), count: 0 } }
    }

    /// Begins a list of whole messages that are cut into blocks as `model` is. Each follows
    /// `earlier` bytes, and has a result of `result_len`.
    #[inline(always)]
    pub fn rows<'s>(
        &'s mut self,
        model: Parts<'_, 's>,
        (earlier, order): (u64, ByteOrder),
        result_len: usize,
    ) -> Rows<'s, B> {
        let list = List { items: self.rows.as_mut_ptr().cast(), count: 0 };
        let room = Room::new(self.blocks, &mut self.dirty);
        Rows::new(room, list, model, Ending::Padded(earlier, order), result_len)
    }
}

/// Up to [`MAX_TASKS`] items in the memory of a stage. It stands beside a [`Room`], which
/// borrows that stage.
pub(super) struct List<T> {
    /// The first `count` are set.
    items: *mut T,
    count: usize,
}

impl<T> List<T> {
    #[inline(always)]
    pub fn push(&mut self, item: T) {
        assert!(self.count < MAX_TASKS);
        // SAFETY: the stage has room for it.
        unsafe { self.items.add(self.count).write(item) };
        self.count += 1;
    }

    #[inline(always)]
    pub fn all(&self) -> &[T] {
        // SAFETY: that many are set, and the stage is borrowed.
        unsafe { slice::from_raw_parts(self.items, self.count) }
    }
}

/// Up to [`MAX_TASKS`] tasks on a [`Stage`].
pub(crate) struct Tasks<'s, const B: usize> {
    room: Room<'s, B>,
    list: List<Task<'s, B>>,
}

impl<'s, const B: usize> Tasks<'s, B> {
    #[inline(always)]
    pub fn all(&self) -> &[Task<'s, B>] {
        self.list.all()
    }

    /// A chaining value on the stage, given 16 bytes at a time.
    #[inline(always)]
    pub fn chain(&mut self, value: impl Fn(usize) -> Block) -> Output<'s> {
        self.room.take(B / 2, value)
    }

    /// Adds the task of one block, given 16 bytes at a time.
    #[inline(always)]
    pub fn push_block(&mut self, chain: Output<'s>, value: impl Fn(usize) -> Block) {
        let block = self.room.take(B, value).as_bytes();
        self.list.push(Task::new(chain, chain.as_bytes(), [Bytes::EMPTY, Bytes::EMPTY, block]));
    }

    /// Adds the task that mixes `parts` into `chain`. Only HMAC reads `outer`, which is the
    /// chaining value after its key's outer pad.
    #[inline(always)]
    pub fn push(
        &mut self,
        chain: Output<'s>,
        outer: Option<Bytes<'s>>,
        parts: Parts<'_, 's>,
        ending: Ending,
    ) {
        let runs = self.room.lay_out(parts, ending);
        self.list.push(Task::new(chain, outer.unwrap_or(chain.as_bytes()), runs));
    }
}
