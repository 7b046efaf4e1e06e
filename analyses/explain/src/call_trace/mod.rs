//! The trace of one call: the steps that it took, and the values at each.
//!
//! To keep it small, each loop has one *chosen* round. Only a page of rounds around that is kept, and inner loops only
//! within the chosen round itself.

mod builder;

use retrocheck_replay::{StateView, Worker};
use retrocheck_traces::Trace;
use serde::{Deserialize, Serialize};

use self::builder::CallTraceBuilder;
use crate::call_stack::{CallStack, Moment};
use crate::source_map::{Direction, LocationKind};
use crate::tracer::{Tracer, Visitor};

const MAX_STEPS: usize = 600;
/// A call that jumps back to a label more often than this loops by `goto`. It has no rounds to choose from, so only the
/// steps around the one in focus are shown.
const MAX_BACKWARD_JUMPS: u64 = 8;

/// Which call to trace, and which parts of it.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct CallFocus {
    pub call: u64,
    /// A step to show, even if nothing runs there. The rounds that it is in become the chosen ones.
    pub step: Option<u64>,
    /// The chosen round of each loop for which that is not the first.
    pub rounds: Vec<(usize, u64)>,
    /// How many of the call's own calls are left out of [`CallTrace::children`].
    pub skipped_children: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct CallTrace {
    pub call: u64,
    /// An index into [`crate::Overview::functions`].
    pub function: usize,
    /// The innermost calls around it, outermost first.
    pub callers: Vec<Caller>,
    /// How many more calls are around those.
    pub outer_callers: usize,
    /// The calls before and after it that have the same caller.
    pub previous: Option<CallSummary>,
    pub next: Option<CallSummary>,
    /// One page of the calls that it made.
    pub children: Vec<CallSummary>,
    pub child_count: u64,
    pub arguments: Vec<(String, String)>,
    pub result: Option<String>,
    pub has_returned: bool,
    pub loops: Vec<LoopExecution>,
    pub steps: Vec<CallStep>,
    /// Whether some of the steps that belong here are left out.
    pub is_partial: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct CallSummary {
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
pub struct LoopExecution {
    pub id: usize,
    pub depth: usize,
    pub lines: [u32; 2],
    pub iterations: u64,
    /// One more than the iterations, if it ended by its test.
    pub rounds: u64,
    pub chosen: u64,
}

#[derive(Serialize, Deserialize)]
pub struct CallStep {
    /// As in [`Moment::step`].
    pub number: u64,
    /// The numbers of the call's next and previous steps at which something runs.
    pub next: Option<u64>,
    pub previous: Option<u64>,
    pub file: usize,
    pub line: u32,
    /// Its innermost loop, and which round of that loop it is in.
    pub round: Option<(usize, u64)>,
    /// Whether that is the chosen round, and not one beside it.
    pub is_chosen: bool,
    /// Whether it is the end of a block or of the call, where an assertion may be visited but nothing runs.
    pub is_end: bool,
    #[serde(rename = "turn")]
    pub direction: Option<Direction>,
    pub values: Vec<NamedValue>,
    /// The visible variables before it runs. Empty unless it is in the chosen round.
    pub variables: Vec<(String, String)>,
    /// The first few of the calls that it made.
    pub calls: Vec<CallSummary>,
    pub call_count: u64,
}

/// The value of a variable, member or element that a step's code mentions.
#[derive(Serialize, Deserialize)]
pub struct NamedValue {
    pub text: String,
    pub value: String,
    /// Whether the step set it to this value, and did not only find it so.
    pub is_set: bool,
}

impl Tracer<'_> {
    /// Traces one call, or gives `None` if the run has no such call. With a step in focus, that takes two replays.
    pub fn call_trace(&self, worker: &mut Worker, trace: &Trace, focus: &CallFocus) -> Option<CallTrace> {
        let (mut focus, mut first_step) = (focus.clone(), 0);
        if let Some(step) = focus.step {
            let mut finder = RoundFinder { wanted: Moment { call: focus.call, step }, rounds: None, jumps: 0 };
            self.replay(&mut worker.solver, trace, &mut finder);
            focus.rounds.splice(0..0, finder.rounds.unwrap_or_default());
            first_step = if finder.jumps > MAX_BACKWARD_JUMPS { step.saturating_sub(MAX_STEPS as u64 / 2) } else { 0 };
        }
        let mut builder = CallTraceBuilder::new(&self.map, &focus, first_step);
        self.replay(&mut worker.solver, trace, &mut builder);
        builder.finish(&mut worker.solver)
    }
}

/// Finds which round of each loop a step is in.
struct RoundFinder {
    wanted: Moment,
    rounds: Option<Vec<(usize, u64)>>,
    /// How often the call jumped back to a label before that step.
    jumps: u64,
}

impl Visitor for RoundFinder {
    fn visit(&mut self, stack: &CallStack, previous: Option<usize>, _: &mut StateView<'_, '_>) {
        let (top, locations) = (stack.top(), &stack.map.locations);
        if top.moment.call == self.wanted.call {
            let is_back = previous.is_some_and(|previous| locations[previous].line >= locations[top.location].line);
            self.jumps += u64::from(is_back && locations[top.location].kind == LocationKind::Label);
        }
        if top.moment == self.wanted {
            self.rounds = Some(top.rounds.iter().map(|round| (round.of, round.number.max(1))).collect());
        }
    }

    fn has_seen_enough(&self) -> bool {
        self.rounds.is_some()
    }
}
