//! The executable or shared library that this copy of the runtime is part of.

use core::arch::global_asm;
use core::ops::Range;
use core::slice;

use crate::archive::Part;
use crate::process::Process;
use crate::protocol::{
    LINK_HAS_ALLOCATOR, LINK_HAS_UNRECORDED_CODE, LINK_IS_SHARED, UNIT_HANDLES_SIGNALS, UNIT_HAS_ALLOCATOR,
    UNIT_IS_POROUS, UNIT_LOCKS_MEMORY, UNIT_LOGS_INPUTS, UNIT_NEEDS_KEEPER_APART, UNIT_READS_MAPPINGS,
    UNIT_RECORDS_CALLS, UNIT_SETS_FLOAT_MODE, UNIT_USES_LONG_DOUBLE, UnitDescriptor,
};
use crate::system::{c_string, elf};
use crate::word::{Link, Word};

/// The type of the note that leads to a [`Module`]. Raise it with any change to what modules share: this struct, the
/// process, the thread or the arena.
const NOTE_TYPE: u32 = 8;

/// What `link_inputs` puts into each output. The sealed link record follows it, and then the built-in store.
#[repr(C)]
struct LinkData {
    flags: u64,
    hash: [u64; 2],
    record_length: usize,
    store_length: usize,
}

#[repr(C)]
pub struct Module {
    /// Where a thread's state is, from `%fs`. It is 0 until the module is registered. The callee then matches no
    /// function, so the runtime sees every entry.
    pub state_offset: Word,
    pub process: Link<Process>,
    /// Among the modules that were there when the process started recording.
    pub next: Link<Module>,
    link: *const LinkData,
    first_unit: *mut UnitDescriptor,
    units_end: *mut UnitDescriptor,
    /// Its ELF header, or 0 if a linker script leaves that unmapped.
    start: usize,
    shared_parts: *const u8,
    shared_parts_end: *const u8,
}

// Stable Rust has no weak references. The sections are `UNITS_SECTION` and `SHARED_SECTION`. Other modules find this
// one by its note, which no version script hides and no symbol of the program's can clash with.
global_asm!(
    r#"
    .weak __ehdr_start, __start_retrocheck_units, __stop_retrocheck_units
    .hidden __ehdr_start, __start_retrocheck_units, __stop_retrocheck_units, __retrocheck_link
    .weak __start_retrocheck_shared, __stop_retrocheck_shared
    .hidden __start_retrocheck_shared, __stop_retrocheck_shared
    .pushsection .data.module, "aw", @progbits
    .balign 8
    .globl __retrocheck_module, __retrocheck_state_offset
    .hidden __retrocheck_module, __retrocheck_state_offset
__retrocheck_module:
__retrocheck_state_offset:
    .quad 0, 0, 0, __retrocheck_link, __start_retrocheck_units, __stop_retrocheck_units, __ehdr_start
    .quad __start_retrocheck_shared, __stop_retrocheck_shared
    .popsection

    .pushsection .note.retrocheck, "aR", @note
    .balign 4
    .long 11, 8, {kind}
    .asciz "retrocheck"
    .balign 4
    .quad __retrocheck_module - .
    .popsection
    "#,
    kind = const NOTE_TYPE,
);

unsafe extern "C" {
    safe static __retrocheck_module: Module;
}

impl Module {
    pub fn own() -> &'static Self {
        &__retrocheck_module
    }

    pub fn of(object: &elf::Object) -> Option<&'static Self> {
        let note = object.note(b"retrocheck\0", NOTE_TYPE)?;
        let address = (note.as_ptr() as usize).wrapping_add(usize::from_le_bytes(*note.first_chunk()?));
        // SAFETY: the note holds its distance from the module.
        Some(unsafe { &*(address as *const Self) })
    }

    /// As [`Self::of`], but finds the module of this copy of the runtime even if a linker script has dropped its note.
    pub fn within(object: &elf::Object) -> Option<&'static Self> {
        if Self::own().lies_in(object) { Some(Self::own()) } else { Self::of(object) }
    }

    pub fn lies_in(&self, object: &elf::Object) -> bool {
        object.extent().contains(&(core::ptr::from_ref(self) as usize))
    }

    /// This one and those that [`Self::next`] leads to.
    pub fn onwards(&'static self) -> impl Iterator<Item = &'static Self> {
        core::iter::successors(Some(self), |module| module.next.get())
    }

    /// Addresses that are its own. Linkers put the code there, between the header and the data.
    pub fn extent(&self) -> Option<Range<usize>> {
        (self.start != 0).then_some(self.start..core::ptr::from_ref(self) as usize)
    }

    pub fn is_registered(&self) -> bool {
        self.state_offset.get() != 0
    }

    pub fn is_shared_library(&self) -> bool {
        self.link().flags & LINK_IS_SHARED != 0
    }

    /// Whether code other than its own and the system's libraries can run without a call from recorded code.
    pub fn has_company(&self) -> bool {
        self.link().flags & (LINK_IS_SHARED | LINK_HAS_UNRECORDED_CODE) != 0
    }

    /// `retrocheck strip` has put zeros in the place of its parts.
    pub fn is_stripped(&self) -> bool {
        self.link_bytes().0.first() == Some(&0)
    }

    pub fn records_calls(&self) -> bool {
        self.has_unit_with(UNIT_RECORDS_CALLS)
    }

    pub fn logs_inputs(&self) -> bool {
        self.has_unit_with(UNIT_LOGS_INPUTS)
    }

    pub fn has_unrecorded_code(&self) -> bool {
        self.link().flags & LINK_HAS_UNRECORDED_CODE != 0
    }

    pub fn reads_mappings(&self) -> bool {
        self.has_unit_with(UNIT_READS_MAPPINGS)
    }

    pub fn locks_memory(&self) -> bool {
        self.has_unit_with(UNIT_LOCKS_MEMORY)
    }

    pub fn uses_long_double(&self) -> bool {
        self.has_unit_with(UNIT_USES_LONG_DOUBLE)
    }

    pub fn handles_signals(&self) -> bool {
        self.has_unit_with(UNIT_HANDLES_SIGNALS)
    }

    pub fn has_allocator(&self) -> bool {
        self.link().flags & LINK_HAS_ALLOCATOR != 0 || self.has_unit_with(UNIT_HAS_ALLOCATOR)
    }

    pub fn is_porous(&self) -> bool {
        self.has_company() || self.has_unit_with(UNIT_IS_POROUS)
    }

    pub fn sets_float_mode(&self) -> bool {
        self.has_unit_with(UNIT_SETS_FLOAT_MODE)
    }

    pub fn needs_keeper_apart(&self) -> bool {
        self.has_unit_with(UNIT_NEEDS_KEEPER_APART)
    }

    fn has_unit_with(&self, flag: u64) -> bool {
        self.units().iter().any(|unit| unit.flags & flag != 0)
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

    /// The parts that its units share, just as its file has them after the others.
    pub fn shared_parts(&self) -> &[u8] {
        match self.shared_parts_end as usize - self.shared_parts as usize {
            0 => &[],
            // SAFETY: the linker gave the extent of the section.
            length => unsafe { slice::from_raw_parts(self.shared_parts, length) },
        }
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
