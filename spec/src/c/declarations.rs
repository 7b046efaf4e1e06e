//! What the tokens of one declaration declare. No typedef or macro is known here, so this goes by form.

use super::outline::{TYPES, looks_like_macro};
use super::{Kind, Token, Tokens, closing};

/// Words of a declaration that do not name its type.
#[rustfmt::skip]
const MODIFIERS: &[&str] = &[
    "const", "volatile", "restrict", "__restrict", "static", "extern", "register", "auto", "typedef", "inline",
    "__inline", "__inline__", "_Noreturn", "_Thread_local", "thread_local", "__thread", "constexpr", "_Atomic",
];
const MORE_TYPES: &[&str] = &["_Bool", "bool", "_Complex", "__int128", "__auto_type"];
/// Words that form a type together with a bracketed operand.
const TYPE_OPERATORS: &[&str] = &["typeof", "__typeof", "__typeof__", "typeof_unqual", "_Atomic", "_BitInt"];
const ATTRIBUTES: &[&str] = &["__attribute__", "__attribute", "__declspec", "_Alignas", "alignas", "asm", "__asm__"];
const TAGS: &[&str] = &["struct", "union", "enum"];
pub const STATEMENTS: &[&str] =
    &["if", "else", "for", "while", "do", "switch", "case", "default", "break", "continue", "goto", "return"];

pub fn is_keyword(token: &Token) -> bool {
    static KEYWORDS: std::sync::LazyLock<rustc_hash::FxHashSet<u64>> = std::sync::LazyLock::new(|| {
        let lists = [MODIFIERS, TYPES, MORE_TYPES, TYPE_OPERATORS, ATTRIBUTES, TAGS, STATEMENTS, &["sizeof"]];
        lists.concat().into_iter().map(super::hash).collect()
    });
    KEYWORDS.contains(&token.hash)
}

pub struct Declaration {
    pub specifiers: Tokens,
    pub declarators: Vec<Declarator>,
    /// From `struct`, `union` or `enum` to the closing brace, if it defines one.
    pub tagged: Option<Tagged>,
}

pub struct Declarator {
    /// The declarator's tokens, including its initialiser.
    pub tokens: Tokens,
    pub name: usize,
    pub is_function: bool,
}

pub struct Tagged {
    pub is_enum: bool,
    pub tag: Option<usize>,
    /// The tokens between the braces.
    pub body: Tokens,
}

impl Declaration {
    /// Parses the statement in `range`, which excludes the `;`. `None` if it is no declaration.
    pub fn parse(text: &[u8], tokens: &[Token], range: Tokens) -> Option<Self> {
        let tokens = &tokens[..range.end];
        let (end, tagged) = specifiers(text, tokens, range.start)?;
        let declarator = |part: Tokens| {
            let name = declared_name(&tokens[..part.end], part.start)?;
            Some(Declarator { is_function: name + 1 < part.end && tokens[name + 1].is(b'('), name, tokens: part })
        };
        let declarators = split(tokens, end..range.end, b',').into_iter().filter_map(declarator).collect();
        Some(Self { specifiers: range.start..end, declarators, tagged })
    }

    /// Whether one of these words is a specifier of its own, and not of a member.
    pub fn has(&self, tokens: &[Token], words: &[&str]) -> bool {
        let is_inner = |index: &usize| self.tagged.as_ref().is_some_and(|tagged| tagged.body.contains(index));
        self.specifiers.clone().filter(|index| !is_inner(index)).any(|index| tokens[index].is_word(words))
    }

    /// The tokens of each enumerator that it defines, including any value.
    pub fn enumerators(&self, tokens: &[Token]) -> Vec<Tokens> {
        let body = self.tagged.iter().filter(|tagged| tagged.is_enum).map(|tagged| tagged.body.clone());
        body.flat_map(|body| split(tokens, body, b',')).filter(|part| tokens[part.start].kind == Kind::Word).collect()
    }

    /// The declarations between the braces of its struct or union.
    pub fn members(&self, text: &[u8], tokens: &[Token]) -> Vec<Self> {
        let body = self.tagged.iter().filter(|tagged| !tagged.is_enum).map(|tagged| tagged.body.clone());
        body.flat_map(|body| split(tokens, body, b';')).filter_map(|part| Self::parse(text, tokens, part)).collect()
    }
}

/// The parts between separators that are outside all brackets. None is empty, or starts with a directive.
pub fn split(tokens: &[Token], range: Tokens, separator: u8) -> Vec<Tokens> {
    let (mut parts, mut start, mut depth) = (Vec::new(), range.start, 0);
    for index in range.clone() {
        depth += tokens[index].nesting();
        if (depth == 0 && tokens[index].is(separator)) || (index == start && tokens[index].is_directive()) {
            parts.extend((start < index).then_some(start..index));
            start = index + 1;
        }
    }
    parts.extend((start < range.end).then_some(start..range.end));
    parts
}

/// The index past an attribute that starts at `at`.
fn past_attribute(tokens: &[Token], at: usize) -> Option<usize> {
    match tokens.get(at..)? {
        [first, second, ..] if first.is(b'[') && second.is(b'[') => Some(closing(tokens, at)? + 1),
        [first, second, ..] if second.is(b'(') && first.is_word(ATTRIBUTES) => Some(closing(tokens, at + 1)? + 1),
        [first, ..] if first.is_word(&["__extension__"]) => Some(at + 1),
        _ => None,
    }
}

/// Where the first declarator starts.
fn specifiers(text: &[u8], tokens: &[Token], mut at: usize) -> Option<(usize, Option<Tagged>)> {
    let (mut has_type, mut has_modifier, mut tagged) = (false, false, None);
    let is = |index: usize, punctuation| tokens.get(index).is_some_and(|token| token.is(punctuation));
    let is_word = |index: usize| tokens.get(index).is_some_and(|token| token.kind == Kind::Word);
    let is_macro = |index: usize| is_word(index) && looks_like_macro(&tokens[index].word(text));
    loop {
        if let Some(end) = past_attribute(tokens, at) {
            at = end;
            continue;
        }
        let Some(token) = tokens.get(at).filter(|token| token.kind == Kind::Word) else { break };
        at = if is(at + 1, b'(') && token.is_word(TYPE_OPERATORS) {
            closing(tokens, at + 1)? + 1
        } else if token.is_word(MODIFIERS) {
            (at, has_modifier) = (at + 1, true);
            continue;
        } else if token.is_word(TAGS) {
            let mut next = std::iter::successors(Some(at + 1), |&at| past_attribute(tokens, at)).last()?;
            let tag = is_word(next).then_some(next);
            next += usize::from(tag.is_some());
            let is_enum = token.is_word(&["enum"]);
            if is_enum && is(next, b':') {
                next = (next + 1..).find(|&index| !is_word(index))?;
            }
            if is(next, b'{') {
                let close = closing(tokens, next)?;
                (tagged, next) = (Some(Tagged { is_enum, tag, body: next + 1..close }), close + 1);
            }
            next
        } else if token.is_word(TYPES) || token.is_word(MORE_TYPES) {
            at + 1
        } else if is_keyword(token) {
            return None;
        } else if is(at + 1, b'(') {
            let after = closing(tokens, at + 1)? + 1;
            let has_pointer_declarator = is(at + 2, b'*') && (is(after, b'(') || is(after, b'['));
            let name = (after..).find(|&index| !is(index, b'*'))?;
            match () {
                () if has_pointer_declarator && !has_type => at + 1,
                // As in `VECTOR(int) items` or `int ALIGNED(8) size`.
                () if is_word(name) && (!has_type || (is_macro(at) && !is_macro(name))) => after,
                () => break,
            }
        } else if is(at + 1, b'*') && !is(at + 2, b'=') {
            at + 1
        } else if is_word(at + 1) {
            // As in `int size UNUSED`.
            if has_type && (past_attribute(tokens, at + 1).is_some() || (is_macro(at + 1) && !is_macro(at))) {
                break;
            }
            at + 1
        } else {
            break;
        };
        has_type = true;
    }
    (has_type || has_modifier).then_some((at, tagged))
}

fn declared_name(tokens: &[Token], mut at: usize) -> Option<usize> {
    loop {
        let token = tokens.get(at)?;
        at = match past_attribute(tokens, at) {
            Some(end) => end,
            None if token.is(b'*') || token.is(b'(') || token.is_word(MODIFIERS) => at + 1,
            None => return (token.kind == Kind::Word && !is_keyword(token)).then_some(at),
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::c::CFile;

    fn names(text: &str) -> String {
        let tokens = CFile::new(text.as_bytes()).tokens;
        let declarators = Declaration::parse(text.as_bytes(), &tokens, 0..tokens.len()).map(|it| it.declarators);
        Vec::from_iter(declarators.iter().flatten().map(|it| tokens[it.name].word(text.as_bytes()))).join(" ")
    }

    #[test]
    fn names_are_found_behind_any_specifiers() {
        let declarations = "__typeof__(k) n = 1; _Alignas(8) T n; [[maybe_unused]] int (n); VECTOR(int) *n = f(a, b); \
            T (*n)[3]; int n UNUSED; __attribute__((cleanup(f))) char *const n; struct s { int m; } n; auto n = m; \
            _Atomic(T) n; enum e : long { m } n; int (*n)(int m); const T n";
        for text in declarations.replace("m; }", "m }").split(';') {
            assert_eq!(names(text), "n", "{text}");
        }
        assert_eq!(names("unsigned long a[2] = {b, c}, *d, e(int f, int g)"), "a d e");
    }

    #[test]
    fn other_statements_declare_nothing() {
        for text in ["n = m", "n *= m", "f(*n)", "return n", "f(n)", "n++", "*n = 1", "sizeof n", "goto n", "n[m] = 1"]
        {
            assert_eq!(names(text), "", "{text}");
        }
    }
}
