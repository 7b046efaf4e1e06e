//! After the optimiser: markers become stores, and the unit gets its archive and descriptor.

use std::os::unix::ffi::OsStrExt;

use retrocheck_frontend::llvm::{Linkage, LlvmError, Module, Opcode, Position, Value};
use retrocheck_traces::protocol::{ARCHIVE_SECTION, SHARED_SECTION, UNITS_SECTION};
use rustc_hash::FxHashMap;

use super::Descriptor;
use super::helpers::{self, Emitter, MARKERS, takes_cursor};

pub fn lower_markers(module: &Module, descriptor: &Descriptor, optimises: bool) -> Result<(), LlvmError> {
    let functions = module.functions();
    // SAFETY: none of `functions` is defined by the text, which gives the markers' bodies other names.
    unsafe { module.link_text(&(helpers::after_optimising() + &descriptor_text(descriptor))) }?;
    fill_descriptor(module, descriptor);

    let emitter = Emitter::new(module);
    let lowered =
        MARKERS.iter().filter_map(|name| module.function(name).zip(module.function(&format!("{name}.lowered"))));
    let lowered = lowered.collect();
    for function in functions.into_iter().filter(|it| !it.name().starts_with("llvm.")) {
        // What the optimiser inferred of markers is not true of stores.
        function.drop_attributes(Position::Function, &["memory"]);
        lower_function(&emitter, function, &lowered);
    }
    super::tails::jumps::add(&emitter)?;
    if optimises {
        super::twins::add(module)?;
    }
    emitter.hide_helpers();
    Ok(())
}

fn lower_function(emitter: &Emitter, function: Value, lowered: &FxHashMap<Value, Value>) {
    let instructions = function.instructions();
    let calls: Vec<Value> = (instructions.iter().copied())
        .filter(|it| it.is_call() && (lowered.contains_key(&it.callee()) || takes_cursor(it.callee())))
        .collect();
    if calls.is_empty() {
        return;
    }
    let (untested, cursor) = (super::room::untested_ids(function), emitter.words(function, 1));
    if takes_cursor(function) {
        emitter.after(cursor).call("rc.fetch", &[cursor]);
        for &exit in instructions.iter().filter(|it| it.is(Opcode::LLVMRet)) {
            emitter.before(exit).call("rc.publish", &[cursor]);
        }
    }
    for call in calls {
        if untested.contains(&call) {
            emitter.before(call).call("rc.id.untested", &[cursor, call.operand(0)]);
            call.erase();
        } else if let Some(&helper) = lowered.get(&call.callee()) {
            let arguments = [vec![cursor], call.arguments()].concat();
            call.replace_with(emitter.builder.before(call).call(helper, &arguments));
            call.erase();
        } else {
            call.drop_attributes(Position::Function, &["memory"]);
            emitter.before(call).call("rc.publish", &[cursor]);
            emitter.after(call).call("rc.fetch", &[cursor]);
        }
    }
}

/// A `UnitDescriptor` and the shared parts, with their data still to be filled in.
fn descriptor_text(descriptor: &Descriptor) -> String {
    let Descriptor { archive, function_count, flags, store } = descriptor;
    let (length, [low, high]) = (archive.own.bytes.len(), archive.own.hash.map(u64::cast_signed));
    let shared = 0..archive.shared.len();
    let declarations = String::from_iter(shared.clone().map(|it| format!("@rc.shared.{it} = external global i8\n")));
    let (count, kept) = (shared.len() + 1, String::from_iter(shared.map(|it| format!(", ptr @rc.shared.{it}"))));
    let store = if store.is_some() { "@rc.store" } else { "null" };
    format!(
        "{declarations}\
         @rc.archive = external global i8\n\
         @rc.store = external global i8\n\
         @rc.descriptor = hidden global {{ i32, i32, i64, ptr, i64, i64, i64, ptr }} \
         {{ i32 0, i32 {function_count}, i64 {flags}, ptr @rc.archive, i64 {length}, i64 {low}, i64 {high}, ptr {store} }}, \
         section \"{UNITS_SECTION}\", align 8\n\
         @llvm.used = appending global [{count} x ptr] [ptr @rc.descriptor{kept}], section \"llvm.metadata\"\n"
    )
}

fn fill_descriptor(module: &Module, descriptor: &Descriptor) {
    let define = |name: &str, definition: Value| module.variable(name).inspect(|it| it.replace_with(definition));
    let archive = module.add_bytes("", &descriptor.archive.own.bytes);
    archive.set_section(ARCHIVE_SECTION);
    define("rc.archive", archive);
    for (number, part) in descriptor.archive.shared.iter().enumerate() {
        let (shared, [low, high]) = (module.add_bytes("rc.part", &part.framed()), part.hash);
        shared.set_section(SHARED_SECTION);
        // The section is copied to the store as it is, so it may have no padding.
        shared.set_alignment(1);
        module.set_comdat(shared, &format!("retrocheck.{low:016x}{high:016x}"));
        define(&format!("rc.shared.{number}"), shared);
    }
    if let Some(store) = &descriptor.store {
        define("rc.store", module.add_bytes("", &[store.as_os_str().as_bytes(), b"\0"].concat()));
    }
    if let Some(unit) = module.variable("rc.descriptor") {
        unit.set_linkage(Linkage::LLVMInternalLinkage);
        define("rc.unit", unit);
    }
}
