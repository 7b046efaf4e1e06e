//! Linking: which global each name in each unit refers to, and who else can reach it.

use std::collections::BTreeMap;

use retrocheck_traces::format::bindings::{CONVERSION_MAKERS, OWN_CONVERSIONS};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::assembly::bound_names;
use crate::ir::{FunctionId, Global, GlobalId, GlobalKind, Variable};
use crate::library::{Replaced, Replacement, may_be_variable_of_libc};
use crate::llvm::{Linkage, Module, Value};
use crate::plan::PARTLY_CONSTANT;
use crate::rivals::Rivals;
use crate::usage::{base_of, final_users, is_address_taken, is_assigned, is_called_indirectly};
use crate::{Build, Linked};

#[derive(Default)]
pub struct Symbols {
    pub globals: Vec<Global>,
    /// For the functions, variables, aliases and ifuncs of every unit.
    pub ids: FxHashMap<Value, GlobalId>,
    /// The global that each definition makes, even one that loses to another at the link.
    pub defined: FxHashMap<Value, GlobalId>,
    /// The variables among them, each with its unit.
    pub variables: Vec<(GlobalId, Value, usize)>,
    pub by_unit: Vec<FxHashMap<String, GlobalId>>,
    pub public: FxHashMap<String, GlobalId>,
    pub replaced: Replaced,
    pub shares_variables: bool,
    /// Each unrecorded function that stands for a recorded one, whose name may lead elsewhere.
    stand_ins: FxHashSet<GlobalId>,
}

/// The definition that a module's link keeps for a name, of those in its units.
struct Winner {
    value: Value,
    unit: usize,
    /// Another is just as strong, so one was weakened in its object file.
    is_tied: bool,
}

fn named_values(module: &Module) -> impl Iterator<Item = Value> {
    let all = [module.functions(), module.variables(), module.aliases(), module.ifuncs()];
    all.into_iter().flatten().filter(|value| !value.name().starts_with("llvm."))
}

/// What an alias stands for, if it is a whole function or variable.
fn aliased(mut value: Value) -> Value {
    while value.is_alias() && value.operand(0).is_global() {
        value = value.operand(0);
    }
    value
}

/// Whether any code of the process can teach `printf` a conversion.
fn may_add_conversions(build: &Build, modules: &[Module]) -> bool {
    let is_named = |name: &str| {
        modules.iter().any(|it| it.function(name).is_some())
            || build.modules.iter().flat_map(|it| &it.link.exposed).any(|it| it == name)
    };
    CONVERSION_MAKERS.into_iter().any(is_named) || build.bindings.contains(&OWN_CONVERSIONS)
}

/// The globals of one module by name, hidden ones too.
type Scope = FxHashMap<String, GlobalId>;

/// What linking reads, and what it has learnt so far.
struct Linking<'a> {
    build: &'a Build,
    modules: &'a [Module],
    functions: &'a FxHashMap<Value, FunctionId>,
    rivals: Rivals,
    /// Whose code answers to each name that a unit defines.
    answers: FxHashMap<String, Replacement>,
}

impl Symbols {
    pub fn link(build: &Build, modules: &[Module], functions: &FxHashMap<Value, FunctionId>) -> Self {
        let mut symbols = Self::default();
        let mut rivals = Rivals::of(build, |linked| winners(modules, linked).into_keys().collect());
        for (linked, link) in build.modules.iter().zip(&mut rivals.links) {
            for unit in linked.units.clone() {
                link.redirected.extend(bound_names(&modules[unit].assembly()).into_iter().map(String::from));
            }
        }
        let mut linking = Linking { build, modules, functions, rivals, answers: FxHashMap::default() };
        let mut scopes = Vec::from_iter((0..build.modules.len()).map(|it| symbols.define_module(&mut linking, it)));
        let is_static = build.modules.iter().any(|it| it.link.overrides.as_ref().is_some_and(|it| it.is_static));
        symbols.replaced = Replaced::new(is_static, |name| {
            linking.answers.get(name).copied().or(linking.rivals.has_rival(name).then_some(Replacement::Unrecorded))
        });
        symbols.replaced.has_own_conversions = may_add_conversions(build, modules);
        symbols.resolve_units(&linking, &mut scopes);
        for (name, id) in scopes.into_iter().flatten() {
            symbols.public.entry(name).or_insert(id);
        }
        symbols
    }

    fn define_module(&mut self, linking: &mut Linking, index: usize) -> Scope {
        let Linking { build, modules, functions, rivals, answers } = linking;
        let (linked, link) = (&build.modules[index], &rivals.links[index]);
        let mut scope = Scope::default();
        for (name, Winner { value, unit, is_tied }) in winners(modules, linked) {
            let is_overridden = !value.is_firm_definition() && link.defined.contains(&name)
                || value.linkage() == Linkage::LLVMWeakAnyLinkage && link.named.contains(&name)
                || value.is_variable() && may_be_variable_of_libc(&name, value.is_firm_definition());
            let is_interposed = linked.link.shared && !value.is_hidden() && {
                let mut earlier = rivals.links[..index].iter();
                rivals.is_defined_by_library(&name)
                    || earlier.any(|other| other.defined.contains(&name))
                    // If a version script hides this one, the other modules have libc's.
                    || value.is_variable() && may_be_variable_of_libc(&name, false)
            };
            let is_displaced = is_interposed || link.redirected.contains(&name);
            let is_preempted = !value.is_hidden() && self.public.contains_key(&name);
            let mut id = self.define(aliased(value), unit, functions);
            if is_displaced || is_preempted || is_tied {
                id = self.displace(id);
            } else if is_overridden {
                id = self.overridden(id);
            }

            let is_unrecorded = value.value_type().is_function() && !functions.contains_key(&aliased(value));
            let is_bypassed = value.is_hidden() && rivals.is_defined_by_library(&name);
            let answer = answers.entry(name.clone()).or_insert(Replacement::Recorded);
            if is_unrecorded || is_displaced || is_overridden || is_bypassed {
                *answer = Replacement::Unrecorded;
            }
            scope.insert(name.clone(), id);
            if !value.is_hidden() {
                self.publish(name, id);
            }
        }
        scope
    }

    /// Gives every name in every unit its global, and notes who else can reach the variables.
    fn resolve_units(&mut self, linking: &Linking, scopes: &mut [Scope]) {
        let Linking { build, modules, functions, rivals, answers } = linking;
        let exposed: FxHashSet<&str> =
            build.modules.iter().flat_map(|it| &it.link.exposed).map(String::as_str).collect();
        let host_is_unrecorded = build.modules.iter().all(|linked| linked.link.shared);
        for ((linked, scope), link) in build.modules.iter().zip(scopes).zip(&rivals.links) {
            for unit in linked.units.clone() {
                let mut names = FxHashMap::default();
                for value in named_values(&modules[unit]) {
                    let name = value.symbol();
                    let id = if value.is_local_to_unit() {
                        self.define(aliased(value), unit, functions)
                    } else if let Some(&id) = scope.get(&name) {
                        id
                    } else if link.redirected.contains(&name)
                        || answers.contains_key(&name)
                            && (link.defined.contains(&name) || has_stub(&modules[unit], value))
                    {
                        let imported = self.import(value);
                        *scope.entry(name.clone()).or_insert(self.displace(imported))
                    } else if value.linkage() == Linkage::LLVMExternalWeakLinkage && answers.contains_key(&name) {
                        *scope.entry(name.clone()).or_insert(self.import_if_loaded(value))
                    } else {
                        self.import(value)
                    };
                    if let GlobalKind::Variable(variable) = &mut self.globals[id.0 as usize].kind {
                        let public = !value.is_local_to_unit();
                        variable.public |= public;
                        let is_shared = public && !value.is_declaration() && rivals.is_named_by_library(&name);
                        self.shares_variables |= is_shared;
                        variable.exposed |= is_shared;
                        variable.exposed |= public && (host_is_unrecorded || exposed.contains(&*name));
                        variable.exposed |= is_used_by_unrecorded_code(value, functions);
                        variable.address_taken |= is_address_taken(value);
                        variable.assigned |= is_assigned(value);
                    }
                    self.ids.insert(value, id);
                    names.insert(name, id);
                }
                self.expose_kept(&modules[unit]);
                self.by_unit.push(names);
            }
        }
    }

    pub fn add(&mut self, name: String, kind: GlobalKind) -> GlobalId {
        self.globals.push(Global { name, kind, mergeable: false, may_be_absent: false });
        GlobalId(self.globals.len() as u32 - 1)
    }

    pub fn define(&mut self, value: Value, unit: usize, functions: &FxHashMap<Value, FunctionId>) -> GlobalId {
        if let Some(&id) = self.defined.get(&value) {
            return id;
        }
        let id = self.add(value.symbol(), kind_of(value, functions.get(&value).copied()));
        // An ifunc, or an alias of part of something, has another global's address.
        self.globals[id.0 as usize].mergeable = value.is_mergeable() || !(value.is_variable() || value.is_function());
        if value.is_variable() {
            self.variables.push((id, value, unit));
        }
        self.defined.insert(value, id);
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
                let stand_in = self.add(name, GlobalKind::Function(None));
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
        self.variables.pop_if(|(last, ..)| *last == id).map_or_else(|| self.displace(id), |_| id)
    }

    /// Whether unrecorded code may take the calls of a name of libc's that a recorded function has too.
    pub fn may_be_forwarded(&self, function: Value) -> bool {
        self.ids.get(&function).is_some_and(|id| self.stand_ins.contains(id))
            && self.replaced.by(&function.symbol()) == Some(Replacement::Unrecorded)
    }

    fn publish(&mut self, name: String, id: GlobalId) {
        let first = *self.public.entry(name).or_insert(id);
        for rival in [first, id].into_iter().filter(|_| first != id) {
            let global = &mut self.globals[rival.0 as usize];
            global.mergeable = true;
            if let GlobalKind::Variable(variable) = &mut global.kind {
                variable.contested = true;
            }
        }
    }

    /// The global for a name that the unit's own module does not define.
    fn import(&mut self, value: Value) -> GlobalId {
        if let Some(&id) = self.public.get(&value.symbol()) {
            return id;
        }
        let id = self.add(value.symbol(), kind_of(value, None));
        let global = &mut self.globals[id.0 as usize];
        // Libraries give one thing several names.
        global.mergeable = true;
        global.may_be_absent = value.linkage() == Linkage::LLVMExternalWeakLinkage;
        self.public.insert(value.symbol(), id);
        id
    }

    /// For a weak use of what another module defines. It stays null if that module is loaded later.
    fn import_if_loaded(&mut self, value: Value) -> GlobalId {
        let definition = self.import(value);
        let mut id = self.displace(definition);
        if id == definition {
            let own = self.add(value.symbol(), kind_of(value, None));
            id = self.displace(own);
        }
        self.globals[id.0 as usize].may_be_absent = true;
        id
    }

    pub fn expose(&mut self, value: Value) {
        let kind = self.ids.get(&base_of(value)).map(|id| &mut self.globals[id.0 as usize].kind);
        if let Some(GlobalKind::Variable(variable)) = kind {
            variable.exposed = true;
        }
    }

    /// Assembly may name what is marked `used`, and an alias may overlap part of a variable.
    fn expose_kept(&mut self, module: &Module) {
        let lists =
            ["llvm.used", "llvm.compiler.used"].into_iter().filter_map(|name| module.variable(name)?.initialiser());
        let partly_aliased = module.aliases().into_iter().map(|alias| alias.operand(0)).filter(|it| !it.is_global());
        for value in lists.flat_map(Value::operands).chain(partly_aliased) {
            self.expose(value);
        }
    }
}

/// For each name: a strong definition, else the largest common one, else the first.
fn winners(modules: &[Module], linked: &Linked) -> BTreeMap<String, Winner> {
    let strength = |value: Value, unit: usize| match value.linkage() {
        Linkage::LLVMExternalLinkage => u64::MAX,
        Linkage::LLVMCommonLinkage => 1 + modules[unit].size_of(value.value_type()),
        _ => 0,
    };
    let mut winners = BTreeMap::new();
    for unit in linked.units.clone() {
        for value in named_values(&modules[unit]).filter(|value| !value.is_declaration() && !value.is_local_to_unit()) {
            let winner = winners.entry(value.symbol()).or_insert(Winner { value, unit, is_tied: false });
            let (own, best) = (strength(value, unit), strength(winner.value, winner.unit));
            if own > best {
                *winner = Winner { value, unit, is_tied: false };
            }
            winner.is_tied |= own == u64::MAX && winner.value != value;
        }
    }
    winners
}

fn kind_of(value: Value, function: Option<FunctionId>) -> GlobalKind {
    if value.value_type().is_function() {
        return GlobalKind::Function(function);
    }
    if !value.is_variable() {
        return GlobalKind::Variable(Variable { alignment: 1, contested: true, ..Variable::default() });
    }
    GlobalKind::Variable(Variable {
        alignment: if value.is_declaration() { 1 } else { value.alignment() },
        // What is declared `extern const` may be defined without it.
        read_only: value.is_read_only() && !value.is_declaration(),
        partly_constant: value.is_marked_global(PARTLY_CONSTANT) || value.is_read_only() && value.is_declaration(),
        thread_local: value.is_thread_local(),
        in_section: value.has_section(),
        exposed: value.is_declaration() || value.has_section(),
        ..Variable::default()
    })
}

/// Whether a function of another module has a stub's address here. A library that binds to itself sees its real one.
fn has_stub(module: &Module, value: Value) -> bool {
    value.is_function() && module.has_fixed_addresses() && is_called_indirectly(value)
}

fn is_used_by_unrecorded_code(variable: Value, functions: &FxHashMap<Value, FunctionId>) -> bool {
    let mut users = final_users(variable).into_iter().map(|(user, _)| user).filter(|user| user.opcode().is_some());
    users.any(|user| !functions.contains_key(&user.block().function()))
}
