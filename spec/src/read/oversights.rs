//! Warns of what looks like an assertion and checks nothing.

use rustc_hash::FxHashSet;

use super::AnnotatedFile;
use super::clauses::{among, is_keyword};
use super::written::{Clause, Written};
use crate::Spec;
use crate::diagnostics::{Diagnostics, Message};
use crate::syntax::tokens::{Kind, lex};

/// A named condition gets no verdict, so one that nothing names has most likely lost its `assert`.
pub fn unused_conditions(spec: &mut Spec) {
    let used: FxHashSet<usize> = spec.written.iter().flat_map(Written::dependencies).collect();
    for (clause, written) in spec.written.iter().enumerate() {
        let (file, name) = (&spec.files[written.file], written.name());
        let is_read = !file.is_only_included && !file.code.is_dead(written.gap) && written.unsupported.is_none();
        if written.clause == Clause::Condition && is_read && !written.is_hidden_assert() && !used.contains(&clause) {
            let message = Message::new(written.keyword.clone(), format!("nothing uses the condition `{name}`"));
            spec.warnings.warning(&file.text, &message.help(format!("to check it, write `assert {name}: ...`")));
        }
    }
}

/// `// @ assert` is a plain comment. So is Doxygen's `@param`, which does not read like a clause.
pub fn loose_comments(file: &AnnotatedFile, warnings: &mut Diagnostics) {
    let source = file.text.content();
    for comment in file.code.loose_comments.iter().filter(|it| !file.is_only_included && !file.code.is_dead(it.gap)) {
        let tokens = lex(source, comment.content.clone());
        let [first, second, ..] = &tokens[..] else { continue };
        let is_spaced = comment.content.start < first.span.start;
        let has_end = tokens.iter().rfind(|token| !token.is("*")).is_some_and(|last| last.is(";"));
        let is_clause = match first.text.as_str() {
            "assert" => true,
            word if is_spaced => is_keyword(word) || (has_end && first.kind == Kind::Word && second.is(":")),
            word => has_end && is_keyword(word) && !among("type module import invariant global", word),
        };
        if is_clause {
            let message = Message::new(comment.content.start - 1..first.span.end, "this comment is not an annotation");
            let opening = if comment.is_line { "//@" } else { "/*@" };
            warnings.warning(&file.text, &message.help(format!("to check it, open it with `{opening}` and no space")));
        }
    }
}
