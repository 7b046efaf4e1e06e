//! The table of library functions, which the recorder and replay both use.
//!
//! A row says what a function returns and does to the program's memory. What a call site logs follows from its row
//! and the level ([`Row::probes`]). The archive keeps those probes, not the row, so a row may be corrected later:
//! replay applies today's row to what the old site logged, and treats the function as unknown if that is too little.

mod formats;
mod quantity;
mod row;
mod rows;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

pub use formats::prints_into_memory;
pub use quantity::{Probe, Quantity};
pub use row::{CharacterTable, Effect, Manner, Returns, Row};

use crate::llvm::{Shape, Type, Value};
use crate::source::FloatFormat;

static TABLE: LazyLock<FxHashMap<&'static str, Row>> = LazyLock::new(rows::all);

/// The row for a function, if it has one and is called with that [`signature`].
pub fn row(name: &str, signature: &str) -> Option<&'static Row> {
    TABLE.get(name).filter(|row| row.accepts(signature))
}

pub fn has_row(name: &str) -> bool {
    TABLE.contains_key(name)
}

/// The row for a direct call of a function that the unit does not define, fitted to its format string.
pub fn row_of_call(call: Value) -> Option<Row> {
    let callee = call.callee();
    if !callee.is_function() || !callee.is_declaration() {
        return None;
    }
    formats::fit(row(&callee.symbol(), &signature(call))?, &call.arguments())
}

/// A letter for the result, a colon, and a letter for each argument: `p` pointer, `i` int, `l` long, `s` short,
/// `c` char, `f` float, `d` double, `e` long double, `v` void and `?` anything else.
pub fn signature(call: Value) -> String {
    let letter = |ty: Type| match ty.shape() {
        Shape::Void => 'v',
        Shape::Pointer => 'p',
        Shape::Integer(8) => 'c',
        Shape::Integer(16) => 's',
        Shape::Integer(32) => 'i',
        Shape::Integer(64) => 'l',
        Shape::Float(FloatFormat::Single) => 'f',
        Shape::Float(FloatFormat::Double) => 'd',
        Shape::Float(FloatFormat::Extended) => 'e',
        _ => '?',
    };
    [letter(call.ty()), ':'].into_iter().chain(call.arguments().into_iter().map(|value| letter(value.ty()))).collect()
}

/// Whether a program that names this function can have a signal handler.
pub fn installs_handlers(name: &str) -> bool {
    matches!(name, "signal" | "__sysv_signal" | "sysv_signal" | "bsd_signal" | "sigaction" | "sigset")
}

/// Whether a program that names this function can leave the C locale.
pub fn changes_locale(name: &str) -> bool {
    matches!(name, "setlocale" | "uselocale")
}
