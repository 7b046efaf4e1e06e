//! One call of a run, for the terminal: its source, with what each line set and which way it went.

use std::io::{self, Write};

use retrocheck_batch::sources::AlignedFile;
use retrocheck_batch::wording::{counted, escape};
use retrocheck_explain::{CallStep, CallTrace, Direction, Overview};

use crate::report::output::table::TextTable;

pub fn write(
    out: &mut dyn Write,
    overview: &Overview,
    call_trace: &CallTrace,
    listing: &AlignedFile,
) -> io::Result<()> {
    let function = &overview.functions[call_trace.function];
    let arguments = Vec::from_iter(call_trace.arguments.iter().map(|(name, value)| format!("{name} = {value}")));
    let result = call_trace.result.as_ref().map(|result| format!(" returns {result}")).unwrap_or_default();
    let file = listing.path.as_ref().unwrap_or(&overview.files[function.file].name);
    let heading = format!("call {}  {file}  {}({}){result}", call_trace.call, function.name, arguments.join(", "));
    writeln!(out, "\n{}", escape(&heading))?;

    let mut table = TextTable::default();
    for row in listing.between(function.lines) {
        let is_here = |step: &&CallStep| step.file == function.file && Some(step.line) == row.old;
        let mut steps = Vec::from_iter(call_trace.steps.iter().filter(is_here));
        // An inner loop is shown for only one iteration of the outer ones, so its head's steps are cut down to match.
        let is_in = |step: &CallStep, id: usize| step.round.is_some_and(|(of, _)| of == id);
        if let Some(inner) = call_trace.loops.iter().rfind(|it| steps.iter().any(|step| is_in(step, it.id))) {
            steps.retain(|step| step.is_chosen || is_in(step, inner.id));
        }
        let rounds = steps
            .chunk_by(|a, b| a.round == b.round)
            .map(|steps| Vec::from_iter(steps.iter().flat_map(|step| effects(overview, step))).join(", "));
        let mut notes = Vec::from_iter(rounds.filter(|effects| !effects.is_empty())).join(" | ");
        for begun in call_trace.loops.iter().filter(|it| Some(it.lines[0]) == row.old) {
            notes = format!("{}: {notes}", counted(begun.iterations as usize, "iteration"));
        }
        let number = row.today.map(|line| format!("{line:>4}")).unwrap_or_default();
        if row.is_new_code {
            notes = "not in the build that ran".to_owned();
        }
        let mark = if steps.is_empty() { " " } else { ">" };
        table.push([number, format!("{mark} {}", row.text.replace('\t', "    ")), notes]);
    }
    table.write(out, "")
}

/// What a step did, in words: its calls, its assignments, and which way it branched.
fn effects(overview: &Overview, step: &CallStep) -> Vec<String> {
    let calls = step.calls.iter().map(|it| format!("{}() is call {}", overview.functions[it.function].name, it.call));
    let set = step.values.iter().filter(|it| it.is_set).map(|it| format!("{} = {}", it.text, it.value));
    let direction = step.direction.and_then(|direction| match direction {
        Direction::True => Some("true".to_owned()),
        Direction::False => Some("false".to_owned()),
        Direction::Called | Direction::Chosen => None,
    });
    calls.chain(set).chain(direction).collect()
}
