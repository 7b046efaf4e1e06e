//! One call, with a few rounds of each of its loops: the steps that it took, and the values at each.

mod recorder;

use retrocheck_replay::{StateView, Worker};
use retrocheck_traces::Trace;
use serde::{Deserialize, Serialize};

use self::recorder::Recorder;
use super::atlas::{Kind, Turn};
use super::narrator::{Listener, Narrator};
use super::tracker::{Moment, Tracker};

const MAX_STEPS: usize = 600;
/// A call that jumps back this often has a loop of its own making, and is shown only around the step in focus.
const FEW_JUMPS: u64 = 8;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Focus {
    pub call: u64,
    /// A step to show, even if nothing runs there. The loops around it are then in its rounds.
    pub step: Option<u64>,
    /// Loops, each with the round to show in place of the first.
    pub rounds: Vec<(usize, u64)>,
    /// How many of the call's own calls are left out of [`Passage::children`].
    pub skipped_children: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Passage {
    pub call: u64,
    /// An index into [`super::Overview::functions`].
    pub function: usize,
    /// The innermost calls around it, outermost first.
    pub callers: Vec<Caller>,
    pub outer_callers: usize,
    /// The calls before and after it that have the same caller.
    pub previous: Option<Call>,
    pub next: Option<Call>,
    pub children: Vec<Call>,
    pub child_count: u64,
    pub arguments: Vec<(String, String)>,
    pub result: Option<String>,
    pub has_returned: bool,
    pub loops: Vec<Loop>,
    pub steps: Vec<Step>,
    /// Whether some of the steps that belong here are left out.
    pub is_partial: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Call {
    pub call: u64,
    pub function: usize,
    /// The step of its caller that made it.
    pub made_at: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub struct Caller {
    pub moment: Moment,
    pub function: usize,
    pub line: u32,
}

/// One execution of a loop.
#[derive(Serialize, Deserialize)]
pub struct Loop {
    pub id: usize,
    pub depth: usize,
    pub lines: [u32; 2],
    pub iterations: u64,
    /// One more than the iterations, if it ended by its test.
    pub rounds: u64,
    pub chosen: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Step {
    /// As in [`Moment::step`].
    pub number: u64,
    /// That of the call's next step at which something runs, and of the one before.
    pub next: Option<u64>,
    pub previous: Option<u64>,
    pub file: usize,
    pub line: u32,
    /// Its innermost loop, and the round of that.
    pub round: Option<(usize, u64)>,
    /// Whether that is the chosen round, and not one beside it.
    pub is_chosen: bool,
    /// Whether it is the end of a block or of the call, where an assertion may be visited but nothing runs.
    pub is_end: bool,
    pub turn: Option<Turn>,
    pub values: Vec<Named>,
    /// Those in sight before it runs, if it is chosen.
    pub variables: Vec<(String, String)>,
    /// The first few that it made.
    pub calls: Vec<Call>,
    pub call_count: u64,
}

/// Something that a step names.
#[derive(Serialize, Deserialize)]
pub struct Named {
    pub text: String,
    pub value: String,
    /// Whether the step set it to this value, and did not only find it so.
    pub is_set: bool,
}

impl Narrator<'_> {
    /// `None` if the run has no such call.
    pub fn passage(&self, worker: &mut Worker, trace: &Trace, focus: &Focus) -> Option<Passage> {
        let (mut focus, mut first_step) = (focus.clone(), 0);
        if let Some(step) = focus.step {
            let mut finder = Finder { wanted: Moment { call: focus.call, step }, rounds: None, jumps: 0 };
            self.tell(&mut worker.solver, trace, &mut finder);
            focus.rounds.splice(0..0, finder.rounds.unwrap_or_default());
            first_step = if finder.jumps > FEW_JUMPS { step.saturating_sub(MAX_STEPS as u64 / 2) } else { 0 };
        }
        let mut recorder = Recorder::new(&self.atlas, &focus, first_step);
        self.tell(&mut worker.solver, trace, &mut recorder);
        recorder.finish(&mut worker.solver)
    }
}

/// Learns the rounds that a step is in.
struct Finder {
    wanted: Moment,
    rounds: Option<Vec<(usize, u64)>>,
    jumps: u64,
}

impl Listener for Finder {
    fn hear(&mut self, tracker: &Tracker, previous: Option<usize>, _: &mut StateView<'_, '_>) {
        let (top, spots) = (tracker.top(), &tracker.atlas.spots);
        if top.moment.call == self.wanted.call {
            let is_back = previous.is_some_and(|previous| spots[previous].line >= spots[top.spot].line);
            self.jumps += u64::from(is_back && spots[top.spot].kind == Kind::Label);
        }
        if top.moment == self.wanted {
            self.rounds = Some(top.rounds.iter().map(|round| (round.of, round.number.max(1))).collect());
        }
    }

    fn has_heard_enough(&self) -> bool {
        self.rounds.is_some()
    }
}
