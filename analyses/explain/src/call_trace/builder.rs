//! Builds the trace of one call during a replay.

use retrocheck_monitor::inspect::Precision;
use retrocheck_program::source::Meaning;
use retrocheck_replay::StateView;
use retrocheck_solver::Solver;
use retrocheck_spec::{Mention, mentions};

use super::{CallFocus, CallStep, CallSummary, CallTrace, Caller, LoopExecution, MAX_STEPS, NamedValue};
use crate::call_stack::{CallFrame, CallStack};
use crate::source_map::{Location, LocationKind, SourceMap};
use crate::tracer::Visitor;
use crate::value_tree::{TypedAddress, ValueReader, ValueTree};

/// How many rounds of a loop are shown side by side.
const ROUNDS_PER_PAGE: u64 = 8;
const MAX_CALLERS: usize = 32;
const MAX_CHILDREN: usize = 100;
const MAX_CALLS_PER_STEP: usize = 4;
/// How far replay goes on after the call has ended. Later decisions may narrow its values, but seldom this much later.
const LOOKAHEAD_LOCATIONS: u64 = 1 << 20;

pub struct CallTraceBuilder<'a> {
    map: &'a SourceMap<'a>,
    focus: &'a CallFocus,
    first_step: u64,
    call_trace: CallTrace,
    /// The call's index in the call stack, once it has begun.
    level: Option<usize>,
    /// Until then, the latest call at each level of each thread's stack, from which its previous sibling is taken.
    latest_calls: rustc_hash::FxHashMap<usize, Vec<CallSummary>>,
    thread: usize,
    locations_since_end: u64,
    /// Whether its next sibling has been seen, or is known not to exist.
    knows_next: bool,
    /// The values of each of the trace's steps.
    pending: Vec<PendingStep<'a>>,
    /// Whether the last of those steps is still running.
    is_step_open: bool,
    last_step: Option<u64>,
    arguments: Vec<(&'a str, ValueTree)>,
    result: Option<ValueTree>,
}

/// A step's values as terms, which become text once the replay is over.
struct PendingStep<'a> {
    location: &'a Location,
    mentioned: Vec<MentionedValue>,
    variables: Vec<(&'a str, ValueTree)>,
}

/// Something that a step's code mentions, with its value before and after the step.
struct MentionedValue {
    mention: Mention,
    /// Its address before the step, since the step may change an index or a pointer on the way to it.
    object: Option<TypedAddress>,
    before: Option<ValueTree>,
    after: Option<ValueTree>,
}

impl<'a> CallTraceBuilder<'a> {
    pub fn new(map: &'a SourceMap<'a>, focus: &'a CallFocus, first_step: u64) -> Self {
        Self {
            map,
            focus,
            first_step,
            call_trace: CallTrace { call: focus.call, is_partial: first_step > 0, ..CallTrace::default() },
            level: None,
            latest_calls: Default::default(),
            thread: 0,
            locations_since_end: 0,
            knows_next: false,
            pending: Vec::new(),
            is_step_open: false,
            last_step: None,
            arguments: Vec::new(),
            result: None,
        }
    }

    /// The chosen round of a loop.
    fn chosen(&self, of: usize) -> u64 {
        self.focus.rounds.iter().find(|(id, _)| *id == of).map_or(1, |&(_, round)| round.max(1))
    }

    fn begin(&mut self, stack: &CallStack, view: &mut StateView<'_, '_>) {
        let (top, callers) = stack.frames.split_last().expect("a location has been passed");
        let (index, outer) = (self.map.locations[top.location].function, callers.len().saturating_sub(MAX_CALLERS));
        let caller = |frame: &CallFrame| {
            let Location { function, line, .. } = self.map.locations[frame.location];
            Caller { moment: frame.moment, function, line }
        };
        self.call_trace.callers = callers[outer..].iter().map(caller).collect();
        (self.call_trace.function, self.call_trace.outer_callers) = (index, outer);
        self.call_trace.previous = self.latest_calls.entry(stack.thread).or_default().get(callers.len()).copied();
        self.thread = stack.thread;
        self.level = Some(callers.len());
        let function = &self.map.functions[index];
        self.arguments =
            ValueReader::new(function, view).variables(function.source.functions[function.id.0 as usize].scope);
    }

    fn note_child(&mut self, call: CallSummary) {
        let call_trace = &mut self.call_trace;
        call_trace.child_count += 1;
        if call_trace.child_count > self.focus.skipped_children && call_trace.children.len() < MAX_CHILDREN {
            call_trace.children.push(call);
        }
        if let Some(step) = call_trace.steps.last_mut().filter(|_| self.is_step_open) {
            step.call_count += 1;
            step.calls.extend((step.calls.len() < MAX_CALLS_PER_STEP).then_some(call));
        }
    }

    /// The traced call has come to a location: ends its open step, and begins another if that is to be shown.
    fn step(&mut self, frame: &CallFrame, previous: Option<usize>, view: &mut StateView<'_, '_>) {
        let (map, number) = (self.map, frame.moment.step);
        let location = &map.locations[frame.location];
        let mut reader = ValueReader::new(&map.functions[location.function], view);
        if std::mem::take(&mut self.is_step_open)
            && let (Some(pending), Some(step)) = (self.pending.last_mut(), self.call_trace.steps.last_mut())
        {
            step.direction =
                previous.and_then(|previous| map.direction(previous, frame.location)).map(|(_, direction)| direction);
            pending.close(&mut reader);
        }
        if location.kind == LocationKind::Return {
            (self.result, self.call_trace.has_returned) = (reader.result(), true);
        }
        let is_chosen = self.note_loops(frame);
        let (is_end, is_in_focus) =
            (matches!(location.kind, LocationKind::End | LocationKind::Return), self.focus.step == Some(number));
        if is_end && !is_in_focus {
            return;
        }
        let previous = self.last_step;
        if !is_end {
            self.last_step = Some(number);
            let before = self.call_trace.steps.iter_mut().rev().take_while(|step| Some(step.number) >= previous);
            before.for_each(|step| step.next = Some(number));
        }
        let Some(is_chosen) = is_chosen.filter(|_| number >= self.first_step) else { return };
        // The chosen round has a higher limit, so that the rounds before it cannot use up all the room.
        if !is_in_focus && self.pending.len() >= if is_chosen { 2 * MAX_STEPS } else { MAX_STEPS } {
            self.call_trace.is_partial = true;
            return;
        }
        self.is_step_open = true;
        self.pending.push(PendingStep::open(map, location, is_chosen, &mut reader));
        self.call_trace.steps.push(CallStep {
            number,
            next: None,
            previous,
            file: location.file,
            line: location.line,
            round: frame.rounds.last().map(|round| (round.of, round.number.max(1))),
            is_chosen,
            is_end,
            direction: None,
            values: Vec::new(),
            variables: Vec::new(),
            calls: Vec::new(),
            call_count: 0,
        });
    }

    /// Updates the counts of the innermost loop. Gives `None` if the step is not to be shown, and else whether it is in
    /// the chosen round.
    fn note_loops(&mut self, frame: &CallFrame) -> Option<bool> {
        let Some((round, outer)) = frame.rounds.split_last() else { return Some(true) };
        outer.iter().all(|outer| outer.number.max(1) == self.chosen(outer.of)).then_some(())?;
        let (chosen, rounds, shape) = (self.chosen(round.of), round.number.max(1), &self.map.loops[round.of]);
        let seen = LoopExecution {
            id: round.of,
            depth: shape.depth,
            lines: shape.lines,
            iterations: round.iterations,
            rounds,
            chosen,
        };
        match self.call_trace.loops.iter_mut().rfind(|known| known.id == round.of) {
            Some(known) => *known = seen,
            None => self.call_trace.loops.push(seen),
        }
        ((rounds - 1) / ROUNDS_PER_PAGE == (chosen - 1) / ROUNDS_PER_PAGE).then_some(rounds == chosen)
    }

    /// Turns the values into text. `None` if the call never began.
    pub fn finish(mut self, solver: &mut Solver) -> Option<CallTrace> {
        self.level?;
        let mut precision = Precision::Ranges(solver);
        let mut text = |tree: &ValueTree| tree.describe(&mut precision).unwrap_or_else(|| "?".to_owned());
        self.call_trace.result = self.result.as_ref().map(&mut text);
        self.call_trace.arguments = self.arguments.iter().map(|(name, it)| ((*name).to_owned(), text(it))).collect();
        for (step, pending) in self.call_trace.steps.iter_mut().zip(self.pending) {
            step.variables = pending.variables.iter().map(|(name, it)| ((*name).to_owned(), text(it))).collect();
            for MentionedValue { mention, before, after, .. } in pending.mentioned {
                let (before, after) = (before.as_ref().map(&mut text), after.as_ref().map(&mut text));
                let has_changed =
                    before.is_some() && after.as_deref().is_some_and(|after| after != "?") && after != before;
                let is_set = after.is_some() && (mention.is_written || has_changed);
                let value = if is_set { after } else { before.filter(|_| !mention.is_written) };
                step.values.extend(value.map(|value| NamedValue { text: mention.text, value, is_set }));
            }
        }
        Some(self.call_trace)
    }
}

impl<'a> PendingStep<'a> {
    fn open(
        map: &SourceMap,
        location: &'a Location,
        is_chosen: bool,
        reader: &mut ValueReader<'a, '_, '_, '_>,
    ) -> Self {
        let mentioned_value = |mention: Mention| {
            let [now, then] = location.scopes.map(|scope| reader.meaning(&mention.name, scope));
            let is_declared = now != then && matches!(then, Some(Meaning::Local { .. }));
            let object = if is_declared { None } else { reader.find(&mention, location.scopes[0]) };
            let is_new = is_declared && mention.is_written;
            // In a declaration, brackets after the name hold an array's length, and not an index.
            let mention =
                if is_new { Mention { text: mention.name.clone(), accesses: vec![], ..mention } } else { mention };
            let before = object.map(|object| reader.tree(object));
            (is_new || object.is_some()).then_some(MentionedValue { mention, object, before, after: None })
        };
        let mentioned = mentions(&map.files[location.file].text[location.code.clone()])
            .into_iter()
            .filter_map(mentioned_value)
            .collect();
        Self {
            location,
            mentioned,
            variables: if is_chosen { reader.variables(location.scopes[0]) } else { Vec::new() },
        }
    }

    /// Reads the mentioned values again, after the step has run.
    fn close(&mut self, reader: &mut ValueReader) {
        for MentionedValue { mention, object, after, .. } in &mut self.mentioned {
            // A plain variable is looked up again, since one in a register has no lasting address.
            let object = match object {
                Some(object) if !mention.accesses.is_empty() => Some(*object),
                Some(_) => reader.find(mention, self.location.scopes[0]),
                None => reader.find(mention, self.location.scopes[1]),
            };
            *after = object.map(|object| reader.tree(object));
        }
    }
}

impl Visitor for CallTraceBuilder<'_> {
    const NEEDS_VALUES: bool = true;

    fn visit(&mut self, stack: &CallStack, previous: Option<usize>, view: &mut StateView<'_, '_>) {
        let (top, level) = (stack.top(), stack.frames.len() - 1);
        let new_call = previous.is_none().then(|| CallSummary {
            call: top.moment.call,
            function: self.map.locations[top.location].function,
            made_at: level.checked_sub(1).map(|caller| stack.frames[caller].moment.step),
        });
        match (self.level, new_call) {
            (None, Some(call)) if call.call == self.focus.call => self.begin(stack, view),
            (None, Some(call)) => {
                let latest = self.latest_calls.entry(stack.thread).or_default();
                latest.truncate(level);
                latest.push(call);
            }
            (Some(_), _) if stack.thread != self.thread => {}
            (Some(own), _) if stack.frames.get(own).is_none_or(|frame| frame.moment.call != self.focus.call) => {
                self.locations_since_end += 1;
                if !self.knows_next && (level + 1 < own || (level <= own && new_call.is_some())) {
                    (self.call_trace.next, self.knows_next) = (new_call.filter(|_| level == own), true);
                }
            }
            (Some(own), Some(call)) if level == own + 1 => self.note_child(call),
            _ => {}
        }
        if top.moment.call == self.focus.call {
            self.step(top, previous, view);
        }
    }

    fn has_seen_enough(&self) -> bool {
        self.knows_next && self.locations_since_end > LOOKAHEAD_LOCATIONS
    }
}
