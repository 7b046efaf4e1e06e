//! What is written down beside the monitors, in one of the replays that explain a run.

use retrocheck_monitor::inspect::{Context, Inspector, Note, Probed, Visit, collect_facts, probe};
use retrocheck_monitor::{Fact, Reason, logic};
use retrocheck_replay::{ReplayReport, State, StateView};
use retrocheck_solver::{Answer, Solver, Term};
use retrocheck_spec::Site;

use super::closeup::{Closeup, Decision, Sketch};
use super::explainer::{Explainer, FailedVisit};
use super::forcing::Trial;
use super::tracker::{Moment, Tracker};

/// How many of a call's latest branches a close-up has.
const LATEST_BRANCHES: usize = 6;

pub(super) enum Task {
    /// Every failure of every assertion.
    List,
    /// A close-up of the visit with that number.
    Study {
        assertion: usize,
        visit: u64,
    },
    Try(Box<Trial>),
}

pub(crate) struct Journal<'a> {
    spots: &'a [Option<usize>],
    tracker: Tracker<'a>,
    pub(super) task: Task,
    /// One for each assertion.
    pub(super) accounts: Vec<Account>,
    pub(super) closeup: Option<Closeup>,
    /// For each assertion, what this replay has seen of it.
    pages: Vec<Page<'a>>,
    /// For each call under way: from which spot it went to which, the last time that it was at each branch.
    branches: Vec<Vec<(usize, usize)>>,
    sketch: Option<Sketch<'a>>,
    /// Whether the watch at hand is a spot.
    is_tracked: bool,
}

#[derive(Default)]
pub(super) struct Account {
    pub visits: u64,
    pub failures: Vec<FailedVisit>,
    pub gap: Option<String>,
}

#[derive(Default)]
struct Page<'a> {
    visits: u64,
    entries: Vec<Entry<'a>>,
}

/// A visit that the path had not cleared at the time.
struct Entry<'a> {
    number: u64,
    fails: Term,
    moment: Option<Moment>,
    notes: Vec<Note<'a>>,
    shown: Vec<(&'a str, Probed)>,
}

impl<'a> Journal<'a> {
    pub(super) fn new(explainer: &'a Explainer<'a>, assertions: usize, task: Task) -> Self {
        Self {
            spots: &explainer.spots,
            tracker: Tracker::new(&explainer.atlas),
            task,
            accounts: (0..assertions).map(|_| Account::default()).collect(),
            closeup: None,
            pages: Vec::new(),
            branches: Vec::new(),
            sketch: None,
            is_tracked: false,
        }
    }
}

impl<'a> Inspector<'a> for Journal<'a> {
    fn restart(&mut self) {
        self.tracker = Tracker::new(self.tracker.atlas);
        self.pages = self.accounts.iter().map(|_| Page::default()).collect();
        self.sketch = None;
        if let Task::Try(trial) = &mut self.task {
            trial.restart();
        }
    }

    fn begin_stream(&mut self, state: &mut State<'_>) {
        self.tracker.begin_stream();
        if let Task::Try(trial) = &mut self.task {
            trial.begin_stream(state);
        }
    }

    fn has_seen_enough(&self) -> bool {
        matches!(&self.task, Task::Try(trial) if trial.is_over())
    }

    fn pass(&mut self, watch: usize, view: &mut StateView<'_, '_>) {
        let spot = self.spots.get(watch).copied().flatten();
        self.is_tracked = spot.is_some();
        let Some(spot) = spot else { return };
        let previous = self.tracker.advance(spot, view.depth());
        match &mut self.task {
            Task::List => {}
            Task::Try(trial) => trial.pass(&self.tracker, previous.is_some(), view.state),
            Task::Study { .. } => {
                self.branches.resize(self.tracker.frames.len(), Vec::new());
                let latest = self.branches.last_mut().expect("there is one for each call");
                match previous {
                    None => latest.clear(),
                    Some(from) if self.tracker.atlas.turn(from, spot).is_some() => {
                        latest.retain(|&(earlier, _)| earlier != from);
                        latest.push((from, spot));
                    }
                    Some(_) => {}
                }
            }
        }
    }

    fn wants(&mut self, assertion: usize) -> bool {
        self.pages[assertion].visits += 1;
        match &mut self.task {
            Task::List => true,
            Task::Study { assertion: studied, .. } => assertion == *studied,
            Task::Try(trial) => trial.wants(assertion, self.pages[assertion].visits),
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
        let (number, moment) = (self.pages[assertion].visits, self.is_tracked.then(|| self.tracker.top().moment));
        let mut entry = Entry { number, fails: visit.fails, moment, notes: Vec::new(), shown: Vec::new() };
        match self.task {
            Task::List => {
                entry.notes = context.take_notes();
                let shown = site.shown.iter().flatten();
                entry.shown = shown.map(|it| (it.text.as_str(), probe(site, it, view, context))).collect();
            }
            Task::Study { visit: studied, .. } if studied == number => {
                let latest = self.branches.last().filter(|_| self.is_tracked).map_or(&[][..], Vec::as_slice);
                let latest = latest[latest.len().saturating_sub(LATEST_BRANCHES)..].iter();
                let latest = latest.map(|&(from, to)| Decision::new(self.tracker.atlas, from, Some(to))).collect();
                self.sketch = Some(Sketch::new(
                    site,
                    (number, visit.fails),
                    latest,
                    &self.tracker,
                    self.is_tracked,
                    view,
                    context,
                ));
            }
            Task::Study { .. } | Task::Try(_) => {}
        }
        self.pages[assertion].entries.push(entry);
    }

    fn conclude(&mut self, assertion: usize, gap: Option<Reason>, outcome: &ReplayReport, solver: &mut Solver) {
        let Page { visits, entries } = std::mem::take(&mut self.pages[assertion]);
        match self.task {
            Task::List => {
                let failures = entries.into_iter().filter_map(|entry| entry.failure(solver)).collect();
                self.accounts[assertion] = Account { visits, failures, gap: gap.map(|gap| gap.to_string()) };
            }
            Task::Study { assertion: studied, .. } if studied == assertion => {
                let all = Vec::from_iter(entries.iter().map(|entry| entry.fails));
                self.closeup = self.sketch.take().map(|sketch| sketch.finish(&all, outcome, solver));
            }
            Task::Study { .. } | Task::Try(_) => {}
        }
    }
}

impl Entry<'_> {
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
