//! Finds the symbols that recorded modules share with other libraries of the process.
//!
//! Only now is it known what is preloaded, and what the libraries of this machine define. Replay must not take such a
//! library's function for glibc's, nor its variable for the program's own. The list also says what else the process
//! has that changes what libc's functions do.

use core::cell::UnsafeCell;

use crate::archive::Archive;
use crate::format;
use crate::format::bindings::{
    CHECKED_DESCRIPTORS, CONVERSION_MAKERS, DEFINED, DIRECT_INPUT, EVERYTHING, EXPORTED, EXPORTS_MANY, MAGIC, NAMED,
    OWN_CONVERSIONS, symbol_hash,
};
use crate::module::Module;
use crate::system::elf::{self, Object};
use crate::system::symbols::SymbolTable;
use crate::system::{bytes_of, file, glibc};

const MAX_WORDS: usize = 8 << 10;
const MAX_EXPORTS: usize = 1 << 10;

/// glibc calls these through their symbols, whether or not the program does.
const ALLOCATOR: [&[u8]; 4] = [b"malloc", b"calloc", b"realloc", b"free"];

/// With these, a library can find any variable that is exported.
const LOOK_UPS: [&[u8]; 2] = [b"dlsym", b"dlvsym"];

/// Room for one list. All zeros is valid.
#[repr(transparent)]
pub struct Bindings(UnsafeCell<[u64; MAX_WORDS]>);

impl Bindings {
    /// For the modules that are `chosen`. It begins with `first`. `None` if it is empty.
    ///
    /// # Safety
    /// Nobody may use the list that this gave before, or call this meanwhile.
    pub unsafe fn find(&'static self, chosen: impl Fn(&Module) -> bool, first: Option<u64>) -> Option<Archive> {
        // SAFETY: the caller has it alone.
        let words = unsafe { &mut *self.0.get() };
        let mut length = 2;
        let mut push = |word: u64| {
            let word = if length < MAX_WORDS { word } else { EVERYTHING };
            length = (length + 1).min(MAX_WORDS);
            words[length - 1] = word;
        };
        first.into_iter().for_each(&mut push);
        elf::for_each_object(|object| {
            if let Some((module, own)) = Module::within(object).filter(|it| chosen(it)).zip(SymbolTable::of(object)) {
                compare_with_others(object, module, &own, &mut |kind, name| push(kind | u64::from(symbol_hash(name))));
                if !module.is_shared_library() {
                    list_exports(&own, &mut push);
                }
            } else if may_add_conversions(object) {
                push(OWN_CONVERSIONS);
            }
        });
        (length > 2).then(|| {
            [words[0], words[1]] = [MAGIC, format::VERSION];
            Archive::Bindings(bytes_of(&words[..length]))
        })
    }
}

/// The word for a process that has been given a descriptor with `O_DIRECT`.
pub fn inherited_input() -> Option<u64> {
    (0..CHECKED_DESCRIPTORS as usize).any(file::is_direct).then_some(DIRECT_INPUT)
}

/// Only by these names can a library, glibc or `dlsym` find a variable of the executable's.
fn list_exports(executable: &SymbolTable, push: &mut impl FnMut(u64)) {
    let exports = || executable.symbols().filter(|it| it.is_defined && it.is_variable && !it.name().starts_with(b"_"));
    if exports().nth(MAX_EXPORTS).is_some() {
        push(EXPORTS_MANY);
    } else {
        exports().for_each(|it| push(EXPORTED | u64::from(symbol_hash(it.name()))));
    }
}

pub fn defines_allocator(library: &Object) -> bool {
    SymbolTable::of(library).is_some_and(|symbols| ALLOCATOR.iter().any(|name| symbols.definition(name).is_some()))
}

fn may_add_conversions(library: &Object) -> bool {
    let is_maker = |name: &[u8]| CONVERSION_MAKERS.iter().any(|maker| maker.as_bytes() == name);
    // Much numerical code brings libquadmath along, whose conversions only print.
    let adds_any = |symbols: SymbolTable| {
        symbols.undefined().any(|it| is_maker(it.name())) && symbols.definition(b"quadmath_snprintf").is_none()
    };
    !glibc::owns(library) && SymbolTable::of(library).is_some_and(adds_any)
}

fn compare_with_others(object: &Object, module: &Module, own: &SymbolTable, add: &mut impl FnMut(u64, &[u8])) {
    // The loader takes the first definition that it meets.
    let mut is_earlier = true;
    let mut may_be_looked_up = false;
    elf::for_each_object(|other| {
        is_earlier &= other.extent() != object.extent();
        let is_glibc = glibc::owns(other);
        if is_glibc && !is_earlier {
            return;
        }
        let Some(theirs) = SymbolTable::of(other) else { return };
        if Module::of(other).is_some() {
            // An executable may hold a copy of a library's variable, which such a library does not use.
            if is_earlier && object.binds_to_itself() {
                let variables = own.symbols().filter(|it| it.is_defined && it.is_variable).map(|it| it.name());
                variables.filter(|name| theirs.definition(name).is_some()).for_each(|name| add(DEFINED, name));
            }
            return;
        }
        for symbol in own.symbols() {
            let kind = match symbol.is_defined {
                false if !is_glibc => DEFINED,
                true if is_earlier && module.is_shared_library() => DEFINED,
                true if symbol.is_variable && !is_glibc => NAMED,
                _ => continue,
            };
            if theirs.definition(symbol.name()).is_some() {
                add(kind, symbol.name());
            }
        }
        if !is_glibc {
            let is_own_variable = |name: &&[u8]| own.definition(name).is_some_and(|it| it.is_variable);
            let used = theirs.undefined().map(|symbol| symbol.name());
            used.filter(is_own_variable).for_each(|name| add(NAMED, name));
            may_be_looked_up |= theirs.undefined().any(|symbol| LOOK_UPS.contains(&symbol.name()));
            ALLOCATOR.into_iter().filter(|name| theirs.definition(name).is_some()).for_each(|name| add(DEFINED, name));
        }
    });
    if may_be_looked_up {
        own.symbols().filter(|it| it.is_defined && it.is_variable).for_each(|it| add(NAMED, it.name()));
    }
}
