//! Performs the [`WatchPlan`]'s actions as one replay passes its watches.

use retrocheck_replay::memory::{Journal, Segment};
use retrocheck_replay::{Observer, State, StateView};
use retrocheck_solver::Term;
use retrocheck_spec::Site;
use retrocheck_spec::typed::ConditionId;
use retrocheck_traces::StreamKind;

use super::evaluate::{self, Context};
use super::history::{History, Latest};
use super::inspect::Inspector;
use super::limits::{Limit, MAX_FIRST_UNROLL, MAX_TERMS_PER_RUN};
use super::modal::Modal;
use super::monitor::Monitor;
use super::plan::{Action, WatchAction, WatchPlan};
use super::{logic, shortcuts};

pub(super) struct Watcher<'a, 'j> {
    plan: &'a WatchPlan,
    /// By assertion. `None` for one that this replay does not evaluate.
    pub monitors: Vec<Option<Monitor<'a>>>,
    /// By assertion. `Some` for one that is evaluated and has a `with` formula.
    pub modals: Vec<Option<Modal<'a>>>,
    pub context: Context<'a>,
    inspector: Option<&'j mut (dyn Inspector<'a> + 'a)>,
    /// Where replay is to note the cause of each unknown.
    pub journal: Option<Journal>,
    has_run_initialisers: bool,
    /// How many terms named conditions have built, and how many ghost code has. Each has its own budget.
    terms_built: [usize; 2],
    /// For each named condition, the budget that it ran out of.
    exceeded_limit: Vec<Option<Limit>>,
}

impl<'a, 'j> Watcher<'a, 'j> {
    /// An assertion is evaluated only if its entry in `unroll_bounds` is `Some`.
    pub fn new(
        history: History<'a>,
        unroll_bounds: &[Option<u32>],
        wants_facts: bool,
        inspector: Option<&'j mut (dyn Inspector<'a> + 'a)>,
    ) -> Self {
        let plan = history.plan;
        let formulas = plan
            .assertions
            .iter()
            .zip(unroll_bounds)
            .map(|(assertion, unroll_bound)| unroll_bound.map(|_| &assertion.formula));
        Self {
            plan,
            monitors: unroll_bounds
                .iter()
                .map(|unroll_bound| unroll_bound.map(|it| Monitor::new(it, inspector.is_some())))
                .collect(),
            modals: formulas.map(|nodes| nodes.filter(|it| !it.is_empty()).map(|it| Modal::new(it))).collect(),
            context: Context::new(history, wants_facts),
            inspector,
            journal: None,
            has_run_initialisers: false,
            terms_built: [0; 2],
            exceeded_limit: vec![None; plan.conditions.len()],
        }
    }

    /// Brings the history up to date at a watch, and returns the actions to perform there.
    #[inline]
    pub fn arrive(&mut self, watch: usize, view: &mut StateView<'_, '_>) -> &'a [WatchAction] {
        let plan = self.plan;
        if let Some(inspector) = &mut self.inspector {
            inspector.pass(watch, view);
        }
        // The inspector has watches of its own.
        let Some(actions) = plan.actions.get(watch) else { return &[] };
        if !std::mem::replace(&mut self.has_run_initialisers, true) {
            let initialisers = (0..plan.ghost_code.len()).filter(|&code| plan.ghost_code[code].point.is_none());
            initialisers.for_each(|code| self.run_ghost(code, view));
            self.context.history.has_used_ghosts = false;
        }
        self.context.history.catch_up(view);
        actions
    }

    #[inline]
    pub fn take(&mut self, planned: &WatchAction, view: &mut StateView<'_, '_>) {
        if planned.only.is_none_or(|arrival| self.context.history.is(arrival, view)) {
            self.act(planned.action, view);
        }
    }

    fn act(&mut self, action: Action, view: &mut StateView<'_, '_>) {
        let (plan, history) = (self.plan, &mut self.context.history);
        match action {
            Action::Enter(function) => history.enter(function, view),
            Action::Exit => history.exit(view),
            Action::Save { unit, point } => history.save(point, plan.assigns_scopes.contains_key(&(unit, point)), view),
            Action::Discard(point) => history.discard(point, view),
            Action::Arrive(place) => history.set_arrived(place, true, view),
            Action::Reset(place) => history.set_arrived(place, false, view),
            Action::Check { assertion, site } => {
                if let Some(monitor) = self.monitors[assertion].as_mut().filter(|_| !view.is_inherited)
                    && self.inspector.as_mut().is_none_or(|inspector| inspector.wants(assertion))
                    && let Some(visit) = monitor.evaluate(&plan.sites[site], view, &mut self.context)
                {
                    match &mut self.inspector {
                        Some(inspector) => {
                            inspector.note(assertion, &plan.sites[site], &visit, view, &mut self.context);
                            monitor.add(visit, view.solver(), Vec::new);
                        }
                        None => monitor.add(visit, view.solver(), || self.context.take_notes()),
                    }
                    monitor.try_premises(&plan.premises[site], view, &mut self.context);
                }
            }
            Action::Note { condition, site } => self.note(condition, &plan.sites[site], view),
            Action::RunGhost(code) => self.run_ghost(code, view),
            Action::Tally { assertion, node, site } => {
                let lacks_past = history.lacks_past;
                if let (Some(monitor), Some(modal)) = (&mut self.monitors[assertion], &mut self.modals[assertion])
                    && let Some(visit) = monitor.evaluate(&plan.sites[site], view, &mut self.context)
                {
                    modal.add(node, &visit, lacks_past, view);
                }
            }
            Action::Begin { assertion, block } => {
                self.modals[assertion].iter_mut().for_each(|it| it.begin(block, view))
            }
            Action::Leave { assertion, block } => {
                self.modals[assertion].iter_mut().for_each(|it| it.leave(block, view))
            }
        }
    }

    fn note(&mut self, condition: ConditionId, site: &'a Site, view: &mut StateView<'_, '_>) {
        let (exceeded_limit, terms_before) =
            (&mut self.exceeded_limit[condition.0 as usize], view.solver().term_count());
        let visit = match *exceeded_limit {
            Some(limit) => Err(limit),
            None if self.terms_built[0] > MAX_TERMS_PER_RUN => Err(Limit::RunTerms),
            None => evaluate::visit(site, MAX_FIRST_UNROLL, view, &mut self.context),
        };
        self.terms_built[0] += view.solver().term_count().saturating_sub(terms_before);
        let latest = match visit {
            Ok(visit) => {
                let truth = logic::not(view.solver(), visit.fails);
                Latest::Seen {
                    truth,
                    inexact: visit.inexact,
                    limit: visit.limit.filter(|_| visit.inexact != Term::FALSE),
                }
            }
            Err(limit) => Latest::Unseen(*exceeded_limit.insert(limit)),
        };
        self.context.history.note(condition, latest);
    }

    fn run_ghost(&mut self, code: usize, view: &mut StateView<'_, '_>) {
        let terms_before = view.solver().term_count();
        let report = match self.context.history.has_lost_ghosts() {
            true => Err(Limit::GhostWrite),
            false if self.terms_built[1] > MAX_TERMS_PER_RUN => Err(Limit::RunTerms),
            false => evaluate::run_ghost(&self.plan.ghost_code[code], view, &mut self.context),
        };
        self.terms_built[1] += view.solver().term_count().saturating_sub(terms_before);
        if let Err(limit) = report {
            self.context.history.lose_ghosts(limit);
        }
    }
}

impl Observer for Watcher<'_, '_> {
    fn begin(&mut self, kind: StreamKind, state: &mut State<'_>) {
        self.journal.iter().for_each(|journal| journal.attach(&mut state.memory, state.solver));
        self.inspector.iter_mut().for_each(|inspector| inspector.begin_stream(state));
        let history = &mut self.context.history;
        history.begin_stream();
        history.sharing.is_in_handler = kind == StreamKind::Handler;
        history.make_ghosts(state);
        self.has_run_initialisers = history.has_any_ghosts;
        self.modals.iter_mut().flatten().for_each(Modal::begin_stream);
        if self.plan.asks_initialisation {
            state.memory.track_initialisation();
        }
    }

    fn switch(&mut self, segment: Segment) {
        self.context.history.sharing.switch(segment);
    }

    fn switch_stack(&mut self, next: usize) {
        let running = self.context.history.stack;
        if next != running {
            self.inspector.iter_mut().for_each(|inspector| inspector.switch_thread(next));
            self.modals.iter_mut().flatten().for_each(|modal| modal.switch_thread(running, next));
            self.context.history.switch_stack(next);
        }
    }

    fn set_flags(&self, watch: usize, flags: &mut [bool]) {
        flags[shortcuts::IS_QUIET] = self.inspector.is_none();
        for planned in self.plan.actions.get(watch).into_iter().flatten() {
            if let Action::Check { assertion, .. } = planned.action {
                shortcuts::set_flags(flags, assertion, self.monitors[assertion].as_ref());
            }
        }
    }

    fn has_seen_enough(&self) -> bool {
        self.inspector.as_ref().is_some_and(|inspector| inspector.has_seen_enough())
    }

    fn visit(&mut self, watch: usize, view: &mut StateView<'_, '_>) {
        for planned in self.arrive(watch, view) {
            self.take(planned, view);
        }
    }
}
