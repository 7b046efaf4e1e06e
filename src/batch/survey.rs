//! Learns which branches runs took. That is one more replay, so a report that can do with a sample gets one.

use std::collections::BTreeSet;

use retrocheck_replay::Verdict;
use retrocheck_replay::story::{Atlas, Course, Narrator};
use retrocheck_traces::Stream;
use rustc_hash::FxHashMap;

use super::Batch;
use super::guard::guarded;
use super::pool::{self, Desk, Failure};
use super::twins::Distinct;
use crate::results::Results;

/// How many distinct traces a sample has of an assertion's violating runs, and of those in which it holds.
const SAMPLE_A_SIDE: usize = 200;
/// And of all runs.
const SAMPLE_OF_ALL: usize = 1000;
/// A sample leaves out each trace that is longer than its share of this.
const SAMPLE_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Nothing,
    /// For each assertion that is violated in some runs and holds in others, those runs.
    Contrasts {
        is_sampled: bool,
    },
    /// Some of all runs, and of each assertion's violating and holding ones.
    Sample,
    All,
}

impl Batch<'_> {
    /// A run whose replay fails gets no course.
    pub fn survey(&self, results: &mut Results, extent: Extent) {
        let is_sampled = matches!(extent, Extent::Sample | Extent::Contrasts { is_sampled: true });
        let courses = self.courses(&self.traces_to_survey(results, extent, is_sampled), is_sampled);
        let mut numbers = FxHashMap::default();
        let build_of = |trace: usize| self.twins.traces[trace].build;
        for of_build in courses.chunk_by(|a, b| build_of(a.0) == build_of(b.0)) {
            let Ok(build) = &self.builds[build_of(of_build[0].0)] else { continue };
            let atlas = Atlas::new(&build.build);
            let (legend, mut branches) = (atlas.legend(&build.bound), FxHashMap::default());
            for (trace, course) in of_build {
                let survey = &mut results.survey;
                let mut branch = |&mark| *branches.entry(mark).or_insert_with(|| survey.add_branch(legend(mark)));
                let taken = course.marks.iter().map(&mut branch).collect();
                numbers.insert(*trace, survey.add_course(taken));
            }
        }
        for (run, trace) in results.runs.iter_mut().zip(&self.twins.of_run) {
            run.course = numbers.get(trace).copied();
        }
    }

    /// For those of the runs that could be replayed: a key that is equal for the same path through the same build.
    pub fn paths(&self, runs: &[usize]) -> FxHashMap<usize, (usize, u64)> {
        let traces = runs.iter().map(|&run| self.twins.of_run[run]).collect();
        let courses = FxHashMap::from_iter(self.courses(&traces, false));
        let path_of = |trace: usize| Some((self.twins.traces[trace].build, courses.get(&trace)?.path));
        runs.iter().filter_map(|&run| Some((run, path_of(self.twins.of_run[run])?))).collect()
    }

    fn traces_to_survey(&self, results: &Results, extent: Extent, is_sampled: bool) -> BTreeSet<usize> {
        let pick = |traces: BTreeSet<usize>, most: usize| {
            let step = if is_sampled { traces.len().div_ceil(most).max(1) } else { 1 };
            traces.into_iter().step_by(step)
        };
        let mut chosen = BTreeSet::new();
        if matches!(extent, Extent::Sample | Extent::All) {
            chosen.extend(pick((0..self.twins.traces.len()).collect(), SAMPLE_OF_ALL));
        }
        for assertion in (0..self.assertions.len()).filter(|_| !matches!(extent, Extent::Nothing | Extent::All)) {
            let sides =
                [Verdict::Violated, Verdict::Holds].map(|verdict| move || results.runs_with(assertion, verdict));
            if extent == Extent::Sample || sides.iter().all(|side| side().next().is_some()) {
                let traces = sides.map(|side| side().map(|run| self.twins.of_run[run]).collect());
                chosen.extend(traces.into_iter().flat_map(|traces| pick(traces, SAMPLE_A_SIDE)));
            }
        }
        chosen
    }

    /// In the order of the traces.
    fn courses<'s>(&'s self, traces: &BTreeSet<usize>, skips_long: bool) -> Vec<(usize, Course)> {
        let (distinct, store) = (&self.twins.traces, &self.stored.store);
        let key = |trace: usize| self.cache.as_ref().map(|cache| cache.key_of_courses(&distinct[trace].run.modules));
        let (mut found, mut tasks) = (Vec::new(), Vec::new());
        for of_build in Vec::from_iter(traces.iter().copied()).chunk_by(|&a, &b| distinct[a].build == distinct[b].build)
        {
            let kept = self.cache.iter().zip(key(of_build[0])).flat_map(|(cache, key)| cache.read::<Course>(key));
            let kept = Vec::from_iter(kept);
            let known: FxHashMap<u128, &Course> =
                kept.iter().flat_map(|(course, traces)| traces.iter().map(move |&trace| (trace, course))).collect();
            for &trace in of_build {
                match distinct[trace].fingerprint.and_then(|fingerprint| known.get(&fingerprint)) {
                    Some(&course) => found.push((trace, course.clone())),
                    None => tasks.push(trace),
                }
            }
        }

        let (builds, recalled) = (&self.builds, found.len());
        let work = |task: usize, desk: &mut Desk<Narrator<'s>>| {
            let Distinct { run, build, .. } = distinct[tasks[task]];
            let trace = guarded(|| Ok(store.trace(run)?))?;
            if skips_long
                && trace.streams.iter().map(Stream::remaining).sum::<u64>() > SAMPLE_BYTES / traces.len() as u64
            {
                return Ok(None);
            }
            let bound = builds[build].as_ref().map_err(Failure::clone)?;
            let load = || bound.narrator();
            desk.replay(build, load, |narrator, worker| Ok(Some(narrator.course(worker, &trace))))
        };
        pool::run(self.options, "comparing runs", tasks.len(), work, |done| {
            found.extend(done.into_iter().filter_map(|(task, course)| Some((tasks[task], course.ok()??))));
        });

        let mut fresh = FxHashMap::<_, FxHashMap<&Course, Vec<u128>>>::default();
        for (trace, course) in &found[recalled..] {
            fresh.entry(key(*trace)).or_default().entry(course).or_default().extend(distinct[*trace].fingerprint);
        }
        for (key, courses) in fresh {
            self.cache.iter().zip(key).for_each(|(cache, key)| cache.add(key, &Vec::from_iter(courses.clone())));
        }
        found.sort_unstable_by_key(|&(trace, _)| trace);
        found
    }
}
