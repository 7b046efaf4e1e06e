//! Reads one annotation: what each of its clauses is, and the behaviors among them.

use rustc_hash::FxHashMap;

use super::clauses::{self, among};
use super::written::{Anchor, Behavior, Clause, FragmentId, Grammar};
use super::{AnnotatedFile, Reader, anchors, comments, dependencies};
use crate::diagnostics::Message;
use crate::syntax::tokens::{Kind, Token};

pub(super) type Read<T> = Result<T, Message>;

pub(super) struct Annotation<'a> {
    pub reader: &'a mut Reader,
    /// An index into the annotated files.
    pub index: usize,
    pub file: &'a AnnotatedFile,
    pub gap: usize,
    /// In the order written. Clauses belong to the last.
    behaviors: Vec<(&'a str, Behavior)>,
    /// The clauses that wait for the `assumes` of a behavior, with its index.
    members: Vec<(usize, usize)>,
    /// Each `complete` and `disjoint`, with the names that it lists.
    coverings: Vec<(usize, Vec<&'a Token>)>,
    /// The behaviors that the present clause names after `for`.
    restriction: Vec<&'a Token>,
    open_axiomatics: usize,
}

pub(super) fn read(reader: &mut Reader, index: usize, file: &AnnotatedFile, written: &comments::Annotation) {
    let (behaviors, members, coverings, restriction) = Default::default();
    let gap = written.gap;
    let mut annotation =
        Annotation { reader, index, file, gap, behaviors, members, coverings, restriction, open_axiomatics: 0 };
    for clause in clauses::clauses(&written.tokens, file.text.content()) {
        let outcome = match written.in_directive {
            true => Err(Message::new(clause[0].span.clone(), "this annotation is inside a directive")
                .help("put it on a line of its own")),
            false => annotation.clause(clause),
        };
        if let Err(message) = outcome {
            annotation.reader.mistake(file, &message);
        }
    }
    annotation.finish();
}

impl<'a> Annotation<'a> {
    fn clause(&mut self, tokens: &'a [Token]) -> Read<()> {
        let mut tokens = self.restricted(tokens)?;
        if let [check, next, ..] = tokens
            && check.is("check")
            && among("requires ensures exits loop lemma invariant", &next.text)
        {
            tokens = &tokens[1..];
        }
        let (first, second) = (&tokens[0], tokens.get(1).map_or("", |token| token.text.as_str()));
        let (one, two) = (&tokens[1..], &tokens[tokens.len().min(2)..]);
        match (first.text.as_str(), second) {
            (";", _) => return Ok(()),
            ("}", _) if self.open_axiomatics > 0 => {
                self.open_axiomatics -= 1;
                return Ok(());
            }
            (_, ":") if first.kind == Kind::Word => {}
            ("ghost", _) => return self.ghost(first, one),
            ("behavior", _) => return self.behavior(tokens),
            ("inductive", _) => return self.definition(first, one),
            ("axiomatic" | "module" | "model", _) => {
                self.open_axiomatics += usize::from(first.is("axiomatic"));
                return self.unchecked(tokens, 1);
            }
            (word, _) if !clauses::is_keyword(word) => return Err(clauses::not_a_clause(first)),
            _ => {}
        }
        clauses::check_end(tokens)?;
        match (first.text.as_str(), second) {
            (_, ":") => self.condition(Clause::Condition, first, tokens),
            ("assume", _) => self.condition(Clause::Condition, first, one),
            ("assert" | "check" | "invariant", _) => self.condition(Clause::Assert, first, one),
            ("requires", _) => self.condition(Clause::Requires, first, one),
            ("ensures", _) => self.condition(Clause::Ensures, first, one),
            ("loop", "invariant") => self.condition(Clause::LoopInvariant, first, two),
            ("loop", "variant") => self.condition(Clause::LoopVariant, first, two),
            ("global", "invariant") => self.condition(Clause::GlobalInvariant, first, two),
            ("weak", "global" | "type") => self.clause(one),
            ("type", "invariant") => self.type_invariant(first, two),
            ("assigns", _) => self.assigns(Clause::Assigns, first, one),
            ("loop", "assigns") => self.assigns(Clause::LoopAssigns, first, two),
            ("assumes", _) => self.assumes(first, one),
            ("complete", "behaviors") => self.covering(Clause::Complete, first, two),
            ("disjoint", "behaviors") => self.covering(Clause::Disjoint, first, two),
            ("block", _) => self.block(first, one),
            ("predicate" | "logic", _) => self.definition(first, one),
            ("loop", "allocates" | "frees" | "pragma" | "unroll" | "widen_hints") | ("strong", _) => {
                self.unchecked(tokens, 2)
            }
            ("loop", _) => Err(expected(&tokens[1], &["invariant", "variant", "assigns"])),
            ("global", _) => Err(expected(&tokens[1], &["invariant"])),
            ("complete" | "disjoint", _) => Err(expected(&tokens[1], &["behaviors"])),
            _ => self.unchecked(tokens, 1),
        }
    }

    /// Takes `for a, b:` off the front of a clause.
    fn restricted(&mut self, tokens: &'a [Token]) -> Read<&'a [Token]> {
        self.restriction.clear();
        if !tokens[0].is("for") {
            return Ok(tokens);
        }
        let colon = tokens[..tokens.len() - 1].iter().position(|token| token.is(":"));
        let colon =
            colon.ok_or_else(|| Message::new(tokens[0].span.clone(), "expected `for BEHAVIOR:` and a clause"))?;
        self.restriction = names(&tokens[1..=colon])?;
        Ok(&tokens[colon + 1..])
    }

    /// A clause that is not checked, whose name is its first `words`.
    fn unchecked(&mut self, tokens: &[Token], words: usize) -> Read<()> {
        if among("type module import model", &tokens[0].text) {
            self.reader.spec.today.note_unchecked(tokens);
        }
        let name: Vec<&str> = tokens.iter().take(words).map(|token| token.text.as_str()).collect();
        self.warn(&tokens[0], format!("`{}` is not checked", name.join(" ")));
        Ok(())
    }

    pub fn warn(&mut self, token: &Token, text: String) {
        if !self.file.is_only_included {
            self.reader.spec.warnings.warning(&self.file.text, &Message::new(token.span.clone(), text));
        }
    }

    /// Adds a clause at its anchor, under the present behavior, and gives its index.
    pub fn add(&mut self, clause: Clause, keyword: &Token, labels: &[&Token]) -> Read<usize> {
        let anchor = match anchors::anchor(self.file, self.gap, clause, keyword) {
            // A method inside its class is not found as a function.
            Err(message) if self.file.is_cxx() => {
                self.reader.mistake(self.file, &message);
                Anchor::File
            }
            found => found?,
        };
        let index = self.reader.add(clause, (self.index, self.gap), anchor, keyword, labels);
        if let (Clause::Requires | Clause::Ensures | Clause::Assigns, [.., _]) = (clause, &self.behaviors[..]) {
            self.members.push((index, self.behaviors.len() - 1));
        }
        if !self.restriction.is_empty() {
            self.reader.restricted.push((index, self.restriction.iter().copied().cloned().collect()));
        }
        Ok(index)
    }

    pub fn fragment(&mut self, anchor: Anchor, grammar: Grammar, tokens: &[Token]) -> Read<FragmentId> {
        self.reader.fragment((self.index, self.gap), anchor, grammar, tokens)
    }

    /// Gives a clause one more piece of text. If that has a mistake, the clause keeps its name and is not bound.
    pub fn text(&mut self, index: usize, grammar: Grammar, tokens: &[Token]) -> Read<()> {
        let fragment = self.fragment(self.reader.spec.written[index].anchor, grammar, tokens);
        let written = &mut self.reader.spec.written[index];
        let fragment = fragment.inspect_err(|message| written.unsupported = Some(message.on_one_line()))?;
        written.texts.push(fragment);
        Ok(())
    }

    fn condition(&mut self, clause: Clause, keyword: &Token, tokens: &[Token]) -> Read<()> {
        let (labels, tokens) = clauses::labels(tokens);
        if clause == Clause::Condition && labels.is_empty() {
            let message = Message::new(keyword.span.clone(), "this condition has no name");
            return Err(message.help("write `assume NAME: CONDITION;`, and use it as `assuming <NAME>`"));
        }
        let index = self.add(clause, keyword, &labels)?;
        let (tokens, dependencies) = dependencies::split(tokens)
            .inspect_err(|message| self.reader.spec.written[index].unsupported = Some(message.on_one_line()))?;
        if !tokens[tokens.len() - 1].is(";") {
            self.reader.dependent.push((index, dependencies));
        }
        if let (Clause::LoopVariant, [.., relation, _, _]) = (clause, tokens)
            && relation.is("for")
        {
            self.reader.spec.written[index].unsupported = Some("a variant with `for` is not supported".to_owned());
            return Ok(());
        }
        self.text(index, Grammar::Expression, tokens)
    }

    /// The lists of one behavior make one clause, since what any of them names may change.
    fn assigns(&mut self, clause: Clause, keyword: &Token, tokens: &[Token]) -> Read<()> {
        let (labels, mut tokens) = clauses::labels(tokens);
        if let Some(from) = tokens.iter().position(|token| token.is("\\from")) {
            self.warn(&tokens[from], "`\\from` is not checked".to_owned());
            tokens = &tokens[..=from];
        }
        let behavior = self.behaviors.last().map(|(name, _)| *name).filter(|_| clause == Clause::Assigns);
        let owners = behavior.into_iter().chain(self.restriction.iter().map(|name| name.text.as_str()));
        let key = (self.index, self.gap, clause, owners.map(str::to_owned).collect());
        let index = match self.reader.frames.get(&key) {
            Some(&index) => index,
            None => self.add(clause, keyword, &labels)?,
        };
        self.reader.frames.insert(key, index);
        self.text(index, Grammar::Locations, tokens)
    }

    fn behavior(&mut self, tokens: &'a [Token]) -> Read<()> {
        let name = match tokens {
            [_, name, colon] if name.kind == Kind::Word && colon.is(":") => name,
            _ => return Err(Message::new(tokens[0].span.clone(), "expected `behavior NAME:`")),
        };
        self.behaviors.push((&name.text, Vec::new()));
        Ok(())
    }

    fn assumes(&mut self, keyword: &Token, tokens: &[Token]) -> Read<()> {
        if self.behaviors.is_empty() {
            let message = Message::new(keyword.span.clone(), "`assumes` is outside any behavior");
            return Err(message.help("start one with `behavior NAME:`, or name a condition with `assume NAME: ...`"));
        }
        let anchor = anchors::anchor(self.file, self.gap, Clause::Requires, keyword)?;
        let fragment = self.fragment(anchor, Grammar::Expression, clauses::labels(tokens).1)?;
        self.behaviors.last_mut().into_iter().for_each(|(_, assumes)| assumes.push(fragment));
        Ok(())
    }

    fn covering(&mut self, clause: Clause, keyword: &Token, tokens: &'a [Token]) -> Read<()> {
        let names = if tokens.len() == 1 { Vec::new() } else { names(tokens)? };
        let index = self.add(clause, keyword, &[])?;
        self.coverings.push((index, names));
        Ok(())
    }

    fn block(&mut self, keyword: &Token, tokens: &[Token]) -> Read<()> {
        match tokens {
            [name, _] if name.kind == Kind::Word => self.add(Clause::Block, keyword, &[name]).map(drop),
            _ => Err(Message::new(keyword.span.clone(), "expected `block NAME;`")),
        }
    }

    /// Hands each behavior's `assumes`, which may come after its other clauses, to those that need them.
    fn finish(self) {
        let mut named = FxHashMap::<&str, Behavior>::default();
        for (name, assumes) in &self.behaviors {
            named.entry(name).or_default().extend(assumes);
        }
        for (index, behavior) in self.members {
            self.reader.spec.written[index].behaviors = vec![named[self.behaviors[behavior].0].clone()];
        }
        let mut names: Vec<&str> = named.keys().copied().collect();
        names.sort_unstable();
        for (index, listed) in self.coverings {
            for unknown in listed.iter().filter(|name| !named.contains_key(name.text.as_str())) {
                let text = format!("this contract has no behavior `{}`", unknown.text);
                let message = Message::new(unknown.span.clone(), text).suggest(&unknown.text, names.iter().copied());
                self.reader.mistake(self.file, &message);
            }
            let mut chosen = Vec::from_iter(listed.iter().map(|name| name.text.as_str()));
            chosen.sort_unstable();
            chosen.dedup();
            let chosen = if listed.is_empty() { &names } else { &chosen };
            let spec = &self.reader.spec;
            let contract = spec.written.iter().rev().take_while(|it| (it.file, it.gap) == (self.index, self.gap));
            let requires = contract.filter(|it| it.clause == Clause::Requires && it.behaviors.is_empty());
            // One that ends in `assuming` or `with` is not always required.
            let is_plain = |id: &FragmentId| spec.fragments[*id].tokens.last().is_some_and(|last| last.is(";"));
            let mut requires = Vec::from_iter(requires.flat_map(|it| &it.texts).copied().filter(is_plain));
            requires.reverse();
            let written = &mut self.reader.spec.written[index];
            written.texts = requires;
            written.behaviors = chosen.iter().filter_map(|name| named.get(name).cloned()).collect();
            // A contract with no behaviors has one default behavior, which always applies.
            written.behaviors.extend(names.is_empty().then(Vec::new));
        }
        if !named.is_empty()
            && let Some(name) = anchors::owner(self.file, self.gap)
        {
            let behaviors = named.into_iter().map(|(behavior, assumes)| (behavior.to_owned(), self.index, assumes));
            self.reader.behaviors.entry(name).or_default().extend(behaviors);
        }
    }
}

/// The names in `a, b` and the token that ends them.
fn names(tokens: &[Token]) -> Read<Vec<&Token>> {
    let is_wrong = |(index, token): &(usize, &Token)| match index % 2 {
        0 => token.kind != Kind::Word,
        _ => !token.is(",") && index + 1 < tokens.len(),
    };
    match tokens.iter().enumerate().find(is_wrong) {
        Some((_, token)) => {
            Err(Message::new(token.span.clone(), format!("expected the names of behaviors, found `{}`", token.text)))
        }
        None => Ok(tokens.iter().step_by(2).collect()),
    }
}

fn expected(found: &Token, words: &[&str]) -> Message {
    let text = format!("expected `{}`, found `{}`", words.join("` or `"), found.text);
    Message::new(found.span.clone(), text).suggest(&found.text, words.iter().copied())
}
