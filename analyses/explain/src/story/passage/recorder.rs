//! Writes down a passage as the run goes by.

use retrocheck_monitor::inspect::Lens;
use retrocheck_program::source::Meaning;
use retrocheck_replay::StateView;
use retrocheck_solver::Solver;
use retrocheck_spec::{Mention, mentions};

use super::{Call, Caller, Focus, Loop, MAX_STEPS, Named, Passage, Step};
use crate::story::atlas::{Atlas, Kind, Spot};
use crate::story::narrator::Listener;
use crate::story::picture::{Object, Painter, Picture};
use crate::story::tracker::{Frame, Tracker};

/// How many rounds of a loop are shown side by side.
const ROUNDS_A_PAGE: u64 = 8;
const MAX_CALLERS: usize = 32;
const MAX_CHILDREN: usize = 100;
const MAX_CALLS_A_STEP: usize = 4;
/// Later decisions may say more of the call's values, but seldom this much later.
const SPOTS_OF_HINDSIGHT: u64 = 1 << 20;

pub struct Recorder<'a> {
    atlas: &'a Atlas<'a>,
    focus: &'a Focus,
    first_step: u64,
    passage: Passage,
    /// Where the call is among the tracker's frames, once it has begun.
    level: Option<usize>,
    /// For each level, the latest call there under the present caller.
    latest_calls: Vec<Call>,
    spots_since_end: u64,
    /// Whether no more can be learnt of the call after it.
    knows_next: bool,
    /// One for each of the passage's steps.
    drafts: Vec<Draft<'a>>,
    is_in_draft: bool,
    last_step: Option<u64>,
    arguments: Vec<(&'a str, Picture)>,
    result: Option<Picture>,
}

struct Draft<'a> {
    spot: &'a Spot,
    sightings: Vec<Sighting>,
    variables: Vec<(&'a str, Picture)>,
}

struct Sighting {
    mention: Mention,
    /// Where it was before the step, which may move an index or a pointer.
    object: Option<Object>,
    before: Option<Picture>,
    after: Option<Picture>,
}

impl<'a> Recorder<'a> {
    pub fn new(atlas: &'a Atlas<'a>, focus: &'a Focus, first_step: u64) -> Self {
        Self {
            atlas,
            focus,
            first_step,
            passage: Passage { call: focus.call, is_partial: first_step > 0, ..Passage::default() },
            level: None,
            latest_calls: Vec::new(),
            spots_since_end: 0,
            knows_next: false,
            drafts: Vec::new(),
            is_in_draft: false,
            last_step: None,
            arguments: Vec::new(),
            result: None,
        }
    }

    fn chosen(&self, of: usize) -> u64 {
        self.focus.rounds.iter().find(|(id, _)| *id == of).map_or(1, |&(_, round)| round.max(1))
    }

    fn begin(&mut self, tracker: &Tracker, view: &mut StateView<'_, '_>) {
        let (top, callers) = tracker.frames.split_last().expect("a spot has been passed");
        let (index, outer) = (self.atlas.spots[top.spot].function, callers.len().saturating_sub(MAX_CALLERS));
        let caller = |frame: &Frame| {
            let Spot { function, line, .. } = self.atlas.spots[frame.spot];
            Caller { moment: frame.moment, function, line }
        };
        self.passage.callers = callers[outer..].iter().map(caller).collect();
        (self.passage.function, self.passage.outer_callers) = (index, outer);
        self.passage.previous = self.latest_calls.get(callers.len()).copied();
        self.level = Some(callers.len());
        let function = &self.atlas.functions[index];
        self.arguments =
            Painter::new(function, view).variables(function.source.functions[function.id.0 as usize].scope);
    }

    fn note_child(&mut self, call: Call) {
        let passage = &mut self.passage;
        passage.child_count += 1;
        if passage.child_count > self.focus.skipped_children && passage.children.len() < MAX_CHILDREN {
            passage.children.push(call);
        }
        if let Some(step) = passage.steps.last_mut().filter(|_| self.is_in_draft) {
            step.call_count += 1;
            step.calls.extend((step.calls.len() < MAX_CALLS_A_STEP).then_some(call));
        }
    }

    fn step(&mut self, frame: &Frame, previous: Option<usize>, view: &mut StateView<'_, '_>) {
        let (atlas, number) = (self.atlas, frame.moment.step);
        let spot = &atlas.spots[frame.spot];
        let mut painter = Painter::new(&atlas.functions[spot.function], view);
        if std::mem::take(&mut self.is_in_draft)
            && let (Some(draft), Some(step)) = (self.drafts.last_mut(), self.passage.steps.last_mut())
        {
            step.turn = previous.and_then(|previous| atlas.turn(previous, frame.spot)).map(|(_, turn)| turn);
            draft.close(&mut painter);
        }
        if spot.kind == Kind::Return {
            (self.result, self.passage.has_returned) = (painter.result(), true);
        }
        let is_chosen = self.note_loops(frame);
        let (is_end, is_in_focus) = (matches!(spot.kind, Kind::End | Kind::Return), self.focus.step == Some(number));
        if is_end && !is_in_focus {
            return;
        }
        let previous = self.last_step;
        if !is_end {
            self.last_step = Some(number);
            let before = self.passage.steps.iter_mut().rev().take_while(|step| Some(step.number) >= previous);
            before.for_each(|step| step.next = Some(number));
        }
        let Some(is_chosen) = is_chosen.filter(|_| number >= self.first_step) else { return };
        // The steps beside the chosen round must not crowd it out.
        if !is_in_focus && self.drafts.len() >= if is_chosen { 2 * MAX_STEPS } else { MAX_STEPS } {
            self.passage.is_partial = true;
            return;
        }
        self.is_in_draft = true;
        self.drafts.push(Draft::open(atlas, spot, is_chosen, &mut painter));
        self.passage.steps.push(Step {
            number,
            next: None,
            previous,
            file: spot.file,
            line: spot.line,
            round: frame.rounds.last().map(|round| (round.of, round.number.max(1))),
            is_chosen,
            is_end,
            turn: None,
            values: Vec::new(),
            variables: Vec::new(),
            calls: Vec::new(),
            call_count: 0,
        });
    }

    /// If the call's step is to be shown, whether it is in the chosen round.
    fn note_loops(&mut self, frame: &Frame) -> Option<bool> {
        let Some((round, outer)) = frame.rounds.split_last() else { return Some(true) };
        outer.iter().all(|outer| outer.number.max(1) == self.chosen(outer.of)).then_some(())?;
        let (chosen, rounds, shape) = (self.chosen(round.of), round.number.max(1), &self.atlas.loops[round.of]);
        let seen =
            Loop { id: round.of, depth: shape.depth, lines: shape.lines, iterations: round.iterations, rounds, chosen };
        match self.passage.loops.iter_mut().rfind(|known| known.id == round.of) {
            Some(known) => *known = seen,
            None => self.passage.loops.push(seen),
        }
        ((rounds - 1) / ROUNDS_A_PAGE == (chosen - 1) / ROUNDS_A_PAGE).then_some(rounds == chosen)
    }

    pub fn finish(mut self, solver: &mut Solver) -> Option<Passage> {
        self.level?;
        let mut lens = Lens::Quick(solver);
        let mut text = |picture: &Picture| picture.describe(&mut lens).unwrap_or_else(|| "?".to_owned());
        self.passage.result = self.result.as_ref().map(&mut text);
        self.passage.arguments = self.arguments.iter().map(|(name, it)| ((*name).to_owned(), text(it))).collect();
        for (step, draft) in self.passage.steps.iter_mut().zip(self.drafts) {
            step.variables = draft.variables.iter().map(|(name, it)| ((*name).to_owned(), text(it))).collect();
            for Sighting { mention, before, after, .. } in draft.sightings {
                let (before, after) = (before.as_ref().map(&mut text), after.as_ref().map(&mut text));
                let has_changed =
                    before.is_some() && after.as_deref().is_some_and(|after| after != "?") && after != before;
                let is_set = after.is_some() && (mention.is_written || has_changed);
                let value = if is_set { after } else { before.filter(|_| !mention.is_written) };
                step.values.extend(value.map(|value| Named { text: mention.text, value, is_set }));
            }
        }
        Some(self.passage)
    }
}

impl<'a> Draft<'a> {
    fn open(atlas: &Atlas, spot: &'a Spot, is_chosen: bool, painter: &mut Painter<'a, '_, '_, '_>) -> Self {
        let sighting = |mention: Mention| {
            let [now, then] = spot.scopes.map(|scope| painter.meaning(&mention.name, scope));
            let is_declared = now != then && matches!(then, Some(Meaning::Local { .. }));
            let object = if is_declared { None } else { painter.find(&mention, spot.scopes[0]) };
            let is_new = is_declared && mention.is_written;
            // What follows a new name is the length of an array, and no index.
            let mention =
                if is_new { Mention { text: mention.name.clone(), accesses: vec![], ..mention } } else { mention };
            let before = object.map(|object| painter.paint(object));
            (is_new || object.is_some()).then_some(Sighting { mention, object, before, after: None })
        };
        let sightings =
            mentions(&atlas.files[spot.file].text[spot.code.clone()]).into_iter().filter_map(sighting).collect();
        Self { spot, sightings, variables: if is_chosen { painter.variables(spot.scopes[0]) } else { Vec::new() } }
    }

    fn close(&mut self, painter: &mut Painter) {
        for Sighting { mention, object, after, .. } in &mut self.sightings {
            // A variable in a register has no address that lasts.
            let object = match object {
                Some(object) if !mention.accesses.is_empty() => Some(*object),
                Some(_) => painter.find(mention, self.spot.scopes[0]),
                None => painter.find(mention, self.spot.scopes[1]),
            };
            *after = object.map(|object| painter.paint(object));
        }
    }
}

impl Listener for Recorder<'_> {
    const NEEDS_VALUES: bool = true;

    fn hear(&mut self, tracker: &Tracker, previous: Option<usize>, view: &mut StateView<'_, '_>) {
        let (top, level) = (tracker.top(), tracker.frames.len() - 1);
        let new_call = previous.is_none().then(|| Call {
            call: top.moment.call,
            function: self.atlas.spots[top.spot].function,
            made_at: level.checked_sub(1).map(|caller| tracker.frames[caller].moment.step),
        });
        match (self.level, new_call) {
            (None, Some(call)) if call.call == self.focus.call => self.begin(tracker, view),
            (None, Some(call)) => {
                self.latest_calls.truncate(level);
                self.latest_calls.push(call);
            }
            (Some(own), _) if tracker.frames.get(own).is_none_or(|frame| frame.moment.call != self.focus.call) => {
                self.spots_since_end += 1;
                if !self.knows_next && (level + 1 < own || (level <= own && new_call.is_some())) {
                    (self.passage.next, self.knows_next) = (new_call.filter(|_| level == own), true);
                }
            }
            (Some(own), Some(call)) if level == own + 1 => self.note_child(call),
            _ => {}
        }
        if top.moment.call == self.focus.call {
            self.step(top, previous, view);
        }
    }

    fn has_heard_enough(&self) -> bool {
        self.knows_next && self.spots_since_end > SPOTS_OF_HINDSIGHT
    }
}
