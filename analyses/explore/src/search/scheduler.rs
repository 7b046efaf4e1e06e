//! Follows the paths of a function on all cores.
//!
//! A task follows a few paths and hands back the rest, so that no shape with endless paths starves the others.

use std::cmp::Reverse;
use std::time::Instant;

use anyhow::Result;
use retrocheck_batch::pool::{self, TaskFailure, WorkerState};
use retrocheck_batch::{BatchOptions, BoundBuild, blame_build, interrupt};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::path_runner::{PathResult, PathRunner};
use super::summary::{CandidateFailure, PathSummary};
use crate::executor::{PathEnd, PathPrefix, SymbolicInput, UNENDED_ARRAYS};
use crate::inputs::{InputShape, InputSpace};

const PATHS_PER_TASK: usize = 64;
/// Each round starts this many of the waiting paths, the shortest first.
const TASKS_PER_ROUND: usize = 1024;
const MAX_WAITING: usize = 200_000;

/// What a task hands back.
#[derive(Serialize, Deserialize)]
struct TaskResult {
    summary: PathSummary,
    /// The path prefixes that are still to be followed.
    left: Vec<(InputShape, PathPrefix)>,
    /// Shapes that must be followed from the start, since an object moved. Several paths may lead to the same one.
    restarts: Vec<InputShape>,
}

impl TaskResult {
    fn add(&mut self, inputs: &InputSpace, shape: &InputShape, result: PathResult) {
        self.summary.add(shape, &result);
        let PathResult { path, ending, .. } = result;
        self.summary.gaps.extend(path.possible_aliases.iter().filter_map(|alias| inputs.aliasing_gap(shape, alias)));
        self.left.extend(path.alternatives.into_iter().map(|choices| (shape.clone(), choices)));
        let PathEnd::NeedsPointer(pointer) = ending else { return };
        let refinement = inputs.refine(shape, pointer);
        self.summary.descriptions.extend(refinement.description);
        self.summary.gaps.extend(refinement.gaps);
        for (shape, has_moved) in refinement.shapes.into_iter().rev() {
            match has_moved && !path.choices.is_empty() {
                true => self.restarts.push(shape),
                false => self.left.push((shape, path.choices.clone())),
            }
        }
    }
}

pub struct Scheduler<'a> {
    pub build: &'a BoundBuild<'a>,
    pub options: &'a BatchOptions,
    /// The harness's function, at which every path starts.
    pub entry: &'a str,
    /// For each assertion, whether it is a `requires`.
    pub is_precondition: Vec<bool>,
    pub inputs: &'a InputSpace<'a>,
}

impl Scheduler<'_> {
    fn load(&self) -> Result<PathRunner, TaskFailure> {
        let BoundBuild { first_run, build, bound } = self.build;
        blame_build(first_run, || Ok(PathRunner::new(build, bound.clone(), self.entry, self.is_precondition.clone())?))
    }

    /// Follows paths until none is left, the deadline passes, or the strings turn out to be [`UNENDED_ARRAYS`].
    ///
    /// With `first`, the summary of a pass with the globals' initial values, the globals are arbitrary. That pass stops
    /// as soon as it cannot confirm the first.
    pub fn explore(&self, deadline: Instant, first: Option<&PathSummary>) -> PathSummary {
        let assertions = self.is_precondition.len();
        let (mut summary, inputs) = (PathSummary::new(assertions), self.inputs);
        let (mut waiting, mut restarted) = (vec![(inputs.start.clone(), PathPrefix::new())], FxHashSet::default());
        while !waiting.is_empty() && Instant::now() < deadline && !interrupt::is_requested() {
            if first.is_some_and(|first| !summary.confirms(first)) || summary.gaps.contains(UNENDED_ARRAYS) {
                break;
            }
            waiting.sort_by_cached_key(|(shape, choices)| Reverse((choices.len(), shape.size())));
            if waiting.len() > MAX_WAITING {
                waiting.drain(..waiting.len() - MAX_WAITING);
                summary.give_up(format!("more than {MAX_WAITING} paths were waiting"));
            }
            let tasks = Vec::from_iter(waiting.drain(waiting.len().saturating_sub(TASKS_PER_ROUND)..).rev());
            let work = |task: usize, state: &mut WorkerState<PathRunner>| {
                state.replay(
                    0,
                    || self.load(),
                    |runner, worker| {
                        let mut found = TaskResult {
                            summary: PathSummary::new(assertions),
                            left: vec![tasks[task].clone()],
                            restarts: Vec::new(),
                        };
                        for _ in (0..PATHS_PER_TASK).take_while(|_| Instant::now() < deadline) {
                            let Some((shape, choices)) = found.left.pop() else { break };
                            let input = SymbolicInput { has_any_globals: first.is_some(), ..inputs.input(&shape) };
                            found.add(inputs, &shape, runner.follow(worker, &input, choices));
                        }
                        Ok(found)
                    },
                )
            };
            for result in pool::map(self.options, "following paths", tasks.len(), work) {
                match result {
                    Ok(TaskResult { summary: part, left, restarts }) => {
                        summary.merge(part);
                        let new = restarts.into_iter().filter(|shape| restarted.insert(shape.clone()));
                        waiting.extend(left.into_iter().chain(new.map(|shape| (shape, PathPrefix::new()))));
                    }
                    Err(failure) => summary.give_up(failure.to_string()),
                }
            }
        }
        if !waiting.is_empty() {
            summary.give_up("time ran out (--time-limit)".to_owned());
        }
        summary
    }

    /// Solves a candidate's path for a value of each free scalar, with which the assertion `failing` may fail.
    pub fn example(
        &self,
        CandidateFailure { shape, choices, .. }: &CandidateFailure,
        failing: Option<usize>,
    ) -> Option<Vec<u128>> {
        let input = self.inputs.input(shape);
        let find = |runner: &PathRunner, worker: &mut _| Ok(runner.example(worker, &input, choices.clone(), failing));
        pool::once(self.options, || self.load(), find).ok()?
    }
}
