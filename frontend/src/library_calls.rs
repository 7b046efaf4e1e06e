//! Calls of library functions in bitcode: their rows, and what the archive keeps so that a row can be chosen later.

use retrocheck_program::archive::ArgumentHint;
use retrocheck_program::library::{self, Channel, Content, Effect, Origin, Quantity, Returns, Row};
use retrocheck_program::source::FloatFormat;

use crate::llvm::{Constant, Opcode, Shape, Type, Value};
use crate::uses::is_promotable;

/// The attribute of a declaration that stands for one of the unit's own functions, and so for none of the library's.
pub const DEFINED_IN_UNIT: &str = "retrocheck-defined-in-unit";

/// The callee, if it is called directly and the unit does not define it.
pub(crate) fn imported_callee(call: Value) -> Option<Value> {
    Some(call.callee()).filter(|&callee| is_import(callee))
}

fn is_import(callee: Value) -> bool {
    callee.is_function() && callee.is_declaration() && callee.string_attribute(DEFINED_IN_UNIT).is_none()
}

/// The row for a direct call of a function that the unit does not define, fitted to its format string.
pub fn row_of_call(call: Value) -> Option<Row> {
    row_if_called(call, call.callee())
}

/// The same, as if the call were one of `callee`.
pub fn row_if_called(call: Value, callee: Value) -> Option<Row> {
    let name = is_import(callee).then(|| callee.symbol()).filter(|name| library::has_row(name))?;
    let row = library::fitted_row(&name, &signature(call), &argument_hints(call))?;
    // No other unit pays for looking into each stream that it flushes.
    Some(if callee.is_beside_function(c"open_memstream") { row.with_flushed_length() } else { row })
}

/// The arguments that a call of the library prints as whole strings.
pub(crate) fn printed_strings(call: Value) -> Vec<u8> {
    library::printed_strings(&call.callee().symbol(), &signature(call), &argument_hints(call))
}

/// As [`retrocheck_program::archive::UnitTarget`] describes it.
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

pub(crate) fn argument_hints(call: Value) -> Vec<ArgumentHint> {
    let hint = |argument: Value| match argument.ty().shape() {
        Shape::Float(_) => Some(ArgumentHint::Float),
        Shape::Integer(..=64) => Some(ArgumentHint::Integer(argument.integer()? as u64)),
        Shape::Pointer => argument.literal_text().map(ArgumentHint::Literal).or_else(|| char_array(argument)),
        _ => None,
    };
    call.arguments().into_iter().map(|argument| hint(argument).unwrap_or(ArgumentHint::Nothing)).collect()
}

fn char_array(pointer: Value) -> Option<ArgumentHint> {
    let is_element = pointer.is(Opcode::LLVMGetElementPtr) && pointer.operand_count() == 3;
    match is_element.then(|| pointer.indexed_type().shape())? {
        Shape::Array(element, count) if element.shape() == Shape::Integer(8) => Some(ArgumentHint::CharArray(count)),
        _ => None,
    }
}

/// The name in libm of an operation on floats. `name` is LLVM's, as in `floor.f64`.
pub fn libm_name(name: &str) -> &str {
    match name.split('.').next().unwrap_or(name) {
        "frem" => "fmod",
        "minnum" => "fmin",
        "maxnum" => "fmax",
        other => other,
    }
}

/// The origin of what a call that leaves its unit logs. It is never [`Origin::Echo`].
pub fn origin_of_call(call: Value) -> Origin {
    let Some(row) = row_of_call(call) else { return Origin::Program };
    // The bytes that such a call leaves alone are logged with the rest.
    let is_null = |index: u8| matches!(call.operand(index.into()).constant(), Constant::Zero);
    let is_given = |at: &Quantity| !matches!(*at, Quantity::Argument(index) if is_null(index));
    if row.effects.iter().any(|it| matches!(it, Effect::Fills { at, content: Content::Update, .. } if is_given(at))) {
        return Origin::Program;
    }
    match row.origin {
        Origin::Echo(index) if call.operand(index.into()).is_constant() => Origin::Outside,
        Origin::Echo(_) => Origin::Program,
        origin => origin,
    }
}

/// The channel into which a call may put data that did not come from it.
pub fn channel_fed_by(call: Value) -> Option<Channel> {
    let callee = call.callee();
    let is_open = |index: usize| call.arguments().get(index).is_some_and(|it| it.literal_text().is_none());
    match &*callee.is_function().then(|| callee.symbol())? {
        "ungetc" if !call.arguments().first().is_some_and(|&byte| is_from_a_stream(byte)) => Some(Channel::Streams),
        "fmemopen" | "fopencookie" | "ungetwc" => Some(Channel::Streams),
        "setenv" if is_open(1) => Some(Channel::Environment),
        "putenv" if is_open(0) => Some(Channel::Environment),
        _ => None,
    }
}

/// The routine and argument, if a call starts a thread.
pub fn thread_routine(call: Value) -> Option<[Value; 2]> {
    let routine = row_of_call(call)?.thread_routine()?;
    Some([routine, routine + 1].map(|index| call.operand(index.into())))
}

/// Whether a value is a constant or what `getc` gave, directly or through a variable that holds nothing else.
fn is_from_a_stream(byte: Value) -> bool {
    let is_read = |it: Value| {
        it.is_constant()
            || (it.is_call() && row_of_call(it).is_some_and(|row| matches!(row.returns, Returns::ByteOrEof)))
    };
    let holds_only_those = |variable: Value| {
        let mut stores = variable.users().filter(|user| user.is(Opcode::LLVMStore));
        is_promotable(variable) && stores.all(|store| is_read(store.operand(0)))
    };
    is_read(byte) || (byte.is(Opcode::LLVMLoad) && holds_only_those(byte.operand(0)))
}
