//! One object: its extent, its state and its pages.

use std::rc::Rc;

use retrocheck_program::ir::GlobalId;
use retrocheck_solver::Term;
use rustc_hash::FxHashMap;

use super::copied::DoubtfulCopies;
use super::foresight::Name;
use super::page::{Cell, Page};
use super::page_table::PageTable;
use super::rights::Protection;
use super::symbolic_array::SymbolicArray;
use crate::value::Value;

/// Pages from this number on are kept in a map, so that one far access costs one page.
const NEAR_PAGES: u64 = 1 << 19;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Kind {
    Static,
    Stack,
    Heap,
    /// Memory that libc lends to the program. It overlaps none of the program's own, but may overlap its like.
    Library,
    /// What a pointer of unknown origin points to.
    Wildcard,
}

/// What an object holds where it has no page.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Background {
    Zero,
    /// The initialiser of that global.
    Initial(GlobalId),
    Symbolic(SymbolicArray),
    /// Unknown bytes that nothing has looked at yet. They get a symbolic array when something does.
    Forgotten,
}

/// An allocation: a variable, a heap block, or whatever a wildcard pointer points to.
#[derive(Clone)]
pub struct Object {
    /// Indexed by page number. Only a live, stable object has any, and none reaches past its end. So an access that
    /// finds its bytes on a page is valid, and the fast path checks nothing else.
    pub pages: PageTable,
    /// The pages from number `NEAR_PAGES` on.
    pub far_pages: Option<Box<FxHashMap<u64, Page>>>,
    pub background: Background,
    /// The latest accesses at symbolic offsets, so that a repeated read gives the same value. Each is the offset, the
    /// number of bytes and the value.
    pub recent: Vec<(Term, u8, Value)>,
    /// `None` where replay does not know how far the object goes.
    pub size: Option<u64>,
    /// The term for its address, made when the program first uses that as a number.
    pub address: Option<Term>,
    /// Its real address, if the trace has given it.
    pub known_address: Option<u64>,
    /// Whether known addresses lead to it. See `located.rs`.
    pub is_indexed: bool,
    /// Whether the program has used its addresses since unrecorded code could have freed it. They may then belong to
    /// another block, of another size.
    pub maybe_replaced: bool,
    /// Whether a part of a pointer to it has been copied on its own, so that a word may mix two such pointers.
    pub has_split_pointers: bool,
    pub name: Name,
    pub alignment: u32,
    pub kind: Kind,
    pub alive: bool,
    pub read_only: bool,
    /// Whether its C type lets it be written. `None` if that is not known. Only annotations look at this.
    pub writable_type: Option<bool>,
    /// Whether C may have ended its life with its block, though its storage remains. Only annotations look at this.
    pub maybe_out_of_scope: bool,
    /// What `mprotect` allows. `None` while all of it can be read and written. Only annotations look at this.
    pub protection: Option<Rc<Protection>>,
    /// For a wildcard object: the program has used more of it than an `int` has, so it is not `errno`.
    pub is_wide: bool,
    /// It is a string of `argv`.
    pub is_argument: bool,
    /// Whether the linker or the loader may have given it the address of another object.
    pub mergeable: bool,
    /// Whether its address may be null, as that of a weak symbol is.
    pub may_be_absent: bool,
    /// Whether a store may skip `before_write`: no alias must be forgotten, and no snapshot or write log needs to know.
    pub allows_fast_store: bool,
    pub escaped: bool,
    /// Whether the process may learn its address from outside, as from the other side of a fork.
    pub address_leaked: bool,
    /// It is a local whose address the program never takes.
    pub has_secret_address: bool,
    /// Whether it is in `Memory::havoc_lists`.
    pub on_havoc_list: bool,
    /// Whether others may change it at any moment, so that each read is a new unknown.
    pub unstable: bool,
    /// Whether it may point to an object that has not escaped.
    pub holds_pointers: bool,
    /// Whether unrecorded code could have freed it since the program last used it.
    pub maybe_freed: bool,
    /// For a wildcard object: the program gave its pointer to `free`.
    pub freed_unless_null: bool,
    /// Whether this stream has written to it. Reliable only for an escaped object, since fast stores do not set it.
    pub written: bool,
    /// Whether some of the bytes that replay has forgotten may never have been written.
    pub maybe_uninitialised: bool,
    pub doubtful_copies: DoubtfulCopies,
    /// The latest snapshot at the time that it was made, as `History::clock` counts.
    pub born: u64,
    /// The latest snapshot that needs no further copy of it.
    pub preserved_at: u64,
    /// For a local that no pointer of the program's outlasts: the count of visits when it was made. Otherwise 0.
    pub unseen_at: u64,
    /// `Memory::forgettings` when some of its bytes were last forgotten, or 0.
    pub forgotten_at: u32,
}

impl Object {
    pub fn new(kind: Kind, size: Option<u64>, alignment: u32, background: Background) -> Self {
        Self {
            pages: PageTable::default(),
            far_pages: None,
            background,
            recent: Vec::new(),
            size,
            address: None,
            known_address: None,
            is_indexed: false,
            maybe_replaced: false,
            has_split_pointers: false,
            name: Name::default(),
            alignment,
            kind,
            alive: true,
            read_only: false,
            writable_type: Some(true),
            maybe_out_of_scope: false,
            protection: None,
            is_wide: false,
            is_argument: false,
            mergeable: false,
            may_be_absent: false,
            allows_fast_store: true,
            escaped: false,
            address_leaked: false,
            has_secret_address: false,
            on_havoc_list: false,
            unstable: false,
            holds_pointers: matches!(background, Background::Initial(_)),
            maybe_freed: false,
            freed_unless_null: false,
            written: false,
            maybe_uninitialised: false,
            doubtful_copies: DoubtfulCopies::None,
            born: 0,
            preserved_at: 0,
            unseen_at: 0,
            forgotten_at: 0,
        }
    }

    /// Whether it has escaped but is on no havoc list, so that a havoc passes it over though it may have changed.
    pub fn changes_unnoticed(&self) -> bool {
        self.escaped && !self.on_havoc_list && !self.read_only
    }

    /// Whether a wildcard pointer may point to it.
    #[inline(always)]
    pub fn may_be_aliased(&self) -> bool {
        self.escaped || self.address_leaked
    }

    /// Drops all pages, so that every byte is the background's.
    pub fn clear(&mut self, background: Background) {
        (self.pages, self.far_pages, self.recent) = Default::default();
        (self.background, self.holds_pointers) = (background, false);
    }

    /// The same for bytes that replay forgets, and is likely to learn again.
    pub fn forget(&mut self) {
        let mut pages = std::mem::take(&mut self.pages);
        pages.clear();
        self.clear(Background::Forgotten);
        self.pages = pages;
    }

    /// Whether the bytes may all be in bounds. Without a size, any may.
    pub fn contains(&self, offset: u64, length: u64) -> bool {
        self.size.is_none_or(|size| offset <= size && length <= size - offset)
    }

    pub fn page(&self, number: u64) -> Option<&Page> {
        match number {
            ..NEAR_PAGES => self.pages.get(number),
            _ => self.far_pages.as_ref()?.get(&number),
        }
    }

    pub fn page_mut(&mut self, number: u64) -> Option<&mut Page> {
        match number {
            ..NEAR_PAGES => self.pages.get_mut(number),
            _ => self.far_pages.as_mut()?.get_mut(&number),
        }
    }

    pub fn set_page(&mut self, number: u64, page: Page) {
        if number >= NEAR_PAGES {
            self.far_pages.get_or_insert_default().insert(number, page);
        } else {
            self.pages.set(number as usize, page);
        }
    }

    /// A copy in which each byte that is not a known number is a new unknown.
    pub fn with_only_known_bytes(&self) -> Self {
        let mut copy = Self { recent: Vec::new(), ..self.clone() };
        for page in copy.pages.iter_mut() {
            for at in 0..page.len() {
                if !matches!(page.get(at), Cell::Known(_)) {
                    page.set(at, [Cell::Unknown(SymbolicArray::ANONYMOUS)]);
                }
            }
        }
        copy
    }

    pub fn all_pages(&self) -> impl Iterator<Item = &Page> {
        self.pages.iter().chain(self.far_pages.iter().flat_map(|far| far.values()))
    }
}
