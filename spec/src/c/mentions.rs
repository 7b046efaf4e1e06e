//! The variables, members and elements that a piece of a statement names. This only chooses what a view shows.

use super::lexer::lex;
use super::{Kind, Token};

/// A name with the accesses that follow it, as far as they are plain: `p->items[i].size`.
#[derive(Clone, Debug, PartialEq)]
pub struct Mention {
    pub text: String,
    pub name: String,
    pub accesses: Vec<Access>,
    /// Whether it is assigned, initialised or stepped.
    pub is_written: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Access {
    Dereference,
    Member(String),
    Element(i64),
    /// By the value of a variable.
    ElementBy(String),
}

/// The distinct mentions in `code`, in order. Keywords, types and functions are among them: only a scope can tell.
pub fn mentions(code: &[u8]) -> Vec<Mention> {
    let tokens = lex(code).tokens;
    let snippet = Snippet { code, tokens: &tokens };
    let mut found = Vec::<Mention>::new();
    for mention in (0..tokens.len()).filter_map(|start| snippet.mention(start)) {
        match found.iter().position(|known| known.text == mention.text) {
            Some(known) => found[known].is_written |= mention.is_written,
            None if found.len() < MAX_MENTIONS => found.push(mention),
            None => break,
        }
    }
    found
}

const MAX_MENTIONS: usize = 32;

struct Snippet<'a> {
    code: &'a [u8],
    tokens: &'a [Token],
}

impl Snippet<'_> {
    /// Whether the tokens from `at` on are this operator.
    fn has(&self, at: usize, operator: &str) -> bool {
        self.tokens.get(at).is_some_and(|token| self.code[token.start as usize..].starts_with(operator.as_bytes()))
    }

    fn follows(&self, at: usize, operator: &str) -> bool {
        at.checked_sub(operator.len()).is_some_and(|start| self.has(start, operator))
    }

    fn word(&self, at: usize) -> Option<String> {
        self.tokens.get(at).filter(|token| token.kind == Kind::Word).map(|token| token.word(self.code))
    }

    fn mention(&self, start: usize) -> Option<Mention> {
        let name = self.word(start).filter(|_| !self.follows(start, ".") && !self.follows(start, "->"))?;
        let (mut accesses, mut text, mut end) = (Vec::new(), name.clone(), start + 1);
        while let Some((more, length)) = self.access(end) {
            text.extend(self.tokens[end..end + length].iter().map(|token| token.word(self.code)));
            accesses.extend(more);
            end += length;
        }
        let is_stepped = name != "return" && (self.has(end, "++") || self.has(end, "--"));
        let is_operand = |token: &Token| {
            token.is(b')') || token.is(b']') || token.is(b'*') || token.is(b',') || token.kind == Kind::Literal
        };
        // After a word, a star multiplies or declares.
        let is_dereferenced = self.follows(start, "*")
            && start.checked_sub(2).is_none_or(|before| {
                let before = &self.tokens[before];
                before.is_word(&["return"]) || !(before.kind == Kind::Word || is_operand(before))
            });
        let mut first = start;
        if is_dereferenced && !is_stepped && !self.has(end, "[") && !self.has(end, "(") {
            accesses.push(Access::Dereference);
            (text, first) = (format!("*{text}"), start - 1);
        }
        let assignments = ["+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="];
        let is_written = is_stepped
            || (self.has(end, "=") && !self.has(end, "=="))
            || assignments.iter().any(|operator| self.has(end, operator))
            || ["++", "--"].iter().any(|operator| self.follows(first, operator));
        Some(Mention { text, name, accesses, is_written })
    }

    /// The member or element access at `at`, and how many tokens it takes.
    fn access(&self, at: usize) -> Option<(Vec<Access>, usize)> {
        if self.has(at, ".") {
            return Some((vec![Access::Member(self.word(at + 1)?)], 2));
        }
        if self.has(at, "->") {
            return Some((vec![Access::Dereference, Access::Member(self.word(at + 2)?)], 3));
        }
        let index = self.tokens.get(at + 1).filter(|_| self.has(at, "[") && self.has(at + 2, "]"))?;
        let spelling = index.word(self.code);
        let access = match index.kind {
            Kind::Word => Access::ElementBy(spelling),
            // With a leading zero it is octal.
            _ => Access::Element(spelling.parse().ok().filter(|number: &i64| number.to_string() == spelling)?),
        };
        Some((vec![access], 3))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(code: &str) -> String {
        let mark = |mention: Mention| format!("{}{}", mention.text, if mention.is_written { "=" } else { "" });
        Vec::from_iter(mentions(code.as_bytes()).into_iter().map(mark)).join(" ")
    }

    #[test]
    fn plain_accesses_belong_to_their_name() {
        assert_eq!(named("p -> items[i].size += n[0];"), "p->items[i].size= i n[0]");
        assert_eq!(named("m = a[k++];"), "m= a k=");
        assert_eq!(named("if (x == a[010] && y <= 2)"), "if x a y");
    }

    #[test]
    fn a_star_dereferences_only_before_an_operand() {
        assert_eq!(named("*out = a * b;"), "*out= a b");
        assert_eq!(named("char *p = q, *r = *s++;"), "char p= q r= s=");
        assert_eq!(named("return ++*count;"), "return *count=");
    }
}
