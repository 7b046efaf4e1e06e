//! What the files of a link say of the program's symbols.
//!
//! Code that is not recorded can reach a global by its name alone, so replay must know which names such code has.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use object::read::archive::ArchiveFile;
use object::{Object, ObjectKind, ObjectSection, ObjectSymbol, RelocationTarget, SymbolKind};
use retrocheck_frontend::llvm::{Module, Value};
use retrocheck_program::archive::Overrides;
use retrocheck_program::library::has_row;
use retrocheck_traces::protocol::{NOTE_SECTION, UNITS_SECTION};

use crate::instrument::notes::{IMPORTS_SECTION, NAMED_FUNCTIONS_SECTION, RUNTIME_SYMBOL, VARIABLES_SECTION};

const CONSTRUCTORS_SECTION: &str = ".init_array";

#[derive(Default)]
pub struct LinkSymbols {
    /// The symbols that unrecorded code defines or uses.
    unrecorded: BTreeSet<String>,
    /// The symbols that are defined by objects whose code may be unrecorded.
    defined: BTreeSet<String>,
    /// Those of `defined` that are neither weak nor common, and certainly unrecorded.
    strong: BTreeSet<String>,
    /// The symbols that recorded objects define, each with whether its source may have made it strong.
    own: BTreeMap<String, bool>,
    /// The variables among them.
    own_variables: BTreeSet<String>,
    /// Those that recorded objects define or use.
    recorded: BTreeSet<String>,
    /// Those that a recorded object uses, but not as variables of its source. Its assembly may have named them.
    undeclared: BTreeSet<String>,
    /// Those that a recorded object used until it was edited, and the new names of its variables.
    renamed: BTreeSet<String>,
    pub recorded_objects: usize,
    /// The strings of each [`NAMED_FUNCTIONS_SECTION`].
    pub named_functions: BTreeSet<String>,
    /// A recorded object is from an earlier release, whose code does not fit this runtime.
    pub has_outdated_object: bool,
    pub has_cxx: bool,
    pub has_bitcode: bool,
    /// Some code of the link may name any symbol.
    pub is_open: bool,
}

impl LinkSymbols {
    /// A file that is missing is left for the linker to report.
    pub fn read(&mut self, path: &Path) {
        if let Ok(bytes) = std::fs::read(path) {
            self.is_open |= self.add(&bytes, path).is_none();
        }
    }

    /// `None` if the file is not understood, as a linker script or bitcode is not.
    fn add(&mut self, bytes: &[u8], path: &Path) -> Option<()> {
        let Ok(archive) = ArchiveFile::parse(bytes) else { return self.add_object(bytes) };
        let mut understood = Some(());
        for member in archive.members() {
            let member = member.ok()?;
            let added = if member.is_thin() {
                let file = path.parent()?.join(OsStr::from_bytes(member.name()));
                std::fs::read(file).ok().and_then(|bytes| self.add_object(&bytes))
            } else {
                self.add_object(member.data(bytes).ok()?)
            };
            understood = understood.and(added);
        }
        understood
    }

    fn add_object(&mut self, bytes: &[u8]) -> Option<()> {
        if bytes.starts_with(b"BC\xc0\xde") {
            self.has_bitcode = true;
            let module = Module::parse(bytes).ok()?;
            let values = [module.functions(), module.variables(), module.aliases(), module.ifuncs()].concat();
            let public = values.into_iter().filter(|it| !it.is_declaration() && !it.is_local_to_unit());
            self.defined.extend(public.map(Value::symbol));
            // Its assembly, and what is generated from it, may name more.
            return None;
        }
        let file = object::File::parse(bytes).ok()?;
        let is_library = file.kind() == ObjectKind::Dynamic;
        let symbols = if is_library { file.dynamic_symbols() } else { file.symbols() };
        let names = symbols.filter(|symbol| symbol.is_global()).filter_map(|symbol| symbol.name_bytes().ok());
        let text = |name: &[u8]| String::from_utf8_lossy(name).into_owned();
        let definitions = |only_strong: bool| {
            let is_strong = |it: &object::Symbol| !it.is_weak() && !it.is_common();
            let all = file.symbols().filter(|it| !is_library && it.is_global() && !it.is_undefined());
            all.filter(move |it| !only_strong || is_strong(it)).filter_map(|it| it.name_bytes().ok()).map(text)
        };
        if let Some(notes) = file.section_by_name(NAMED_FUNCTIONS_SECTION).and_then(|section| section.data().ok()) {
            self.named_functions.extend(notes.split(|&byte| byte == 0).map(text));
        }
        // A library from an earlier release has a runtime of its own, and is no part of this program's runs.
        if file.section_by_name(UNITS_SECTION).is_none() || (is_library && file.section_by_name(NOTE_SECTION).is_none())
        {
            self.unrecorded.extend(names.map(text));
            // A constructor runs though nothing names it.
            let has_constructor = !is_library && file.section_by_name(CONSTRUCTORS_SECTION).is_some();
            self.unrecorded.extend(has_constructor.then(|| CONSTRUCTORS_SECTION.to_owned()));
            self.defined.extend(definitions(false));
            self.strong.extend(definitions(true));
            self.has_cxx |= !is_library && file.symbols().any(|symbol| shows_cxx(&symbol));
        } else if !is_library {
            let named = if may_be_merged(&file) { &mut self.unrecorded } else { &mut self.recorded };
            named.extend(names.map(text));
            let is_merged = may_be_merged(&file);
            definitions(false).for_each(|name| *self.own.entry(name).or_default() |= is_merged);
            self.own.extend(definitions(true).map(|name| (name, true)));
            let is_variable = |it: &object::Symbol| matches!(it.kind(), SymbolKind::Data | SymbolKind::Tls);
            let variables = file.symbols().filter(|it| it.is_global() && !it.is_undefined() && is_variable(it));
            self.own_variables.extend(variables.filter_map(|it| it.name_bytes().ok()).map(text));
            // Assembly in a recorded unit can define one of libc's names too.
            self.defined.extend(definitions(!is_merged).filter(|name| is_merged || has_row(name)));
            self.renamed.extend(lost_imports(&file).into_iter().chain(renamed_variables(&file)).map(text));
            self.undeclared.extend(undeclared(&file).map(text));
            self.recorded_objects += 1;
            self.has_outdated_object |= file.symbols().all(|symbol| symbol.name() != Ok(RUNTIME_SYMBOL));
        }
        Some(())
    }

    /// For an archive or object of the system's. It matters only if it overrides a symbol or names a recorded variable.
    pub fn read_definitions(&mut self, path: &Path) {
        let mut other = Self::default();
        other.read(path);
        let matters = |name: &String| has_row(name) || self.own.contains_key(name);
        let names = Vec::from_iter(other.defined.into_iter().filter(matters));
        self.defined.extend(names);
        self.unrecorded.extend(other.unrecorded.intersection(&self.own_variables).cloned());
    }

    pub fn overrides(&self, mut redirected: BTreeSet<String>, is_static: bool, has_fixed_addresses: bool) -> Overrides {
        redirected.extend(self.renamed.iter().cloned());
        // Only the order of the link, or a change to an object file, decides between these.
        redirected.extend(self.strong.iter().filter(|name| self.own.get(*name) == Some(&true)).cloned());
        Overrides {
            defined: self.defined.iter().cloned().collect(),
            redirected: Vec::from_iter(redirected),
            is_static,
            has_fixed_addresses,
        }
    }

    fn is_named(&self, name: &str) -> bool {
        self.recorded.contains(name) || self.unrecorded.contains(name)
    }

    pub fn can_load_libraries(&self) -> bool {
        ["dlopen", "dlmopen"].iter().any(|name| self.is_named(name))
    }

    pub fn exposed(&self) -> Vec<String> {
        let names = self.unrecorded.union(if self.is_open { &self.recorded } else { &self.unrecorded });
        let names: BTreeSet<&String> = names.chain(self.undeclared.intersection(&self.own_variables)).collect();
        names.into_iter().filter(|name| !name.is_empty()).cloned().collect()
    }
}

/// The names in its [`IMPORTS_SECTION`] that are no longer among its symbols.
fn lost_imports<'a>(object: &object::File<'a>) -> Vec<&'a [u8]> {
    let noted = object.section_by_name(IMPORTS_SECTION).and_then(|section| section.data().ok()).unwrap_or_default();
    let names: BTreeSet<&[u8]> = object.symbols().filter_map(|symbol| symbol.name_bytes().ok()).collect();
    noted.split(|&byte| byte == 0).filter(|name| !name.is_empty() && !names.contains(name)).collect()
}

/// Its undefined symbols that are not in its [`VARIABLES_SECTION`].
fn undeclared<'a>(object: &object::File<'a>) -> impl Iterator<Item = &'a [u8]> {
    let noted = object.section_by_name(VARIABLES_SECTION).and_then(|section| section.data().ok()).unwrap_or_default();
    let declared: BTreeSet<&[u8]> = noted.split(|&byte| byte == 0).collect();
    let undefined = object.symbols().filter(|it| it.is_undefined()).filter_map(|it| it.name_bytes().ok());
    undefined.filter(move |name| !declared.contains(name))
}

/// The old and new names of those in its [`VARIABLES_SECTION`] whose symbols have changed.
fn renamed_variables<'a>(object: &object::File<'a>) -> Vec<&'a [u8]> {
    let Some(section) = object.section_by_name(VARIABLES_SECTION) else { return Vec::new() };
    let noted = section.data().unwrap_or_default();
    let names = section.relocations().filter_map(|(offset, relocation)| {
        let old = noted.get(offset as usize..)?.split(|&byte| byte == 0).next()?;
        let RelocationTarget::Symbol(index) = relocation.target() else { return None };
        Some([old, object.symbol_by_index(index).ok()?.name_bytes().ok()?])
    });
    names.filter(|[old, new]| old != new).flatten().collect()
}

/// Whether a symbol has a mangled name, or names a C++ source. C has `_ZGV` names too, for vector functions.
fn shows_cxx(symbol: &object::Symbol) -> bool {
    let name = symbol.name().unwrap_or_default();
    let is_cxx_file = || [".cpp", ".cc", ".cxx", ".c++", ".C"].iter().any(|extension| name.ends_with(extension));
    if symbol.kind() == SymbolKind::File { is_cxx_file() } else { name.starts_with("_Z") && !name.starts_with("_ZGV") }
}

/// Whether a linker or binutils may have written the object, so that nothing says which parts of it were recorded.
/// Those tools give the names of sections a table of their own, while clang keeps them with the names of symbols.
fn may_be_merged(object: &object::File) -> bool {
    object.section_by_name(".shstrtab").is_some()
}
