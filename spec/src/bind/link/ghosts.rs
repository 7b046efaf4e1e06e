//! Which ghost variables are unknown in a build, because code that may change them cannot be run there.
//!
//! This goes by names. Ghost code that names an unknown variable makes all others that it names unknown too, which
//! also covers pointers: one gets its value in code that names both it and its target.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Spec;
use crate::read::written::{Anchor, Clause, Written};
use crate::syntax::tokens::Kind;

/// The words of a clause, and of the definitions and today's macros that it names, directly or not.
pub fn reachable_words<'a>(spec: &'a Spec, written: &'a Written) -> FxHashSet<&'a str> {
    reachable_from(spec, Some(written.file), words(spec, written).collect())
}

fn words<'a>(spec: &'a Spec, written: &'a Written) -> impl Iterator<Item = &'a str> {
    let tokens = written.fragments().flat_map(|id| &spec.fragments[id].tokens);
    tokens.filter(|token| token.kind == Kind::Word).map(|token| token.text.as_str())
}

fn reachable_from<'a>(spec: &'a Spec, file: Option<usize>, mut pending: Vec<&'a str>) -> FxHashSet<&'a str> {
    let mut seen = FxHashSet::default();
    while let Some(word) = pending.pop() {
        if !seen.insert(word) {
            continue;
        }
        let definitions = spec.today.definitions.get(word).into_iter().flatten();
        pending.extend(definitions.flat_map(|&clause| words(spec, &spec.written[clause])));
        if spec.today.macro_names.contains(word) {
            let files = spec.files.iter().enumerate().filter(|(index, _)| file.is_none_or(|file| file == *index));
            let own = files.flat_map(|(_, file)| &file.code.definitions).filter(|each| each.name == word);
            let macros = own.chain(spec.today.header_macros.get(word).into_iter().flatten());
            pending.extend(macros.flat_map(|each| &each.words).map(String::as_str));
        }
    }
    seen
}

/// Marks each clause that names an unknown ghost variable as unresolved. `reasons` has an entry for each clause.
pub fn spread_unresolved(spec: &Spec, reasons: &mut [Option<String>]) {
    let is_code = |written: &Written| written.clause == Clause::Ghost;
    let place = |written: &Written| {
        let text = &spec.files[written.file].text;
        format!("{}:{}", text.path.display(), text.line(written.keyword.start))
    };
    let mut pending: Vec<(FxHashSet<&str>, String)> = Vec::new();
    for (written, unresolved) in
        spec.written.iter().zip(&*reasons).filter(|(written, _)| is_code(written) && written.anchor != Anchor::File)
    {
        let why = |unresolved| format!("the ghost code at {} cannot be run: {unresolved}", place(written));
        pending.extend(unresolved.as_ref().map(|unresolved| (reachable_words(spec, written), why(unresolved))));
    }
    for unrun in &spec.today.unrun_ghosts {
        let words = reachable_from(spec, None, unrun.words.iter().map(String::as_str).collect());
        pending.push((words, format!("ghost code that may change it is not run: {}", unrun.why)));
    }
    if pending.is_empty() {
        return;
    }
    let is_ghost = |word: &&str| spec.today.ghosts.contains_key(*word);
    let mut code = FxHashMap::<&str, Vec<usize>>::default();
    let named = |written| reachable_words(spec, written).into_iter().filter(is_ghost).collect::<FxHashSet<&str>>();
    let named: Vec<_> = spec
        .written
        .iter()
        .map(|written| if written.clause == Clause::Definition { FxHashSet::default() } else { named(written) })
        .collect();
    for (clause, written) in spec.written.iter().enumerate().filter(|(_, written)| is_code(written)) {
        // A global declaration without pointers, such as `int a = 0, b = 0;`, makes no variable depend on another.
        let is_plain = written.anchor == Anchor::File
            && !written.fragments().any(|id| spec.fragments[id].tokens.iter().any(|token| token.is("*")));
        named[clause].iter().filter(|_| !is_plain).for_each(|name| code.entry(name).or_default().push(clause));
    }
    let mut unknown = FxHashMap::<&str, String>::default();
    while let Some((words, why)) = pending.pop() {
        for name in words.into_iter().filter(is_ghost) {
            unknown.entry(name).or_insert_with(|| why.clone());
            pending.extend(code.remove(name).into_iter().flatten().map(|clause| (named[clause].clone(), why.clone())));
        }
    }
    for (names, unresolved) in named.iter().zip(reasons) {
        if let Some(name) = names.iter().filter(|name| unknown.contains_key(*name)).min() {
            *unresolved = Some(format!("`{name}` is not known, as {}", unknown[name]));
        }
    }
}
