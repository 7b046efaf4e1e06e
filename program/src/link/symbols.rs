//! Symbol resolution: which global each name in each unit refers to, and who else can reach it.
//!
//! Where the archive does not show which of several definitions won, a variable is *contested*, and a function gets an
//! unrecorded *stand-in*, so that only the trace can say whether the recorded body ran.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::globals::kind_of;
use super::rivals::Rivals;
use crate::archive::{InitialValue, Overrides, Symbol, SymbolBinding, SymbolId, SymbolKind, UnitVariable};
use crate::ir::{FunctionId, Global, GlobalId, GlobalKind};
use crate::library::{Replaced, Replacement, adds_conversions, may_be_variable_of_libc};
use crate::{Build, Linked, UnitId};

#[derive(Default)]
pub struct ResolvedSymbols<'a> {
    pub globals: Vec<Global>,
    /// For each unit, the global that each of its symbols refers to.
    pub ids: Vec<Vec<GlobalId>>,
    /// The global that each definition makes, by its unit and position. It may lose its name to another.
    defined: FxHashMap<(usize, SymbolId), GlobalId>,
    /// The variables among them whose initial value is known, each with its unit.
    pub initialised: Vec<(GlobalId, usize, &'a InitialValue)>,
    pub by_unit: Vec<FxHashMap<String, GlobalId>>,
    pub public: FxHashMap<String, GlobalId>,
    pub replaced: Replaced,
    pub shares_variables: bool,
    stand_ins: FxHashSet<GlobalId>,
}

/// A symbol of one of the build's units.
#[derive(Clone, Copy)]
struct SymbolRef<'a> {
    unit: usize,
    id: SymbolId,
    symbol: &'a Symbol,
}

/// The definition that a module's link keeps for a name, of those in its units.
struct Winner<'a> {
    entry: SymbolRef<'a>,
    /// Another is just as strong, so one was weakened in its object file.
    is_tied: bool,
}

/// The globals of one module by name, hidden ones too.
type ModuleScope<'a> = FxHashMap<&'a str, GlobalId>;

/// What resolution reads, and what it has learnt so far.
struct Resolution<'a> {
    build: &'a Build,
    /// The number of each unit's first function.
    first_functions: Vec<u32>,
    rivals: Rivals<'a>,
    /// Whose code answers to each name that a unit defines.
    answers: FxHashMap<&'a str, Replacement>,
}

impl<'a> Resolution<'a> {
    /// What an alias stands for, if that is a whole function or variable. Otherwise the entry itself.
    fn aliased(&self, entry: SymbolRef<'a>) -> SymbolRef<'a> {
        let SymbolKind::Alias { target: id, .. } = entry.symbol.kind else { return entry };
        SymbolRef { id, symbol: &self.build.units[entry.unit].code.symbols[id.0 as usize], ..entry }
    }

    /// The code of a recorded function.
    fn body(&self, entry: SymbolRef) -> Option<FunctionId> {
        let SymbolKind::Function(position) = entry.symbol.kind else { return None };
        Some(FunctionId(self.first_functions[entry.unit] + position?))
    }
}

impl<'a> ResolvedSymbols<'a> {
    pub fn link(build: &'a Build) -> Self {
        let mut symbols = Self::default();
        let rivals = Rivals::of(build, |linked| winners(build, linked).into_keys().collect());
        let counts = build.units.iter().map(|unit| unit.code.functions.len() as u32);
        let first_functions = counts.scan(0, |next, count| Some(std::mem::replace(next, *next + count))).collect();
        let mut state = Resolution { build, first_functions, rivals, answers: FxHashMap::default() };
        let mut scopes = Vec::from_iter((0..build.modules.len()).map(|it| symbols.define_module(&mut state, it)));
        let is_static = build.modules.iter().any(|it| it.link.overrides.as_ref().is_some_and(|it| it.is_static));
        symbols.replaced = Replaced::new(is_static, |name| {
            state.answers.get(name).copied().or(state.rivals.has_rival(name).then_some(Replacement::Unrecorded))
        });
        symbols.replaced.has_own_conversions = may_add_conversions(build);
        symbols.resolve_units(&state, &mut scopes);
        for (name, id) in scopes.into_iter().flatten() {
            symbols.public.entry(name.to_owned()).or_insert(id);
        }
        // A function that has lost its name can still be entered, and then needs an address of its own.
        for entry in (0..build.units.len()).flat_map(|unit| entries(build, unit)).filter(|&it| state.body(it).is_some())
        {
            symbols.define(&state, entry);
        }
        symbols
    }

    /// The global of a definition itself, wherever its name leads.
    pub fn definition(&self, unit: UnitId, symbol: SymbolId) -> Option<GlobalId> {
        self.defined.get(&(unit.0 as usize, symbol)).copied()
    }

    /// Whether unrecorded code may take the calls of a name of libc's that a recorded function has too.
    pub fn may_be_forwarded(&self, function: GlobalId, name: &str) -> bool {
        self.stand_ins.contains(&function) && self.replaced.by(name) == Some(Replacement::Unrecorded)
    }

    fn define_module(&mut self, state: &mut Resolution<'a>, index: usize) -> ModuleScope<'a> {
        let (build, linked) = (state.build, &state.build.modules[index]);
        let mut scope = ModuleScope::default();
        for (name, Winner { entry, is_tied }) in winners(build, linked) {
            let (symbol, link) = (entry.symbol, &state.rivals.links[index]);
            let is_variable = matches!(symbol.kind, SymbolKind::Variable(_));
            let is_overridden = !symbol.is_strong() && link.defined.contains(name)
                || symbol.binding == SymbolBinding::Weak && link.named.contains(name)
                || is_variable && may_be_variable_of_libc(name, symbol.is_strong());
            let is_interposed = linked.link.shared && !symbol.is_hidden && {
                let mut earlier = state.rivals.links[..index].iter();
                build.library_symbols.may_define(name)
                    || earlier.any(|other| other.defined.contains(name))
                    // If a version script hides this one, the other modules have libc's.
                    || is_variable && may_be_variable_of_libc(name, false)
            };
            let is_displaced = is_interposed || link.redirected.contains(name);
            let is_preempted = !symbol.is_hidden && self.public.contains_key(name);
            let mut id = self.define(state, state.aliased(entry));
            if is_displaced || is_preempted || is_tied {
                id = self.displace(id);
            } else if is_overridden {
                id = self.overridden(id);
            }

            let is_unrecorded = symbol.is_function() && state.body(state.aliased(entry)).is_none();
            let is_bypassed = symbol.is_hidden && build.library_symbols.may_define(name);
            let answer = state.answers.entry(name).or_insert(Replacement::Recorded);
            if is_unrecorded || is_displaced || is_overridden || is_bypassed {
                *answer = Replacement::Unrecorded;
            }
            scope.insert(name, id);
            if !symbol.is_hidden {
                self.publish(name, id);
            }
        }
        scope
    }

    /// Gives every symbol of every unit its global, and notes who else can reach the variables.
    fn resolve_units(&mut self, state: &Resolution<'a>, scopes: &mut [ModuleScope<'a>]) {
        let Resolution { build, rivals, answers, .. } = state;
        let exposed: FxHashSet<&str> =
            build.modules.iter().flat_map(|it| &it.link.exposed).map(String::as_str).collect();
        let host_is_unrecorded = build.modules.iter().all(|linked| linked.link.shared);
        for ((linked, scope), link) in build.modules.iter().zip(scopes).zip(&rivals.links) {
            for unit in linked.units.clone() {
                let (mut ids, mut names) = (Vec::new(), FxHashMap::default());
                for entry in entries(build, unit) {
                    let (symbol, name) = (entry.symbol, &*entry.symbol.name);
                    let public = symbol.binding != SymbolBinding::Local;
                    let id = if !public {
                        self.define(state, state.aliased(entry))
                    } else if let Some(&id) = scope.get(name) {
                        id
                    } else if link.redirected.contains(name)
                        || answers.contains_key(name) && (link.defined.contains(name) || symbol.uses.may_be_stub)
                    {
                        let imported = self.import(symbol);
                        *scope.entry(name).or_insert(self.displace(imported))
                    } else if symbol.binding == SymbolBinding::UndefinedWeak && answers.contains_key(name) {
                        *scope.entry(name).or_insert(self.import_if_loaded(symbol))
                    } else {
                        self.import(symbol)
                    };
                    if let GlobalKind::Variable(variable) = &mut self.globals[id.0 as usize].kind {
                        variable.public |= public;
                        let is_shared = public && symbol.is_defined() && build.library_symbols.may_name(name);
                        self.shares_variables |= is_shared;
                        variable.exposed |= is_shared || symbol.uses.exposed;
                        let is_exported = public && may_be_exported(build, linked, symbol);
                        variable.exported |= is_exported;
                        variable.exposed |= is_exported && host_is_unrecorded || public && exposed.contains(name);
                        variable.address_taken |= symbol.uses.address_taken;
                        variable.assigned |= symbol.uses.assigned;
                    }
                    ids.push(id);
                    if !matches!(symbol.kind, SymbolKind::Label) {
                        names.insert(name.to_owned(), id);
                    }
                }
                self.ids.push(ids);
                self.by_unit.push(names);
            }
        }
    }

    fn add(&mut self, name: &str, kind: GlobalKind) -> GlobalId {
        self.globals.push(Global { name: name.to_owned(), kind, mergeable: false, may_be_absent: false });
        GlobalId(self.globals.len() as u32 - 1)
    }

    fn define(&mut self, state: &Resolution, entry: SymbolRef<'a>) -> GlobalId {
        if let Some(&id) = self.defined.get(&(entry.unit, entry.id)) {
            return id;
        }
        let id = self.add(&entry.symbol.name, kind_of(entry.symbol, state.body(entry)));
        let has_own_address = matches!(entry.symbol.kind, SymbolKind::Function(_) | SymbolKind::Variable(_));
        self.globals[id.0 as usize].mergeable = entry.symbol.is_mergeable || !has_own_address;
        if let SymbolKind::Variable(UnitVariable { initialiser: Some(initialiser), .. }) = &entry.symbol.kind {
            self.initialised.push((id, entry.unit, initialiser));
        }
        self.defined.insert((entry.unit, entry.id), id);
        id
    }

    /// Gives the global for a name that may or may not stand for this one.
    fn displace(&mut self, id: GlobalId) -> GlobalId {
        let global = &mut self.globals[id.0 as usize];
        global.mergeable = true;
        match &mut global.kind {
            GlobalKind::Variable(variable) => variable.contested = true,
            GlobalKind::Function(Some(_)) => {
                let name = global.name.clone();
                let stand_in = self.add(&name, GlobalKind::Function(None));
                self.globals[stand_in.0 as usize].mergeable = true;
                self.stand_ins.insert(stand_in);
                return stand_in;
            }
            GlobalKind::Function(None) | GlobalKind::Label => {}
        }
        id
    }

    /// The same where all uses of the name agree on one definition, which may be an unrecorded object's.
    fn overridden(&mut self, id: GlobalId) -> GlobalId {
        let GlobalKind::Variable(variable) = &mut self.globals[id.0 as usize].kind else { return self.displace(id) };
        (variable.exposed, variable.read_only, variable.alignment) = (true, false, 1);
        self.initialised.pop_if(|(last, ..)| *last == id).map_or_else(|| self.displace(id), |_| id)
    }

    /// Makes a name visible to other modules. If one of them has it too, both definitions are contested.
    fn publish(&mut self, name: &str, id: GlobalId) {
        let first = *self.public.entry(name.to_owned()).or_insert(id);
        for rival in [first, id].into_iter().filter(|_| first != id) {
            let global = &mut self.globals[rival.0 as usize];
            global.mergeable = true;
            if let GlobalKind::Variable(variable) = &mut global.kind {
                variable.contested = true;
            }
        }
    }

    /// The global for a name that the unit's own module does not define.
    fn import(&mut self, symbol: &Symbol) -> GlobalId {
        if let Some(&id) = self.public.get(&symbol.name) {
            return id;
        }
        let id = self.add(&symbol.name, kind_of(symbol, None));
        let global = &mut self.globals[id.0 as usize];
        // Libraries give one thing several names.
        global.mergeable = true;
        global.may_be_absent = symbol.binding == SymbolBinding::UndefinedWeak;
        self.public.insert(symbol.name.clone(), id);
        id
    }

    /// For a weak use of what another module defines. It stays null if that module is loaded later.
    fn import_if_loaded(&mut self, symbol: &Symbol) -> GlobalId {
        let definition = self.import(symbol);
        let mut id = self.displace(definition);
        if id == definition {
            let own = self.add(&symbol.name, kind_of(symbol, None));
            id = self.displace(own);
        }
        self.globals[id.0 as usize].may_be_absent = true;
        id
    }
}

/// Whether libc, or code outside the module's link, may find a public variable by this symbol.
fn may_be_exported(build: &Build, module: &Linked, symbol: &Symbol) -> bool {
    match &module.link.overrides {
        // Version 1 did not list exports, and a libc that is linked in needs none.
        None | Some(Overrides { is_static: true, .. }) => true,
        // The compiler's own archives, which the link does not read, use such names.
        _ if symbol.name.starts_with('_') => true,
        _ if module.link.shared => symbol.is_defined() && !symbol.is_hidden,
        _ => build.library_symbols.may_export(&symbol.name),
    }
}

/// Whether any code of the process can teach `printf` a conversion.
fn may_add_conversions(build: &Build) -> bool {
    let recorded = build.units.iter().flat_map(|unit| &unit.code.symbols).map(|symbol| &symbol.name);
    let mut names = recorded.chain(build.modules.iter().flat_map(|module| &module.link.exposed));
    build.library_symbols.adds_conversions || names.any(|name| adds_conversions(name))
}

fn entries(build: &Build, unit: usize) -> impl Iterator<Item = SymbolRef<'_>> {
    (0..).zip(&build.units[unit].code.symbols).map(move |(id, symbol)| SymbolRef { unit, id: SymbolId(id), symbol })
}

/// For each name: a strong definition, else the largest common one, else the first.
fn winners<'a>(build: &'a Build, linked: &Linked) -> BTreeMap<&'a str, Winner<'a>> {
    let strength = |entry: SymbolRef| match entry.symbol.binding {
        SymbolBinding::Strong => u64::MAX,
        SymbolBinding::Common(bytes) => bytes.saturating_add(1),
        _ => 0,
    };
    let all = linked.units.clone().flat_map(|unit| entries(build, unit));
    let mut winners = BTreeMap::<&str, Winner>::new();
    for entry in all.filter(|it| it.symbol.is_defined() && it.symbol.binding != SymbolBinding::Local) {
        match winners.get_mut(&*entry.symbol.name) {
            Some(winner) if strength(entry) <= strength(winner.entry) => {
                winner.is_tied |= entry.symbol.binding == SymbolBinding::Strong;
            }
            _ => _ = winners.insert(&entry.symbol.name, Winner { entry, is_tied: false }),
        }
    }
    winners
}
