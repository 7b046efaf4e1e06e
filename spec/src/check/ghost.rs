//! Ghost code, and which ghost variable a name means.

use retrocheck_program::UnitId;
use retrocheck_program::source::{Meaning, SourceFunctionId};
use rustc_hash::FxHashMap;

use super::types::{INT, Ty};
use super::{Checked, Operand, Storage, TypeChecker, Value, build, memory};
use crate::diagnostics::{Message, Problem};
use crate::read::written::{Anchor, Written};
use crate::syntax::ghost::{self, Initialiser, Statement};
use crate::syntax::{Form, Node, TypeName, Word};
use crate::typed::{Expr, Function, GhostId, GhostStatement, Kind, Operator};
use crate::{Ghost, limits};

#[derive(Default)]
pub struct Ghosts {
    pub all: Vec<Ghost>,
    /// By the clause that declares it, and its name.
    declared: FxHashMap<(UnitId, Option<SourceFunctionId>, usize, String), Operand>,
    /// The global ghost variables, which all units share, by clause and name.
    globals: FxHashMap<(usize, String), GhostId>,
}

type Code = Vec<GhostStatement>;

impl TypeChecker<'_> {
    /// The fragment as the ghost code of that clause.
    pub fn ghost_code(mut self, clause: usize) -> Checked<Code> {
        let at_file_level = self.view.function.is_none();
        let statements = self.parse(|tokens, typedefs| ghost::parse(tokens, at_file_level, typedefs))?;
        let mut code = Vec::new();
        for statement in &statements {
            self.statement(statement, clause, &mut code)?;
        }
        for (name, operand) in self.bound {
            self.logic.ghosts.declared.insert((self.unit.id, self.view.function, clause, name), operand);
        }
        Ok(code)
    }

    fn block(&mut self, statements: &[Statement], clause: usize) -> Checked<Code> {
        let (outer, mut code) = (self.bound.len(), Vec::new());
        statements.iter().try_for_each(|statement| self.statement(statement, clause, &mut code))?;
        self.bound.truncate(outer);
        Ok(code)
    }

    fn statement(&mut self, statement: &Statement, clause: usize, code: &mut Code) -> Checked<()> {
        match statement {
            Statement::Label(_) => {}
            Statement::Block(statements) => code.extend(self.block(statements, clause)?),
            Statement::Evaluate(node) => self.effect(node, code)?,
            Statement::Declare { ty, name, value } => self.declare(ty, name, value.as_ref(), clause, code)?,
            Statement::If { condition, then, otherwise } => {
                let condition = self.truth(condition).and_then(|condition| self.finish(condition))?;
                code.push(GhostStatement::If {
                    condition,
                    then: self.block(then, clause)?,
                    otherwise: self.block(otherwise, clause)?,
                });
            }
            Statement::While { condition, body } => {
                let condition = condition.as_ref().map_or(Ok(build::boolean(true)), |node| self.truth(node))?;
                code.push(GhostStatement::While {
                    condition: self.finish(condition)?,
                    body: self.block(body, clause)?,
                });
            }
        }
        Ok(())
    }

    fn declare(
        &mut self,
        ty: &TypeName,
        name: &Word,
        value: Option<&Initialiser>,
        clause: usize,
        code: &mut Code,
    ) -> Checked<()> {
        let ty = match (self.resolve(ty)?, value) {
            (Ty::Array(element, None), Some(Initialiser::List(values))) if !element.is_aggregate() => {
                Ty::Array(element, Some(values.len() as u64))
            }
            (Ty::Boolean, _) => Ty::Flag,
            (ty, _) => ty,
        };
        let refusal = |what: &str| Problem::unsupported(self.word_span(name), what);
        let bytes = ty.size(self.model).ok_or_else(|| refusal("a ghost variable with no C type of fixed size"))?;
        if bytes > limits::MAX_GHOST_BYTES {
            return Err(refusal(&format!("a ghost variable of more than {} MiB", limits::MAX_GHOST_BYTES >> 20)));
        }
        let owner = self.view.function.map(|id| Function { unit: self.unit.id, id });
        let Ghosts { all, globals, .. } = &mut self.logic.ghosts;
        let mut add = || {
            all.push(Ghost { bytes, owner });
            GhostId(all.len() as u32 - 1)
        };
        let ghost =
            if owner.is_some() { add() } else { *globals.entry((clause, name.text.clone())).or_insert_with(add) };
        if all[ghost.0 as usize].bytes != bytes {
            return Err(Problem::unsupported(
                self.word_span(name),
                "a ghost variable whose size differs between units",
            ));
        }
        let object = Operand::memory(ty, build::pointer(Kind::Ghost(ghost)));
        self.bound.push((name.text.clone(), object.clone()));
        code.extend(owner.map(|_| GhostStatement::Declare { ghost, zeroed: value.is_some() }));
        value.map_or(Ok(()), |value| self.initialise(object, value, name, code))
    }

    fn initialise(&mut self, object: Operand, value: &Initialiser, name: &Word, code: &mut Code) -> Checked<()> {
        let unsupported = Problem::unsupported(self.word_span(name), "this initialiser");
        let (values, address) = match (value, &object.storage) {
            // As in `= {0}`, where braces may be left out.
            (Initialiser::Value(node), _) if object.ty.is_aggregate() => {
                return matches!(self.operand(node)?.storage, Storage::Value(zero) if build::is_zero(&zero))
                    .then_some(())
                    .ok_or(unsupported);
            }
            (Initialiser::Value(node), _) => {
                let value = self.value(node)?;
                let reads = |(node, _): (&Expr, _)| {
                    matches!(node.kind, Kind::Load { .. } | Kind::Call { .. } | Kind::Apply { .. })
                };
                if self.view.function.is_none() && build::nodes(&value.expr).any(reads) {
                    return Err(Problem::Type(Message::new(
                        self.span(node),
                        "a global's initial value must be a constant",
                    )));
                }
                return self.store(object, value, node, code);
            }
            (Initialiser::List(values), Storage::Memory { address }) => (values, address),
            _ => return Err(unsupported),
        };
        let fields = if let Ty::Record(id) = object.ty { memory::fields(self.model, id) } else { Vec::new() };
        let is_union = fields.windows(2).any(|pair| pair[1].bit_offset <= pair[0].bit_offset);
        for (index, value) in values.iter().enumerate() {
            let part = match &object.ty {
                Ty::Array(element, Some(length)) if (index as u64) < *length => {
                    let stride = element.size(self.model).unwrap_or(0);
                    Operand::memory(Ty::clone(element), build::advance(address.clone(), build::integer(index), stride))
                }
                Ty::Record(_) if index < fields.len() && !(is_union && index > 0) => {
                    self.part(address.clone(), &fields[index])
                }
                _ => return Err(unsupported),
            };
            if part.ty.is_aggregate() && matches!(value, Initialiser::Value(_)) && values.len() > 1 {
                return Err(unsupported);
            }
            self.initialise(part, value, name, code)?;
        }
        Ok(())
    }

    fn effect(&mut self, node: &Node, code: &mut Code) -> Checked<()> {
        let (operator, target, right) = match &node.form {
            Form::Comma(first, second) => return self.effect(first, code).and_then(|()| self.effect(second, code)),
            Form::Assign(operator, target, right) => (*operator, target, Some(right)),
            Form::Step(operator, target) => (Some(*operator), target, None),
            Form::Call { .. } => {
                return Err(Problem::unsupported(self.span(node), "a call for its effects in ghost code"));
            }
            _ => return self.operand(node).map(drop),
        };
        // In `log[count++] = x`, the increment can be done after the assignment.
        let mut later: Option<&Node> = None;
        let object = match &target.form {
            Form::Index(array, index) if let (Form::Step(_, counter), None) = (&index.form, operator) => {
                later = Some(index);
                self.index(array, counter)?
            }
            _ => self.operand(target)?,
        };
        let mut value = match right {
            Some(right) => self.value(right)?,
            None => Value { ty: INT, expr: build::integer(1) },
        };
        if let Some(operator) = operator {
            value = self.updated(operator, (object.clone(), target), (value, right.map_or(node, |right| right)))?;
        }
        self.store(object, value, target, code)?;
        later.map_or(Ok(()), |step| self.effect(step, code))
    }

    fn updated(
        &mut self,
        operator: Operator,
        (object, target): (Operand, &Node),
        right: (Value, &Node),
    ) -> Checked<Value> {
        let old = self.load(object, target)?;
        let new = self.combine(operator, (old, target), right)?;
        self.load(new, target)
    }

    fn store(&mut self, object: Operand, value: Value, node: &Node, code: &mut Code) -> Checked<()> {
        if object.ty.is_aggregate() {
            return Err(Problem::unsupported(self.span(node), "assigning a whole struct in ghost code"));
        }
        let (address, scalar) = self.cell(object.storage, &object.ty, node)?;
        let mut root = &address;
        while let Kind::Advance { pointer, .. } = &root.kind {
            root = pointer;
        }
        if matches!(root.kind, Kind::Local(_) | Kind::Global(_)) {
            let text = format!("ghost code cannot change `{}`, which is the program's", self.text(node));
            return Err(Problem::Type(Message::new(self.span(node), text)));
        }
        let value = self.assigned(value, &object.ty, node)?;
        code.push(GhostStatement::Assign { address: self.finish(address)?, scalar, value: self.finish(value)? });
        Ok(())
    }

    /// The ghost variable of that name, if one is in scope. `meaning` is what the name is to C.
    pub(super) fn ghost_variable(
        &self,
        name: &str,
        meaning: Option<&Meaning>,
        node: &Node,
    ) -> Checked<Option<Operand>> {
        let spec = self.unit.spec;
        let refusal = |text: String| Problem::Unsupported(Message::new(self.span(node), text));
        let is_local = matches!(meaning, Some(Meaning::Local { .. }));
        let here = self.fragment.anchor.function().map(|function| (self.fragment.file, function));
        let mut unrun = spec.today.unrun_ghosts.iter().filter(|unrun| unrun.declared.contains(name));
        if let Some(unrun) =
            unrun.find(|unrun| if unrun.function.is_some() { unrun.function == here } else { !is_local })
        {
            return Err(refusal(format!("`{name}` may be declared by ghost code that is not run: {}", unrun.why)));
        }
        let clauses = spec.today.ghosts.get(name);
        let (function, clause) = match clauses.into_iter().flatten().rfind(|&&clause| self.sees(&spec.written[clause]))
        {
            Some(_) if is_local => {
                return Err(refusal(format!("`{name}` is both a ghost variable and one of the function's own")));
            }
            Some(&clause) => (self.view.function, clause),
            None if is_local => return Ok(None),
            None => {
                let mut globals = self.in_scope(clauses, meaning.is_some());
                globals.sort_by_key(|&clause| self.distance(clause));
                match globals[..] {
                    [] => return Ok(None),
                    [one, other, ..] if self.distance(one) == self.distance(other) => {
                        return Err(Problem::Type(Message::new(
                            self.span(node),
                            format!("several ghost variables are named `{name}`"),
                        )));
                    }
                    [nearest, ..] => (None, nearest),
                }
            }
        };
        let declared = self.logic.ghosts.declared.get(&(self.unit.id, function, clause, name.to_owned()));
        declared
            .cloned()
            .map(Some)
            .ok_or_else(|| refusal(format!("the ghost variable `{name}` could not be declared in this build")))
    }

    /// Whether a clause comes earlier in a block around this fragment.
    fn sees(&self, other: &Written) -> bool {
        let own = self.fragment;
        let (Anchor::Statement { function, .. }, Anchor::Statement { function: same, .. }) = (own.anchor, other.anchor)
        else {
            return false;
        };
        let is_earlier = other
            .texts
            .first()
            .is_some_and(|&text| self.unit.spec.fragments[text].tokens[0].span.start < own.tokens[0].span.start);
        let mut depth = 0;
        (own.file, function) == (other.file, same)
            && is_earlier
            && self.unit.spec.files[own.file].code.tokens[other.gap..own.gap].iter().all(|token| {
                depth += token.nesting();
                depth >= 0
            })
    }
}
