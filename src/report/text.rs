//! The report for people: a line of counts for each assertion, then the runs that broke it.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use retrocheck_replay::Verdict;

use super::table::Table;
use crate::results::{Results, Violation};
use crate::terminal::{counted, escape, local_time, number};

const LISTED_REASONS: usize = 3;

/// An assertion's headline is the first of these that any run has.
const WORST_FIRST: [Verdict; 5] =
    [Verdict::Violated, Verdict::Unknown, Verdict::Possible, Verdict::Holds, Verdict::Unreached];

/// `listed` has, for each assertion, those of its violating runs that are to be shown.
pub fn write(out: &mut dyn Write, results: &Results, listed: &[Vec<Violation>]) -> io::Result<()> {
    let names: Vec<_> = results.assertions.iter().map(|assertion| escape(&assertion.name)).collect();
    let places: Vec<_> = (results.assertions.iter())
        .map(|assertion| format!("{}:{}", escape(&assertion.file.to_string_lossy()), assertion.line))
        .collect();
    let name_width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0);
    let place_width = places.iter().map(|place| place.chars().count()).max().unwrap_or(0);

    for (assertion, listed) in listed.iter().enumerate() {
        let counts = WORST_FIRST.map(|verdict| (verdict, results.runs_with(assertion, verdict).count()));
        let severity =
            results.assertions[assertion].severity().map_or(String::new(), |severity| format!("{severity}: "));
        writeln!(
            out,
            "{:name_width$}  {:place_width$}  {severity}{}",
            names[assertion],
            places[assertion],
            summary(&counts)
        )?;
        write_violations(out, listed, results.runs_with(assertion, Verdict::Violated).count())?;
        write_reasons(out, results, assertion)?;
        write_hint_for_possible(out, results, assertion)?;
    }
    Ok(())
}

/// `violated in 41 of 10,000 runs  (47 possible, 9,912 hold)`.
fn summary(counts: &[(Verdict, usize)]) -> String {
    let runs = counted(counts.iter().map(|&(_, count)| count).sum(), "run");
    let present: Vec<_> = counts.iter().copied().filter(|&(_, count)| count > 0).collect();
    match present[..] {
        [] | [(Verdict::Unreached, _)] => format!("never reached in {runs}, so nothing was checked"),
        [(verdict, count)] => format!("{verdict} in {} of {runs}", number(count)),
        [(verdict, count), ref others @ ..] => {
            let others = others.iter().map(|&(verdict, count)| match verdict {
                Verdict::Holds if count > 1 => format!("{} hold", number(count)),
                _ => format!("{} {verdict}", number(count)),
            });
            format!("{verdict} in {} of {runs}  ({})", number(count), others.collect::<Vec<_>>().join(", "))
        }
    }
}

fn write_violations(out: &mut dyn Write, listed: &[Violation], total: usize) -> io::Result<()> {
    let mut table = Table::default();
    for Violation { run, forced } in listed {
        let values: Vec<_> = forced.iter().map(ToString::to_string).collect();
        let cut_short = if run.complete { "" } else { "(cut short)" };
        table.push([
            local_time(run.started),
            format!("run {}", run.id),
            run.label.clone(),
            cut_short.to_owned(),
            values.join(", "),
        ]);
    }
    table.write(out, "  ")?;
    if total > listed.len() {
        writeln!(out, "  and {} more; --all lists them", number(total - listed.len()))?;
    }
    Ok(())
}

fn write_reasons(out: &mut dyn Write, results: &Results, assertion: usize) -> io::Result<()> {
    let mut counts = BTreeMap::<&str, usize>::new();
    for run in results.runs_with(assertion, Verdict::Unknown) {
        if let Some(reason) = &results.runs[run].answers[assertion].reason {
            *counts.entry(reason).or_default() += 1;
        }
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, count)| Reverse(count));

    let (commonest, others) = counts.split_at(counts.len().min(LISTED_REASONS));
    for &(reason, count) in commonest {
        writeln!(out, "  unknown in {}: {}", counted(count, "run"), escape(reason))?;
    }
    if !others.is_empty() {
        let runs = counted(others.iter().map(|&(_, count)| count).sum(), "run");
        writeln!(out, "  unknown in {runs} for other reasons; --format jsonl gives each")?;
    }
    Ok(())
}

fn write_hint_for_possible(out: &mut dyn Write, results: &Results, assertion: usize) -> io::Result<()> {
    let (with_inputs, without): (Vec<_>, Vec<_>) =
        results.runs_with(assertion, Verdict::Possible).partition(|&run| results.runs[run].has_inputs);
    for (runs, hint) in [
        (without, "the path does not settle it; to keep the values too, build with --record=inputs"),
        (with_inputs, "it depends on values that even the inputs do not give, such as uninitialised memory"),
    ] {
        if !runs.is_empty() {
            writeln!(out, "  possible in {}: {hint}", counted(runs.len(), "run"))?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn summary_of(counts: [usize; 5]) -> String {
        summary(&WORST_FIRST.into_iter().zip(counts).collect::<Vec<_>>())
    }

    #[test]
    fn the_worst_verdict_leads() {
        assert_eq!(summary_of([41, 0, 47, 9912, 0]), "violated in 41 of 10,000 runs  (47 possible, 9,912 hold)");
        assert_eq!(summary_of([0, 1, 0, 1, 2]), "unknown in 1 of 4 runs  (1 holds, 2 unreached)");
        assert_eq!(summary_of([0, 0, 0, 1, 0]), "holds in 1 of 1 run");
        assert_eq!(summary_of([0, 0, 0, 0, 3]), "never reached in 3 runs, so nothing was checked");
    }
}
