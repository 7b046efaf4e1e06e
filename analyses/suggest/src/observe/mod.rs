//! The values with which functions are called and return, in a sample of the runs.

mod program_point;
mod sampler;

use retrocheck_batch::Batch;
use retrocheck_explain::{SourceMap, Tracer};
use rustc_hash::FxHashMap;

pub use self::program_point::{ProgramPoint, VariableInfo, VariableSort};
use self::sampler::sample_calls;
pub use self::sampler::{Interval, MAX_ELEMENTS, SampledCall};

/// The most calls that are kept, for all functions together.
const MAX_CALLS: usize = 200_000;
/// Each function's share of those calls is held within this range.
const CALLS_PER_FUNCTION: std::ops::RangeInclusive<usize> = 400..=10_000;

/// One function, as the latest build that has it declares it.
pub struct ObservedFunction<'a> {
    pub point: ProgramPoint<'a>,
    /// For each distinct trace that calls it: one of the runs that have it, how many do, and some of its calls.
    pub traces: Vec<(usize, usize, Vec<SampledCall>)>,
}

/// Replays a sample of the traces, and keeps some calls of each function that `is_wanted`.
pub fn observe<'s>(batch: &'s Batch, is_wanted: impl Fn(&ProgramPoint) -> bool) -> Vec<ObservedFunction<'s>> {
    let points = batch
        .builds()
        .iter()
        .map(|it| it.as_ref().map_or(Vec::new(), |it| ProgramPoint::all(&SourceMap::new(&it.build))));
    let points = Vec::from_iter(points);
    let wanted = points.iter().map(|all| Vec::from_iter(all.iter().map(|it| Some(it).filter(|it| is_wanted(it)))));
    let wanted = Vec::from_iter(wanted);
    let functions = wanted.iter().map(|points| points.iter().flatten().count()).max().unwrap_or(0);
    let budget = (MAX_CALLS / functions.max(1)).clamp(*CALLS_PER_FUNCTION.start(), *CALLS_PER_FUNCTION.end());

    let distinct = batch.traces();
    let mut tasks = fastrand::Rng::with_seed(0).choose_multiple(0..distinct.len(), budget / 2);
    tasks.sort_unstable();
    let calls = batch.map_traces("reading values", &tasks, |task| {
        let (trace, wanted) = (task.trace()?, &wanted[task.build]);
        task.replay(
            |it| Ok(Tracer::new(&it.build)?),
            |tracer, worker| sample_calls(tracer, worker, &trace, wanted, budget / tasks.len()),
        )
    });
    let mut sampled = Vec::from_iter(tasks.iter().zip(calls).filter_map(|(&trace, calls)| Some((trace, calls.ok()?))));
    sampled.sort_unstable_by_key(|&(trace, _)| std::cmp::Reverse(trace));

    let mut runs = vec![(0, 0); distinct.len()];
    batch.trace_of_run().iter().enumerate().for_each(|(run, &trace)| runs[trace] = (run, runs[trace].1 + 1));
    let (mut observed, mut numbers) = (Vec::<ObservedFunction>::new(), FxHashMap::default());
    for (trace, mut calls) in sampled {
        while let Some(last) = calls.last().map(|call| call.point) {
            let own = calls.split_off(calls.partition_point(|call| call.point < last));
            let point = &points[distinct[trace].build][last];
            let file = &point.source.files[point.function.file.0 as usize].path;
            let key = (&point.function.name, std::path::Path::new(file).file_name());
            let number = *numbers.entry(key).or_insert_with(|| {
                observed.push(ObservedFunction { point: point.clone(), traces: Vec::new() });
                observed.len() - 1
            });
            let [ours, theirs] =
                [point, &observed[number].point].map(|it| it.variables.iter().map(|it| (&it.text, it.sort)));
            if ours.eq(theirs) {
                observed[number].traces.push((runs[trace].0, runs[trace].1, own));
            }
        }
    }
    observed
}
