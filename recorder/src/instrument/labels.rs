//! The code of a `--record-label` expression, as a function that cannot harm the program.
//!
//! It comes from a second compilation of the source, in which the `--record-fn` function does nothing but evaluate the
//! expression. So it has that function's parameters. It is neither planned nor archived, and replay never sees it.

use petgraph::algo::is_cyclic_directed;
use petgraph::graph::DiGraph;
use retrocheck_frontend::llvm::{Builder, Linkage, LlvmError, Module, Opcode, Position, Shape, Value};
use retrocheck_traces::protocol::label::MAX_LOAD_BYTES;
use rustc_hash::FxHashMap;

use super::helpers::{Emitter, TAKES_CURSOR};

/// The runtime's function that takes the expression's value.
pub const END_LABEL: &str = "__retrocheck_end_label";

/// How deeply the functions that an expression calls may call others.
const MAX_CALL_DEPTH: usize = 8;

/// How the names of the intrinsics begin that neither fault nor write.
#[rustfmt::skip]
const HARMLESS_INTRINSICS: &[&str] = &[
    "llvm.abs.", "llvm.bswap.", "llvm.ctlz.", "llvm.ctpop.", "llvm.cttz.", "llvm.expect.", "llvm.fsh", "llvm.is.constant.",
    "llvm.lifetime.", "llvm.threadlocal.address.",
];

#[derive(Debug, thiserror::Error)]
pub enum LabelError {
    #[error("it calls {0}, and may call only functions that this file defines and that are not recursive")]
    Calls(String),
    #[error("it writes to memory")]
    Writes,
    #[error("it has a loop, which might not end")]
    Loops,
    #[error("it divides by something other than a positive constant, which might crash")]
    Divides,
    #[error("it does more than read memory and compute with integers")]
    DoesMore,
    #[error(transparent)]
    Llvm(#[from] LlvmError),
}

pub struct Label {
    bitcode: Vec<u8>,
}

fn name_of_label(function: &str) -> String {
    format!("rc.label.{function}")
}

impl Label {
    /// `None` if clang made no code for the function, as for an inline one that nothing uses.
    pub fn extract(bitcode: &[u8], function: &str) -> Result<Option<Self>, LabelError> {
        let (mut module, name) = (Module::parse(bitcode)?, name_of_label(function));
        module.strip_debug_info();
        module.clear_assembly();
        module.run_passes(c"function(unreachableblockelim)")?;
        let found = module.functions().into_iter().find(|it| it.symbol() == function && !it.is_declaration());
        let Some(found) = found else { return Ok(None) };
        keep_only(&module, found, &name);
        for _ in 0..MAX_CALL_DEPTH {
            let code = module.function(&name).map(Value::instructions).unwrap_or_default();
            let calls = code.into_iter().filter(|it| it.is_call() && it.callee().is_function());
            calls.filter(|it| !it.callee().is_declaration()).for_each(|call| call.add_attribute("alwaysinline"));
            module.run_passes(c"always-inline")?;
        }
        module.run_passes(c"globaldce,function(sroa)")?;
        module.function(&name).map_or(Ok(()), |label| make_harmless(&module, label))?;
        Ok(Some(Self { bitcode: module.bitcode() }))
    }

    /// Adds the label's function to the unit, whose variables it then uses in place of its own copies.
    ///
    /// # Safety
    /// As for [`Module::link_bitcode`].
    pub unsafe fn link_into(&self, unit: &Module) -> Result<(), LlvmError> {
        let (own, mut statics) = (Module::parse(&self.bitcode)?, Vec::new());
        // Private ones are literals, whose names are only numbers.
        for global in definitions(&own).filter(|it| it.linkage() != Linkage::LLVMPrivateLinkage) {
            let name = global.name();
            if let Some(real) = unit.variable(&name).or(unit.function(&name)).filter(|it| !it.is_declaration()) {
                global.set_linkage(Linkage::LLVMAvailableExternallyLinkage);
                statics.extend(real.is_local_to_unit().then_some(real));
            }
        }
        // The linker matches only public names.
        statics.iter().for_each(|it| it.set_linkage(Linkage::LLVMExternalLinkage));
        // SAFETY: the caller vouches for its handles, and `statics` are definitions, which stay.
        unsafe { unit.link_bitcode(&own.bitcode()) }?;
        statics.iter().for_each(|it| it.set_linkage(Linkage::LLVMInternalLinkage));
        Ok(())
    }
}

/// At the top of a `--record-fn` function, once the runtime has said if its call is the outermost.
pub fn evaluate<'m>(emitter: &Emitter<'m>, function: Value<'m>, is_outermost: Value<'m>) {
    if let Some(label) = emitter.module.function(&name_of_label(&function.symbol())) {
        emitter.call("__retrocheck_begin_label", &[emitter.widen(is_outermost, false)]);
        emitter.builder.forward(label, &function.parameters());
    }
}

fn definitions(module: &Module) -> impl Iterator<Item = Value<'_>> {
    [module.functions(), module.variables(), module.aliases()].concat().into_iter().filter(|it| !it.is_declaration())
}

/// Makes `label` a function that returns, and the only one that a link takes unless it is used.
fn keep_only<'m>(module: &'m Module, label: Value<'m>, name: &str) {
    for global in definitions(module).filter(|it| !it.is_local_to_unit()) {
        global.set_linkage(Linkage::LLVMInternalLinkage);
        // Lists such as that of the constructors are known by their names.
        if global.name().starts_with("llvm.") {
            global.set_name("");
        }
    }
    label.set_name(name);
    label.set_linkage(Linkage::LLVMExternalLinkage);
    label.retain_attributes(Position::Function, &[&["nounwind", "uwtable"]]);
    label.retain_string_attributes(|key| key.starts_with("target-") || key == "min-legal-vector-width");
    ["noinline", "null_pointer_is_valid"].into_iter().for_each(|attribute| label.add_attribute(attribute));
    label.add_string_attribute(TAKES_CURSOR);

    let (builder, result) = (Builder::new(module), label.value_type().result());
    for end in label.instructions().into_iter().filter(|it| it.is(Opcode::LLVMUnreachable)) {
        builder.before(end).leave((result.shape() != Shape::Void).then(|| result.poison()));
        end.erase();
    }
}

/// Refuses what could write, crash or hang, and lets the runtime vet each load.
fn make_harmless<'m>(module: &'m Module, label: Value<'m>) -> Result<(), LabelError> {
    use Opcode::*;
    if has_loop(label) {
        return Err(LabelError::Loops);
    }
    for instruction in label.instructions() {
        instruction.drop_poison_flags();
        instruction.retain_metadata(&[]);
        match instruction.opcode().ok_or(LabelError::DoesMore)? {
            LLVMLoad => guard_load(module, instruction)?,
            LLVMStore if is_own_variable(instruction.operand(1)) => {}
            LLVMStore | LLVMAtomicRMW | LLVMAtomicCmpXchg => return Err(LabelError::Writes),
            LLVMCall => check_call(instruction)?,
            LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem if !is_positive(instruction.operand(1)) => {
                return Err(LabelError::Divides);
            }
            LLVMAlloca if instruction.operand(0).is_constant() => {}
            LLVMAdd | LLVMSub | LLVMMul | LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem | LLVMShl | LLVMLShr | LLVMAShr
            | LLVMAnd | LLVMOr | LLVMXor | LLVMICmp | LLVMSelect | LLVMTrunc | LLVMZExt | LLVMSExt | LLVMPtrToInt
            | LLVMIntToPtr | LLVMBitCast | LLVMGetElementPtr | LLVMExtractValue | LLVMInsertValue | LLVMFreeze
            | LLVMPHI | LLVMBr | LLVMSwitch | LLVMRet => {}
            _ => return Err(LabelError::DoesMore),
        }
    }
    Ok(())
}

fn has_loop(function: Value) -> bool {
    let numbers: FxHashMap<_, u32> = function.blocks().into_iter().zip(0..).collect();
    let mut edges = Vec::new();
    for (block, &from) in &numbers {
        edges.extend(block.terminator().successors().iter().map(|to| (from, numbers[to])));
    }
    is_cyclic_directed(&DiGraph::<(), ()>::from_edges(edges))
}

fn is_positive(value: Value) -> bool {
    let sign = value.ty().scalar_bits().map_or(0, |bits| 1 << (bits - 1));
    value.integer().is_some_and(|number| (1..sign).contains(&number))
}

/// Whether it points to a fixed place in a variable of the label's own, such as its copy of a parameter.
fn is_own_variable(pointer: Value) -> bool {
    let is_member = pointer.is(Opcode::LLVMGetElementPtr) && pointer.operands().skip(1).all(Value::is_constant);
    pointer.is(Opcode::LLVMAlloca) || is_member && is_own_variable(pointer.operand(0))
}

fn check_call(call: Value) -> Result<(), LabelError> {
    if !call.callee().is_function() {
        return Err(LabelError::Calls("through a pointer or into assembly".into()));
    }
    let name = call.callee().symbol();
    let copies_own = name.starts_with("llvm.memcpy.")
        && matches!(call.arguments()[..], [to, from, length, ..]
            if is_own_variable(to) && is_own_variable(from) && length.is_constant());
    if name == END_LABEL || copies_own || HARMLESS_INTRINSICS.iter().any(|start| name.starts_with(start)) {
        Ok(())
    } else if name.starts_with("llvm.") {
        Err(LabelError::DoesMore)
    } else {
        Err(LabelError::Calls(format!("{name}()")))
    }
}

fn guard_load<'m>(module: &'m Module, load: Value<'m>) -> Result<(), LabelError> {
    let (pointer, length) = (load.operand(0), module.size_of(load.ty()));
    if pointer.ty().shape() != Shape::Pointer || !(1..=MAX_LOAD_BYTES as u64).contains(&length) {
        return Err(LabelError::DoesMore);
    }
    // A wild pointer need not be aligned. An atomic load must claim to be, and is a plain move up to 8 bytes.
    match load.is_atomic() {
        true if length > 8 => return Err(LabelError::DoesMore),
        true => {}
        false => load.set_alignment(1),
    }
    let source = module.declare("__retrocheck_label_source", pointer.ty(), &[pointer.ty(), module.integer_type(64)]);
    let vetted = Builder::new(module).before(load).call(source, &[pointer, module.integer(64, length)]);
    load.set_operand(0, vetted);
    Ok(())
}
