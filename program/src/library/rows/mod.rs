//! The rows, by header. They describe glibc on x86-64.

mod ctype;
mod diagnostics;
mod files;
mod getopt;
mod intake;
mod linux;
mod locale;
mod math;
mod mman;
mod origins;
mod patterns;
mod process;
mod pthread;
mod requests;
mod signal;
pub(super) mod sizes;
mod socket;
mod stdio;
mod stdlib;
mod string;
mod time;
mod unistd;
mod users;
mod vectors;
mod wide;

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::requests::{Condition, Request};
use super::{Content, Effect, EffectClass, Origin, Quantity, Returns, Row, Sent};

pub(super) use locale::is_text_item;

#[derive(Default)]
struct Table(FxHashMap<&'static str, Row>);

impl Table {
    /// Adds one row under each of the names, which spaces separate.
    fn add(
        &mut self,
        names: &'static str,
        signature: &'static str,
        effect_class: EffectClass,
        returns: Returns,
        effects: impl Into<Vec<Effect>>,
    ) {
        let row = new_row(signature, effect_class, returns, effects);
        for name in names.split_whitespace() {
            let earlier = self.0.insert(name, row.clone());
            debug_assert!(earlier.is_none(), "{name} has two rows");
        }
    }

    /// Adds functions that change none of the program's memory and return a count, descriptor or status.
    fn statuses(&mut self, effect_class: EffectClass, groups: &[(&'static str, &'static str)]) {
        groups.iter().for_each(|(names, signature)| self.add(names, signature, effect_class, Returns::Shape, []));
    }

    /// Adds functions that count as unrecorded code, but for a call that is certain to make one of these requests.
    fn requests(&mut self, names: &'static str, signature: &'static str, requests: Vec<Request>) {
        let effects = [Effect::Selects(requests), Effect::RunsAnything];
        self.add(names, signature, EffectClass::System, Returns::Input, effects);
    }

    /// Adds `_FORTIFY_SOURCE`'s spelling of a function, which has further arguments after the plain one's.
    fn checked(&mut self, name: &'static str, signature: &'static str, plain: &str) {
        self.0.insert(name, Row { signature, ..self.0[plain].clone() });
    }
}

fn new_row(
    signature: &'static str,
    effect_class: EffectClass,
    returns: Returns,
    effects: impl Into<Vec<Effect>>,
) -> Row {
    let mut effects = effects.into();
    if let Returns::Borrowed { pool, owner } = returns {
        effects.insert(0, Effect::Overwrites { pool, owner });
    }
    let origin = Origin::usual(effect_class, &effects);
    let row = Row { signature, effect_class, returns, origin, effects, intake: Vec::new() };
    Row { intake: intake::strings(&row), ..row }
}

pub(super) fn all() -> FxHashMap<&'static str, Row> {
    let mut table = Table::default();
    let headers = [
        ctype::add,
        diagnostics::add,
        files::add,
        getopt::add,
        linux::add,
        locale::add,
        math::add,
        mman::add,
        patterns::add,
        process::add,
        pthread::add,
        requests::add,
        signal::add,
        socket::add,
        stdio::add,
        stdlib::add,
        string::add,
        time::add,
        unistd::add,
        users::add,
        vectors::add,
        wide::add,
    ];
    headers.into_iter().for_each(|add| add(&mut table));
    origins::set(&mut table);
    intake::set(&mut table);
    table.0
}

const RESULT: Quantity = Quantity::Result;
/// As a length: up to the end of the object.
const ALL: i64 = -1;

fn arg(index: u8) -> Quantity {
    Quantity::Argument(index)
}

fn variable(name: &str) -> Quantity {
    Quantity::Variable(name.into())
}

/// That length if the result is 0.
fn on_success(length: impl Into<Quantity>) -> Quantity {
    RESULT.is_zero().then(length)
}

/// That length if the result, a pointer, is not null.
fn unless_null(length: impl Into<Quantity>) -> Quantity {
    RESULT.is_zero().is_zero().then(length)
}

fn bounds(quantity: Quantity, least: impl Into<Quantity>, most: impl Into<Quantity>) -> Effect {
    Effect::Bounds { quantity, least: least.into(), most: most.into() }
}

/// The result is -1, or a count of no more than that argument.
fn counts_up_to(index: u8) -> Effect {
    bounds(RESULT, -1, arg(index))
}

fn borrowed(pool: &'static str) -> Returns {
    Returns::Borrowed { pool, owner: None }
}

fn reuses(pool: &'static str) -> Effect {
    Effect::Overwrites { pool, owner: None }
}

fn writes(content: Content, at: Quantity, length: impl Into<Quantity>) -> Effect {
    Effect::Fills { at, length: length.into(), content }
}

/// Certainly writes all of these bytes.
fn fills(at: Quantity, length: impl Into<Quantity>) -> Effect {
    writes(Content::Bytes, at, length)
}

/// May leave some of these bytes as they were.
fn updates(at: Quantity, length: impl Into<Quantity>) -> Effect {
    writes(Content::Update, at, length)
}

fn initialises(at: Quantity, length: impl Into<Quantity>) -> Effect {
    Effect::Initialises { at, length: length.into() }
}

/// An update of `size` bytes, of which these parts are certainly written if `condition` is not 0.
fn updates_parts(index: u8, size: impl Into<Quantity>, condition: Quantity, parts: &[Range<i64>]) -> Vec<Effect> {
    let part =
        |part: &Range<i64>| initialises(arg(index).plus(part.start), condition.clone().then(part.end - part.start));
    parts.iter().map(part).chain([updates(arg(index), size)]).collect()
}

/// May use all of a buffer on the way to its answer. Only the start of a vast one is logged.
fn works_in(buffer: u8, length: Quantity) -> Vec<Effect> {
    let logged = || length.clone().at_most(1 << 16);
    let is_vast = logged().equals(length.clone()).is_zero();
    vec![havocs(arg(buffer), is_vast.then(length.clone())), updates(arg(buffer), logged())]
}

/// Leaves a string in a buffer, whose size is the next argument, if the result is 0.
fn names_into(buffer: u8) -> Vec<Effect> {
    [works_in(buffer, arg(buffer + 1)), vec![fills_text(RESULT.is_zero(), arg(buffer))]].concat()
}

fn sends(index: u8) -> Effect {
    Effect::Sends(Sent::Bytes(index))
}

/// The string that is at that address after the call, if `condition` is not 0.
fn fills_text(condition: Quantity, at: Quantity) -> Effect {
    writes(Content::Text, at.clone(), condition.then(at.length().plus(1)))
}

/// The string that the result points to, if it is not null.
fn returns_text() -> Effect {
    fills_text(RESULT, RESULT)
}

/// Changes an object that only libc looks into.
fn uses(index: u8, size: i64) -> Effect {
    writes(Content::Opaque, arg(index), size)
}

/// May write these bytes, which are never logged. With the length `RESULT.then(n)`, it does so only if the result is
/// not 0.
fn havocs(at: Quantity, length: impl Into<Quantity>) -> Effect {
    Effect::Havocs { at, length: length.into() }
}

fn copies(to: Quantity, from: Quantity, length: Quantity) -> Effect {
    Effect::Copies { to, from, length }
}

fn sets(at: Quantity, byte: impl Into<Quantity>, length: impl Into<Quantity>) -> Effect {
    Effect::Sets { at, byte: byte.into(), length: length.into() }
}

/// Stores a pointer into `into`, or null.
fn points(at: Quantity, into: Quantity) -> Effect {
    Effect::Points { position: at.clone().load(8).position_in(into.clone()), at, into }
}

/// Moves the pointer that an argument points to further into its object, or makes it null.
fn advances(index: u8) -> Effect {
    points(arg(index), arg(index).load(8).before())
}

fn reads(at: u8, length: Quantity) -> Effect {
    Effect::Reads { at, length }
}

fn reads_text(at: u8) -> Effect {
    reads(at, arg(at).length().plus(1))
}

/// What `tzset` sets.
const TIME_ZONE: Effect = Effect::Changes("tzname timezone daylight __tzname __timezone __daylight");

/// Stores two descriptors if the result is 0.
fn descriptors(index: u8) -> Effect {
    writes(Content::Shape, arg(index), on_success(8))
}
