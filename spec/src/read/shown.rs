//! Expressions that are shown beside an assertion's failures. Each is read as if it stood in that assertion.

use super::written::{Clause, Fragment, Grammar};
use crate::Spec;
use crate::syntax::tokens::lex;

pub fn attach(spec: &mut Spec, expressions: &[String]) {
    for &clause in &spec.asserted {
        let written = &mut spec.written[clause];
        if written.clause == Clause::TypeInvariant {
            continue;
        }
        for expression in expressions {
            // The `;` goes on a new line, where a trailing `//` comment cannot hide it.
            let text = format!("{expression}\n;");
            written.shown.push(spec.fragments.len());
            spec.fragments.push(Fragment {
                file: written.file,
                gap: written.gap,
                anchor: written.anchor,
                grammar: Grammar::Expression,
                tokens: lex(&text, 0..text.len()),
                own_text: Some(text),
            });
        }
    }
}
