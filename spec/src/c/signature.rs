//! What the text of a function's declaration says of its parameters.

use super::outline::{TYPES, looks_like_macro};
use super::{CFile, Kind, Token, closing, combine};

const QUALIFIERS: &[&str] = &["const", "volatile", "restrict", "__restrict", "register", "struct", "union", "enum"];

/// The tokens of each parameter of the function whose name is token `name`. `(void)` has none, and `...` is none.
pub fn parameters(tokens: &[Token], name: usize) -> Vec<&[Token]> {
    let open = name + 1 + usize::from(tokens.get(name + 1).is_some_and(|token| token.is(b')')));
    let Some(close) = closing(tokens, open).filter(|_| tokens[open].is(b'(')) else { return Vec::new() };
    let mut depth = 0;
    let parts = tokens[open + 1..close].split(|token| {
        depth += token.nesting();
        depth == 0 && token.is(b',')
    });
    let is_parameter = |part: &&[Token]| match part {
        [] => false,
        [only] => !only.is_word(&["void"]),
        [first, ..] => !first.is(b'.'),
    };
    parts.filter(is_parameter).collect()
}

/// Equal for functions whose result and parameters have types that are spelt alike. `name` is the token of its name.
pub fn types(text: &[u8], code: &CFile, name: usize) -> u64 {
    let is_of_type = |token: &&Token| !token.is_word(&["static", "extern", "inline", "const", "register"]);
    let print = |tokens: &[Token], name: Option<&Token>| {
        let unnamed = tokens.iter().filter(|token| name.is_none_or(|name| name.start != token.start));
        combine(unnamed.filter(is_of_type).map(|token| token.hash))
    };
    let parameters = parameters(&code.tokens, name).into_iter().map(|it| print(it, parameter_name(it, text)));
    combine(parameters.chain([print(code.specifiers(name), None)]))
}

/// The name that a parameter's tokens declare, if any.
pub fn parameter_name<'a>(parameter: &'a [Token], text: &[u8]) -> Option<&'a Token> {
    let is_word = |token: &&Token| token.kind == Kind::Word && !token.is_word(QUALIFIERS);
    let bracket = parameter.iter().position(|token| token.nesting() > 0).unwrap_or(parameter.len());
    if let [open, star, rest @ ..] = &parameter[bracket..]
        && open.is(b'(')
        && star.is(b'*')
    {
        return rest.iter().take_while(|token| token.nesting() == 0).find(is_word);
    }
    let mut words: Vec<&Token> = parameter[..bracket].iter().filter(is_word).collect();
    // As in `int x UNUSED`.
    while let [_, .., before, last] = words[..]
        && !before.is_word(TYPES)
        && (last.is_word(&["__attribute__"]) || looks_like_macro(&last.word(text)))
    {
        words.pop();
    }
    words.last().copied().filter(|last| words.len() > 1 && !last.is_word(TYPES))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::c::CFile;

    #[test]
    fn names_are_told_from_types() {
        let text = b"f(const size_t, struct s *const p, int (*g)(int a, int b), unsigned long, char v[][N], \
            T x UNUSED, unsigned int N, ...);";
        let tokens = CFile::new(text).tokens;
        let names = parameters(&tokens, 0).into_iter().map(|each| parameter_name(each, text));
        let names: Vec<String> = names.map(|name| name.map_or("-".into(), |name| name.word(text))).collect();
        assert_eq!(names, ["-", "p", "g", "-", "v", "x", "N"]);
    }
}
