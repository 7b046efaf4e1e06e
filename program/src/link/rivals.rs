//! What the link and the loader say of symbols that may stand for something else than their names suggest.

use rustc_hash::FxHashSet;

use super::assembly::bound_names;
use crate::{Build, LibrarySymbols, Linked};

/// What one link says.
#[derive(Debug, Default)]
pub struct LinkRivals<'a> {
    /// Unrecorded objects define these.
    pub defined: FxHashSet<&'a str>,
    /// They may, since they name these and version 1 did not note how.
    pub named: FxHashSet<&'a str>,
    /// Uses of these may lead anywhere.
    pub redirected: FxHashSet<&'a str>,
}

#[derive(Debug)]
pub struct Rivals<'a> {
    /// For each module.
    pub links: Vec<LinkRivals<'a>>,
    libraries: &'a LibrarySymbols,
}

impl<'a> Rivals<'a> {
    /// `recorded_names` gives the symbols that a module's units define.
    pub fn of(build: &'a Build, recorded_names: impl Fn(&Linked) -> Vec<&'a str>) -> Self {
        let names = |list: &'a [String]| list.iter().map(String::as_str);
        let link = |module: &'a Linked| {
            let mut rivals = LinkRivals::default();
            if let Some(overrides) = &module.link.overrides {
                rivals.defined.extend(names(&overrides.defined));
                rivals.redirected.extend(names(&overrides.redirected));
            } else {
                rivals.named.extend(names(&module.link.exposed));
                let all = names(&module.link.exposed).chain(recorded_names(module));
                rivals.redirected.extend(all.filter_map(|name| name.strip_prefix("__wrap_")));
            }
            let units = &build.units[module.units.clone()];
            rivals.redirected.extend(units.iter().flat_map(|unit| bound_names(&unit.code.assembly)));
            rivals
        };
        Self { links: build.modules.iter().map(link).collect(), libraries: &build.library_symbols }
    }

    /// Whether anything but libc and recorded code may answer to the name.
    pub fn has_rival(&self, name: &str) -> bool {
        let in_link = |link: &LinkRivals| link.defined.contains(name) || link.redirected.contains(name);
        self.links.iter().any(in_link) || self.libraries.may_define(name)
    }
}
