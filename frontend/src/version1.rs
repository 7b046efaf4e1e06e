//! Migrates the units of format version 1, which archived LLVM 22's bitcode and its plan in place of our own IR.

use retrocheck_program::archive::{DecodeError, decode};
use retrocheck_program::source::SourceModel;
use retrocheck_program::{Level, Unit};
use serde::{Deserialize, Serialize};

use crate::llvm::{LlvmError, Module};
use crate::lower::{PlanMismatch, lower};
use crate::plan::RecordingPlan;

#[derive(Serialize, Deserialize)]
struct Version1Unit {
    level: Level,
    source: SourceModel,
    plan: RecordingPlan,
    /// Unoptimised, with the markers of places and without debug metadata.
    #[serde(with = "serde_bytes")]
    bitcode: Vec<u8>,
}

#[derive(Debug, thiserror::Error)]
pub enum MigrationError {
    #[error("the build's archive cannot be read: {0}")]
    Undecodable(#[from] DecodeError),
    #[error("the build's archive cannot be read: {0}")]
    Bitcode(#[from] LlvmError),
    #[error(
        "the build's archive has a plan for `{}` that does not fit its code, which this LLVM may have rewritten",
        .0.function
    )]
    Rewritten(PlanMismatch),
}

/// The unit that today's recorder would have archived for the same code and plan.
pub fn migrate(payload: &[u8]) -> Result<Unit, MigrationError> {
    let Version1Unit { level, source, plan, bitcode } = decode(payload)?;
    let code = lower(&Module::parse(&bitcode)?, &source, &plan).map_err(MigrationError::Rewritten)?;
    Ok(Unit { level, source, code })
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use retrocheck_program::archive::{LinkRecord, UnitOp, encode};
    use retrocheck_program::{Build, PartMarks, link};
    use retrocheck_traces::{Store, StoredModule};
    use rustc_hash::FxHashSet;

    use super::*;
    use crate::llvm::{Builder, Opcode};
    use crate::plan::{RecordingOptions, plan_recording};

    /// The payload of each unit in the store of the first release.
    fn released_units() -> Vec<Vec<u8>> {
        let store = Store::open(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/released/1/store")).unwrap();
        let ids = FxHashSet::from_iter(store.runs().unwrap().runs.iter().flat_map(|run| run.modules.to_vec()));
        let units = ids.iter().flat_map(|id| match store.module(id).unwrap() {
            StoredModule::Linked { units, .. } => units,
            StoredModule::Bindings(_) => Vec::new(),
        });
        let payloads = Vec::from_iter(units.map(|unit| unit.own));
        assert_eq!(payloads.len(), 3);
        payloads
    }

    #[test]
    fn released_units_keep_their_functions_and_places() {
        for payload in released_units() {
            let (old, unit) = (decode::<Version1Unit>(&payload).unwrap(), migrate(&payload).unwrap());
            let ops = Vec::from_iter(unit.code.functions.iter().flat_map(|function| &function.code));
            assert!(!ops.iter().any(|op| matches!(op, UnitOp::Unsupported(_))));
            assert!(ops.iter().any(|op| matches!(op, UnitOp::Place { .. })));

            let mut build = Build::default();
            build.add_module(LinkRecord::default(), vec![unit]);
            let program = link(&build, &[], PartMarks::Without).unwrap();
            assert!(program.functions.iter().map(|it| &it.name).eq(old.plan.functions.iter().map(|it| &it.name)));
        }
    }

    #[test]
    fn an_instruction_that_is_added_before_any_step_is_noticed() {
        let old: Version1Unit = decode(&released_units()[0]).unwrap();
        let module = Module::parse(&old.bitcode).unwrap();
        for plan in &old.plan.functions {
            let function = module.function(&plan.name).unwrap();
            assert!(crate::plan::fits(function, plan));
            let last_step = plan.steps.last().unwrap().0 as usize;
            for &next in function.instructions()[..=last_step].iter().filter(|it| !it.is(Opcode::LLVMPHI)) {
                let added = Builder::new(&module).before(next).freeze(module.integer(32, 0));
                assert!(!crate::plan::fits(function, plan), "{} on line {}", plan.name, next.line());
                added.erase();
            }
        }
    }

    #[test]
    fn bitcode_that_llvm_upgrades_is_refused() {
        let module = Module::parse(&decode::<Version1Unit>(&released_units()[0]).unwrap().bitcode).unwrap();
        let text = "declare <2 x i64> @old(<4 x i32>, <4 x i32>)
            define <2 x i64> @square(<4 x i32> %x) {
              %y = call <2 x i64> @old(<4 x i32> %x, <4 x i32> %x)
              ret <2 x i64> %y
            }";
        // SAFETY: no handle into the module exists yet.
        unsafe { module.link_text(text) }.unwrap();
        let (level, source) = (Level::Path, SourceModel::default());
        let archived = |module: &Module| {
            let plan = plan_recording(module, &source, &RecordingOptions::default(), &FxHashSet::default());
            encode(&Version1Unit { level, source: source.clone(), plan, bitcode: module.bitcode() })
        };
        assert!(migrate(&archived(&module)).is_ok());

        // LLVM 7 dropped this intrinsic, and every later one reads it as five instructions.
        module.function("old").unwrap().set_name("llvm.x86.sse2.pmulu.dq");
        let error = migrate(&archived(&module)).unwrap_err();
        assert!(matches!(&error, MigrationError::Rewritten(it) if it.function == "square"), "{error}");
    }
}
