//! Takes the plan's steps as one replay passes its watches.

use retrocheck_solver::Term;
use retrocheck_spec::Site;
use retrocheck_spec::typed::ConditionId;
use retrocheck_traces::StreamKind;

use super::checker::Purpose;
use super::evaluate::{self, Context};
use super::ledger::{Latest, Ledger};
use super::limits::{Limit, TERMS_PER_RUN, UNCERTAIN_STEPS};
use super::logic;
use super::modal::Modal;
use super::monitor::Monitor;
use super::plan::{Action, Plan, Step};
use super::story::Journal;
use crate::machine::{Observer, Scene};
use crate::memory::Memory;

pub(super) struct Watcher<'a, 'j> {
    plan: &'a Plan,
    /// One for each assertion that this replay evaluates.
    pub monitors: Vec<Option<Monitor<'a>>>,
    /// One for each of those that has a formula.
    pub modals: Vec<Option<Modal<'a>>>,
    pub context: Context<'a>,
    journal: Option<&'j mut Journal<'a>>,
    has_run_initialisers: bool,
    /// The terms that named conditions have built, and those that ghost code has.
    terms_built: [usize; 2],
    /// For each named condition, the budget that it ran out of.
    spent: Vec<Option<Limit>>,
}

impl<'a, 'j> Watcher<'a, 'j> {
    /// `reaches` has an entry for each assertion that is to be evaluated.
    pub fn new(ledger: Ledger<'a>, reaches: &[Option<u32>], purpose: &'j mut Purpose<'a>) -> Self {
        let (plan, explain, journal) = (ledger.plan, !matches!(purpose, Purpose::Verdicts), purpose.journal());
        let formulas = plan.assertions.iter().zip(reaches).map(|(assertion, reach)| reach.map(|_| &assertion.formula));
        Self {
            plan,
            monitors: reaches.iter().map(|reach| reach.map(|it| Monitor::new(it, journal.is_some()))).collect(),
            modals: formulas.map(|nodes| nodes.filter(|it| !it.is_empty()).map(|it| Modal::new(it))).collect(),
            context: Context::new(ledger, explain),
            journal,
            has_run_initialisers: false,
            terms_built: [0; 2],
            spent: vec![None; plan.conditions.len()],
        }
    }

    /// Gives the steps that are to be taken at a watch.
    #[inline]
    pub fn arrive(&mut self, watch: usize, scene: &mut Scene<'_, '_>) -> &'a [Step] {
        let plan = self.plan;
        if let Some(journal) = &mut self.journal {
            journal.pass(watch, scene);
        }
        // The journal has watches of its own.
        let Some(steps) = plan.steps.get(watch) else { return &[] };
        if !std::mem::replace(&mut self.has_run_initialisers, true) {
            let initialisers = (0..plan.ghost_code.len()).filter(|&code| plan.ghost_code[code].point.is_none());
            initialisers.for_each(|code| self.run_ghost(code, scene));
            self.context.ledger.has_used_ghosts = false;
        }
        self.context.ledger.catch_up(scene);
        steps
    }

    #[inline]
    pub fn take(&mut self, step: &Step, scene: &mut Scene<'_, '_>) {
        if step.only.is_none_or(|arrival| self.context.ledger.is(arrival, scene)) {
            self.act(step.action, scene);
        }
    }

    fn act(&mut self, action: Action, scene: &mut Scene<'_, '_>) {
        let (plan, ledger) = (self.plan, &mut self.context.ledger);
        match action {
            Action::Enter(function) => ledger.enter(function, scene),
            Action::Exit => ledger.exit(scene),
            Action::Save { unit, point } => ledger.save(point, plan.frames.contains_key(&(unit, point)), scene),
            Action::Discard(point) => ledger.discard(point, scene),
            Action::Arrive(place) => ledger.set_arrived(place, true, scene),
            Action::Reset(place) => ledger.set_arrived(place, false, scene),
            Action::Check { assertion, site } => {
                if let Some(monitor) = self.monitors[assertion].as_mut().filter(|_| !scene.is_inherited)
                    && self.journal.as_mut().is_none_or(|journal| journal.wants(assertion))
                    && let Some(visit) = monitor.evaluate(&plan.sites[site], scene, &mut self.context)
                {
                    match &mut self.journal {
                        Some(journal) => {
                            journal.note(assertion, &plan.sites[site], &visit, scene, &mut self.context);
                            monitor.add(visit, scene.solver(), Vec::new);
                        }
                        None => monitor.add(visit, scene.solver(), || self.context.take_notes()),
                    }
                    monitor.try_premises(&plan.premises[site], scene, &mut self.context);
                }
            }
            Action::Note { condition, site } => self.note(condition, &plan.sites[site], scene),
            Action::RunGhost(code) => self.run_ghost(code, scene),
            Action::Tally { assertion, node, site } => {
                let lacks_past = ledger.lacks_past;
                if let (Some(monitor), Some(modal)) = (&mut self.monitors[assertion], &mut self.modals[assertion])
                    && let Some(visit) = monitor.evaluate(&plan.sites[site], scene, &mut self.context)
                {
                    modal.add(node, &visit, lacks_past, scene);
                }
            }
            Action::Begin { assertion, block } => {
                self.modals[assertion].iter_mut().for_each(|it| it.begin(block, scene))
            }
            Action::Leave { assertion, block } => {
                self.modals[assertion].iter_mut().for_each(|it| it.leave(block, scene))
            }
        }
    }

    fn note(&mut self, condition: ConditionId, site: &'a Site, scene: &mut Scene<'_, '_>) {
        let (spent, terms_before) = (&mut self.spent[condition.0 as usize], scene.solver().term_count());
        let visit = match *spent {
            Some(limit) => Err(limit),
            None if self.terms_built[0] > TERMS_PER_RUN => Err(Limit::RunTerms),
            None => evaluate::visit(site, UNCERTAIN_STEPS, scene, &mut self.context),
        };
        self.terms_built[0] += scene.solver().term_count().saturating_sub(terms_before);
        let latest = match visit {
            Ok(visit) => {
                let truth = logic::not(scene.solver(), visit.fails);
                Latest::Seen {
                    truth,
                    inexact: visit.inexact,
                    limit: visit.limit.filter(|_| visit.inexact != Term::FALSE),
                }
            }
            Err(limit) => Latest::Unseen(*spent.insert(limit)),
        };
        self.context.ledger.note(condition, latest);
    }

    fn run_ghost(&mut self, code: usize, scene: &mut Scene<'_, '_>) {
        let terms_before = scene.solver().term_count();
        let outcome = match self.context.ledger.has_lost_ghosts() {
            true => Err(Limit::GhostWrite),
            false if self.terms_built[1] > TERMS_PER_RUN => Err(Limit::RunTerms),
            false => evaluate::run_ghost(&self.plan.ghost_code[code], scene, &mut self.context),
        };
        self.terms_built[1] += scene.solver().term_count().saturating_sub(terms_before);
        if let Err(limit) = outcome {
            self.context.ledger.lose_ghosts(limit);
        }
    }
}

impl Observer for Watcher<'_, '_> {
    fn begin(&mut self, kind: StreamKind, memory: &mut Memory<'_>) {
        self.journal.iter_mut().for_each(|journal| journal.begin_stream(memory));
        let ledger = &mut self.context.ledger;
        ledger.begin_stream();
        ledger.sharing.is_in_handler = kind == StreamKind::Handler;
        ledger.make_ghosts(memory);
        self.has_run_initialisers = ledger.has_any_ghosts;
        self.modals.iter_mut().flatten().for_each(Modal::begin_stream);
        if self.plan.asks_initialisation {
            memory.track_initialisation();
        }
    }

    fn has_seen_enough(&self) -> bool {
        self.journal.as_ref().is_some_and(|journal| journal.has_seen_enough())
    }

    fn visit(&mut self, watch: usize, scene: &mut Scene<'_, '_>) {
        for step in self.arrive(watch, scene) {
            self.take(step, scene);
        }
    }
}
