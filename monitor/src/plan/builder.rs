//! Builds the [`WatchPlan`]: an action for each site, and for each saved state and call that its expressions need.

use retrocheck_program::source::{Meaning, PlaceId, Type};
use retrocheck_program::{Build, UnitId, Watch};
use retrocheck_spec::typed::{
    ConditionId, Expr, Function, GhostStatement, Kind, Phase, Point, Requirement, StateLabel,
};
use retrocheck_spec::{Block, Bound, Formula, Site};
use rustc_hash::{FxHashMap, FxHashSet};

use super::points::{self, Stage, WatchPosition};
use super::{Action, AssignsScope, FormulaNode, WatchAction, WatchPlan, Watched, WatchedAssertion, premises};

/// The order of the actions within one [`Stage`] of a watch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    First,
    Annotation(u32),
    Last,
}

struct PlanBuilder<'a> {
    build: &'a Build,
    plan: WatchPlan,
    watch_numbers: FxHashMap<(UnitId, Watch), usize>,
    actions: Vec<Vec<(Stage, Rank, WatchAction)>>,
    added: FxHashSet<(WatchPosition, Action)>,
    /// The definitions that have been scanned, each for a unit.
    scanned: FxHashSet<(UnitId, u32)>,
}

pub fn plan(build: &Build, bound: Bound) -> WatchPlan {
    let Bound { bindings, definitions, conditions, ghosts, ghost_code, .. } = bound;
    let (watch_numbers, actions, added, scanned) = Default::default();
    let mut builder = PlanBuilder { build, plan: WatchPlan::default(), watch_numbers, actions, added, scanned };
    let mut trees = Vec::new();
    for (index, binding) in bindings.into_iter().enumerate() {
        let mut assertion = WatchedAssertion { unresolved: binding.unresolved, ..WatchedAssertion::default() };
        match binding.formula {
            Some(_) if assertion.unresolved.is_some() => {}
            Some(formula) => _ = builder.formula(formula, index, &mut assertion),
            None => builder.sites(binding.sites, &mut assertion, |site| Action::Check { assertion: index, site }),
        }
        if assertion.unresolved.is_some() {
            assertion.formula.clear();
        }
        builder.plan.assertions.push(assertion);
    }
    for (condition, named) in (0..).map(ConditionId).zip(conditions) {
        let mut found = WatchedAssertion::default();
        builder.sites(named.sites, &mut found, |site| Action::Note { condition, site });
        builder.plan.conditions.push(Watched { watches: found.watches, is_partial: found.unresolved.is_some() });
    }
    let mut found = WatchedAssertion::default();
    for (index, code) in ghost_code.iter().enumerate() {
        if let Some(point) = code.point {
            builder.add_at(code.unit, point, Rank::Annotation(code.order), Action::RunGhost(index), &mut found);
        }
        expressions(&code.statements, &mut |expr| trees.push((code.unit, expr)));
    }
    builder.plan.ghost_watches = Watched { watches: found.watches, is_partial: found.unresolved.is_some() };
    ghosts.iter().filter_map(|ghost| ghost.owner).for_each(|owner| builder.follow(owner));

    let sites = std::mem::take(&mut builder.plan.sites);
    trees.extend(sites.iter().flat_map(|site| site.trees().map(|it| (site.unit, it))));
    while let Some((unit, expr)) = trees.pop() {
        trees.extend(expr.operands().into_iter().map(|operand| (unit, operand)));
        if let Kind::Apply { definition, .. } = expr.kind
            && builder.scanned.insert((unit, definition.0))
        {
            trees.push((unit, &definitions[definition.0 as usize].body));
        }
        builder.provide_for(unit, &expr.kind);
    }
    let actions = builder.actions.into_iter().map(|mut actions| {
        actions.sort_by_key(|&(stage, rank, _)| (stage, rank));
        actions.into_iter().map(|(.., planned)| planned).collect()
    });
    let premises = sites.iter().map(premises::sites).collect();
    WatchPlan { actions: actions.collect(), sites, premises, definitions, ghosts, ghost_code, ..builder.plan }
}

fn expressions<'a>(statements: &'a [GhostStatement], visit: &mut impl FnMut(&'a Expr)) {
    for statement in statements {
        match statement {
            GhostStatement::Assign { address, value, .. } => [address, value].into_iter().for_each(&mut *visit),
            GhostStatement::Declare { .. } => {}
            GhostStatement::If { condition, then, otherwise } => {
                visit(condition);
                expressions(then, visit);
                expressions(otherwise, visit);
            }
            GhostStatement::While { condition, body } => {
                visit(condition);
                expressions(body, visit);
            }
        }
    }
}

impl PlanBuilder<'_> {
    /// Adds an action at a position, and returns the number of its watch.
    fn add(&mut self, position: WatchPosition, rank: Rank, action: Action) -> usize {
        let watch = *self.watch_numbers.entry((position.unit, position.watch)).or_insert_with(|| {
            self.plan.watches.push((position.unit, position.watch));
            self.actions.push(Vec::new());
            self.actions.len() - 1
        });
        if self.added.insert((position, action)) {
            self.actions[watch].push((position.stage, rank, WatchAction { only: position.only, action }));
        }
        watch
    }

    /// Adds an action at each watch of a point, and lists those in `found`. Marks it unresolved if the build lacks
    /// them.
    fn add_at(&mut self, unit: UnitId, point: Point, rank: Rank, action: Action, found: &mut WatchedAssertion) {
        match points::locate(self.build, unit, point) {
            Ok(positions) => found.watches.extend(positions.into_iter().map(|it| self.add(it, rank, action))),
            Err(why) => _ = found.unresolved.get_or_insert(why),
        }
        if let Point::Loop(place, Phase::Entry | Phase::Repeat) = point {
            self.follow_loop(unit, place, found);
        }
    }

    fn sites(&mut self, sites: Vec<Site>, found: &mut WatchedAssertion, action: impl Fn(usize) -> Action) {
        for site in sites {
            self.add_at(site.unit, site.point, Rank::Annotation(site.order), action(self.plan.sites.len()), found);
            self.plan.sites.push(site);
        }
    }

    /// Adds the formula's nodes, and gives the position of its own.
    fn formula(&mut self, formula: Formula, assertion: usize, found: &mut WatchedAssertion) -> usize {
        let is_every = matches!(formula, Formula::Every(..));
        let mut operands = |all: Vec<Formula>| all.into_iter().map(|it| self.formula(it, assertion, found)).collect();
        let node = match formula {
            Formula::All(all) => FormulaNode::All(operands(all)),
            Formula::Any(any) => FormulaNode::Any(operands(any)),
            Formula::Not(operand) => FormulaNode::Not(self.formula(*operand, assertion, found)),
            Formula::Visits { sites, if_unvisited } => {
                let node = found.formula.len();
                self.sites(sites, found, |site| Action::Tally { assertion, node, site });
                FormulaNode::Visits { if_unvisited }
            }
            Formula::Every(blocks, operand) | Formula::Some(blocks, operand) => {
                blocks.iter().for_each(|&block| self.block(block, assertion, found));
                let first = found.formula.len();
                FormulaNode::Modal { is_every, blocks, first, operand: self.formula(*operand, assertion, found) }
            }
        };
        found.formula.push(node);
        found.formula.len() - 1
    }

    fn block(&mut self, block: Block, assertion: usize, found: &mut WatchedAssertion) {
        let (begin, leave) = (Action::Begin { assertion, block }, Action::Leave { assertion, block });
        match block {
            Block::Function(Function { unit, id }) => {
                self.add_at(unit, Point::Entry(id), Rank::First, begin, found);
                self.add_at(unit, Point::Return(id), Rank::Last, leave, found);
            }
            Block::Statement(unit, place) => {
                let source = points::model(self.build, unit);
                let Some(extent) = points::extent(source, place) else {
                    found.unresolved = Some("no statement follows a `block` in this build".into());
                    return;
                };
                self.add_at(unit, extent.start, Rank::First, begin, found);
                let outside = extent.outside.into_iter().map(Watch::Place);
                for watch in outside.chain([Watch::Return(source.place(place).function)]) {
                    self.add(WatchPosition::new(unit, watch, Stage::Outside), Rank::First, leave);
                }
                if let Some(last) = extent.last {
                    self.add(WatchPosition::new(unit, Watch::Place(last), Stage::Before), Rank::Last, leave);
                }
            }
        }
    }

    /// Adds the actions that an expression node needs. If a point is not marked, the node's value will be unknown.
    fn provide_for(&mut self, unit: UnitId, kind: &Kind) {
        match kind {
            Kind::At { state, .. } => self.save(unit, *state),
            Kind::Apply { states, .. } => states.iter().for_each(|&state| self.save(unit, state)),
            Kind::Unchanged { since, .. } => {
                self.save(unit, StateLabel::Point(*since));
                self.plan.assigns_scopes.insert((unit, *since), self.assigns_scope(unit, *since));
            }
            Kind::Inside(functions) => functions.iter().for_each(|&function| self.follow(function)),
            Kind::Call { function, .. } if let Kind::Global(name) = &function.kind => {
                let mut defined = self.build.units.iter().flat_map(|unit| &unit.source.functions);
                if !defined.any(|function| !function.is_system && function.name == *name) {
                    self.plan.foreign_callees.insert(name.clone());
                }
            }
            Kind::Meets(Requirement::Initialised, _) => self.plan.asks_initialisation = true,
            _ => {}
        }
    }

    fn assigns_scope(&self, unit: UnitId, since: Point) -> AssignsScope {
        let source = points::model(self.build, unit);
        let scope = match since {
            Point::Loop(place, _) => source.place(source.loop_places(place).map_or(place, |it| it.test)).scope,
            Point::Place(place) | Point::Before(place) | Point::After(place) => source.place(place).scope,
            Point::Entry(_) | Point::Return(_) | Point::AnyReturn => None,
        };
        let locals = source.visible(scope).filter_map(|declaration| match declaration.meaning {
            Meaning::Local { local, .. } => Some(local),
            _ => None,
        });
        let result_bytes = match since {
            Point::Entry(id) if let Type::Function { result, .. } = source.ty(source.functions[id.0 as usize].ty) => {
                match source.ty(*result) {
                    Type::Record(record) => record.bytes,
                    Type::Other { bytes, .. } => *bytes,
                    _ => None,
                }
            }
            _ => None,
        };
        AssignsScope { locals: locals.collect(), result_bytes }
    }

    fn save(&mut self, unit: UnitId, state: StateLabel) {
        let StateLabel::Point(point) = state else { return };
        let Some(id) = points::function_of(points::model(self.build, unit), point) else { return };
        let unneeded = &mut WatchedAssertion::default();
        self.follow(Function { unit, id });
        self.add_at(unit, point, Rank::First, Action::Save { unit, point }, unneeded);
        if let Point::Before(place) | Point::Loop(place, _) = point {
            self.add_at(unit, Point::After(place), Rank::Last, Action::Discard(point), unneeded);
        }
    }

    fn follow(&mut self, function: Function) {
        let Function { unit, id } = function;
        if !self.plan.followed.contains_key(&function)
            && let Some(entry) = points::model(self.build, unit).entry_place(id)
        {
            let watch = self.add(
                WatchPosition::new(unit, Watch::Place(entry), Stage::Call),
                Rank::First,
                Action::Enter(function),
            );
            self.add(WatchPosition::new(unit, Watch::Return(id), Stage::Return), Rank::Last, Action::Exit);
            self.plan.followed.insert(function, watch);
        }
    }

    /// Tells a loop's first arrival at its head from later ones.
    fn follow_loop(&mut self, unit: UnitId, place: PlaceId, found: &mut WatchedAssertion) {
        let id = points::model(self.build, unit).place(place).function;
        self.follow(Function { unit, id });
        if let Err(why) = points::locate(self.build, unit, Point::Entry(id)) {
            found.unresolved.get_or_insert(why);
        }
        let unneeded = &mut WatchedAssertion::default();
        self.add_at(unit, Point::Loop(place, Phase::Head), Rank::Last, Action::Arrive(place), unneeded);
        for point in [Point::Before(place), Point::After(place)] {
            self.add_at(unit, point, Rank::Last, Action::Reset(place), unneeded);
        }
    }
}
