//! Whether code may have run without the recorder. Such code is never `unreached`.

use std::cell::{OnceCell, RefCell};

use retrocheck_program::archive::SymbolBinding;
use retrocheck_program::source::{Meaning, SourceModel, Type, TypeId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::reach::reached;
use super::targets::{Locator, TodaysFunction};
use crate::c::{self, CFile, Function};
use crate::read::{Source, files};

/// Cached answers for one build, since each clause asks again.
#[derive(Default)]
pub struct UnrecordedCache<'a> {
    recorded: OnceCell<FxHashSet<&'a str>>,
    has_unseen_code: OnceCell<bool>,
    is_unrecorded: RefCell<FxHashMap<String, bool>>,
    /// For each of today's files, the keys of the functions that an unrecorded copy of it may run.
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

    /// What the unrecorded objects of the links define.
    fn unrecorded_definitions(&self) -> impl Iterator<Item = &String> {
        self.archive.build.modules.iter().flat_map(|module| &module.link.overrides).flat_map(|it| &it.defined)
    }

    /// Whether an unrecorded object defines a function of which the recorded units have a weak definition.
    pub fn is_overridden(&self, name: &str) -> bool {
        let mut symbols = self.archive.build.units.iter().flat_map(|unit| &unit.code.symbols);
        self.unrecorded_definitions().any(|symbol| symbol == name)
            && symbols.any(|it| it.name == name && it.binding == SymbolBinding::Weak)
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
        let function = &code.functions[function];
        let is_copied = !is_compiled || code.is_static(function) || self.is_named_by_flags(function);
        let is_reached = || {
            let mut reached = self.unrecorded_cache.reached.borrow_mut();
            reached.entry(index).or_insert_with(|| self.reached_from_unrecorded(index)).contains(&function.key)
        };
        (is_copied && self.has_unseen_code() && is_reached()).then(|| reason(name))
    }

    /// Whether a function's name depends on a macro that today's files do not define, so that each copy may have its
    /// own.
    fn is_named_by_flags(&self, function: &Function) -> bool {
        let (mut pending, mut seen) = (vec![function.name.as_str()], FxHashSet::default());
        while let Some(name) = pending.pop() {
            let mut texts = self.units().filter_map(|(unit, _)| self.old_macro(unit, name)).peekable();
            if texts.peek().is_some() && !self.spec.today.macro_names.contains(name) {
                return true;
            }
            pending.extend(texts.flat_map(c::words).filter(|word| seen.insert(*word)));
        }
        false
    }

    fn is_unrecorded_entry(&self, code: &CFile, function: &Function) -> bool {
        !code.is_static(function) && self.is_unrecorded(&function.name)
    }

    /// The functions that may run in an unrecorded copy of one of today's files.
    fn reached_from_unrecorded(&self, index: usize) -> FxHashSet<u64> {
        let (today, file) = (&self.spec.today, &self.spec.files[index]);
        let code = &file.code;
        let others = self.unrecorded_sources().filter(|source| source.canonical != file.canonical);
        if today.is_included(&file.canonical, others) {
            return code.functions.iter().map(|it| it.key).collect();
        }
        // A copy is entered by a symbol that it defines, or by a constructor.
        let defined = FxHashSet::from_iter(self.unrecorded_definitions().map(|name| c::hash(name)));
        let has_unexplained_symbol =
            defined.iter().any(|it| today.words.contains(it) && !today.definers.contains_key(it));
        let starters = ["constructor", "destructor", "__constructor__", "__destructor__"];
        let has_starter = code.tokens.iter().any(|token| token.is_word(&starters));
        let is_entry = |it: &&Function| match code.is_static(it) {
            true => has_starter && !self.is_recorded(&it.name),
            false => self.is_unrecorded(&it.name) || (has_unexplained_symbol && self.is_named_by_flags(it)),
        };
        reached(today, file, code.functions.iter().filter(is_entry).collect(), defined)
    }

    /// Today's files that define a function of the unrecorded code.
    fn unrecorded_sources(&self) -> impl Iterator<Item = &Source> {
        let today = &self.spec.today;
        let names = self.exposed().filter(|name| !self.is_recorded(name));
        names.filter_map(|name| today.definers.get(&c::hash(name))).flatten().filter_map(|path| today.source(path))
    }

    /// Whether unrecorded code may include the header, and so have its own copy of the header's functions.
    fn has_unrecorded_includer(&self, header: usize) -> bool {
        let (today, header) = (&self.spec.today, &self.spec.files[header].canonical);
        let is_cxx = |symbol: &String| symbol.starts_with("_Z") || symbol.starts_with("__gxx_");
        let sources = Vec::from_iter(self.unrecorded_sources());
        // With no source to say what the unrecorded code includes, it may include anything.
        self.exposed().any(is_cxx) || sources.is_empty() || today.is_included(header, sources)
    }
}
