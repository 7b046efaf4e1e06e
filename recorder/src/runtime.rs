//! What a link needs besides the program's own objects: the runtime, and a small object that describes the link.

use std::ffi::OsString;
use std::path::Path;
use std::{fs, io};

use object::write::{Object, Symbol, SymbolSection};
use object::{Architecture, BinaryFormat, Endianness, SectionKind, SymbolFlags, SymbolKind, SymbolScope};
use retrocheck_program::archive::{LinkRecord, encode};
use retrocheck_program::library::ALLOCATOR;
use retrocheck_traces::SealedUnit;
use retrocheck_traces::protocol::{LINK_HAS_ALLOCATOR, LINK_HAS_UNRECORDED_CODE, LINK_IS_SHARED, LINK_SECTION};

const _: () = assert!(retrocheck_program::archive::VERSION == retrocheck_traces::format::VERSION);

/// `retrocheck.h`, which is active when `__RETROCHECK__` is defined.
pub const HEADER: &str = include_str!("../include/retrocheck.h");

const RUNTIME: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/runtime.o"));

/// Writes two objects into `scratch`, and gives the arguments that add them to clang's link. No `-x` may be in force.
pub fn link_inputs(record: &LinkRecord, scratch: &Path) -> io::Result<Vec<OsString>> {
    let (runtime, link) = (scratch.join("retrocheck-runtime.o"), scratch.join("retrocheck-link.o"));
    fs::write(&runtime, RUNTIME)?;
    fs::write(&link, link_object(record).map_err(io::Error::other)?)?;
    Ok(vec![runtime.into(), link.into()])
}

fn link_object(record: &LinkRecord) -> object::write::Result<Vec<u8>> {
    let mut object = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    // Without this section, linkers make the stack executable.
    object.add_section(Vec::new(), b".note.GNU-stack".to_vec(), SectionKind::Other);

    let link = object.add_symbol(hidden_symbol("__retrocheck_link"));
    let constants = object.add_section(Vec::new(), LINK_SECTION.into(), SectionKind::ReadOnlyData);
    object.add_symbol_data(link, constants, &link_data(record), 8);
    let required = object.add_symbol(hidden_symbol(crate::instrument::notes::RUNTIME_SYMBOL));
    object.set_symbol_data(required, constants, 0, 0);
    object.write()
}

/// The runtime's `LinkData`.
fn link_data(record: &LinkRecord) -> Vec<u8> {
    let sealed = SealedUnit::new(&encode(record), &[]).own;
    let store = record.store.as_deref().unwrap_or_default();
    let flag = |is_set, flag| if is_set { flag } else { 0 };
    let mut replaced = record.overrides.iter().flat_map(|it| it.defined.iter().chain(&it.redirected));
    let flags = flag(record.shared, LINK_IS_SHARED)
        | flag(replaced.any(|name| ALLOCATOR.contains(&&**name)), LINK_HAS_ALLOCATOR)
        | flag(!record.exposed.is_empty(), LINK_HAS_UNRECORDED_CODE);
    let words = [flags, sealed.hash[0], sealed.hash[1], sealed.bytes.len() as u64, store.len() as u64];
    [words.map(u64::to_le_bytes).as_flattened(), &sealed.bytes, store].concat()
}

fn hidden_symbol(name: &str) -> Symbol {
    let (kind, section, flags) = (SymbolKind::Data, SymbolSection::Undefined, SymbolFlags::None);
    Symbol { name: name.into(), value: 0, size: 0, kind, scope: SymbolScope::Linkage, weak: false, section, flags }
}
