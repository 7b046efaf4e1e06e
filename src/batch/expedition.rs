//! Follows the paths of a function on all cores.
//!
//! A task follows a few paths and hands back the rest, so that no shape with endless paths starves the others.

use std::cmp::Reverse;
use std::time::Instant;

use anyhow::Result;
use retrocheck_replay::exploring::{Choices, Ending, Explorer, Input, Journey};
use retrocheck_spec::Bound;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::builds::of_build;
use super::pool::{self, Desk, Failure};
use super::{Batch, story, was_interrupted};
use crate::explore::{Candidate, Inputs, Shape, Tally};

const PATHS_A_TASK: usize = 64;
/// Of the paths that are waiting, so many of the shortest are begun together.
const TASKS_A_ROUND: usize = 1024;
const MAX_WAITING: usize = 200_000;

/// What a task hands back.
#[derive(Serialize, Deserialize)]
struct Progress {
    tally: Tally,
    /// The starts of the paths that are still to be followed.
    left: Vec<(Shape, Choices)>,
    /// The shapes to follow from the very start, which other paths may lead to as well.
    restarts: Vec<Shape>,
}

impl Progress {
    fn add(&mut self, inputs: &Inputs, shape: &Shape, journey: Journey) {
        self.tally.add(shape, &journey);
        let Journey { route, ending, .. } = journey;
        self.tally.gaps.extend(route.meetings.iter().filter_map(|meeting| inputs.overlap_gap(shape, meeting)));
        self.left.extend(route.alternatives.into_iter().map(|choices| (shape.clone(), choices)));
        let Ending::Undecided(pointer) = ending else { return };
        let refinement = inputs.refine(shape, pointer);
        self.tally.descriptions.extend(refinement.description);
        self.tally.gaps.extend(refinement.gaps);
        for (shape, has_moved) in refinement.shapes.into_iter().rev() {
            match has_moved && !route.choices.is_empty() {
                true => self.restarts.push(shape),
                false => self.left.push((shape, route.choices.clone())),
            }
        }
    }
}

/// The batch has one build.
pub struct Expedition<'a> {
    pub batch: &'a Batch<'a>,
    pub entry: &'a str,
    /// One for each assertion.
    pub is_precondition: Vec<bool>,
    pub inputs: &'a Inputs<'a>,
}

impl Batch<'_> {
    /// The annotations as they apply to the first build.
    pub fn first_bound(&self) -> Option<&Bound> {
        Some(&self.builds.first()?.as_ref().ok()?.bound)
    }
}

impl Expedition<'_> {
    fn loader(&self) -> impl Fn() -> Result<Explorer, Failure> + Sync {
        let (build, entry, is_precondition) = (&self.batch.builds[0], self.entry, &self.is_precondition);
        move || {
            let it = build.as_ref().map_err(Failure::clone)?;
            of_build(it.first_run, || Ok(Explorer::new(&it.build, it.bound.clone(), entry, is_precondition.clone())?))
        }
    }

    /// With `first`, the tally of the globals' first values, they have any value, until that proves to matter.
    pub fn explore(&self, deadline: Instant, first: Option<&Tally>) -> Tally {
        let assertions = self.is_precondition.len();
        let (mut tally, load, inputs) = (Tally::new(assertions), self.loader(), self.inputs);
        let (mut waiting, mut restarted) = (vec![(inputs.start.clone(), Choices::new())], FxHashSet::default());
        while !waiting.is_empty() && Instant::now() < deadline && !was_interrupted() {
            if first.is_some_and(|first| !tally.bears_out(first)) {
                break;
            }
            waiting.sort_by_cached_key(|(shape, choices)| Reverse((choices.len(), shape.size())));
            if waiting.len() > MAX_WAITING {
                waiting.drain(..waiting.len() - MAX_WAITING);
                tally.give_up(format!("more than {MAX_WAITING} paths were waiting"));
            }
            let tasks = Vec::from_iter(waiting.drain(waiting.len().saturating_sub(TASKS_A_ROUND)..).rev());
            let work = |task: usize, desk: &mut Desk<Explorer>| {
                desk.replay(0, &load, |explorer, worker| {
                    let mut progress = Progress {
                        tally: Tally::new(assertions),
                        left: vec![tasks[task].clone()],
                        restarts: Vec::new(),
                    };
                    for _ in (0..PATHS_A_TASK).take_while(|_| Instant::now() < deadline) {
                        let Some((shape, choices)) = progress.left.pop() else { break };
                        let input = Input { has_any_globals: first.is_some(), ..inputs.input(&shape) };
                        progress.add(inputs, &shape, explorer.follow(worker, &input, choices));
                    }
                    Ok(progress)
                })
            };
            pool::run(self.batch.options, "following paths", tasks.len(), work, |done| {
                for (_, result) in done {
                    match result {
                        Ok(Progress { tally: part, left, restarts }) => {
                            tally.absorb(part);
                            let new = restarts.into_iter().filter(|shape| restarted.insert(shape.clone()));
                            waiting.extend(left.into_iter().chain(new.map(|shape| (shape, Choices::new()))));
                        }
                        Err(failure) => tally.give_up(failure.to_string()),
                    }
                }
            });
        }
        if !waiting.is_empty() {
            tally.give_up("time ran out (--time-limit)".to_owned());
        }
        tally
    }

    /// A value for each free cell of the candidate's shape, with which that assertion may fail.
    pub fn example(&self, Candidate { shape, choices, .. }: &Candidate, failing: Option<usize>) -> Option<Vec<u128>> {
        let input = self.inputs.input(shape);
        let find = |explorer: &Explorer, worker: &mut _| Ok(explorer.example(worker, &input, choices.clone(), failing));
        story::ask(self.batch.options, self.loader(), find).ok()?
    }
}
