//! Whether code may have run without the recorder. Such code is never `unreached`.

use std::cell::{OnceCell, RefCell};

use retrocheck_program::source::{Meaning, SourceModel, Type, TypeId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::targets::{Locator, TodaysFunction};
use crate::c::{CFile, Function};
use crate::read::files;

/// Cached answers for one build, since each clause asks again.
#[derive(Default)]
pub struct UnrecordedCache<'a> {
    recorded: OnceCell<FxHashSet<&'a str>>,
    has_unseen_code: OnceCell<bool>,
    is_unrecorded: RefCell<FxHashMap<String, bool>>,
    /// For each of today's files, the names that its unrecorded functions lead to.
    reached: RefCell<FxHashMap<usize, FxHashSet<u64>>>,
}

/// The symbol and the type of a function that the unit declares.
pub fn declared<'a>(model: &'a SourceModel, name: &str) -> Option<(&'a str, TypeId)> {
    model.declarations.iter().find_map(|declaration| match &declaration.meaning {
        Meaning::Global { symbol, ty }
            if declaration.name == name && matches!(model.ty(*ty), Type::Function { .. }) =>
        {
            Some((symbol.as_str(), *ty))
        }
        _ => None,
    })
}

pub fn reason(name: &str) -> String {
    format!("`{name}` was not compiled with the recorder in this build")
}

fn possibility(name: &str) -> String {
    format!("this build has code that was not compiled with the recorder, and `{name}` may be part of it")
}

impl Locator<'_> {
    /// What the unrecorded objects and libraries of the links define or use.
    fn exposed(&self) -> impl Iterator<Item = &String> {
        self.archive.build.modules.iter().flat_map(|module| &module.link.exposed)
    }

    pub fn is_recorded(&self, name: &str) -> bool {
        let all = || self.archive.models().flat_map(|model| &model.functions).map(|it| it.name.as_str()).collect();
        self.unrecorded_cache.recorded.get_or_init(all).contains(name)
    }

    fn is_called(&self, name: &str) -> bool {
        self.archive.build.units.iter().any(|unit| {
            // A part of a name counts too, as that of `__real_f` must.
            let mut texts = unit.code.symbols.iter().map(|symbol| &symbol.name).chain([&unit.code.assembly]);
            declared(&unit.source, name).is_some_and(|(symbol, _)| texts.any(|text| text.contains(symbol)))
        })
    }

    /// Whether the build refers to a function that no unit defines.
    pub fn is_unrecorded(&self, name: &str) -> bool {
        let mangled = format!("{}{name}", name.len());
        let is_it = |symbol: &String| symbol == name || (symbol.starts_with("_Z") && symbol.contains(&mangled));
        let is_named = || self.exposed().any(is_it) || self.is_called(name);
        !self.is_recorded(name)
            && *self.unrecorded_cache.is_unrecorded.borrow_mut().entry(name.to_owned()).or_insert_with(is_named)
    }

    /// Whether the process may have had code of the user's that the build does not list.
    pub fn has_unseen_code(&self) -> bool {
        let is_linked = !self.archive.build.modules.is_empty();
        *self.unrecorded_cache.has_unseen_code.get_or_init(|| {
            let loads_libraries = || ["dlopen", "dlmopen"].iter().any(|name| self.is_called(name));
            is_linked && (self.exposed().next().is_some() || !self.is_recorded("main") || loads_libraries())
        })
    }

    /// Why a function that neither the build nor today's sources define may have run unrecorded.
    pub fn unrecorded_prototype(&self, name: &str) -> Option<String> {
        self.is_unrecorded(name).then(|| reason(name)).or_else(|| self.has_unseen_code().then(|| possibility(name)))
    }

    /// Why one of today's functions may have run unrecorded, instead of or as well as in the units that compiled it.
    pub fn unrecorded(&self, (index, function): TodaysFunction, is_compiled: bool) -> Option<String> {
        let file = &self.spec.files[index];
        let (code, name) = (&file.code, &file.code.functions[function].name);
        if !is_compiled && self.is_unrecorded(name) {
            return Some(reason(name));
        }
        if files::is_header(&file.canonical) {
            let is_shared = self.has_unseen_code() && (!is_compiled || self.has_unrecorded_includer(index));
            return is_shared.then(|| possibility(name));
        }
        if self.owning_units(index).is_empty() {
            // A file with a `main` is no part of a program that has another.
            let is_program = code.functions.iter().any(|it| it.name == "main" && it.conditions == 0);
            let may_be_linked = self.has_unseen_code() && !(is_program && self.is_recorded("main"));
            let is_linked = || !is_program && code.functions.iter().any(|it| self.is_unrecorded_entry(code, it));
            return (may_be_linked || is_linked()).then(|| possibility(name));
        }
        // Other flags may have compiled other parts of the file a second time.
        let is_copied = !is_compiled || code.is_static(&code.functions[function]);
        let is_reached = || {
            let mut reached = self.unrecorded_cache.reached.borrow_mut();
            reached
                .entry(index)
                .or_insert_with(|| self.reached_from_unrecorded(code))
                .contains(&code.functions[function].key)
        };
        (is_copied && self.has_unseen_code() && is_reached()).then(|| reason(name))
    }

    fn is_unrecorded_entry(&self, code: &CFile, function: &Function) -> bool {
        !code.is_static(function) && self.is_unrecorded(&function.name)
    }

    fn reached_from_unrecorded(&self, code: &CFile) -> FxHashSet<u64> {
        let mut pending = Vec::from_iter(code.functions.iter().filter(|it| self.is_unrecorded_entry(code, it)));
        let mut named = FxHashSet::default();
        while let Some(function) = pending.pop() {
            let new = code.tokens[function.body.clone()].iter().map(|token| token.hash).filter(|it| named.insert(*it));
            let new = FxHashSet::from_iter(new);
            pending.extend(code.functions.iter().filter(|it| new.contains(&it.key) && code.is_static(it)));
        }
        named
    }

    /// Whether unrecorded code may include the header, and so have its own copy of the header's functions.
    fn has_unrecorded_includer(&self, header: usize) -> bool {
        let (today, header) = (&self.spec.today, &self.spec.files[header].canonical);
        let is_cxx = |symbol: &String| symbol.starts_with("_Z") || symbol.starts_with("__gxx_");
        let exposed = FxHashSet::from_iter(
            self.exposed().filter(|name| !self.is_recorded(name)).map(|name| crate::c::hash(name)),
        );
        let definers = exposed.iter().filter_map(|name| today.definers.get(name)).flatten();
        let sources = Vec::from_iter(definers.filter_map(|path| today.source(path)));
        // With no source to say what the unrecorded code includes, it may include anything.
        self.exposed().any(is_cxx) || sources.is_empty() || today.is_included(header, sources)
    }
}
