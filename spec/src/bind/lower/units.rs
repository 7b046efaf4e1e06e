//! Checks all the targets in one unit.

use retrocheck_program::UnitId;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Binder;
use super::changes::ChangedDefinitions;
use super::sites::SiteLowering;
use crate::bind::attempt::Failure;
use crate::bind::locate::targets::Target;
use crate::bind::macros::texts::Texts;
use crate::check::{TypeChecker, Unit, View, assumed_side_effect, build};
use crate::diagnostics::{Message, Problem};
use crate::read::written::{Anchor, Clause, Grammar};
use crate::typed::{DefinitionId, Expr, GhostStatement, Kind, Point};
use crate::{GhostCode, Site};

impl<'a> Binder<'_, 'a> {
    pub fn check_unit(&mut self, id: UnitId, mut targets: Vec<Target<'a>>) {
        let (spec, locator) = (self.spec, self.locator);
        let is_shared = |&clause: &usize| {
            let written = &spec.written[clause];
            let declares = matches!(written.clause, Clause::Definition | Clause::Ghost | Clause::TypeInvariant);
            declares && written.anchor == Anchor::File && !written.texts.is_empty() && !locator.is_left_out(clause, id)
        };
        let shared: Vec<usize> = (0..spec.written.len()).filter(is_shared).collect();
        let text_of = |clause: usize| spec.written[clause].texts[0];
        let own = targets.iter().flat_map(|target| {
            let written = &spec.written[target.clause];
            written.fragments().chain(written.shown.iter().copied()).map(move |id| (id, Some(target)))
        });
        let wanted = Vec::from_iter(own.chain(shared.iter().map(|&clause| (text_of(clause), None))));
        let texts = match Texts::new(locator, id, wanted.iter().copied(), self.expansions, &mut self.warnings) {
            Ok(texts) => texts,
            Err((fragment, why)) => {
                let fragment = &spec.fragments[fragment];
                let help = "macros in annotations need clang 22: install `clang-22`, or set RETROCHECK_CLANG";
                let span = if fragment.own_text.is_none() { fragment.tokens[0].span.clone() } else { 0..0 };
                let message = Message::new(span, why).help(help);
                return self.mistakes.error(&spec.files[fragment.file].text, &message);
            }
        };
        let mut changes = ChangedDefinitions::new(locator, id);
        for (fragment, target) in
            wanted.into_iter().filter(|(fragment, _)| spec.fragments[*fragment].own_text.is_none())
        {
            let (file, tokens) = (spec.fragments[fragment].file, texts.get(fragment, target).as_deref());
            let messages = changes.warnings(file, tokens.unwrap_or_default(), target);
            messages.iter().for_each(|message| self.warnings.warning(&spec.files[file].text, message));
        }
        let certain = |clause: usize| {
            let tokens = texts.get(text_of(clause), None).clone()?;
            let (file, written) = (spec.written[clause].file, &spec.fragments[text_of(clause)].tokens);
            locator.check_taken_names(file, written, &Target::in_unit(clause, id, false), &[])?;
            locator.check_globals(file, &tokens, id, |_| false).map(|()| tokens)
        };
        let expanded: FxHashMap<_, _> = shared.iter().map(|&clause| (clause, certain(clause))).collect();
        let functions = |name: &_, file| locator.functions_named(name, file, "function");
        let unit = Unit { spec, id, model: locator.model(id), shared: &expanded, functions: &functions };

        let first = self.logic.clauses.len();
        for &clause in shared.iter().filter(|&&clause| spec.written[clause].clause == Clause::Ghost) {
            self.declare_ghosts(&unit, clause);
        }
        // Ghost code comes first, since it declares what the rest may name.
        targets.retain(|target| {
            !matches!((spec.written[target.clause].clause, target.place), (Clause::Definition | Clause::Ghost, None))
        });
        targets.sort_by_key(|target| (spec.written[target.clause].clause != Clause::Ghost, target.clause));
        for target in &targets {
            self.check_target(&unit, &texts, target);
        }
        // A definition that nothing uses may have mistakes too.
        for &clause in shared.iter().filter(|&&clause| spec.written[clause].clause == Clause::Definition) {
            let file = &spec.files[spec.written[clause].file];
            let belongs = file.code.functions.is_empty() || self.is_unchanged_in(clause, id).is_some();
            if belongs && !file.is_only_included && !self.attempts[clause].is_checked {
                self.logic.instantiate(&unit, clause);
            }
        }
        self.logic.check_bodies(&unit);
        for index in first..self.logic.clauses.len() {
            let (clause, outcome) = (self.logic.clauses[index], self.logic.bodies[index].as_ref().err().cloned());
            if spec.written[clause].clause == Clause::Definition {
                self.note_shared(clause, id, outcome);
            }
        }
    }

    /// Whether the unit compiled today's very text of the clause's file. `None` if it did not compile that file.
    fn is_unchanged_in(&self, clause: usize, unit: UnitId) -> Option<bool> {
        self.locator
            .owning_units(self.spec.written[clause].file)
            .iter()
            .find(|(owner, _)| *owner == unit)
            .map(|(_, is_same)| *is_same)
    }

    fn note_shared(&mut self, clause: usize, unit: UnitId, problem: Option<Problem>) {
        let Some(problem) = problem else { return self.attempts[clause].is_checked = true };
        // A unit that does not include a header may well lack its names.
        let is_header = self.spec.files[self.spec.written[clause].file].code.functions.is_empty();
        let is_telling = is_header && !matches!(problem, Problem::Missing { .. }) && self.locator.is_todays(unit);
        let is_same_file = self.is_unchanged_in(clause, unit).unwrap_or(is_telling);
        self.attempts[clause].failures.push(Failure { problem, is_same_file });
    }

    /// Global ghost variables are initialised once, by the unit of their file if there is one.
    fn declare_ghosts(&mut self, unit: &Unit, clause: usize) {
        let (written, view) = (&self.spec.written[clause], View::of_file(unit.model));
        let code = unit.shared[&clause].as_ref().map_err(Problem::clone).and_then(|tokens| {
            TypeChecker::new(unit, &view, &mut self.logic, &self.spec.fragments[written.texts[0]], tokens)
                .ghost_code(clause)
        });
        self.note_shared(clause, unit.id, code.as_ref().err().cloned());
        if let Ok(statements) = code
            && (self.attempts[clause].ghost_code.is_empty() || self.is_unchanged_in(clause, unit.id).is_some())
        {
            let order = written.keyword.start as u32;
            self.attempts[clause].ghost_code = vec![GhostCode { unit: unit.id, point: None, order, statements }];
        }
    }

    fn check_target(&mut self, unit: &Unit, texts: &Texts, target: &Target<'a>) {
        let written = &self.spec.written[target.clause];
        let lowered =
            SiteLowering { locator: self.locator, unit, texts, target, written, logic: &mut self.logic }.lower();
        self.logic.check_bodies(unit);
        let lowered = lowered.and_then(|mut lowered| {
            for shown in lowered.sites.iter_mut().flat_map(|site| &mut site.shown) {
                if let Ok(probe) = shown
                    && let Some(problem) = self.broken_definition(target.clause, vec![&probe.value], None)
                {
                    *shown = Err(problem.message().on_one_line());
                }
            }
            let mut trees: Vec<&Expr> = lowered
                .sites
                .iter()
                .flat_map(|Site { guard, condition, .. }| guard.iter().chain([condition]))
                .collect();
            lowered.ghost_code.iter().for_each(|code| ghost_trees(&code.statements, &mut trees));
            let own = (written.clause == Clause::TypeInvariant).then(|| self.logic.instantiate(unit, target.clause));
            self.broken_definition(target.clause, trees, own).map_or(Ok(()), Err).map(|()| lowered)
        });
        let attempt = &mut self.attempts[target.clause];
        match lowered {
            Ok(lowered) => {
                attempt.is_checked = true;
                if target.declared.is_none() {
                    attempt.sites.extend(lowered.sites);
                    attempt.ghost_code.extend(lowered.ghost_code);
                    attempt.blocks.extend(lowered.blocks);
                }
            }
            Err(problem) => {
                attempt.failures.push(Failure { problem, is_same_file: target.is_same_file });
                let of_c = written.texts.first().filter(|&&id| self.spec.fragments[id].grammar == Grammar::C);
                if let (Some(&id), Some(place)) = (of_c, target.place) {
                    let tokens = texts.get(id, Some(target)).as_deref().ok();
                    let statements = Vec::from_iter(assumed_side_effect(unit.model, tokens));
                    let (point, order) = (Some(Point::Place(place)), written.keyword.start as u32 + 1);
                    attempt.ghost_code.push(GhostCode { unit: unit.id, point, order, statements });
                }
            }
        }
    }

    /// The problem of a definition that these trees apply, directly or not.
    fn broken_definition<'t>(
        &'t self,
        clause: usize,
        mut trees: Vec<&'t Expr>,
        own: Option<DefinitionId>,
    ) -> Option<Problem> {
        if !self.logic.has_problems {
            return None;
        }
        let (mut seen, mut pending) = (FxHashSet::default(), Vec::from_iter(own));
        loop {
            let applied = trees.drain(..).flat_map(build::nodes).filter_map(|(node, _)| match node.kind {
                Kind::Apply { definition, .. } => Some(definition),
                _ => None,
            });
            pending.extend(applied.filter(|id| seen.insert(*id)));
            let index = pending.pop()?.0 as usize;
            match (&self.logic.bodies[index], self.logic.clauses[index]) {
                (Ok(body), _) => trees.push(body),
                (Err(problem), definer) if definer == clause => return Some(problem.clone()),
                (Err(problem), definer) => {
                    let text =
                        format!("in `{}`, {}", self.spec.written[definer].name(), problem.message().on_one_line());
                    return Some(Problem::Unsupported(Message::new(self.spec.written[clause].keyword.clone(), text)));
                }
            }
        }
    }

    pub fn compare_called_functions(&mut self) {
        for (file, name) in self.logic.called.iter().filter(|(_, name)| self.locator.has_changed(&name.text)) {
            let text = format!("`{}` is defined differently today than in a stored build", name.text);
            let message =
                Message::new(name.span.clone(), text).help("each run is checked with the function that it had");
            self.warnings.warning(&self.spec.files[*file].text, &message);
        }
    }
}

fn ghost_trees<'a>(statements: &'a [GhostStatement], trees: &mut Vec<&'a Expr>) {
    for statement in statements {
        match statement {
            GhostStatement::Declare { .. } => {}
            GhostStatement::Assign { address, value, .. } => trees.extend([address, value]),
            GhostStatement::If { condition, then, otherwise } => {
                trees.push(condition);
                ghost_trees(then, trees);
                ghost_trees(otherwise, trees);
            }
            GhostStatement::While { condition, body } => {
                trees.push(condition);
                ghost_trees(body, trees);
            }
        }
    }
}
