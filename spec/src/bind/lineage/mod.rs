//! Which variable or member of a build a name of today's means.
//!
//! A name is taken for its *namesake*, the thing of the same name, only where nothing with another name fits as well.
//! It is taken for something with another name only where every use agrees. Anything between is unresolved.

mod globals;
mod locals;
mod repurposing;
mod usage;

use rustc_hash::FxHashSet;

use crate::c::declarations::is_keyword;
use crate::c::scopes::Phrase;
use crate::c::{Kind, Token, combine};
pub use globals::Globals;
pub use locals::{Aliases, Locals};

/// What a name of today's was in the build.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NameMatch<Former> {
    /// Its namesake, if there is one.
    Same,
    Renamed(Former),
    Unsure,
}

/// Whether token `index` follows `.` or `->`.
pub fn is_member(tokens: &[Token], index: usize) -> bool {
    match &tokens[..index] {
        [.., dots, last] if last.is(b'.') => !dots.is(b'.'),
        // In `n --> limit`, the `>` compares.
        [.., other, dash, last] if dash.is(b'-') && last.is(b'>') => !(other.is(b'-') && other.end == dash.start),
        _ => false,
    }
}

/// Hashes a phrase twice: with its names blanked out, and as written. Also returns each blank's position in the phrase
/// and its token index.
///
/// Calls of `stable_callees` are not blanked, so that `a = read()` differs from `b = time()`.
fn blanks(tokens: &[Token], phrase: &Phrase, stable_callees: &FxHashSet<u64>) -> (u64, u64, Vec<(usize, usize)>) {
    // A struct that is defined in the specifiers is no part of what is declared with it.
    let specifiers = phrase.specifiers.clone().take_while(|&index| !tokens[index].is(b'{'));
    // Linkage changes when a declaration moves to another file.
    let specifiers = specifiers.filter(|&index| !tokens[index].is_word(&["static", "extern"]));
    let indexes = Vec::from_iter(specifiers.chain(phrase.tokens.clone()));
    let is_blank = |index: usize| {
        let token = &tokens[index];
        let is_called = || tokens.get(index + 1).is_some_and(|next| next.is(b'(')) && !is_member(tokens, index);
        token.kind == Kind::Word && !is_keyword(token) && !(stable_callees.contains(&token.hash) && is_called())
    };
    let form = combine(indexes.iter().map(|&index| if is_blank(index) { 0 } else { tokens[index].hash }));
    let text = combine(indexes.iter().map(|&index| tokens[index].hash));
    (form, text, indexes.into_iter().enumerate().filter(|&(_, index)| is_blank(index)).collect())
}
