//! From a clause and one of its targets to sites: when each kind of clause is visited, and what it sees there.

use retrocheck_program::source::{Meaning, PlaceId, SourceFunctionId, Type};

use crate::bind::locate::names::with_former_names;
use crate::bind::locate::targets::{Locator, Target};
use crate::bind::macros::texts::Texts;
use crate::check::{Checked, Logic, Moment, TypeChecker, Unit, View, build};
use crate::diagnostics::Problem;
use crate::read::written::{Anchor, Behavior, Clause, FragmentId, Written};
use crate::syntax::tokens::Token;
use crate::typed::{Connective, Expr, Kind, Phase, Point, Relation, Sort, StateLabel, Unchecked};
use crate::{Block, GhostCode, Probe, Site};

pub struct SiteLowering<'a, 'b> {
    pub locator: &'a Locator<'b>,
    pub unit: &'a Unit<'a>,
    pub texts: &'a Texts<'a>,
    pub target: &'a Target<'b>,
    pub written: &'a Written,
    pub logic: &'a mut Logic,
}

#[derive(Default)]
pub struct Lowered {
    pub sites: Vec<Site>,
    pub ghost_code: Vec<GhostCode>,
    pub blocks: Vec<Block>,
}

/// The state that a fragment is evaluated in, and the labels that it may use.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Timing {
    /// In the state of the visit, without `Old` or `Post`.
    Now,
    /// At the end of its function or statement, with `Old` and `Post`.
    Afterwards,
    /// Visited at the end, but evaluated in the state at the start.
    Beforehand,
}

impl SiteLowering<'_, '_> {
    pub fn lower(mut self) -> Checked<Lowered> {
        let (unit, order, clause) = (self.unit.id, self.written.keyword.start as u32, self.target.clause);
        let (start, end) = self.ends();
        let mut lowered = Lowered::default();
        let visits = match (self.written.clause, self.target.place) {
            (Clause::Block, Some(place)) => {
                lowered.blocks.push(Block::Statement(unit, place));
                vec![]
            }
            (Clause::Ghost, Some(place)) => {
                let statements =
                    self.check(self.written.texts[0], Timing::Now, |checker| checker.ghost_code(clause))?;
                lowered.ghost_code.push(GhostCode { unit, point: Some(Point::Place(place)), order, statements });
                vec![]
            }
            (Clause::Assert | Clause::Condition, Some(place)) => {
                let (point, condition) = (Point::Place(place), self.condition(Timing::Now)?);
                let statements = Vec::from_iter(self.logic.dry_run(unit, &condition));
                lowered.ghost_code.push(GhostCode { unit, point: Some(point), order: order + 1, statements });
                vec![(point, condition)]
            }
            (Clause::LoopInvariant | Clause::LoopVariant | Clause::LoopAssigns, Some(place)) => self.of_loop(place)?,
            (Clause::Ensures, _) => vec![(end, self.condition(Timing::Afterwards)?)],
            (Clause::Assigns, _) => vec![(end, self.frame(start, Timing::Beforehand)?)],
            (Clause::Complete | Clause::Disjoint, _) => vec![(start, self.covering()?)],
            (Clause::GlobalInvariant, _) => vec![(Point::AnyReturn, self.condition(Timing::Now)?)],
            (Clause::TypeInvariant, _) => self
                .logic
                .type_invariant(self.unit, clause, &|holder, word| self.locator.is_spelt(unit, holder, word))?,
            _ => vec![(start, self.condition(Timing::Now)?)],
        };
        let guard = match self.written.clause {
            Clause::Complete | Clause::Disjoint => None,
            _ if self.written.behaviors.is_empty() => None,
            Clause::Ensures | Clause::Assigns => Some(build::join(Connective::Or, self.behaviors(Timing::Beforehand)?)),
            _ => Some(build::join(Connective::Or, self.behaviors(Timing::Now)?)),
        };
        let (parts, shown) = self.probes();
        lowered.sites.extend(visits.into_iter().map(|(point, condition)| Site {
            unit,
            point,
            order,
            guard: guard.clone(),
            condition,
            parts: parts.clone(),
            shown: shown.clone(),
        }));
        Ok(lowered)
    }

    fn probes(&mut self) -> (Vec<Probe>, Vec<Result<Probe, String>>) {
        let written = self.written;
        let timing =
            if matches!(written.clause, Clause::Ensures | Clause::Assigns) { Timing::Afterwards } else { Timing::Now };
        let is_condition = matches!(
            written.clause,
            Clause::Assert | Clause::Requires | Clause::Ensures | Clause::LoopInvariant | Clause::GlobalInvariant
        );
        let parts = match written.texts.first().filter(|_| self.unit.spec.has_parts && is_condition) {
            Some(&id) => self.check(id, timing, |checker| checker.parts()).unwrap_or_default(),
            None => Vec::new(),
        };
        let shown = written.shown.iter().map(|&id| self.check(id, timing, |checker| checker.shown()));
        (parts, shown.map(|probe| probe.map_err(|problem| problem.message().on_one_line())).collect())
    }

    /// A function that is only declared has no sites, so any number will do for it.
    fn function(&self) -> SourceFunctionId {
        self.target.function.unwrap_or(SourceFunctionId(0))
    }

    /// Where the function or the statement of a contract starts and ends.
    fn ends(&self) -> (Point, Point) {
        match self.target.place {
            Some(place) => (Point::Before(place), Point::After(place)),
            None => (Point::Entry(self.function()), Point::Return(self.function())),
        }
    }

    fn condition(&mut self, timing: Timing) -> Checked<Expr> {
        self.check(self.written.texts[0], timing, |checker| checker.condition())
    }

    /// Whether each behavior applies.
    fn behaviors(&mut self, timing: Timing) -> Checked<Vec<Expr>> {
        let written = self.written;
        let applies = |assumes: &Behavior| {
            let each = assumes.iter().map(|&id| self.check(id, timing, |checker| checker.condition()));
            Ok(build::join(Connective::And, each.collect::<Checked<_>>()?))
        };
        written.behaviors.iter().map(applies).collect()
    }

    /// `complete` or `disjoint`, which claim nothing where a `requires` fails.
    fn covering(&mut self) -> Checked<Expr> {
        let (written, behaviors) = (self.written, self.behaviors(Timing::Now)?);
        let claim = match written.clause {
            Clause::Complete => build::join(Connective::Or, behaviors),
            _ => build::compare(Relation::LessOrEqual, build::count(behaviors), build::integer(1)),
        };
        if written.texts.is_empty() {
            return Ok(claim);
        }
        let requires = written.texts.iter().map(|&id| {
            let checked = self.check(id, Timing::Now, |checker| checker.condition());
            checked.unwrap_or(build::unchecked(Unchecked::Precondition, Sort::Bool))
        });
        let is_excused = build::not(build::succeeds(build::join(Connective::And, requires.collect())));
        Ok(build::logic(Connective::Or, build::succeeds(claim), is_excused))
    }

    fn frame(&mut self, since: Point, timing: Timing) -> Checked<Expr> {
        let mut except = Vec::new();
        for &id in &self.written.texts {
            except.extend(self.check(id, timing, |checker| checker.regions())?);
        }
        Ok(Expr { sort: Sort::Bool, kind: Kind::Unchanged { since, except } })
    }

    fn of_loop(&mut self, place: PlaceId) -> Checked<Vec<(Point, Expr)>> {
        let at = |phase| Point::Loop(place, phase);
        Ok(match self.written.clause {
            Clause::LoopInvariant => vec![(at(Phase::Head), self.condition(Timing::Now)?)],
            Clause::LoopAssigns => vec![(at(Phase::Head), self.frame(at(Phase::Entry), Timing::Now)?)],
            _ => {
                let now = self.check(self.written.texts[0], Timing::Now, |checker| checker.measure())?;
                let at_head = build::at(StateLabel::Point(at(Phase::Head)), now.clone());
                vec![
                    (
                        at(Phase::Iteration),
                        build::compare(Relation::GreaterOrEqual, at_head.clone(), build::integer(0)),
                    ),
                    (at(Phase::Repeat), build::compare(Relation::Less, now, at_head)),
                ]
            }
        })
    }

    fn check<T>(
        &mut self,
        id: FragmentId,
        timing: Timing,
        check: impl FnOnce(TypeChecker) -> Checked<T>,
    ) -> Checked<T> {
        let (fragment, model, target) = (&self.unit.spec.fragments[id], self.unit.model, self.target);
        let tokens = self.texts.get(id, Some(target)).as_ref().map_err(Problem::clone)?;
        let entry = Moment {
            state: StateLabel::Point(Point::Entry(self.function())),
            scope: target.function.map(|id| model.functions[id.0 as usize].scope),
        };
        let place = target.place.filter(|_| matches!(fragment.anchor, Anchor::Statement { .. }));
        let old = place.map_or(entry, |place| Moment {
            state: StateLabel::Point(Point::Before(place)),
            scope: Some(model.place(place).scope),
        });
        // After `for`, a statement reads the `assumes` of its function's contract.
        let timing = if place != target.place { Timing::Beforehand } else { timing };
        let labels = |label: &Token| match label.text.as_str() {
            _ if fragment.anchor == Anchor::File => None,
            "Pre" if place.is_none() && timing == Timing::Now => Some(Ok(StateLabel::Here.into())),
            "Pre" => Some(Ok(entry)),
            "Old" if timing != Timing::Now => Some(Ok(old)),
            "Post" if timing != Timing::Now => Some(Ok(StateLabel::Here.into())),
            _ => self.locator.label(label, target, place?),
        };
        let parameters = self.locator.parameters(fragment.file, fragment.anchor, target);
        let signature = target.declared.or(target.function.map(|id| model.functions[id.0 as usize].ty));
        let result = match signature.map(|id| model.ty(id)) {
            Some(Type::Function { result, .. }) if target.place.is_none() && timing != Timing::Now => Some(*result),
            _ => None,
        };
        let own_loop = place.filter(|_| self.written.clause.is_of_loop()).and_then(|place| model.loop_places(place));
        // The statement may be a declaration, whose name is in scope only at its end.
        let end = place.filter(|_| timing == Timing::Afterwards).and_then(|place| model.end_place(place));
        let in_scope = own_loop.map(|places| places.test).or(end).or(place);
        let view = View {
            scope: in_scope.map_or(model.file_scope, |place| model.place(place).scope),
            function: target.function,
            parameters: &parameters,
            parameter_state: (timing != Timing::Now).then_some(entry.state),
            result,
            start: if timing == Timing::Beforehand { old } else { StateLabel::Here.into() },
            labels: &labels,
        };
        let tokens = match place.is_some() && !target.aliases.is_empty() {
            true => &with_former_names(tokens, &target.aliases, |name| self.unit.spec.today.is_logic_name(name))?,
            false => tokens,
        };
        let is_hidden = |name: &str| {
            let innermost = model.visible(view.scope).find(|declaration| declaration.name == name);
            parameters.iter().any(|it| it.name == name)
                || innermost.is_some_and(|it| matches!(it.meaning, Meaning::Local { .. }))
        };
        self.locator.check_taken_names(target.todays_file(fragment.file), &fragment.tokens, target, &parameters)?;
        self.locator.check_globals(target.todays_file(fragment.file), tokens, target.unit, is_hidden)?;
        check(TypeChecker::new(self.unit, &view, self.logic, fragment, tokens))
    }
}
