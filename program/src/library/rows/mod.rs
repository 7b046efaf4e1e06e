//! The rows, by header.

mod ctype;
mod process;
mod stdio;
mod stdlib;
mod string;

use rustc_hash::FxHashMap;

use super::{Effect, Manner, Quantity, Returns, Row};

#[derive(Default)]
struct Table(FxHashMap<&'static str, Row>);

impl Table {
    /// Adds one row under each of the names, which spaces separate.
    fn add<const N: usize>(
        &mut self,
        names: &'static str,
        signature: &'static str,
        manner: Manner,
        returns: Returns,
        effects: [Effect; N],
    ) {
        let row = Row { signature, manner, returns, effects: effects.into() };
        for name in names.split_whitespace() {
            let earlier = self.0.insert(name, row.clone());
            debug_assert!(earlier.is_none(), "{name} has two rows");
        }
    }
}

pub(super) fn all() -> FxHashMap<&'static str, Row> {
    let mut table = Table::default();
    for add in [ctype::add, process::add, stdio::add, stdlib::add, string::add] {
        add(&mut table);
    }
    table.0
}

const RESULT: Quantity = Quantity::Result;

fn arg(index: u8) -> Quantity {
    Quantity::Argument(index)
}

fn fills(at: Quantity, length: impl Into<Quantity>) -> Effect {
    Effect::Fills { at, length: length.into() }
}

/// The string that is at that address after the call, if it is not null.
fn fills_text(at: Quantity) -> Effect {
    Effect::FillsText { at: at.clone(), length: at.clone().then(at.length().plus(1)) }
}

fn clobbers(at: Quantity, length: impl Into<Quantity>) -> Effect {
    Effect::Clobbers { at, length: length.into() }
}

fn copies(to: Quantity, from: Quantity, length: Quantity) -> Effect {
    Effect::Copies { to, from, length }
}
