//! One object: its extent, its state and its pages.

use std::rc::Rc;

use retrocheck_program::ir::GlobalId;
use retrocheck_solver::Term;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::copied::DoubtfulCopies;
use super::page::{Cell, Page};
use super::rights::Protection;
use super::symbolic_array::SymbolicArray;
use crate::value::Value;

/// Pages from this number on are kept in a map, so that one far access costs one page.
const NEAR_PAGES: u64 = 1 << 19;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    Initial(GlobalId),
    Symbolic(SymbolicArray),
    /// Unknown bytes that nothing has looked at yet.
    Forgotten,
}

#[derive(Clone)]
pub struct Object {
    /// Only a live, stable object has any, and none reaches past its end. So a page vouches for an access.
    pub pages: SmallVec<[Option<Page>; 1]>,
    pub far_pages: Option<Box<FxHashMap<u64, Page>>>,
    pub background: Background,
    /// What was last read or written at unknown offsets: the offset, the number of bytes and the value.
    pub recent: Vec<(Term, u8, Value)>,
    pub size: Option<u64>,
    pub address: Option<Term>,
    pub known_address: Option<u64>,
    pub alignment: u32,
    pub kind: Kind,
    pub alive: bool,
    pub read_only: bool,
    /// Whether its type lets it be written, if that is known. Only annotations heed this and the next two.
    pub writable_type: Option<bool>,
    pub maybe_out_of_scope: bool,
    /// `None` while all of its pages can be read and written.
    pub protection: Option<Rc<Protection>>,
    /// For a wildcard object: the program has used more of it than an `int` has, so it is not `errno`.
    pub is_wide: bool,
    /// Whether its address may be another object's, or null.
    pub mergeable: bool,
    pub may_be_absent: bool,
    /// Whether a write to it concerns nothing but its bytes.
    pub allows_fast_store: bool,
    pub escaped: bool,
    /// Whether the process may be told its address from outside.
    pub address_leaked: bool,
    /// Whether it is on one of the lists of what to forget.
    pub on_havoc_list: bool,
    /// Whether others may change it at any moment, so that each read is a new unknown.
    pub unstable: bool,
    /// Whether it may point to an object that has not escaped.
    pub holds_pointers: bool,
    /// Whether unrecorded code could have freed it since the program last used it.
    pub maybe_freed: bool,
    /// For a wildcard object: the program gave its pointer to `free`.
    pub freed_unless_null: bool,
    /// Kept only for an object that has escaped.
    pub written: bool,
    /// Whether bytes that replay has forgotten may never have been initialised.
    pub maybe_uninitialised: bool,
    pub doubtful_copies: DoubtfulCopies,
    /// The history's clock when it was made, and when saved states last got all of it.
    pub born: u64,
    pub preserved_at: u64,
}

impl Object {
    pub fn new(kind: Kind, size: Option<u64>, alignment: u32, background: Background) -> Self {
        Self {
            pages: SmallVec::new(),
            far_pages: None,
            background,
            recent: Vec::new(),
            size,
            address: None,
            known_address: None,
            alignment,
            kind,
            alive: true,
            read_only: false,
            writable_type: Some(true),
            maybe_out_of_scope: false,
            protection: None,
            is_wide: false,
            mergeable: false,
            may_be_absent: false,
            allows_fast_store: true,
            escaped: false,
            address_leaked: false,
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
        }
    }

    /// Whether others may change it without replay having anything to forget.
    pub fn changes_unnoticed(&self) -> bool {
        self.escaped && !self.on_havoc_list && !self.read_only
    }

    /// Whether a wildcard pointer may point to it.
    pub fn may_be_aliased(&self) -> bool {
        self.escaped || self.address_leaked
    }

    pub fn clear(&mut self, background: Background) {
        (self.pages, self.far_pages, self.recent) = Default::default();
        (self.background, self.holds_pointers) = (background, false);
    }

    pub fn contains(&self, offset: u64, length: u64) -> bool {
        self.size.is_none_or(|size| offset <= size && length <= size - offset)
    }

    pub fn page_mut(&mut self, number: u64) -> Option<&mut Page> {
        match number {
            ..NEAR_PAGES => self.pages.get_mut(number as usize)?.as_mut(),
            _ => self.far_pages.as_mut()?.get_mut(&number),
        }
    }

    pub fn set_page(&mut self, number: u64, page: Page) {
        if number >= NEAR_PAGES {
            self.far_pages.get_or_insert_default().insert(number, page);
            return;
        }
        if self.pages.len() <= number as usize {
            self.pages.resize(number as usize + 1, None);
        }
        self.pages[number as usize] = Some(page);
    }

    /// A copy whose other bytes are not tied to this one's.
    pub fn with_only_known_bytes(&self) -> Self {
        let mut copy = Self { recent: Vec::new(), ..self.clone() };
        for page in copy.pages.iter_mut().flatten() {
            for at in 0..page.len() {
                if !matches!(page.get(at), Cell::Known(_)) {
                    page.set(at, [Cell::Unknown(SymbolicArray::ANONYMOUS)]);
                }
            }
        }
        copy
    }

    pub fn all_pages(&self) -> impl Iterator<Item = &Page> {
        self.pages.iter().flatten().chain(self.far_pages.iter().flat_map(|far| far.values()))
    }
}
