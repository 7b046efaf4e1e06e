//! Gives each clause that gets a verdict its name.

use rustc_hash::{FxHashMap, FxHashSet};

use super::written::{Clause, Written};
use crate::syntax::tokens::spell;
use crate::{Assertion, Spec};

pub fn name(spec: &mut Spec) {
    let (mut counts, mut taken) = (FxHashMap::<String, usize>::default(), FxHashSet::default());
    for (index, written) in spec.written.iter().enumerate() {
        let file = &spec.files[written.file];
        let Some(kind) = written.clause.kind().filter(|_| !file.is_only_included) else { continue };
        let label =
            written.labels.first().cloned().unwrap_or_else(|| {
                format!("{}.{kind}", file.function_name(written.anchor).as_deref().unwrap_or("global"))
            });
        let count = counts.entry(label.clone()).or_default();
        // A label in quotes may look like a numbered name.
        let name = loop {
            *count += 1;
            let name = if *count == 1 { label.clone() } else { format!("{label}#{count}") };
            if taken.insert(name.clone()) {
                break name;
            }
        };
        let (path, line) = super::generated::presumed_place(file, written.keyword.start);
        if !file.code.line_directives.is_empty() {
            spec.moved.insert(name.clone(), (file.text.path.clone(), file.text.line(written.keyword.start)));
        }
        let assertion = Assertion { name, labels: written.labels.clone(), file: path, line, text: text(spec, written) };
        spec.assertions.push(assertion);
        spec.asserted.push(index);
    }
}

fn text(spec: &Spec, written: &Written) -> String {
    let source = spec.files[written.file].text.content();
    let is_covering = matches!(written.clause, Clause::Complete | Clause::Disjoint);
    let texts = written.texts.iter().filter(|_| !is_covering).map(|&id| &spec.fragments[id].tokens);
    Vec::from_iter(texts.map(|tokens| spell(&tokens[..tokens.len() - 1], source))).join(", ")
}
