//! What the link and the loader say of symbols that may stand for something else than their names suggest.

use retrocheck_traces::format::bindings::{DEFINED, EVERYTHING, NAMED, symbol_hash};
use rustc_hash::FxHashSet;

use crate::{Build, Linked};

/// What one link says.
#[derive(Debug, Default)]
pub struct LinkRivals {
    /// Unrecorded objects define these.
    pub defined: FxHashSet<String>,
    /// They may, since they name these and version 1 did not note how.
    pub named: FxHashSet<String>,
    /// Uses of these may lead anywhere.
    pub redirected: FxHashSet<String>,
}

#[derive(Debug, Default)]
pub struct Rivals {
    /// For each module.
    pub links: Vec<LinkRivals>,
    bindings: FxHashSet<u64>,
}

impl Rivals {
    /// `recorded_names` gives the symbols that a module's units define.
    pub fn of(build: &Build, recorded_names: impl Fn(&Linked) -> Vec<String>) -> Self {
        let link = |module: &Linked| match &module.link.overrides {
            Some(overrides) => LinkRivals {
                defined: overrides.defined.iter().cloned().collect(),
                named: FxHashSet::default(),
                redirected: overrides.redirected.iter().cloned().collect(),
            },
            None => {
                let (named, recorded) = (&module.link.exposed, recorded_names(module));
                let wrapped = named.iter().chain(&recorded).filter_map(|name| name.strip_prefix("__wrap_"));
                let redirected = wrapped.map(str::to_owned).collect();
                LinkRivals { defined: FxHashSet::default(), named: named.iter().cloned().collect(), redirected }
            }
        };
        Self { links: build.modules.iter().map(link).collect(), bindings: build.bindings.iter().copied().collect() }
    }

    fn has_binding(&self, kind: u64, name: &str) -> bool {
        self.bindings.contains(&(kind | u64::from(symbol_hash(name.as_bytes())))) || self.bindings.contains(&EVERYTHING)
    }

    /// Whether an unrecorded library of the process has a definition that the loader may have chosen.
    pub fn is_defined_by_library(&self, name: &str) -> bool {
        self.has_binding(DEFINED, name)
    }

    pub fn is_named_by_library(&self, name: &str) -> bool {
        self.has_binding(NAMED, name) || self.is_defined_by_library(name)
    }

    /// Whether anything but libc and recorded code may answer to the name.
    pub fn has_rival(&self, name: &str) -> bool {
        let in_link = |link: &LinkRivals| link.defined.contains(name) || link.redirected.contains(name);
        self.links.iter().any(in_link) || self.is_defined_by_library(name)
    }
}
