//! The executable or shared library that this copy of the runtime is part of.

use core::arch::global_asm;
use core::slice;

use crate::compress::checksum;
use crate::entry::Host;
use crate::format::extend_module_id;
use crate::protocol::{UNIT_RECORDS_CALLS, UnitDescriptor};
use crate::system::c_string;
use crate::word::Word;

/// What `link_inputs` puts into each output. The sealed link record follows it, and then the built-in store.
#[repr(C)]
struct LinkData {
    shared: u64,
    hash: [u64; 2],
    record_length: usize,
    store_length: usize,
}

#[repr(C)]
pub struct Module {
    link: *const LinkData,
    first_unit: *mut UnitDescriptor,
    units_end: *mut UnitDescriptor,
    /// Null in a library whose executable was not built with the recorder.
    host: *const &'static Host,
    /// 0 until the module is registered.
    pub thread_offset: &'static Word,
}

// Stable Rust has no weak references. The section's name is `UNITS_SECTION`, and the host's symbol ends in the
// version of `Host`, `Module` and the protocol, so that modules which differ in them record apart.
global_asm!(
    r#"
    .weak __start_retrocheck_units, __stop_retrocheck_units, __retrocheck_host_1
    .hidden __start_retrocheck_units, __stop_retrocheck_units, __retrocheck_link
    .pushsection .data.rel.ro.module, "aw", @progbits
    .balign 8
    .globl __retrocheck_module
    .hidden __retrocheck_module
__retrocheck_module:
    .quad __retrocheck_link, __start_retrocheck_units, __stop_retrocheck_units
    .quad __retrocheck_host_1, __retrocheck_thread_offset
    .popsection
    "#
);

unsafe extern "C" {
    safe static __retrocheck_module: Module;
}

/// A sealed unit or link record.
pub struct Part<'a> {
    pub bytes: &'a [u8],
    pub hash: [u64; 2],
}

impl Module {
    pub fn own() -> &'static Self {
        &__retrocheck_module
    }

    pub fn executables_host(&self) -> Option<&'static Host> {
        // SAFETY: the executable defines the symbol as a pointer to its host, and is relocated before any code runs.
        unsafe { self.host.as_ref() }.copied()
    }

    pub fn is_shared_library(&self) -> bool {
        self.link().shared != 0
    }

    /// `retrocheck strip` has put zeros in the place of its parts.
    pub fn is_stripped(&self) -> bool {
        self.link_bytes().0.first() == Some(&0)
    }

    pub fn records_calls(&self) -> bool {
        self.units().iter().any(|unit| unit.flags & UNIT_RECORDS_CALLS != 0)
    }

    pub fn built_in_store(&self) -> Option<&[u8]> {
        // SAFETY: a unit's store is a C string or null.
        let of_units = self.units().iter().map(|unit| unsafe { c_string(unit.store) });
        [self.link_bytes().1].into_iter().chain(of_units).find(|store| !store.is_empty())
    }

    pub fn parts(&self) -> impl Iterator<Item = Part<'_>> {
        let units = self.units().iter().map(|unit| Part {
            // SAFETY: the descriptor gives the extent of its archive.
            bytes: unsafe { slice::from_raw_parts(unit.archive, unit.archive_length as usize) },
            hash: unit.hash,
        });
        [Part { bytes: self.link_bytes().0, hash: self.link().hash }].into_iter().chain(units)
    }

    pub fn id(&self) -> [u64; 2] {
        self.parts().fold([0; 2], |id, part| extend_module_id(id, part.hash, checksum))
    }

    /// Numbers the module's functions from `next`, and gives the number after them.
    pub fn number_functions(&self, mut next: u64) -> u64 {
        for index in 0..self.units().len() {
            // SAFETY: descriptors are writable, and none of the module's code uses them until it is registered.
            let unit = unsafe { &mut *self.first_unit.add(index) };
            unit.first_function = next as u32;
            next += u64::from(unit.function_count);
        }
        next
    }

    fn link(&self) -> &LinkData {
        // SAFETY: every link defines the symbol.
        unsafe { &*self.link }
    }

    /// The sealed link record, and the store.
    fn link_bytes(&self) -> (&[u8], &[u8]) {
        let (record, link) = (self.link.wrapping_add(1).cast::<u8>(), self.link());
        // SAFETY: that many bytes follow.
        unsafe {
            let store = slice::from_raw_parts(record.add(link.record_length), link.store_length);
            (slice::from_raw_parts(record, link.record_length), store)
        }
    }

    fn units(&self) -> &[UnitDescriptor] {
        match (self.units_end as usize - self.first_unit as usize) / size_of::<UnitDescriptor>() {
            0 => &[],
            // SAFETY: the section holds descriptors and nothing else.
            count => unsafe { slice::from_raw_parts(self.first_unit, count) },
        }
    }
}
