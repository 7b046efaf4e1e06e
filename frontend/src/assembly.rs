//! What inline assembly may do, going by its text. Its list of clobbers is only a promise.

use crate::llvm::Value;

/// How the mnemonics begin that write to memory which no operand names.
const WRITING: &[&str] = &["stos", "maskmov", "vmaskmovdqu", "sys", "int", "call", "rep", "clzero"];
const MOVING_STRINGS: &[&str] = &["movs", "movsb", "movsw", "movsl", "movsq"];

/// The mnemonics, registers and symbols in a text.
pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric() && !"_.".contains(it)).filter(|word| !word.is_empty())
}

/// Whether a statement may write to memory other than through a pointer among its operands.
pub fn may_write_memory(call: Value) -> bool {
    let (template, constraints) = call.callee().assembly();
    // LLVM writes the braces around a choice of dialects so.
    let text = template.to_ascii_lowercase().replace("$(", " ").replace("$)", " ");
    let writes = |word: &str| MOVING_STRINGS.contains(&word) || WRITING.iter().any(|start| word.starts_with(start));
    constraints.contains("~{memory}") || text.contains(['(', '[']) || words(&text).any(writes)
}

/// Whether a statement uses a register of MMX, by its name or as an operand, and does not end that use with `emms`.
pub(crate) fn leaves_mmx_state(call: Value) -> bool {
    let (template, constraints) = call.callee().assembly();
    let names_register = |text: &str| words(text).any(|word| matches!(word.as_bytes(), [b'm', b'm', b'0'..=b'7']));
    let takes_register = |constraint: &str| !constraint.contains('{') && constraint.contains('y');
    let text = template.to_ascii_lowercase();
    match text.rsplit_once("emms") {
        Some((_, rest)) => names_register(rest),
        None => names_register(&text) || names_register(&constraints) || constraints.split(',').any(takes_register),
    }
}
