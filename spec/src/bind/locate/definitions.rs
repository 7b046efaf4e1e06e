//! What the text of a file or a function defines each name as.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use crate::c::declarations::{Declaration, is_keyword};
use crate::c::scopes::{Names, Scopes};
use crate::c::{self, CFile, Function, Kind, Token, file_scope};

#[derive(Clone)]
pub struct Definition {
    /// Equal for definitions with the same meaning.
    pub fingerprint: u64,
    /// The names that it is written in terms of.
    pub words: Vec<String>,
}

/// By name. A tag's is `struct NAME`, whatever its keyword.
pub type Definitions = FxHashMap<String, Vec<Definition>>;

/// The definitions of a file: its file-scope declarations and its functions.
pub struct FileDefinitions<'a> {
    text: &'a [u8],
    code: &'a CFile,
    declared: OnceCell<Definitions>,
}

impl<'a> FileDefinitions<'a> {
    pub fn new(text: &'a [u8], code: &'a CFile) -> Self {
        Self { text, code, declared: OnceCell::new() }
    }

    pub fn get(&self, name: &str) -> Vec<Definition> {
        let (text, code, key) = (self.text, self.code, c::hash(name));
        let declared = self.declared.get_or_init(|| {
            let mut all = Definitions::default();
            file_scope::declarations(text, code).iter().for_each(|it| add(&mut all, text, &code.tokens, it));
            all
        });
        let functions = code.functions.iter().filter(|function| function.key == key).map(|function| {
            let variables = scopes(text, code, function).variables;
            let mut words = words(text, &code.tokens[function.body.clone()]);
            words.retain(|word| variables.iter().all(|variable| variable.name != *word));
            Definition { fingerprint: function.fingerprint, words }
        });
        declared.get(name).into_iter().flatten().cloned().chain(functions).collect()
    }
}

/// The key of what a word names, after the token `before`. `None` for a member.
pub fn named(before: Option<&str>, word: &str) -> Option<String> {
    match before {
        Some("." | "->") => None,
        Some("struct" | "union" | "enum") => Some(format!("struct {word}")),
        _ => Some(word.to_owned()),
    }
}

pub fn words(text: &[u8], tokens: &[Token]) -> Vec<String> {
    let before = |index: usize| match &tokens[..index] {
        [.., dash, last] if dash.is(b'-') && last.is(b'>') => Some("->".to_owned()),
        earlier => earlier.last().map(|token| token.word(text)),
    };
    let names = tokens.iter().enumerate().filter(|(_, token)| token.kind == Kind::Word && !is_keyword(token));
    names.filter_map(|(index, token)| named(before(index).as_deref(), &token.word(text))).collect()
}

fn scopes(text: &[u8], code: &CFile, function: &Function) -> Scopes {
    Scopes::new(text, code, function, Names::PLAIN)
}

/// The constants, types and statics that a function defines. Its other variables are listed only to hide outer names.
pub fn of_function(text: &[u8], code: &CFile, function: &Function) -> Definitions {
    let (scopes, tokens, mut definitions) = (scopes(text, code, function), &code.tokens, Definitions::default());
    let is_variable =
        |token: &Token| token.kind == Kind::Word && !is_keyword(token) && !c::looks_like_macro(&token.word(text));
    for declaration in &scopes.declarations {
        let is_computed =
            declaration.declarators.iter().any(|it| tokens[it.name + 1..it.tokens.end].iter().any(is_variable));
        let is_constant = declaration.has(tokens, &["const", "constexpr"]) && !is_computed;
        if is_constant || declaration.tagged.is_some() || declaration.has(tokens, &["static", "typedef"]) {
            add(&mut definitions, text, tokens, declaration);
        }
    }
    scopes.variables.into_iter().for_each(|variable| {
        _ = definitions.entry(variable.name).or_insert_with(|| vec![Definition { fingerprint: 0, words: Vec::new() }])
    });
    definitions
}

fn add(definitions: &mut Definitions, text: &[u8], tokens: &[Token], declaration: &Declaration) {
    let mut define = |name: String, fingerprint: u64, parts: &[Token]| {
        definitions.entry(name).or_default().push(Definition { fingerprint, words: words(text, parts) })
    };
    // An enumerator without a value counts on from the last that has one.
    let (mut base, mut offset): (&[Token], i64) = (&[], -1);
    for enumerator in declaration.enumerators(tokens) {
        let value = tokens[enumerator.clone()].splitn(2, |token| token.is(b'=')).nth(1);
        (base, offset) = match value {
            Some([only]) if let Ok(number) = only.word(text).parse::<i32>() => (&[][..], number.into()),
            Some(value) => (value, 0),
            None => (base, offset + 1),
        };
        define(tokens[enumerator.start].word(text), c::combine([c::fingerprint(base), offset as u64]), base);
    }
    if let Some((tagged, tag)) = declaration.tagged.as_ref().and_then(|tagged| Some((tagged, tagged.tag?))) {
        let body = &tokens[tagged.body.clone()];
        // The members' own names are not what the type is written in terms of.
        let members = Vec::from_iter(
            declaration.members(text, tokens).into_iter().flat_map(|it| it.declarators).map(|it| it.name),
        );
        let others = Vec::from_iter(tagged.body.clone().filter(|it| !members.contains(it)).map(|it| tokens[it]));
        define(format!("struct {}", tokens[tag].word(text)), c::fingerprint(body), &others);
    }
    let is_type = declaration.has(tokens, &["typedef"]);
    let specifiers = Vec::from_iter(
        tokens[declaration.specifiers.clone()].iter().filter(|it| !it.is_word(&["static", "extern"])).copied(),
    );
    for declarator in declaration.declarators.iter().filter(|it| is_type || !it.is_function) {
        let own = &tokens[declarator.tokens.clone()];
        if declaration.has(tokens, &["extern"]) && !own.iter().any(|token| token.is(b'=')) {
            continue;
        }
        // A variable does not change with each member that its struct gains.
        let is_of_record = !is_type && specifiers.iter().any(|token| token.is_word(&["struct", "union"]));
        let parts = [if is_of_record { &[] } else { &specifiers[..] }, own].concat();
        define(tokens[declarator.name].word(text), c::fingerprint(&parts), if is_type { &parts } else { own });
    }
}
