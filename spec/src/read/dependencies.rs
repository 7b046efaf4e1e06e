//! `assuming` and `with`: their syntax, what their names refer to, and circles.

use rustc_hash::FxHashMap;

use super::clauses::{among, ends_operand};
use super::written::{Block, Clause, Formula, Written};
use crate::diagnostics::Message;
use crate::limits;
use crate::syntax::tokens::{Kind, Token};

type Read<T> = Result<T, Message>;
type ParsedFormula = Formula<Token, Token>;

/// What follows a condition, before its names are looked up.
#[derive(Default)]
pub struct Dependencies {
    premises: Option<Vec<Vec<Token>>>,
    formula: Option<ParsedFormula>,
}

/// Splits a condition and its `;` into the expression, with the token that ends it, and its dependencies.
pub fn split(tokens: &[Token]) -> Read<(&[Token], Dependencies)> {
    // Either word may also be a variable: `\forall integer with;`, `(long) with > 0`.
    let starts = |three: &[Token]| {
        let (next, is_name) = (&three[2].text, three[2].kind == Kind::Word);
        let opens_formula = is_name || three[2].kind == Kind::Builtin || among("[ < ( !", next);
        ends_operand(&three[0])
            && ((three[1].is("with") && opens_formula) || (three[1].is("assuming") && (is_name || among("< ;", next))))
    };
    let Some(before) = tokens.windows(3).position(starts) else { return Ok((tokens, Dependencies::default())) };
    let mut cursor = Cursor { rest: &tokens[before + 1..], operators: 0 };
    let premises = if cursor.eat("assuming") { Some(cursor.premises()?) } else { None };
    let formula = if cursor.eat("with") { Some(cursor.formula(0)?) } else { None };
    if cursor.rest.len() > 1 {
        return Err(cursor.unexpected("`;`"));
    }
    Ok((&tokens[..before + 2], Dependencies { premises, formula }))
}

struct Cursor<'a> {
    /// Always holds the final `;`.
    rest: &'a [Token],
    operators: usize,
}

impl Cursor<'_> {
    fn eat(&mut self, text: &str) -> bool {
        let found = self.rest.len() > 1 && self.rest[0].is(text);
        self.rest = &self.rest[usize::from(found)..];
        found
    }

    fn unexpected(&self, expected: &str) -> Message {
        Message::new(self.rest[0].span.clone(), format!("expected {expected}, found `{}`", self.rest[0].text))
    }

    fn expect(&mut self, text: &str) -> Read<()> {
        if self.eat(text) { Ok(()) } else { Err(self.unexpected(&format!("`{text}`"))) }
    }

    fn name(&mut self) -> Read<Token> {
        let first = self.rest[0].clone();
        if first.kind == Kind::Word && self.eat(&first.text) { Ok(first) } else { Err(self.unexpected("a name")) }
    }

    fn premises(&mut self) -> Read<Vec<Vec<Token>>> {
        let mut alternatives = Vec::new();
        let is_draft = self.rest.len() == 1 || self.rest[0].is("with");
        while !is_draft && (alternatives.is_empty() || self.eat(",")) {
            self.expect("<")?;
            let mut names = vec![self.name()?];
            while self.eat(",") {
                names.push(self.name()?);
            }
            self.expect(">")?;
            alternatives.push(names);
        }
        Ok(alternatives)
    }

    /// A formula whose operators bind at least as tightly as `level`.
    fn formula(&mut self, level: usize) -> Read<ParsedFormula> {
        let mut left = self.operand()?;
        while let Some(binding) = ["==>", "||", "&&"].iter().skip(level).position(|operator| self.eat(operator)) {
            left = match level + binding {
                0 => Formula::Implies(left.into(), self.formula(0)?.into()),
                1 => Formula::Or(left.into(), self.formula(2)?.into()),
                _ => Formula::And(left.into(), self.formula(3)?.into()),
            };
        }
        Ok(left)
    }

    fn operand(&mut self) -> Read<ParsedFormula> {
        self.operators += 1;
        if self.operators > limits::MAX_FORMULA_PARTS {
            let text = format!("this formula has more than {} parts", limits::MAX_FORMULA_PARTS);
            return Err(Message::new(self.rest[0].span.clone(), text));
        }
        Ok(if self.eat("!") {
            Formula::Not(self.operand()?.into())
        } else if self.eat("[") {
            let block = self.name()?;
            self.expect("]")?;
            Formula::Every(block, self.operand()?.into())
        } else if self.eat("<") {
            let block = self.name()?;
            self.expect(">")?;
            Formula::Some(block, self.operand()?.into())
        } else if self.eat("(") {
            let inner = self.formula(0)?;
            self.expect(")")?;
            inner
        } else if self.eat("\\true") {
            Formula::Constant(true)
        } else if self.eat("\\false") {
            Formula::Constant(false)
        } else {
            Formula::Name(self.name()?)
        })
    }
}

/// Looks up the names of each clause's dependencies. Gives each mistake with the index of its clause.
pub fn resolve(written: &mut [Written], pending: Vec<(usize, Dependencies)>) -> Vec<(usize, Message)> {
    let mut resolver = Resolver { written, named: FxHashMap::default(), mistakes: Vec::new() };
    for (index, each) in written.iter().enumerate() {
        if !matches!(each.clause, Clause::Definition | Clause::Ghost) && !each.labels.is_empty() {
            resolver.named.entry((each.name(), each.clause == Clause::Block)).or_default().push(index);
        }
    }
    let mut resolved = Vec::new();
    for (user, Dependencies { premises, formula }) in pending {
        let mut names = |names: Vec<Token>| names.iter().filter_map(|name| resolver.condition(user, name)).collect();
        let premises: Option<Vec<Vec<usize>>> = premises.map(|premises| premises.into_iter().map(&mut names).collect());
        resolved.push((user, premises, formula.map(|formula| resolver.formula(user, formula))));
    }
    let mut mistakes = resolver.mistakes;
    for (user, premises, formula) in resolved {
        (written[user].premises, written[user].formula) = (premises, formula);
    }
    mistakes.extend(circles(written));
    mistakes
}

struct Resolver<'a> {
    written: &'a [Written],
    /// The clauses of each name, with the blocks apart.
    named: FxHashMap<(&'a str, bool), Vec<usize>>,
    mistakes: Vec<(usize, Message)>,
}

impl Resolver<'_> {
    /// Of several clauses with one name: the user itself, or the only one in its function, or in its file.
    fn nearest(&mut self, user: usize, name: &Token, is_block: bool) -> Option<usize> {
        let (candidates, own) = (self.named.get(&(name.text.as_str(), is_block))?, &self.written[user]);
        let distance = |index: usize| {
            let other = &self.written[index];
            (
                other.file != own.file,
                other.file != own.file || other.anchor.function() != own.anchor.function(),
                index != user,
            )
        };
        let nearest = candidates.iter().copied().min_by_key(|&index| distance(index))?;
        if candidates.iter().any(|&index| index != nearest && distance(index) == distance(nearest)) {
            let message = Message::new(name.span.clone(), format!("several clauses are named `{}`", name.text));
            self.mistakes.push((user, message.help("give the one that is meant a name of its own")));
        }
        Some(nearest)
    }

    fn condition(&mut self, user: usize, name: &Token) -> Option<usize> {
        let found = self.nearest(user, name, false);
        if found.is_none() {
            let text = format!("no condition or assertion is named `{}`", name.text);
            let names = self.written.iter().filter(|each| each.clause != Clause::Block).map(Written::name);
            let is_worth_a_search = self.mistakes.len() < limits::MAX_SUGGESTIONS;
            let message =
                Message::new(name.span.clone(), text).suggest(&name.text, names.take_while(|_| is_worth_a_search));
            self.mistakes.push((user, message));
        }
        found
    }

    fn formula(&mut self, user: usize, formula: ParsedFormula) -> Formula<usize, Block> {
        let block =
            |resolver: &mut Self, name| resolver.nearest(user, &name, true).map_or(Block::Function(name), Block::Named);
        let inner = |resolver: &mut Self, formula: Box<ParsedFormula>| Box::new(resolver.formula(user, *formula));
        match formula {
            Formula::Constant(value) => Formula::Constant(value),
            Formula::Name(name) => self.condition(user, &name).map_or(Formula::Constant(true), Formula::Name),
            Formula::Not(only) => Formula::Not(inner(self, only)),
            Formula::And(left, right) => Formula::And(inner(self, left), inner(self, right)),
            Formula::Or(left, right) => Formula::Or(inner(self, left), inner(self, right)),
            Formula::Implies(left, right) => Formula::Implies(inner(self, left), inner(self, right)),
            Formula::Every(name, body) => Formula::Every(block(self, name), inner(self, body)),
            Formula::Some(name, body) => Formula::Some(block(self, name), inner(self, body)),
        }
    }
}

/// One mistake for each group of clauses that assume one another.
fn circles(written: &[Written]) -> Vec<(usize, Message)> {
    let mut graph = petgraph::graph::DiGraph::<(), (), usize>::default();
    for (user, each) in written.iter().enumerate() {
        graph.extend_with_edges(each.premises.iter().flatten().flatten().map(|&premise| (user, premise)));
    }
    let groups = petgraph::algo::kosaraju_scc(&graph).into_iter();
    let circles = groups.filter(|group| group.len() > 1 || graph.contains_edge(group[0], group[0]));
    let mistake = |mut group: Vec<petgraph::graph::NodeIndex<usize>>| {
        group.sort_unstable();
        let names: Vec<String> =
            group.iter().take(10).map(|node| format!("`{}`", written[node.index()].name())).collect();
        let first = group[0].index();
        let text = format!("`assuming` goes in a circle, through {}", names.join(", "));
        (first, Message::new(written[first].keyword.clone(), text))
    };
    circles.map(mistake).collect()
}
