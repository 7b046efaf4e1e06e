//! Whether bytes may be read and written: the protection of their pages, and what C says of their variable.
//!
//! Only annotations ask. The program's own accesses are not checked against these, since the run survived them.

use std::collections::BTreeMap;
use std::rc::Rc;

use retrocheck_program::ir::Restriction;

use super::object::Object;
use super::versions::Version;
use super::{Kind, Memory};
use crate::value::{ObjectId, Value};

/// The size of the pages that the kernel protects.
pub const SYSTEM_PAGE: u64 = 4096;

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
}

/// Whether reading and writing are allowed. Each is `None` where replay does not know.
#[derive(Clone, Copy, PartialEq)]
pub struct Rights {
    pub read: Option<bool>,
    pub write: Option<bool>,
}

impl Rights {
    pub const ALL: Self = Self { read: Some(true), write: Some(true) };
    pub const NONE: Self = Self { read: Some(false), write: Some(false) };
    pub const UNKNOWN: Self = Self { read: None, write: None };

    fn allow(self, access: Access) -> Option<bool> {
        if access == Access::Read { self.read } else { self.write }
    }

    /// What is known of bytes that have either these rights or the other.
    fn or(self, other: Self) -> Self {
        let agreed = |own: Option<bool>, other| own.filter(|_| own == other);
        Self { read: agreed(self.read, other.read), write: agreed(self.write, other.write) }
    }
}

/// Maps an offset to the rights from there up to the next key. The first key is 0.
#[derive(Clone)]
pub struct Protection(BTreeMap<u64, Rights>);

impl Protection {
    pub(crate) fn everywhere(rights: Rights) -> Rc<Self> {
        Rc::new(Self([(0, rights)].into()))
    }

    fn at(&self, offset: u64) -> Rights {
        self.0.range(..=offset).next_back().map_or(Rights::UNKNOWN, |(_, &rights)| rights)
    }

    pub(crate) fn set(&mut self, start: u64, end: u64, rights: Rights) {
        self.0.insert(end, self.at(end));
        while let Some((&inside, _)) = self.0.range(start..end).next() {
            self.0.remove(&inside);
        }
        if start == 0 || self.at(start) != rights {
            self.0.insert(start, rights);
        }
    }
}

impl Object {
    /// Whether it starts on a system page of its own, as a mapping does, so that `mprotect` may be used on it.
    pub(crate) fn has_own_pages(&self) -> bool {
        u64::from(self.alignment) >= SYSTEM_PAGE || self.protection.is_some()
    }

    /// Makes its rights unknown, if unseen code could have called `mprotect` on it.
    pub(crate) fn doubt_protection(&mut self) {
        if self.has_own_pages() {
            self.protection = Some(Protection::everywhere(Rights::UNKNOWN));
        }
    }
}

impl Memory<'_> {
    pub fn restrict(&mut self, variable: Value, restriction: Restriction) {
        let Some(id) = variable.object() else { return };
        self.preserve(id);
        match restriction {
            Restriction::Writable(writable) => self.object_mut(id).writable_type = writable,
            Restriction::OutOfScope(is_out) => self.object_mut(id).maybe_out_of_scope = is_out,
        }
    }

    /// Notes an `mprotect` of pages that may hold any object.
    pub(crate) fn protect_somewhere(&mut self, rights: Rights) {
        self.wildcard_rights = Some(self.wildcard_rights.map_or(rights, |earlier| earlier.or(rights)));
    }

    /// The pages of any global may have been protected before the stream began.
    pub(crate) fn doubt_protection_of_variables(&mut self) {
        let unknown = Protection::everywhere(Rights::UNKNOWN);
        let variables: Vec<ObjectId> = self.variables().map(|(id, _)| id).collect();
        variables.into_iter().for_each(|id| self.object_mut(id).protection = Some(unknown.clone()));
    }

    /// The runs of an object's offsets where an access is not certainly allowed: the start, the end, and whether it is
    /// certainly forbidden.
    pub fn restricted_runs(&self, version: Version, access: Access) -> Vec<(u64, u64, bool)> {
        let object = self.object(version.holder);
        let by_type = if access == Access::Write { object.writable_type } else { Some(true) };
        let is_vouched_for = !(object.unstable && object.has_own_pages()) && object.kind != Kind::Wildcard;
        let doubt = |rights: Rights| match self.wildcard_rights {
            _ if !is_vouched_for => None,
            Some(stray) => rights.or(stray).allow(access),
            None => rights.allow(access),
        };
        let run =
            |start, end, allowed: Option<bool>| (allowed != Some(true)).then_some((start, end, allowed.is_some()));
        let mut runs = Vec::from_iter(run(0, u64::MAX, by_type));
        match &object.protection {
            None => runs.extend(run(0, u64::MAX, doubt(Rights::ALL))),
            Some(protection) => {
                let ends = protection.0.keys().copied().skip(1).chain([u64::MAX]);
                let parts = protection.0.iter().zip(ends);
                runs.extend(parts.filter_map(|((&start, &rights), end)| run(start, end, doubt(rights))));
            }
        }
        runs
    }
}
