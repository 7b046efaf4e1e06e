//! Looks on while a run is checked, and collects what one replay of an explanation is for.

use retrocheck_monitor::inspect::{Context, Inspector, Note, Probed, Visit, collect_facts, probe};
use retrocheck_monitor::{Fact, Reason, logic};
use retrocheck_replay::memory::Journal;
use retrocheck_replay::{ReplayReport, State, StateView};
use retrocheck_solver::{Answer, Solver, Term};
use retrocheck_spec::Site;

use super::detail::{Decision, FailureDetail, PendingDetail};
use super::explainer::{Explainer, FailedVisit};
use super::minimal_core::CoreTrial;
use crate::call_stack::{CallStack, Moment};

/// How many of a call's latest branches a failure's detail lists.
const LATEST_BRANCHES: usize = 6;

/// What a replay is for.
pub(super) enum InspectionTask {
    /// To list every failing visit of every assertion.
    List,
    /// To describe one visit in detail.
    Detail { assertion: usize, visit: u64, journal: Journal },
    /// To learn whether some decisions are enough to make a visit fail.
    Try(Box<CoreTrial>),
}

pub(super) struct FailureInspector<'a> {
    locations: &'a [Option<usize>],
    stack: CallStack<'a>,
    pub(super) task: InspectionTask,
    /// The result of [`InspectionTask::List`], for each assertion.
    pub(super) results: Vec<AssertionFailures>,
    /// The result of [`InspectionTask::Detail`].
    pub(super) detail: Option<FailureDetail>,
    /// For each assertion, what this replay has seen of it.
    logs: Vec<VisitLog<'a>>,
    /// For each call under way, the latest way that it took at each of its branches, as a pair of locations.
    branches: Vec<Vec<(usize, usize)>>,
    /// The same for each thread that is not running.
    parked_branches: rustc_hash::FxHashMap<usize, Vec<Vec<(usize, usize)>>>,
    pending: Option<PendingDetail<'a>>,
    /// Whether the current watch is a location of the source map, so that the call stack is up to date.
    is_tracked: bool,
}

#[derive(Default)]
pub(super) struct AssertionFailures {
    pub visits: u64,
    pub failures: Vec<FailedVisit>,
    pub gap: Option<String>,
}

#[derive(Default)]
struct VisitLog<'a> {
    visits: u64,
    suspects: Vec<SuspectVisit<'a>>,
}

/// A visit that was not known to pass when it happened. The rest of the path may still show that it did.
struct SuspectVisit<'a> {
    number: u64,
    /// The condition under which it fails.
    fails: Term,
    moment: Option<Moment>,
    notes: Vec<Note<'a>>,
    shown: Vec<(&'a str, Probed)>,
}

impl<'a> FailureInspector<'a> {
    pub(super) fn new(explainer: &'a Explainer<'a>, assertions: usize, task: InspectionTask) -> Self {
        Self {
            locations: &explainer.locations,
            stack: CallStack::new(&explainer.map),
            task,
            results: (0..assertions).map(|_| AssertionFailures::default()).collect(),
            detail: None,
            logs: Vec::new(),
            branches: Vec::new(),
            parked_branches: Default::default(),
            pending: None,
            is_tracked: false,
        }
    }
}

impl<'a> Inspector<'a> for FailureInspector<'a> {
    fn restart(&mut self) {
        self.stack = CallStack::new(self.stack.map);
        self.logs = self.results.iter().map(|_| VisitLog::default()).collect();
        self.pending = None;
        if let InspectionTask::Try(trial) = &mut self.task {
            trial.restart();
        }
    }

    fn begin_stream(&mut self, state: &mut State<'_>) {
        self.stack.begin_stream();
        match &mut self.task {
            InspectionTask::List => {}
            InspectionTask::Detail { journal, .. } => journal.attach(&mut state.memory, state.solver),
            InspectionTask::Try(trial) => trial.begin_stream(state),
        }
    }

    fn switch_thread(&mut self, thread: usize) {
        let resumed = self.parked_branches.remove(&thread).unwrap_or_default();
        self.parked_branches.insert(self.stack.thread, std::mem::replace(&mut self.branches, resumed));
        self.stack.switch_thread(thread);
    }

    fn has_seen_enough(&self) -> bool {
        matches!(&self.task, InspectionTask::Try(trial) if trial.is_over())
    }

    fn pass(&mut self, watch: usize, view: &mut StateView<'_, '_>) {
        let location = self.locations.get(watch).copied().flatten();
        self.is_tracked = location.is_some();
        let Some(location) = location else { return };
        let previous = self.stack.advance(location, view.depth());
        match &mut self.task {
            InspectionTask::List => {}
            InspectionTask::Try(trial) => trial.pass(&self.stack, previous.is_some(), view.state),
            InspectionTask::Detail { .. } => {
                self.branches.resize(self.stack.frames.len(), Vec::new());
                let latest = self.branches.last_mut().expect("there is one for each call");
                match previous {
                    None => latest.clear(),
                    Some(from) if self.stack.map.direction(from, location).is_some() => {
                        latest.retain(|&(earlier, _)| earlier != from);
                        latest.push((from, location));
                    }
                    Some(_) => {}
                }
            }
        }
    }

    fn wants(&mut self, assertion: usize) -> bool {
        self.logs[assertion].visits += 1;
        match &mut self.task {
            InspectionTask::List => true,
            InspectionTask::Detail { assertion: wanted, .. } => assertion == *wanted,
            InspectionTask::Try(trial) => trial.wants(assertion, self.logs[assertion].visits),
        }
    }

    fn note(
        &mut self,
        assertion: usize,
        site: &'a Site,
        visit: &Visit,
        view: &mut StateView<'_, '_>,
        context: &mut Context<'a>,
    ) {
        if logic::known(view.solver(), visit.fails) == Some(false) {
            return;
        }
        let (number, moment) = (self.logs[assertion].visits, self.is_tracked.then(|| self.stack.top().moment));
        let mut suspect = SuspectVisit { number, fails: visit.fails, moment, notes: Vec::new(), shown: Vec::new() };
        match self.task {
            InspectionTask::List => {
                suspect.notes = context.take_notes();
                let shown = site.shown.iter().flatten();
                suspect.shown = shown.map(|it| (it.text.as_str(), probe(site, it, view, context))).collect();
            }
            InspectionTask::Detail { visit: wanted, .. } if wanted == number => {
                let latest = self.branches.last().filter(|_| self.is_tracked).map_or(&[][..], Vec::as_slice);
                let latest = latest[latest.len().saturating_sub(LATEST_BRANCHES)..].iter();
                let latest = latest.map(|&(from, to)| Decision::new(self.stack.map, from, Some(to))).collect();
                self.pending = Some(PendingDetail::new(
                    site,
                    (number, visit.fails),
                    latest,
                    &self.stack,
                    self.is_tracked,
                    view,
                    context,
                ));
            }
            InspectionTask::Detail { .. } | InspectionTask::Try(_) => {}
        }
        self.logs[assertion].suspects.push(suspect);
    }

    fn conclude(&mut self, assertion: usize, gap: Option<Reason>, _: &ReplayReport, solver: &mut Solver) {
        let VisitLog { visits, suspects } = std::mem::take(&mut self.logs[assertion]);
        match self.task {
            InspectionTask::List => {
                let failures = suspects.into_iter().filter_map(|suspect| suspect.failure(solver)).collect();
                self.results[assertion] = AssertionFailures { visits, failures, gap: gap.map(|gap| gap.to_string()) };
            }
            InspectionTask::Detail { assertion: wanted, ref journal, .. } if wanted == assertion => {
                let all = Vec::from_iter(suspects.iter().map(|suspect| suspect.fails));
                self.detail = self.pending.take().map(|pending| pending.finish(&all, journal, solver));
            }
            InspectionTask::Detail { .. } | InspectionTask::Try(_) => {}
        }
    }
}

impl SuspectVisit<'_> {
    /// Judges the visit under the whole path. `None` if it passes after all.
    fn failure(self, solver: &mut Solver) -> Option<FailedVisit> {
        let is_certain = match solver.any(&[self.fails]) {
            Answer::Never => return None,
            answer => answer == Answer::Always,
        };
        let mut facts = Vec::new();
        collect_facts(solver, &self.notes, &mut facts);
        let shown =
            self.shown.iter().map(|(text, it)| Fact { name: (*text).to_owned(), knowledge: it.knowledge(solver) });
        Some(FailedVisit { number: self.number, is_certain, moment: self.moment, facts, shown: shown.collect() })
    }
}
