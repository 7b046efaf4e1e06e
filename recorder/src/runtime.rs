//! What a link needs besides the program's own objects: the runtime, and a small object that describes the link.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::{fs, io};

use object::write::{Object, Relocation, StandardSection, Symbol, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, RelocationFlags, SectionKind, SymbolFlags, SymbolKind, SymbolScope,
};
use retrocheck_traces::LinkRecord;
use retrocheck_traces::protocol::LINK_SECTION;

/// `retrocheck.h`, which is active when `__RETROCHECK__` is defined.
pub const HEADER: &str = include_str!("../include/retrocheck.h");

const RUNTIME: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/runtime.o"));

/// Only executables define it. It points to their runtime, for shared libraries to record through.
const HOST_SYMBOL: &str = "__retrocheck_host_1";

/// Writes two objects into `scratch`, and gives the arguments that add them to clang's link. No `-x` may be in force.
pub fn link_inputs(record: &LinkRecord, scratch: &Path) -> io::Result<Vec<OsString>> {
    let (runtime, link) = (scratch.join("retrocheck-runtime.o"), scratch.join("retrocheck-link.o"));
    fs::write(&runtime, RUNTIME)?;
    fs::write(&link, link_object(record).map_err(io::Error::other)?)?;
    let mut arguments = vec![runtime.into(), link.into()];
    if !record.shared {
        arguments.push(format!("-Wl,--export-dynamic-symbol={HOST_SYMBOL}").into());
    }
    Ok(arguments)
}

fn link_object(record: &LinkRecord) -> object::write::Result<Vec<u8>> {
    let mut object = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    // Without this section, linkers make the stack executable.
    object.add_section(Vec::new(), b".note.GNU-stack".to_vec(), SectionKind::Other);

    let link = object.add_symbol(symbol("__retrocheck_link", SymbolScope::Linkage));
    let constants = object.add_section(Vec::new(), LINK_SECTION.into(), SectionKind::ReadOnlyData);
    object.add_symbol_data(link, constants, &link_data(record), 8);
    let required = object.add_symbol(symbol(crate::instrument::notes::RUNTIME_SYMBOL, SymbolScope::Linkage));
    object.set_symbol_data(required, constants, 0, 0);

    if !record.shared {
        let host = object.add_symbol(symbol(HOST_SYMBOL, SymbolScope::Dynamic));
        let target = object.add_symbol(symbol("__retrocheck_own_host", SymbolScope::Linkage));
        let pointers = object.section_id(StandardSection::ReadOnlyDataWithRel);
        let offset = object.add_symbol_data(host, pointers, &[0; 8], 8);
        let flags = RelocationFlags::Elf { r_type: object::elf::R_X86_64_64 };
        object.add_relocation(pointers, Relocation { offset, symbol: target, addend: 0, flags })?;
    }
    object.write()
}

/// The runtime's `LinkData`.
fn link_data(record: &LinkRecord) -> Vec<u8> {
    let sealed = record.seal();
    let store = record.store.as_deref().map_or(&[][..], |store| store.as_os_str().as_bytes());
    let words = [record.shared.into(), sealed.hash[0], sealed.hash[1], sealed.bytes.len() as u64, store.len() as u64];
    [words.map(u64::to_le_bytes).as_flattened(), &sealed.bytes, store].concat()
}

fn symbol(name: &str, scope: SymbolScope) -> Symbol {
    let (kind, section, flags) = (SymbolKind::Data, SymbolSection::Undefined, SymbolFlags::None);
    Symbol { name: name.into(), value: 0, size: 0, kind, scope, weak: false, section, flags }
}
