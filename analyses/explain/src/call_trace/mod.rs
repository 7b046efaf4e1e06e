//! One call, with a few rounds of each of its loops: the steps that it took, and the values at each.

mod builder;

use retrocheck_replay::{StateView, Worker};
use retrocheck_traces::Trace;
use serde::{Deserialize, Serialize};

use self::builder::CallTraceBuilder;
use crate::call_stack::{CallStack, Moment};
use crate::source_map::{Direction, LocationKind};
use crate::tracer::{Tracer, Visitor};

const MAX_STEPS: usize = 600;
/// A call that jumps back this often has a loop of its own making, and is shown only around the step in focus.
const MAX_BACKWARD_JUMPS: u64 = 8;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct CallFocus {
    pub call: u64,
    /// A step to show, even if nothing runs there. The loops around it are then in its rounds.
    pub step: Option<u64>,
    /// Loops, each with the round to show in place of the first.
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
    pub outer_callers: usize,
    /// The calls before and after it that have the same caller.
    pub previous: Option<CallSummary>,
    pub next: Option<CallSummary>,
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
    #[serde(rename = "turn")]
    pub direction: Option<Direction>,
    pub values: Vec<NamedValue>,
    /// Those in sight before it runs, if it is chosen.
    pub variables: Vec<(String, String)>,
    /// The first few that it made.
    pub calls: Vec<CallSummary>,
    pub call_count: u64,
}

/// Something that a step names.
#[derive(Serialize, Deserialize)]
pub struct NamedValue {
    pub text: String,
    pub value: String,
    /// Whether the step set it to this value, and did not only find it so.
    pub is_set: bool,
}

impl Tracer<'_> {
    /// `None` if the run has no such call.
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

/// Learns the rounds that a step is in.
struct RoundFinder {
    wanted: Moment,
    rounds: Option<Vec<(usize, u64)>>,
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
