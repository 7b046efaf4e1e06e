//! What `show` prints: why one run has its verdicts.

use std::io::{self, Write};

use retrocheck_batch::results::{CheckedBuild, CheckedRun};
use retrocheck_batch::wording::{counted, escape, local_time, number, short_commit};
use retrocheck_explain::{Decision, Direction, Examples, ExplainedAssertion, FailedVisit, FailureDetail, ShownVisit};
use retrocheck_monitor::{Knowledge, OpenValue, Verdict};
use retrocheck_spec::Assertion;

use crate::report::output::table::{TextTable, visit_cells};

pub fn write(
    out: &mut dyn Write,
    (run, build): (&CheckedRun, &CheckedBuild),
    assertions: &[Assertion],
    explanations: &[ExplainedAssertion],
) -> io::Result<()> {
    write_heading(out, run, build)?;
    let mut others = TextTable::default();
    for (assertion, explained) in assertions.iter().zip(explanations) {
        let (place, verdict) = (format!("{}:{}", assertion.file.display(), assertion.line), explained.answer.verdict);
        if matches!(verdict, Verdict::Violated | Verdict::Possible) {
            writeln!(out, "\n{}  {}  {verdict}", escape(&assertion.name), escape(&place))?;
            writeln!(out, "  {}", escape(&assertion.text))?;
            write_failure(out, assertion, explained, build)?;
        } else {
            let verdict = match (verdict, &explained.answer.reason) {
                (Verdict::Holds, _) if explained.visit_count > 0 => {
                    format!("holds in {}", counted(explained.visit_count as usize, "visit"))
                }
                (_, Some(reason)) => format!("{verdict}: {reason}"),
                (_, None) => verdict.to_string(),
            };
            others.push([assertion.name.clone(), place, verdict]);
        }
    }
    if others.lines().next().is_some() {
        writeln!(out)?;
    }
    others.write(out, "")
}

pub fn write_heading(out: &mut dyn Write, run: &CheckedRun, build: &CheckedBuild) -> io::Result<()> {
    let mut heading = TextTable::default();
    heading.push([
        format!("run {}", run.id),
        local_time(run.started),
        run.label.to_string(),
        format!("build {}", build.id),
        build.commit.as_deref().map(|commit| format!("commit {}", short_commit(commit))).unwrap_or_default(),
        if run.complete { "" } else { "(cut short)" }.to_owned(),
    ]);
    heading.write(out, "")
}

fn write_failure(
    out: &mut dyn Write,
    assertion: &Assertion,
    explained: &ExplainedAssertion,
    build: &CheckedBuild,
) -> io::Result<()> {
    let ExplainedAssertion { answer, visit_count, failures, gap, detail } = explained;
    let certain = failures.iter().filter(|failure| failure.is_certain).count();
    let chosen =
        detail.as_ref().and_then(|detail| Some((detail, failures.iter().find(|it| it.number == detail.number)?)));
    if failures.is_empty() {
        writeln!(out, "\n  It is judged over the whole run, so no one visit fails.")?;
    } else if answer.verdict == Verdict::Violated && certain == 0 {
        writeln!(out, "\n  One of {} fails, and the trace does not say which.", counted(failures.len(), "visit"))?;
    }
    if let Some((detail, failure)) = chosen {
        let fails = if failure.is_certain { "fails" } else { "may fail" };
        let [visit, count] = [failure.number, *visit_count].map(|it| number(it as usize));
        let has_moved = detail.stack.first().is_some_and(|line| line.number != assertion.line);
        let numbering = if has_moved { " Lines are numbered as in the build that ran." } else { "" };
        writeln!(out, "\n  Visit {visit} of {count} {fails}.{numbering}")?;
        write_stack(out, detail)?;
        write_values(out, detail, failure)?;
        write_decisions(out, detail, answer.verdict == Verdict::Violated)?;
        detail.examples.iter().try_for_each(|examples| write_examples(out, examples, *visit_count))?;
    }
    if answer.verdict == Verdict::Possible {
        write_remedy(out, detail.as_ref(), build)?;
    }
    if failures.len() > usize::from(chosen.is_some()) {
        let counts =
            [(certain, "fail"), (failures.len() - certain, "may fail")].into_iter().filter(|(count, _)| *count > 0);
        let counts = Vec::from_iter(counts.map(|(count, what)| match (count, what) {
            (1, "fail") => "1 fails".to_owned(),
            _ => format!("{} {what}", number(count)),
        }));
        writeln!(
            out,
            "\n  Of {}, {}; --visit N explains one:",
            counted(*visit_count as usize, "visit"),
            counts.join(" and ")
        )?;
        let mut table = TextTable::default();
        failures.iter().for_each(|failure| table.push(visit_cells(&ShownVisit::from(failure))));
        table.write(out, "    ")?;
    }
    gap.iter().try_for_each(|gap| writeln!(out, "\n  There may be more visits: {}", escape(gap)))
}

fn write_stack(out: &mut dyn Write, detail: &FailureDetail) -> io::Result<()> {
    let mut table = TextTable::default();
    for (depth, line) in detail.stack.iter().enumerate() {
        let (relation, code) = if depth == 0 { ("in", "") } else { ("called from", &*line.code) };
        table.push([
            format!("{relation} {}()", line.function),
            format!("{}:{}", line.file, line.number),
            code.to_owned(),
        ]);
    }
    table.write(out, "    ")?;
    match detail.outer_calls {
        0 => Ok(()),
        more => writeln!(out, "    and from {} more", number(more)),
    }
}

fn write_values(out: &mut dyn Write, detail: &FailureDetail, failure: &FailedVisit) -> io::Result<()> {
    let mut rows = Vec::from_iter(detail.parts.iter().map(|part| (part.depth as usize, &part.text, &part.knowledge)));
    // Values that a quantifier or a macro read are not parts of the assertion's text, so they are listed after those.
    for fact in failure.facts.iter().chain(&failure.shown) {
        if !rows.iter().any(|(_, text, knowledge)| **text == fact.name && **knowledge == fact.knowledge) {
            rows.push((0, &fact.name, &fact.knowledge));
        }
    }
    if !rows.is_empty() {
        writeln!(out, "\n  What the trace makes certain there:")?;
    }
    let mut table = TextTable::default();
    for (depth, text, knowledge) in rows {
        let value = if *knowledge == Knowledge::Nothing { "not settled".to_owned() } else { knowledge.to_string() };
        table.push([format!("{}{text}", "  ".repeat(depth)), value]);
    }
    table.write(out, "    ")
}

fn write_decisions(out: &mut dyn Write, detail: &FailureDetail, is_violated: bool) -> io::Result<()> {
    let (title, decisions) = match &detail.minimal_core {
        Some(minimal_core) if !minimal_core.is_empty() => {
            ("Given the statements that ran, these decisions force the failure:", minimal_core)
        }
        _ if detail.latest.is_empty() => return Ok(()),
        Some(_) => ("Those values force the failure. The call's last branches before it:", &detail.latest),
        None if is_violated => {
            ("No few decisions were found to force it. The call's last branches before it:", &detail.latest)
        }
        None => ("The call's last branches before it:", &detail.latest),
    };
    writeln!(out, "\n  {title}")?;
    let mut table = TextTable::default();
    for Decision { line, direction, round } in decisions {
        let direction = match direction {
            Some((Direction::True, _)) => "true".to_owned(),
            Some((Direction::False, _)) => "false".to_owned(),
            Some((_, next)) => format!("to line {next}"),
            None => String::new(),
        };
        let round = round.map(|round| format!("in round {}", number(round as usize))).unwrap_or_default();
        table.push([format!("{}:{}", line.file, line.number), direction, round, line.code.clone()]);
    }
    table.write(out, "    ")
}

fn write_examples(out: &mut dyn Write, examples: &Examples, visit_count: u64) -> io::Result<()> {
    let passes = if examples.passes_all || visit_count == 1 { "passes if" } else { "passes here if" };
    let mut table = TextTable::default();
    for (outcome, example) in [("fails if", &examples.failing), (passes, &examples.passing)] {
        if let Some(values) = example.as_ref().filter(|values| !values.is_empty()) {
            let values = Vec::from_iter(values.iter().map(|(name, value)| format!("{name} = {value}")));
            table.push([outcome.to_owned(), values.join(", ")]);
        }
    }
    match table.lines().next() {
        Some(_) => writeln!(out, "\n  Examples that fit the trace. The real run need not be either:")?,
        None => writeln!(out, "\n  No example was found in terms of the variables there.")?,
    }
    table.write(out, "    ")
}

fn write_remedy(out: &mut dyn Write, detail: Option<&FailureDetail>, build: &CheckedBuild) -> io::Result<()> {
    let open = detail.map_or(&[][..], |detail| &detail.open);
    if !open.is_empty() {
        writeln!(out, "\n  Why it is open:")?;
        open.iter().try_for_each(|value| writeln!(out, "    {}", escape(&value.to_string())))?;
    }
    if build.has_inputs || !OpenValue::may_be_settled_at_inputs(open) {
        return Ok(());
    }
    writeln!(out, "\n  To settle it next time, record the values too: retrocheck cc --record=inputs")?;
    let function = detail.and_then(|detail| detail.stack.first()).filter(|line| line.function != "main");
    function.into_iter().try_for_each(|line| {
        writeln!(out, "  With --record-fn={} as well, only what that function reads is kept.", escape(&line.function))
    })
}
