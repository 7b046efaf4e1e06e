//! The unit's symbol table, with what linking needs to know of how each symbol is defined and used.

use retrocheck_program::archive::{Symbol, SymbolBinding, SymbolId, SymbolKind, SymbolUses, UnitVariable};
use rustc_hash::FxHashMap;

use crate::assembly::words;
use crate::llvm::{Block, Linkage, Module, Value};
use crate::plan::PARTLY_CONSTANT;
use crate::uses::{base_of, final_users, is_address_taken, is_assigned, is_called_indirectly};

pub struct SymbolTable<'m> {
    pub symbols: Vec<Symbol>,
    /// For every function, variable, alias and ifunc but LLVM's own.
    pub ids: FxHashMap<Value<'m>, SymbolId>,
    labels: FxHashMap<Block<'m>, SymbolId>,
}

impl<'m> SymbolTable<'m> {
    /// `recorded` has the position of each recorded function. Variables get their initialisers later.
    pub fn of(module: &'m Module, recorded: &FxHashMap<Value<'m>, u32>) -> Self {
        let mut values = [module.functions(), module.variables(), module.aliases(), module.ifuncs()].concat();
        values.retain(|value| !value.name().starts_with("llvm."));
        let ids = values.iter().copied().zip((0..).map(SymbolId)).collect();
        let symbol = |&value: &Value| Symbol {
            name: value.symbol(),
            kind: kind_of(value, &ids, recorded),
            binding: binding_of(module, value),
            is_hidden: value.is_hidden(),
            is_mergeable: value.is_mergeable(),
            uses: SymbolUses {
                address_taken: is_address_taken(value),
                assigned: is_assigned(value),
                exposed: is_used_by_unrecorded_code(value, recorded),
                may_be_stub: value.is_function() && module.has_fixed_addresses() && is_called_indirectly(value),
            },
        };
        let mut table = Self { symbols: values.iter().map(symbol).collect(), ids, labels: FxHashMap::default() };
        table.expose_kept(module);
        table.expose_named_by_assembly(module);
        table
    }

    /// The symbol for the target of a computed goto.
    pub fn label(&mut self, block: Block<'m>) -> SymbolId {
        *self.labels.entry(block).or_insert_with(|| {
            self.symbols.push(Symbol {
                name: format!("a label in {}", block.function().symbol()),
                kind: SymbolKind::Label,
                binding: SymbolBinding::Local,
                is_hidden: false,
                is_mergeable: true,
                uses: SymbolUses::default(),
            });
            SymbolId(self.symbols.len() as u32 - 1)
        })
    }

    /// Notes that what a constant pointer points into can be reached unseen.
    pub fn expose(&mut self, pointer: Value<'m>) {
        if let Some(id) = self.ids.get(&base_of(pointer)) {
            self.symbols[id.0 as usize].uses.exposed = true;
        }
    }

    fn expose_named_by_assembly(&mut self, module: &'m Module) {
        let instructions = module.functions().into_iter().flat_map(Value::instructions);
        let statements = instructions.filter(|it| it.is_call() && it.callee().is_assembly());
        for text in statements.map(|it| it.callee().assembly().0).chain([module.assembly()]) {
            words(&text).filter_map(|word| module.variable(word)).for_each(|variable| self.expose(variable));
        }
    }

    /// Assembly may name what is marked `used`, and an alias may overlap part of a variable.
    fn expose_kept(&mut self, module: &'m Module) {
        let lists =
            ["llvm.used", "llvm.compiler.used"].into_iter().filter_map(|name| module.variable(name)?.initialiser());
        let partly_aliased = module.aliases().into_iter().map(|alias| alias.operand(0)).filter(|it| !it.is_global());
        for value in lists.flat_map(Value::operands).chain(partly_aliased) {
            self.expose(value);
        }
    }
}

fn kind_of(value: Value, ids: &FxHashMap<Value, SymbolId>, recorded: &FxHashMap<Value, u32>) -> SymbolKind {
    if value.is_function() {
        return SymbolKind::Function(recorded.get(&value).copied());
    }
    if value.is_variable() {
        return SymbolKind::Variable(UnitVariable {
            initialiser: None,
            alignment: value.alignment(),
            is_constant: value.is_read_only(),
            has_constant_member: value.is_marked_global(PARTLY_CONSTANT),
            is_thread_local: value.is_thread_local(),
            has_section: value.has_section(),
        });
    }
    let (mut target, is_function) = (value, value.value_type().is_function());
    while target.is_alias() && target.operand(0).is_global() {
        target = target.operand(0);
    }
    match ids.get(&target).filter(|_| target != value) {
        Some(&target) => SymbolKind::Alias { target, is_function },
        None => SymbolKind::Indirect { is_function },
    }
}

fn binding_of(module: &Module, value: Value) -> SymbolBinding {
    match value.linkage() {
        Linkage::LLVMExternalWeakLinkage => SymbolBinding::UndefinedWeak,
        _ if value.is_declaration() => SymbolBinding::Undefined,
        _ if value.is_local_to_unit() => SymbolBinding::Local,
        Linkage::LLVMExternalLinkage => SymbolBinding::Strong,
        Linkage::LLVMCommonLinkage => SymbolBinding::Common(module.size_of(value.value_type())),
        Linkage::LLVMWeakAnyLinkage => SymbolBinding::Weak,
        _ => SymbolBinding::Equivalent,
    }
}

fn is_used_by_unrecorded_code(value: Value, recorded: &FxHashMap<Value, u32>) -> bool {
    let mut users = final_users(value).into_iter().map(|(user, _)| user).filter(|user| user.opcode().is_some());
    users.any(|user| !recorded.contains_key(&user.block().function()))
}
