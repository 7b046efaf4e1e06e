//! Linking: which global each name in each unit refers to, and who else can reach it.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Build;
use crate::ir::{FunctionId, Global, GlobalId, GlobalKind, Variable};
use crate::llvm::{Linkage, Module, Value};
use crate::usage::{base_of, final_users, is_address_taken};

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

impl Symbols {
    pub fn link(build: &Build, modules: &[Module], functions: &FxHashMap<Value, FunctionId>) -> Self {
        let mut symbols = Self::default();
        let mut scopes = Vec::new();
        for linked in &build.modules {
            let mut scope = FxHashMap::default();
            for (name, (value, unit)) in winners(modules, linked.units.clone()) {
                let id = symbols.define(aliased(value), unit, functions);
                scope.insert(name.clone(), id);
                if !value.is_hidden() {
                    symbols.publish(name, id);
                }
            }
            scopes.push(scope);
        }

        let exposed: FxHashSet<&str> =
            build.modules.iter().flat_map(|it| &it.link.exposed).map(String::as_str).collect();
        let host_is_unrecorded = build.modules.iter().all(|linked| linked.link.shared);
        for (linked, scope) in build.modules.iter().zip(&scopes) {
            for unit in linked.units.clone() {
                let mut names = FxHashMap::default();
                for value in named_values(&modules[unit]) {
                    let name = value.symbol();
                    let id = if value.is_local_to_unit() {
                        symbols.define(aliased(value), unit, functions)
                    } else {
                        scope.get(&name).copied().unwrap_or_else(|| symbols.import(value))
                    };
                    if let GlobalKind::Variable(variable) = &mut symbols.globals[id.0 as usize].kind {
                        let public = !value.is_local_to_unit();
                        variable.public |= public;
                        variable.exposed |= public && (host_is_unrecorded || exposed.contains(&*name));
                        variable.exposed |= is_used_by_unrecorded_code(value, functions);
                        variable.address_taken |= is_address_taken(value);
                    }
                    symbols.ids.insert(value, id);
                    names.insert(name, id);
                }
                symbols.expose_kept(&modules[unit]);
                symbols.by_unit.push(names);
            }
        }
        for (name, id) in scopes.into_iter().flatten() {
            symbols.public.entry(name).or_insert(id);
        }
        symbols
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

/// The definition that the linker keeps for each name: a strong one, else the largest common one, else the first.
fn winners(modules: &[Module], units: std::ops::Range<usize>) -> Vec<(String, (Value, usize))> {
    let strength = |&(value, unit): &(Value, usize)| match value.linkage() {
        Linkage::LLVMExternalLinkage => u64::MAX,
        Linkage::LLVMCommonLinkage => 1 + modules[unit].size_of(value.value_type()),
        _ => 0,
    };
    let mut winners = std::collections::BTreeMap::new();
    for unit in units {
        for value in named_values(&modules[unit]).filter(|value| !value.is_declaration() && !value.is_local_to_unit()) {
            let winner = winners.entry(value.symbol()).or_insert((value, unit));
            if strength(&(value, unit)) > strength(winner) {
                *winner = (value, unit);
            }
        }
    }
    winners.into_iter().collect()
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
        read_only: value.is_read_only(),
        thread_local: value.is_thread_local(),
        in_section: value.has_section(),
        exposed: value.is_declaration() || value.has_section(),
        ..Variable::default()
    })
}

fn is_used_by_unrecorded_code(variable: Value, functions: &FxHashMap<Value, FunctionId>) -> bool {
    let mut users = final_users(variable).into_iter().map(|(user, _)| user).filter(|user| user.opcode().is_some());
    users.any(|user| !functions.contains_key(&user.block().function()))
}
