//! Pages of cells. A cell is one byte of the program's memory with what replay knows of it.

use std::mem::offset_of;
use std::rc::Rc;

use retrocheck_solver::Term;

use super::symbolic_array::SymbolicArray;
use crate::value::ObjectId;

pub const PAGE_BYTES: u64 = 512;
pub const TAG_BYTES: usize = 4;

/// Object numbers must fit beside a byte's position in a tag.
pub const MAX_OBJECTS: usize = 1 << POSITION_SHIFT;

const KIND_SHIFT: u32 = 30;
pub const POSITION_SHIFT: u32 = 27;
const TERM: u32 = 1;
const POINTER: u32 = 2;
const SYMBOLIC_POINTER: u32 = 3;

/// The tags of the bytes of symbolic arrays that have an identity.
pub const TRACKED_TAGS: std::ops::Range<u32> = SymbolicArray::FIRST..1 << KIND_SHIFT;

/// One byte of memory. Where it is part of a wider value, `position` says which byte of that.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell {
    Known(u8),
    Unknown(SymbolicArray),
    Term {
        term: Term,
        position: u8,
    },
    /// Part of a pointer with a known offset, of which `byte` is this part.
    Pointer {
        object: ObjectId,
        position: u8,
        byte: u8,
    },
    /// Part of a pointer with a symbolic offset. `number` is its index in `Memory::stored_pointers`.
    SymbolicPointer {
        number: u32,
        position: u8,
    },
}

impl Cell {
    #[inline(always)]
    fn pack(self) -> (u8, u32) {
        match self {
            Self::Known(byte) => (byte, 0),
            Self::Unknown(array) => (0, array.0),
            Self::Term { term, position } => (position, TERM << KIND_SHIFT | term.raw()),
            Self::Pointer { object, position, byte } => {
                (byte, POINTER << KIND_SHIFT | u32::from(position) << POSITION_SHIFT | object.0)
            }
            Self::SymbolicPointer { number, position } => (position, SYMBOLIC_POINTER << KIND_SHIFT | number),
        }
    }

    #[inline(always)]
    fn unpack(byte: u8, tag: u32) -> Self {
        let payload = tag & ((1 << KIND_SHIFT) - 1);
        match tag >> KIND_SHIFT {
            _ if tag == 0 => Self::Known(byte),
            TERM => Self::Term { term: Term::from_raw(payload), position: byte },
            POINTER => Self::Pointer {
                object: ObjectId(payload % MAX_OBJECTS as u32),
                position: (payload >> POSITION_SHIFT) as u8,
                byte,
            },
            SYMBOLIC_POINTER => Self::SymbolicPointer { number: payload, position: byte },
            _ => Self::Unknown(SymbolicArray(payload)),
        }
    }
}

/// Up to [`PAGE_BYTES`] bytes, then a four-byte tag for each, which is 0 for a known byte. Copies share their
/// contents until one is written.
pub struct Page {
    contents: Option<Rc<[u8]>>,
    /// Their address and the number of cells, where compiled code can find them.
    start: usize,
    length: u32,
    /// The same number while no copy shares the contents, and otherwise 0.
    writable: std::cell::Cell<u32>,
}

impl Clone for Page {
    fn clone(&self) -> Self {
        self.writable.set(0);
        Self { contents: self.contents.clone(), writable: 0.into(), ..*self }
    }
}

pub const MAX_CLIP_BYTES: usize = 32;

/// A few cells on their way from one page to another.
pub struct Clip {
    bytes: [u8; MAX_CLIP_BYTES],
    tags: [[u8; 4]; MAX_CLIP_BYTES],
    length: usize,
    pub holds_pointers: bool,
}

impl Cell {
    /// The object of the pointer that a run of cells begins or ends in the middle of.
    pub fn split_pointers(first: Self, last: Self) -> impl Iterator<Item = ObjectId> {
        [(first, 0), (last, 7)].into_iter().filter_map(|(cell, whole)| match cell {
            Self::Pointer { object, position, .. } if position != whole => Some(object),
            _ => None,
        })
    }
}

impl Clip {
    #[inline]
    pub fn pointer_cells(&self) -> impl Iterator<Item = Cell> {
        pointer_cells(&self.tags[..self.length])
    }

    #[inline]
    pub fn splits_pointer(&self) -> bool {
        let cell = |at: usize| Cell::unpack(0, u32::from_le_bytes(self.tags[at]));
        self.holds_pointers && Cell::split_pointers(cell(0), cell(self.length - 1)).next().is_some()
    }
}

#[inline(always)]
pub(crate) fn pointer_tags(object: ObjectId) -> [[u8; 4]; 8] {
    std::array::from_fn(|position| Cell::Pointer { object, position: position as u8, byte: 0 }.pack().1.to_le_bytes())
}

impl Page {
    pub const START_OFFSET: usize = offset_of!(Self, start);
    pub const LENGTH_OFFSET: usize = offset_of!(Self, length);
    pub const WRITABLE_OFFSET: usize = offset_of!(Self, writable);

    /// Stands for a page that has not been made. It has no cells.
    pub fn absent() -> Self {
        Self { contents: None, start: 0, length: 0, writable: 0.into() }
    }

    pub fn filled(length: usize, cell: Cell) -> Self {
        let contents: Rc<[u8]> = std::iter::repeat_n(0, length * (1 + TAG_BYTES)).collect();
        let (start, cells) = (Rc::as_ptr(&contents).expose_provenance(), length as u32);
        let mut page = Self { contents: Some(contents), start, length: cells, writable: cells.into() };
        if cell != Cell::Known(0) {
            page.fill(0..length, cell);
        }
        page
    }

    #[inline(always)]
    pub fn exists(&self) -> bool {
        self.contents.is_some()
    }

    #[inline(always)]
    pub fn is_unshared(&self) -> bool {
        self.writable.get() > 0
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.length as usize
    }

    #[inline(always)]
    fn parts(&self) -> (&[u8], &[[u8; TAG_BYTES]]) {
        let (bytes, tags) = self.contents.as_deref().unwrap_or_default().split_at(self.len());
        (bytes, tags.as_chunks().0)
    }

    #[inline(always)]
    fn parts_mut(&mut self) -> (&mut [u8], &mut [[u8; TAG_BYTES]]) {
        if self.writable.get() == 0 {
            self.unshare();
        }
        let length = self.len();
        let (bytes, tags) = self.contents.as_mut().and_then(Rc::get_mut).unwrap_or_default().split_at_mut(length);
        (bytes, tags.as_chunks_mut().0)
    }

    #[cold]
    fn unshare(&mut self) {
        if let Some(contents) = &mut self.contents {
            self.start = Rc::make_mut(contents).as_mut_ptr().expose_provenance();
            self.writable.set(self.length);
        }
    }

    #[inline(always)]
    pub fn get(&self, at: usize) -> Cell {
        let (bytes, tags) = self.parts();
        Cell::unpack(bytes[at], u32::from_le_bytes(tags[at]))
    }

    /// Sets the cells from `at` on.
    #[inline(always)]
    pub fn set(&mut self, at: usize, cells: impl IntoIterator<Item = Cell>) {
        let (bytes, tags) = self.parts_mut();
        for ((byte, tag), cell) in bytes[at..].iter_mut().zip(&mut tags[at..]).zip(cells) {
            let packed = cell.pack();
            (*byte, *tag) = (packed.0, packed.1.to_le_bytes());
        }
    }

    pub fn fill(&mut self, range: std::ops::Range<usize>, cell: Cell) {
        let ((bytes, tags), (byte, tag)) = (self.parts_mut(), cell.pack());
        bytes[range.clone()].fill(byte);
        tags[range].fill(tag.to_le_bytes());
    }

    /// The number in `N` cells, and its object, if they hold a known number or a whole pointer with a known offset.
    #[inline(always)]
    pub fn exact<const N: usize>(&self, at: usize) -> Option<(u64, Option<ObjectId>)> {
        let (bytes, tags) = self.parts();
        let (bytes, tags) = (bytes.get(at..)?.first_chunk::<N>()?, tags.get(at..)?.first_chunk::<N>()?);
        let mut word = [0; 8];
        word[..N].copy_from_slice(bytes);
        if *tags == [[0; 4]; N] {
            return Some((u64::from_le_bytes(word), None));
        }
        let object = ObjectId(u32::from_le_bytes(tags[0]) % MAX_OBJECTS as u32);
        (N == 8 && tags[..] == pointer_tags(object)).then_some((u64::from_le_bytes(word), Some(object)))
    }

    /// Stores a known number, or a pointer with a known offset, in `N` cells. `None` if they are not all on this page.
    #[inline(always)]
    pub fn set_exact<const N: usize>(&mut self, at: usize, number: u64, object: Option<ObjectId>) -> Option<()> {
        let (bytes, tags) = self.parts_mut();
        let (bytes, tags) = (bytes.get_mut(at..)?.first_chunk_mut::<N>()?, tags.get_mut(at..)?.first_chunk_mut::<N>()?);
        bytes.copy_from_slice(&number.to_le_bytes()[..N]);
        match object {
            None => *tags = [[0; 4]; N],
            Some(object) => tags.copy_from_slice(&pointer_tags(object)[..N]),
        }
        Some(())
    }

    /// Makes `N` cells unknown. `None` if they are not all on this page.
    #[inline(always)]
    pub fn set_anonymous<const N: usize>(&mut self, at: usize) -> Option<()> {
        let (bytes, tags) = self.parts_mut();
        let (bytes, tags) = (bytes.get_mut(at..)?.first_chunk_mut::<N>()?, tags.get_mut(at..)?.first_chunk_mut::<N>()?);
        let (byte, tag) = Cell::Unknown(SymbolicArray::ANONYMOUS).pack();
        (*bytes, *tags) = ([byte; N], [tag.to_le_bytes(); N]);
        Some(())
    }

    /// Copies cells out. `None` if they are not all on this page, or if one is from a symbolic array, whose bytes
    /// depend on their offset.
    #[inline]
    pub fn clip(&self, at: usize, length: usize) -> Option<Clip> {
        let (bytes, tags) = self.parts();
        let (bytes, tags) = (bytes.get(at..at + length)?, &tags[at..at + length]);
        let mut clip =
            Clip { bytes: [0; MAX_CLIP_BYTES], tags: [[0; 4]; MAX_CLIP_BYTES], length, holds_pointers: false };
        for tag in tags.iter().map(|&tag| u32::from_le_bytes(tag)) {
            clip.holds_pointers |= tag >> KIND_SHIFT >= POINTER;
            if TRACKED_TAGS.contains(&tag) {
                return None;
            }
        }
        clip.bytes.get_mut(..length)?.copy_from_slice(bytes);
        clip.tags[..length].copy_from_slice(tags);
        Some(clip)
    }

    /// Copies cells in. `None` if they do not all fit on this page.
    #[inline]
    pub fn paste(&mut self, at: usize, clip: &Clip) -> Option<()> {
        let (bytes, tags) = self.parts_mut();
        bytes.get_mut(at..at + clip.length)?.copy_from_slice(&clip.bytes[..clip.length]);
        tags[at..at + clip.length].copy_from_slice(&clip.tags[..clip.length]);
        Some(())
    }

    /// Whether the cells are all on this page, and each is [`Cell::Unknown`].
    #[inline]
    pub fn is_unknown(&self, at: usize, length: usize) -> bool {
        let is_array = |&tag: &[u8; 4]| (1..1 << KIND_SHIFT).contains(&u32::from_le_bytes(tag));
        self.parts().1.get(at..at + length).is_some_and(|tags| tags.iter().all(is_array))
    }

    /// The cells that hold part of a pointer.
    pub fn pointer_cells(&self, range: std::ops::Range<usize>) -> impl Iterator<Item = Cell> {
        pointer_cells(&self.parts().1[range])
    }
}

#[inline]
fn pointer_cells(tags: &[[u8; TAG_BYTES]]) -> impl Iterator<Item = Cell> {
    let tags = tags.iter().map(|&tag| u32::from_le_bytes(tag));
    tags.filter(|tag| tag >> KIND_SHIFT >= POINTER).map(|tag| Cell::unpack(0, tag))
}
