//! Which of a file's own functions some of its code may lead to, by calls, macros and tables.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::bind::lineage::is_member;
use crate::c::scopes::{Names, Scopes};
use crate::c::{self, Function, file_scope};
use crate::read::{AnnotatedFile, TodaysSources};

/// The keys of `entries`, and of the functions that they or the initial values of `variables` lead to. A call of an
/// external function leaves the unit, and is not followed.
pub fn reached(
    today: &TodaysSources,
    file: &AnnotatedFile,
    entries: Vec<&Function>,
    variables: FxHashSet<u64>,
) -> FxHashSet<u64> {
    let code = &file.code;
    let mut leads = FxHashMap::<u64, Vec<u64>>::default();
    let mut pending = Vec::new();
    for declaration in file_scope::declarations(file.text.content().as_bytes(), code) {
        for declarator in declaration.declarators.iter().filter(|it| !it.is_function) {
            let name = code.tokens[declarator.name].hash;
            let words = code.tokens[declarator.name + 1..declarator.tokens.end].iter().map(|it| it.hash);
            if declaration.has(&code.tokens, &["static"]) {
                leads.entry(name).or_default().extend(words);
            } else if variables.contains(&name) {
                pending.extend(words);
            }
        }
    }
    for definition in today.header_macros.values().flatten().chain(&code.definitions) {
        leads.entry(c::hash(&definition.name)).or_default().extend(definition.words.iter().map(|it| c::hash(it)));
    }
    let is_own = |it: &&Function| {
        code.specifiers(it.head.start).iter().any(|word| word.is_word(&["static", "inline", "__inline", "__inline__"]))
    };
    pending.extend(entries.iter().flat_map(|entry| outer_names(file, entry)));
    let mut named = FxHashSet::default();
    while let Some(name) = pending.pop() {
        if named.insert(name) {
            pending.extend(leads.get(&name).into_iter().flatten());
            let functions = code.functions.iter().filter(|it| it.key == name).filter(is_own);
            pending.extend(functions.flat_map(|function| outer_names(file, function)));
        }
    }
    named.extend(entries.iter().map(|entry| entry.key));
    named
}

/// The words of a function's body, less its members and the variables that it certainly declares.
fn outer_names(file: &AnnotatedFile, function: &Function) -> Vec<u64> {
    let (tokens, text) = (&file.code.tokens, file.text.content().as_bytes());
    let scopes = Scopes::new(text, &file.code, function, Names::PLAIN);
    let is_local = |at: usize| scopes.visible(tokens[at].hash, at).any(|it| scopes.variables[it].conditions == 0);
    function.body.clone().filter(|&at| !is_member(tokens, at) && !is_local(at)).map(|at| tokens[at].hash).collect()
}
