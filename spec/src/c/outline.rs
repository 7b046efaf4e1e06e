//! Finds a file's function definitions by their braces, with no macro expanded and every branch of `#if` kept.

use rustc_hash::FxHashMap;

use super::{Directive, Kind, Token, Tokens, closing, combine, fingerprint, follow_condition};

#[derive(Clone, Debug)]
pub struct Function {
    /// For `TEST(list, grows) { ... }` or `YY_DECL { ... }`, the macro's name.
    pub name: String,
    /// What tells it from the file's other functions: the name, with the arguments if it looks like a macro.
    pub key: u64,
    /// From the name to the opening brace.
    pub head: Tokens,
    /// Braces included.
    pub body: Tokens,
    /// Equal for functions under the same branches of `#if`.
    pub conditions: u64,
    /// Equal for functions with the same head and body.
    pub fingerprint: u64,
}

impl Function {
    pub fn tokens(&self) -> Tokens {
        self.head.start..self.body.end
    }
}

/// Words whose brackets hold no declarator.
const OPERATORS: &[&str] =
    &["__attribute__", "__declspec", "asm", "__asm__", "typeof", "__typeof__", "_Atomic", "_Alignas", "_Pragma"];
pub const TYPES: &[&str] = &["void", "char", "short", "int", "long", "float", "double", "signed", "unsigned", "const"];

pub fn functions(text: &[u8], tokens: &[Token]) -> Vec<Function> {
    let mut outline = Outline { text, tokens, ..Outline::default() };
    for (index, token) in tokens.iter().enumerate() {
        follow_condition(&mut outline.conditions, token);
        match token.kind {
            Kind::Directive(directive) => outline.directive(directive, index),
            Kind::Punctuation(b'{') => outline.open(index),
            Kind::Punctuation(b'}') => outline.close(index),
            Kind::Punctuation(b';') if outline.depth == 0 => {
                outline.earlier_declarations.push(outline.declaration);
                outline.declaration = index + 1;
            }
            _ => {}
        }
    }
    if let Some(last) = outline.functions.last_mut().filter(|_| outline.in_function) {
        last.body.end = tokens.len();
    }
    tell_namesakes_apart(tokens, &mut outline.functions);
    outline.functions.iter_mut().for_each(|function| function.fingerprint = fingerprint(&tokens[function.tokens()]));
    outline.functions
}

/// A name that heads two functions outside any `#if` is a macro, whatever it looks like.
fn tell_namesakes_apart(tokens: &[Token], functions: &mut [Function]) {
    let mut counts = FxHashMap::<_, usize>::default();
    functions.iter().for_each(|function| *counts.entry((function.key, function.conditions)).or_default() += 1);
    for function in functions.iter_mut().filter(|it| counts[&(it.key, it.conditions)] > 1 && it.conditions == 0) {
        function.key = fingerprint(&tokens[function.head.clone()]);
    }
}

#[derive(Default)]
struct Outline<'a> {
    text: &'a [u8],
    tokens: &'a [Token],
    functions: Vec<Function>,
    depth: usize,
    /// Whether the last of `functions` is still open.
    in_function: bool,
    /// Where the present declaration starts.
    declaration: usize,
    /// The starts of those since the last brace, for parameters in the style of K&R.
    earlier_declarations: Vec<usize>,
    conditions: Vec<u64>,
    branches: Vec<Branch>,
}

/// The state at an `#if`. Each of its branches starts from there, since each may open or close the same brace.
#[derive(Clone, Copy)]
struct Branch {
    depth: usize,
    in_function: bool,
    functions: usize,
    is_dead: bool,
}

impl Outline<'_> {
    fn directive(&mut self, directive: Directive, index: usize) {
        match directive {
            Directive::If | Directive::IfZero => self.branches.push(Branch {
                depth: self.depth,
                in_function: self.in_function,
                functions: self.functions.len(),
                is_dead: directive == Directive::IfZero,
            }),
            Directive::Else => {
                if let Some(branch) = self.branches.pop() {
                    self.rewind(branch, index);
                    self.branches.push(Branch { is_dead: false, ..branch });
                }
            }
            Directive::EndIf => {
                if let Some(branch) = self.branches.pop().filter(|branch| branch.is_dead) {
                    self.rewind(branch, index);
                }
            }
            Directive::Include | Directive::Other => {}
        }
    }

    fn rewind(&mut self, branch: Branch, index: usize) {
        self.depth = branch.depth;
        if branch.in_function {
            self.functions.truncate(branch.functions);
            self.in_function = true;
        } else if branch.is_dead {
            self.end_function(index);
        }
    }

    fn open(&mut self, index: usize) {
        if self.depth == 0 && !self.in_function {
            let before = &self.tokens[self.declaration.min(index)..index];
            let is_linkage =
                matches!(before, [.., keyword, it] if keyword.is_word(&["extern"]) && it.kind == Kind::Literal);
            let is_namespace = before.iter().rev().take(2).any(|token| token.is_word(&["namespace"]));
            if is_linkage || is_namespace {
                self.declaration = index + 1;
                return;
            }
            if let Some(name) = self.name(index) {
                let token = &self.tokens[name];
                let word = token.word(self.text);
                let arguments = closing(&self.tokens[..index], name + 1).filter(|_| looks_like_macro(&word));
                self.functions.push(Function {
                    key: arguments.map_or(token.hash, |end| fingerprint(&self.tokens[name..end])),
                    name: word,
                    head: name..index,
                    body: index..index + 1,
                    conditions: combine(self.conditions.iter().rev().take(16).copied()),
                    fingerprint: 0,
                });
                self.in_function = true;
            }
        }
        self.depth += 1;
    }

    fn close(&mut self, index: usize) {
        self.depth = self.depth.saturating_sub(1);
        if self.depth == 0 {
            self.end_function(index + 1);
        }
    }

    fn end_function(&mut self, end: usize) {
        if let Some(last) = self.functions.last_mut().filter(|_| self.in_function) {
            last.body.end = end;
        }
        self.in_function = false;
        self.declaration = end;
        self.earlier_declarations.clear();
    }

    /// The name of the function whose body opens at `brace`, if it is one.
    fn name(&mut self, brace: usize) -> Option<usize> {
        let start = std::mem::replace(&mut self.declaration, brace);
        if self.tokens[start..brace].iter().all(Token::is_directive) {
            return self.name_before_old_style_parameters(start);
        }
        function_name(self.text, &self.tokens[..brace], start).or_else(|| self.macro_head(start, brace))
    }

    /// The last word before the brace, where that is no type's or initialiser's.
    fn macro_head(&self, start: usize, brace: usize) -> Option<usize> {
        let name = (start..brace).rfind(|&index| !self.tokens[index].is_directive())?;
        let is_other =
            |token: &Token| token.is(b'=') || token.is_word(&["struct", "union", "enum", "class", "typedef"]);
        if self.tokens[name].kind != Kind::Word || self.tokens[start..brace].iter().any(is_other) {
            return None;
        }
        // `PACKED_STRUCT header { ... };` ends as a declaration does.
        let after = closing(self.tokens, brace).map_or(&[][..], |close| &self.tokens[close + 1..]);
        let is_declaration = after.iter().take(2).any(|token| token.is(b';'));
        (!is_declaration || looks_like_macro(&self.tokens[name].word(self.text))).then_some(name)
    }

    /// In `int f(a, b) int a; int b; {`.
    fn name_before_old_style_parameters(&mut self, mut end: usize) -> Option<usize> {
        while let Some(start) = self.earlier_declarations.pop() {
            let tokens = &self.tokens[..end];
            let name = (start..end).rev().find(|&index| {
                let mut rest =
                    tokens.iter().skip(index + 2).skip_while(|token| token.kind == Kind::Word || token.is(b','));
                declared_function(tokens, index) == Some(index)
                    && rest.next().is_some_and(|token| token.is(b')'))
                    && rest.next().is_some_and(|token| token.kind == Kind::Word || token.is_directive())
            });
            if name.is_some() {
                return name;
            }
            end = start;
        }
        None
    }
}

/// The name of the function that `tokens[start..]` declares, if it declares one.
pub fn function_name(text: &[u8], tokens: &[Token], start: usize) -> Option<usize> {
    let (mut found, mut is_tag) = (None, false);
    let mut index = start;
    while let Some(token) = tokens.get(index) {
        if token.is(b'=') {
            return None;
        }
        is_tag |= token.is_word(&["struct", "union", "enum"]);
        if let Some(name) = declared_function(tokens, index) {
            // `API(int) f(void) LOCKED(mutex)` defines `f`.
            let is_macro = |index: usize| looks_like_macro(&tokens[index].word(text));
            if !is_macro(name) || found.is_none_or(is_macro) {
                found = Some(name);
            }
            is_tag &= name > start && tokens[name - 1].is_word(&["struct", "union", "enum"]);
            index = closing(tokens, name + 1).unwrap_or(index + 1);
        } else if token.is_word(OPERATORS) {
            index = closing(tokens, index + 1).unwrap_or(index);
        }
        index += 1;
    }
    found.filter(|_| !is_tag)
}

/// The name in `name(` or `(name)(` at `index`.
fn declared_function(tokens: &[Token], index: usize) -> Option<usize> {
    let is_name = |token: &Token| token.kind == Kind::Word && !token.is_word(OPERATORS) && !token.is_word(TYPES);
    match &tokens[index..] {
        [open, name, close, next, ..] if open.is(b'(') && close.is(b')') && next.is(b'(') && is_name(name) => {
            Some(index + 1)
        }
        [_, _, pointer, ..] if pointer.is(b'*') => None,
        [_, _, _, close, next, ..] if close.is(b')') && next.is(b'(') => None,
        [name, open, ..] if open.is(b'(') && is_name(name) => Some(index),
        _ => None,
    }
}

pub fn looks_like_macro(name: &str) -> bool {
    !name.contains(char::is_lowercase)
}

#[cfg(test)]
mod tests {
    use crate::c::CFile;

    fn names(text: &str) -> Vec<String> {
        CFile::new(text.as_bytes()).functions.into_iter().map(|function| function.name).collect()
    }

    #[test]
    fn finds_functions_however_they_are_declared() {
        let text = "
            struct __attribute__((packed)) s { int (*f)(void); };
            struct ALIGNED(8) t { int x; };
            int table[] = { MAKE(1) };
            static struct s *plain(void) { if (1) { } }
            API(int) wrapped(int x) LOCKED(m) { }
            int (bracketed)(int x) { }
            int (*chooser(int x))(int) { }
            int old_style(a, b) int a; char *b; { }
            TEST(list, grows) { }
            PACKED_STRUCT header { int x; };
            static YY_DECL { }
            extern \"C\" { int inside(void) { return '}'; } }";
        assert_eq!(names(text), ["plain", "wrapped", "bracketed", "chooser", "old_style", "TEST", "YY_DECL", "inside"]);
    }

    #[test]
    fn follows_braces_through_conditionals() {
        let text = "#if A\nint f(int a) {\n#else\nint f(long a) {\n#endif\n#if B\n}\n#else\n}\n#endif\n\
                    #if 0\nit's { not C\n{\n#endif\nint g(void) { }";
        assert_eq!(names(text), ["f", "g"]);
    }
}
