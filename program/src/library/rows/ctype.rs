//! `<ctype.h>`.

use super::Manner::*;
use super::Returns::{self, *};
use super::Table;
use crate::library::CharacterTable;

pub(super) fn add(table: &mut Table) {
    table.add("__ctype_b_loc", "p:", Quiet, Returns::Table(CharacterTable::Classes), []);
    table.add("__ctype_tolower_loc", "p:", Quiet, Returns::Table(CharacterTable::Lower), []);
    table.add("__ctype_toupper_loc", "p:", Quiet, Returns::Table(CharacterTable::Upper), []);
    table.add("tolower toupper", "i:i", Pure, Input, []);
    table.add(
        "isalnum isalpha isblank iscntrl isdigit isgraph islower isprint ispunct isspace isupper isxdigit",
        "i:i",
        Pure,
        Input,
        [],
    );
}
