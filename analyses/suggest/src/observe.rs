//! The values with which functions are called and return, in a sample of the runs.

use retrocheck_batch::Batch;
use retrocheck_explain::story::{Atlas, MeasuredCall, Narrator, Panel};
use rustc_hash::FxHashMap;

/// The most calls that are kept, for all functions together.
const MAX_CALLS: usize = 200_000;
/// Each function's share of those calls is held within this range.
const CALLS_PER_FUNCTION: std::ops::RangeInclusive<usize> = 400..=10_000;

/// One function, as the latest build that has it declares it.
pub struct ObservedFunction<'a> {
    pub panel: Panel<'a>,
    /// For each distinct trace that calls it: one of the runs that have it, how many do, and some of its calls.
    pub traces: Vec<(usize, usize, Vec<MeasuredCall>)>,
}

/// Replays a sample of the traces, and keeps some calls of each function that `is_wanted`.
pub fn observe<'s>(batch: &'s Batch, is_wanted: impl Fn(&Panel) -> bool) -> Vec<ObservedFunction<'s>> {
    let panels = batch.builds().iter().map(|it| it.as_ref().map_or(Vec::new(), |it| Atlas::new(&it.build).panels()));
    let panels = Vec::from_iter(panels);
    let wanted = panels.iter().map(|all| Vec::from_iter(all.iter().map(|it| Some(it).filter(|it| is_wanted(it)))));
    let wanted = Vec::from_iter(wanted);
    let functions = wanted.iter().map(|panels| panels.iter().flatten().count()).max().unwrap_or(0);
    let budget = (MAX_CALLS / functions.max(1)).clamp(*CALLS_PER_FUNCTION.start(), *CALLS_PER_FUNCTION.end());

    let distinct = batch.traces();
    let mut tasks = fastrand::Rng::with_seed(0).choose_multiple(0..distinct.len(), budget / 2);
    tasks.sort_unstable();
    let calls = batch.map_traces("reading values", &tasks, |task| {
        let (trace, wanted) = (task.trace()?, &wanted[task.build]);
        task.replay(
            |it| Ok(Narrator::new(&it.build)?),
            |narrator, worker| narrator.measure(worker, &trace, wanted, budget / tasks.len()),
        )
    });
    let mut measured = Vec::from_iter(tasks.iter().zip(calls).filter_map(|(&trace, calls)| Some((trace, calls.ok()?))));
    measured.sort_unstable_by_key(|&(trace, _)| std::cmp::Reverse(trace));

    let mut runs = vec![(0, 0); distinct.len()];
    batch.trace_of_run().iter().enumerate().for_each(|(run, &trace)| runs[trace] = (run, runs[trace].1 + 1));
    let (mut observed, mut numbers) = (Vec::<ObservedFunction>::new(), FxHashMap::default());
    for (trace, mut calls) in measured {
        while let Some(last) = calls.last().map(|call| call.panel) {
            let own = calls.split_off(calls.partition_point(|call| call.panel < last));
            let panel = &panels[distinct[trace].build][last];
            let file = &panel.source.files[panel.function.file.0 as usize].path;
            let key = (&panel.function.name, std::path::Path::new(file).file_name());
            let number = *numbers.entry(key).or_insert_with(|| {
                observed.push(ObservedFunction { panel: panel.clone(), traces: Vec::new() });
                observed.len() - 1
            });
            let [ours, theirs] =
                [panel, &observed[number].panel].map(|it| it.gauges.iter().map(|it| (&it.text, it.sort)));
            if ours.eq(theirs) {
                observed[number].traces.push((runs[trace].0, runs[trace].1, own));
            }
        }
    }
    observed
}
