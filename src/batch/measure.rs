//! The values with which functions are called and return, in a sample of the runs.

use retrocheck_replay::story::{Atlas, MeasuredCall, Narrator, Panel};
use rustc_hash::FxHashMap;

use super::Batch;
use super::pool::{self, Desk, Failure};
use super::twins::Distinct;

/// The calls of all functions together, and of one, that are kept at most.
const ALL_CALLS: usize = 200_000;
const CALLS_OF_ONE: std::ops::RangeInclusive<usize> = 400..=10_000;

/// One function, as the latest build that has it declares it.
pub struct Observed<'a> {
    pub panel: Panel<'a>,
    /// For each distinct trace that calls it: one of the runs that have it, how many do, and some of its calls.
    pub traces: Vec<(usize, usize, Vec<MeasuredCall>)>,
}

impl Batch<'_> {
    pub fn measure<'s>(&'s self, is_wanted: impl Fn(&Panel) -> bool) -> Vec<Observed<'s>> {
        let panels = self.builds.iter().map(|it| it.as_ref().map_or(Vec::new(), |it| Atlas::new(&it.build).panels()));
        let panels = Vec::from_iter(panels);
        let wanted = panels.iter().map(|all| Vec::from_iter(all.iter().map(|it| Some(it).filter(|it| is_wanted(it)))));
        let wanted = Vec::from_iter(wanted);
        let functions = wanted.iter().map(|panels| panels.iter().flatten().count()).max().unwrap_or(0);
        let budget = (ALL_CALLS / functions.max(1)).clamp(*CALLS_OF_ONE.start(), *CALLS_OF_ONE.end());

        let (distinct, store, builds) = (&self.twins.traces, &self.stored.store, &self.builds);
        let mut tasks = fastrand::Rng::with_seed(0).choose_multiple(0..distinct.len(), budget / 2);
        tasks.sort_unstable();
        let work = |task: usize, desk: &mut Desk<Narrator<'s>>| {
            let Distinct { run, build, .. } = distinct[tasks[task]];
            let bound = builds[build].as_ref().map_err(Failure::clone)?;
            let load = || bound.narrator();
            desk.replay(build, load, |narrator, worker| {
                Ok(narrator.measure(worker, &store.trace(run)?, &wanted[build], budget / tasks.len()))
            })
        };
        let mut measured = Vec::new();
        pool::run(self.options, "reading values", tasks.len(), work, |done| {
            measured.extend(done.into_iter().filter_map(|(task, calls)| Some((tasks[task], calls.ok()?))));
        });
        measured.sort_unstable_by_key(|&(trace, _)| std::cmp::Reverse(trace));

        let mut runs = vec![(0, 0); distinct.len()];
        self.twins.of_run.iter().enumerate().for_each(|(run, &trace)| runs[trace] = (run, runs[trace].1 + 1));
        let (mut observed, mut numbers) = (Vec::<Observed>::new(), FxHashMap::default());
        for (trace, mut calls) in measured {
            while let Some(last) = calls.last().map(|call| call.panel) {
                let own = calls.split_off(calls.partition_point(|call| call.panel < last));
                let panel = &panels[distinct[trace].build][last];
                let file = &panel.source.files[panel.function.file.0 as usize].path;
                let key = (&panel.function.name, std::path::Path::new(file).file_name());
                let number = *numbers.entry(key).or_insert_with(|| {
                    observed.push(Observed { panel: panel.clone(), traces: Vec::new() });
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
}
