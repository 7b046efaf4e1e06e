//! The memory that a family of processes shares with its keeper.
//!
//! It starts with the [`Control`], and the rest is [`Buffer`]s. It is mapped before the program's own code runs, so a
//! new thread or a forked child finds it ready. A family with very many threads maps further *extents* of it, each
//! process for itself and at addresses of its own. So buffers name each other by index.

mod buffer;
mod control;

use core::sync::atomic::Ordering;

pub use self::buffer::{AFTER_GAP, Buffer, Inheritance, Notice, RUNNING};
pub use self::control::{Control, Lifeline, flags};
use crate::protocol::{BUFFER_OFFSET, BUFFER_SIZE};
use crate::system::Errno;
use crate::system::file::File;
use crate::system::memory::{self, PAGE};
use crate::system::task::Resource;
use crate::word::Word;

pub const STRIDE: usize = BUFFER_SIZE as usize;
const MAX_PER_EXTENT: usize = 512;
pub const LARGE_EXTENT: usize = MAX_PER_EXTENT * STRIDE;
/// For a process whose address space is limited.
pub const SMALL_EXTENT: usize = LARGE_EXTENT / 4;
const MAX_EXTENTS: usize = 48;
const FIRST_BUFFER: usize = size_of::<Control>().div_ceil(STRIDE);
const _: () = assert!(FIRST_BUFFER < 60);

/// One process's view of the arena. It is all zeros while there is none.
#[repr(C)]
pub struct Arena {
    /// Where each extent is mapped, or 0.
    extents: [Word; MAX_EXTENTS],
    /// How many extents there can be.
    limit: Word,
    /// The size of an extent, in multiples of [`STRIDE`].
    per_extent: Word,
}

impl Arena {
    pub const fn none() -> Self {
        Self { extents: [const { Word::new(0) }; _], limit: Word::new(0), per_extent: Word::new(0) }
    }

    /// # Safety
    /// The `extent` bytes at `address`, a multiple of [`STRIDE`], must be ours for ever.
    pub unsafe fn create(&self, address: usize, extent: usize) -> Result<(), Errno> {
        // Only a file can be larger than its mapping without counting as memory in use.
        let size = (MAX_EXTENTS * extent) as u64;
        let file = (Resource::FileSize.limit() >= size).then(|| File::in_memory(c"retrocheck")).transpose()?;
        file.iter().try_for_each(|file| file.set_size(size))?;
        // SAFETY: the caller owns the range.
        unsafe { memory::share(address, extent, file.as_ref()) }?;
        self.per_extent.set(extent / STRIDE);
        self.extents[0].set(address);
        self.limit.set(if file.is_some() { MAX_EXTENTS } else { 1 });
        Ok(())
    }

    /// The same view, for the keeper, which lets go of the rest of the program's memory.
    pub fn duplicate(&self) -> Self {
        let copy = Self::none();
        copy.extents[0].set(self.address());
        copy.limit.set(self.limit.get());
        copy.per_extent.set(self.per_extent.get());
        copy
    }

    /// The size of an extent, in bytes.
    pub fn extent(&self) -> usize {
        self.per_extent.get() * STRIDE
    }

    /// Where the first extent is mapped.
    pub fn address(&self) -> usize {
        self.extents[0].get()
    }

    /// Only for an arena that was created.
    pub fn control(&self) -> &'static Control {
        // SAFETY: the first extent stays mapped, and any bytes are a valid control.
        unsafe { &*(self.address() as *const Control) }
    }

    fn mapped(&self) -> impl Iterator<Item = usize> {
        self.extents.iter().map(Word::get).take_while(|&address| address != 0)
    }

    /// How many buffers this process can use.
    pub fn capacity(&self) -> usize {
        (self.mapped().count() * self.per_extent.get().saturating_sub(1)).saturating_sub(FIRST_BUFFER)
    }

    /// Whether more buffers are in use than a short run needs.
    pub fn is_busy(&self) -> bool {
        self.control().taken[0].load(Ordering::Relaxed).count_ones() as usize > FIRST_BUFFER + 2
    }

    /// Whether the extent that would have that buffer is mapped.
    pub fn reaches(&self, index: u32) -> bool {
        (index as usize) < self.mapped().count() * self.per_extent.get()
    }

    /// `None` if there is no such buffer, or its extent is not mapped.
    pub fn buffer(&self, index: u32) -> Option<&'static Buffer> {
        let (index, per_extent) = (index as usize, self.per_extent.get());
        // An extent's last buffer would reach into the next extent.
        let place = index.checked_rem(per_extent).filter(|place| index >= FIRST_BUFFER && place + 1 < per_extent)?;
        let extent = Some(self.extents.get(index / per_extent)?.get()).filter(|&address| address != 0)?;
        // SAFETY: it lies in a mapped extent.
        Some(unsafe { Buffer::at(extent + place * STRIDE + BUFFER_OFFSET as usize) })
    }

    /// A free buffer, which is all zeros. The lowest is the likeliest to be in the cache.
    pub fn take(&self) -> Option<(u32, &'static Buffer)> {
        let words = self.control().taken.iter().take(self.mapped().count() * self.per_extent.get() / 64);
        words.enumerate().find_map(|(position, word)| {
            loop {
                let bit = Some(word.load(Ordering::Relaxed).trailing_ones()).filter(|&bit| bit < 64)?;
                let index = position as u32 * 64 + bit;
                // The bit of what is no buffer stays set.
                if word.fetch_or(1 << bit, Ordering::Acquire) & 1 << bit == 0
                    && let Some(buffer) = self.buffer(index)
                {
                    return Some((index, buffer));
                }
            }
        })
    }

    /// Clears a buffer and frees it. Only the first `used` of its bytes were written.
    pub fn give_back(&self, index: u32, used: usize) {
        if let Some(buffer) = self.buffer(index) {
            buffer.clear(used);
            self.control().taken[index as usize / 64].fetch_and(!(1 << (index % 64)), Ordering::Release);
        }
    }

    /// Maps one more extent, by system calls.
    pub fn grow(&self) -> Option<()> {
        let (last, address) = self.mapped().enumerate().last().filter(|(last, _)| last + 1 < self.limit.get())?;
        let extent = self.extent();
        let length = PAGE + extent + STRIDE;
        let room = memory::allocate_apart(length).ok()?;
        let next = (room + PAGE).next_multiple_of(STRIDE);
        // SAFETY: the room is ours, and is given up only if nothing has seen it.
        unsafe {
            let shared = memory::share_again(address + extent - PAGE, PAGE + extent, next - PAGE);
            if shared.is_err() || !self.extents[last + 1].replace(0, next) {
                memory::release(room, length);
            }
            shared.ok()
        }
    }

    /// Puts private memory in its place, so that a cursor which points into it harms nobody.
    pub fn detach(&self) {
        // SAFETY: the extents are ours, and stay writable.
        self.mapped().for_each(|address| unsafe { memory::replace_with_zeros(address, self.extent()) });
    }
}
