//! A rough expansion of macros, good enough to see what a statement declares. Today's macros never go to clang.

use super::declarations::split;
use super::lexer::lex;
use super::{Kind, Token, closing};

/// All that follows a macro's name in its `#define`.
pub type Lookup<'a, 'text> = &'a dyn Fn(&str) -> Option<&'text str>;

/// Past either of these limits, the rest of the text is left unexpanded.
const MAX_DEPTH: usize = 16;
const MAX_BYTES: usize = 1 << 16;

pub fn expand(text: &[u8], macros: Lookup) -> String {
    let mut expander = Expander { macros, active: Vec::new(), budget: MAX_BYTES };
    expander.expand(text)
}

struct Expander<'a, 'text> {
    macros: Lookup<'a, 'text>,
    /// A macro is not expanded inside itself.
    active: Vec<String>,
    budget: usize,
}

impl<'text> Expander<'_, 'text> {
    /// A macro that is another name for one with parameters takes the arguments that follow it.
    fn definition(&self, name: &str) -> Option<&'text str> {
        let own = (self.macros)(name)?;
        let aliased = std::iter::successors(Some(own), |text| (self.macros)(text.trim()));
        Some(aliased.take(MAX_DEPTH).find(|text| text.starts_with('(')).unwrap_or(own))
    }

    fn expand(&mut self, text: &[u8]) -> String {
        let tokens = lex(text).tokens;
        let spell = |first: usize, last: usize| &text[tokens[first].start as usize..tokens[last].end as usize];
        let (mut expanded, mut at) = (String::new(), 0);
        while let Some(token) = tokens.get(at) {
            let word = token.word(text);
            let may_expand = token.kind == Kind::Word && self.active.len() < MAX_DEPTH && self.budget > 0;
            let definition = (may_expand && !self.active.contains(&word)).then(|| self.definition(&word)).flatten();
            let replaced = definition.and_then(|definition| {
                let Some(rest) = definition.strip_prefix('(') else { return Some((replace(definition, &[]), at)) };
                let (parameters, body) = rest.split_once(')')?;
                let close = closing(&tokens, at + 1).filter(|_| tokens[at + 1].is(b'('))?;
                let arguments = split(&tokens, at + 2..close, b',');
                let bind = |(parameter, argument): (&'_ str, &std::ops::Range<usize>)| {
                    let (name, last) = match parameter.trim().strip_suffix("...") {
                        Some("") => ("__VA_ARGS__", close - 1),
                        Some(name) => (name.trim(), close - 1),
                        None => (parameter.trim(), argument.end - 1),
                    };
                    (name.to_owned(), String::from_utf8_lossy(spell(argument.start, last)).into_owned())
                };
                Some((replace(body, &Vec::from_iter(parameters.split(',').zip(&arguments).map(bind))), close))
            });
            match replaced {
                Some((replacement, last)) => {
                    self.budget = self.budget.saturating_sub(replacement.len() + 1);
                    self.active.push(word);
                    expanded += &self.expand(replacement.as_bytes());
                    self.active.pop();
                    at = last;
                }
                None if token.is_directive() => {}
                None => expanded += &word,
            }
            expanded.extend((!is_joined_to_next(&tokens, at)).then_some(' '));
            at += 1;
        }
        expanded
    }
}

/// Whether a token and the next form one operator, as the two tokens of `++` do.
fn is_joined_to_next(tokens: &[Token], at: usize) -> bool {
    let is_symbol = |token: &Token| matches!(token.kind, Kind::Punctuation(_));
    matches!(&tokens[at..], [first, second, ..] if is_symbol(first) && is_symbol(second) && first.end == second.start)
}

/// The body with arguments for its parameters, and `##` applied.
fn replace(body: &str, arguments: &[(String, String)]) -> String {
    // A `#` at the start of a line would be a directive.
    let body = format!("; {body}");
    let tokens = lex(body.as_bytes()).tokens;
    let mut replaced = String::new();
    for (index, token) in tokens.iter().enumerate().skip(1).filter(|(_, token)| !token.is(b'#')) {
        let is_pasted = index > 2 && tokens[index - 1].is(b'#') && tokens[index - 2].is(b'#');
        replaced.extend((!is_pasted && !is_joined_to_next(&tokens, index - 1)).then_some(' '));
        let word = token.word(body.as_bytes());
        match arguments.iter().find(|(name, _)| *name == word) {
            Some(_) if !is_pasted && tokens[index - 1].is(b'#') => replaced += "\"\"",
            Some((_, argument)) => replaced += argument,
            None => replaced += &word,
        }
        if replaced.len() > MAX_BYTES {
            break;
        }
    }
    replaced
}

#[cfg(test)]
mod tests {
    #[test]
    fn arguments_are_substituted_and_pasted() {
        let macros = |name: &str| match name {
            "COUNTER" => Some("(x, ...) TYPE x##_count = f(#x, __VA_ARGS__)"),
            "TYPE" => Some(" long TYPE"),
            _ => None,
        };
        let expanded = super::expand(b"COUNTER(n, 1, (2, 3));", &macros).replace(' ', "");
        assert_eq!(expanded, "longTYPEn_count=f(\"\",1,(2,3));");
    }
}
