//! Decodes the archives of a run's modules, whatever their version.

use anyhow::Result;
use retrocheck_frontend::version1;
use retrocheck_program::archive::LinkRecord;
use retrocheck_program::{Build, ProgramError, Unit};
use retrocheck_traces::format::bindings::{
    DEFINED, DIRECT_INPUT, EVERYTHING, EXPORTED, EXPORTS_MANY, NAMED, OWN_CONVERSIONS,
};
use retrocheck_traces::{Run, Store, StoredModule, StoredUnit};

pub fn build_of(store: &Store, run: &Run) -> Result<Build> {
    let mut build = Build::default();
    for id in run.modules.iter() {
        match store.module(id)? {
            StoredModule::Linked { version, link, units } => {
                let link = LinkRecord::decode(version, &link).map_err(ProgramError::from)?;
                build.add_module(link, units.iter().map(|unit| decode_unit(version, unit)).collect::<Result<_>>()?);
            }
            StoredModule::Bindings(words) => add_bindings(&mut build, &words),
        }
    }
    Ok(build)
}

/// The commit of a run's executable, or else of its first library that has one.
pub fn commit_of(store: &Store, run: &Run) -> Option<String> {
    run.modules.iter().find_map(|id| match store.module_without_units(id).ok()? {
        StoredModule::Linked { version, link, .. } => LinkRecord::decode(version, &link).ok()?.commit,
        StoredModule::Bindings(_) => None,
    })
}

/// Only version 1 needs LLVM.
fn decode_unit(version: u64, unit: &StoredUnit) -> Result<Unit> {
    match version {
        1 => Ok(version1::migrate(&unit.own)?),
        _ => Ok(Unit::decode(&unit.own, &unit.shared).map_err(ProgramError::from)?),
    }
}

fn add_bindings(build: &mut Build, words: &[u64]) {
    build.inherits_direct_input |= words.contains(&DIRECT_INPUT);
    let symbols = &mut build.library_symbols;
    symbols.adds_conversions |= words.contains(&OWN_CONVERSIONS);
    let hashes = |kind: u64| words.iter().filter(move |&word| word >> 32 == kind >> 32).map(|&word| word as u32);
    symbols.defined.extend(hashes(DEFINED));
    symbols.named.extend(hashes(NAMED));
    symbols.exported.extend(hashes(EXPORTED));
    symbols.exports_many |= words.contains(&EXPORTS_MANY);
    symbols.overflowed |= words.contains(&EVERYTHING);
}
