//! A file's tokens, and as much of their grammar as it takes to tell where a change makes sense.

use std::ops::Range;

use rustc_hash::FxHashSet;

const OPERATORS: &str = "<<= >>= ... -> ++ -- << >> <= >= == != && || += -= *= /= %= &= |= ^= ##";
const STARTS_A_DECLARATION: &str = "void char short int long float double signed unsigned _Bool bool struct union enum \
    const volatile restrict static extern register auto typedef typeof __typeof__ _Atomic __int128 __attribute__";
const BEFORE_AN_OPERAND: &str = "return case sizeof else do goto";

pub struct SourceTokens<'a> {
    pub text: &'a [u8],
    pub tokens: Vec<Range<usize>>,
    /// For each bracket, the other of its pair.
    partners: Vec<Option<usize>>,
    typedefs: &'a FxHashSet<&'a str>,
}

pub fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|each| each == word)
}

impl<'a> SourceTokens<'a> {
    pub fn new(text: &'a [u8], part: Range<usize>, typedefs: &'a FxHashSet<&'a str>) -> Self {
        let mut tokens = Vec::<Range<usize>>::new();
        for span in retrocheck_spec::token_spans(&text[part.clone()]) {
            let span = part.start + span.start..part.start + span.end;
            match tokens.last_mut() {
                Some(last) if last.end == span.start && are_one_token(&text[last.clone()], &text[span.clone()]) => {
                    last.end = span.end
                }
                _ => tokens.push(span),
            }
        }
        let (mut partners, mut open) = (vec![None; tokens.len()], Vec::new());
        for (index, token) in tokens.iter().enumerate() {
            match text[token.clone()] {
                [b'(' | b'[' | b'{'] => open.push(index),
                [b')' | b']' | b'}'] => {
                    partners[index] = open.pop().inspect(|&start| partners[start] = Some(index));
                }
                _ => {}
            }
        }
        Self { text, tokens, partners, typedefs }
    }

    /// The tokens after the `#` of a directive, which is a single token here.
    pub fn inside(&self, directive: usize) -> Self {
        Self::new(self.text, self.tokens[directive].start + 1..self.tokens[directive].end, self.typedefs)
    }

    /// The text of a token, or nothing if the index is out of range.
    pub fn at(&self, index: usize) -> &'a str {
        self.tokens.get(index).and_then(|token| str::from_utf8(&self.text[token.clone()]).ok()).unwrap_or_default()
    }

    pub fn before(&self, index: usize) -> &'a str {
        self.at(index.wrapping_sub(1))
    }

    pub fn is_directive(&self, index: usize) -> bool {
        self.text[self.tokens[index].start] == b'#'
    }

    pub fn partner(&self, bracket: usize) -> Option<usize> {
        *self.partners.get(bracket)?
    }

    /// The closing bracket, if a `(` follows this token.
    pub fn end_of_brackets(&self, word: usize) -> Option<usize> {
        self.partner(word + 1).filter(|_| self.at(word + 1) == "(")
    }

    pub fn is_type(&self, index: usize) -> bool {
        let (word, before) = (self.at(index), self.before(index));
        let is_typedef = self.typedefs.contains(word) && !is_among(before, ". ->");
        is_typedef || is_among(word, STARTS_A_DECLARATION) || is_among(before, "struct union enum")
    }

    /// Whether an operator here has a left operand.
    pub fn is_infix(&self, index: usize) -> bool {
        match self.before(index) {
            "]" | "++" | "--" => true,
            directive if directive.starts_with('#') => false,
            ")" => {
                let head = self.partner(index - 1).map_or("", |open| self.before(open));
                let is_cast = head != "sizeof" && self.partner(index - 1).is_some_and(|open| self.is_type(open + 1));
                !is_cast && !is_among(head, "if while for switch")
            }
            word => {
                let is_operand = word.ends_with(|c: char| c.is_alphanumeric() || "_'\"".contains(c)) || is_number(word);
                is_operand && !self.is_type(index - 1) && !is_among(word, BEFORE_AN_OPERAND)
            }
        }
    }

    /// The tokens from `start` up to the next `;`, without what is in brackets. `None` if a block or a label comes
    /// first.
    pub fn outer_tokens(&self, start: usize) -> Option<Vec<usize>> {
        let (mut outer, mut index) = (Vec::new(), start);
        loop {
            outer.push(index);
            match self.at(index) {
                ";" => return Some(outer),
                "" | "{" | "}" | ")" | "]" => return None,
                ":" if index == start + 1 => return None,
                "(" | "[" => index = self.partner(index)? + 1,
                _ => index += 1,
            }
        }
    }
}

pub fn is_number(word: &str) -> bool {
    word.strip_prefix('.').unwrap_or(word).starts_with(|c: char| c.is_ascii_digit())
}

/// Whether two adjacent pieces from the lexer are one token of C, as in `+=` and `1e-5`.
fn are_one_token(first: &[u8], next: &[u8]) -> bool {
    let [first, next] = [first, next].map(String::from_utf8_lossy);
    let has_open_exponent = is_number(&first) && first.ends_with(['e', 'E', 'p', 'P']) && is_among(&next, "+ -");
    let awaits_digits = first == "." || (is_number(&first) && first.ends_with(['+', '-']));
    has_open_exponent || (awaits_digits && is_number(&next)) || is_among(&format!("{first}{next}"), OPERATORS)
}
