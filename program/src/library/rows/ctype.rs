//! `<ctype.h>`.

use super::EffectClass::*;
use super::*;

use crate::library::{CharacterTable, Formula};

/// In the order of their bits.
const CLASSES: [&str; 12] = [
    "isupper", "islower", "isalpha", "isdigit", "isxdigit", "isspace", "isprint", "isgraph", "isblank", "iscntrl",
    "ispunct", "isalnum",
];

pub(super) fn add(table: &mut Table) {
    table.add("__ctype_b_loc", "p:", Quiet, Returns::Characters(CharacterTable::Classes), []);
    table.add("__ctype_tolower_loc", "p:", Quiet, Returns::Characters(CharacterTable::Lower), []);
    table.add("__ctype_toupper_loc", "p:", Quiet, Returns::Characters(CharacterTable::Upper), []);
    table.add("tolower", "i:i", Pure, Returns::Computed(Formula::Case(CharacterTable::Lower)), []);
    table.add("toupper", "i:i", Pure, Returns::Computed(Formula::Case(CharacterTable::Upper)), []);
    for (bit, name) in (0..).zip(CLASSES) {
        table.add(name, "i:i", Pure, Returns::Computed(Formula::Class(bit)), []);
    }
    table.add("isascii toascii", "i:i", Pure, Returns::Input, []);
}
