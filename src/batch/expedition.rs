//! Follows the paths of a function on all cores.
//!
//! A task follows a few paths of one shape and hands back the rest, so that no shape with endless paths starves the others.

use std::time::Instant;

use anyhow::Result;
use retrocheck_replay::exploring::{Choices, Explorer, Input};

use super::builds::of_build;
use super::pool::{self, Desk, Failure};
use super::{Batch, story, was_interrupted};
use crate::explore::{Candidate, Tally};

const PATHS_A_TASK: usize = 64;
/// Of the paths that are waiting, so many of the shortest are begun together.
const TASKS_A_ROUND: usize = 1024;

/// The batch has one build.
pub struct Expedition<'a> {
    pub batch: &'a Batch<'a>,
    pub entry: &'a str,
    /// One for each assertion.
    pub is_precondition: Vec<bool>,
    pub inputs: &'a (dyn Fn(usize) -> Input + Sync),
}

impl Expedition<'_> {
    fn loader(&self) -> impl Fn() -> Result<Explorer, Failure> + Sync {
        let (build, entry, is_precondition) = (&self.batch.builds[0], self.entry, &self.is_precondition);
        move || {
            let it = build.as_ref().map_err(Failure::clone)?;
            of_build(it.first_run, || Ok(Explorer::new(&it.build, it.bound.clone(), entry, is_precondition.clone())?))
        }
    }

    /// `sizes` has that of each shape.
    pub fn explore(&self, sizes: Vec<usize>, deadline: Instant) -> Tally {
        let assertions = self.is_precondition.len();
        let (mut tally, load, inputs) = (Tally::new(assertions), self.loader(), self.inputs);
        let mut waiting = Vec::from_iter((0..sizes.len()).map(|shape| (shape, Choices::new())));
        while !waiting.is_empty() && Instant::now() < deadline && !was_interrupted() {
            waiting.sort_by_key(|(shape, choices)| std::cmp::Reverse((choices.len(), *shape)));
            let tasks = Vec::from_iter(waiting.drain(waiting.len().saturating_sub(TASKS_A_ROUND)..).rev());
            let work = |task: usize, desk: &mut Desk<Explorer>| {
                let (shape, start) = &tasks[task];
                desk.replay(0, &load, |explorer, worker| {
                    let (input, mut tally, mut left) = (inputs(*shape), Tally::new(assertions), vec![start.clone()]);
                    for _ in (0..PATHS_A_TASK).take_while(|_| Instant::now() < deadline) {
                        let Some(choices) = left.pop() else { break };
                        let journey = explorer.follow(worker, &input, choices);
                        tally.add(*shape, sizes[*shape], &journey);
                        left.extend(journey.route.alternatives);
                    }
                    Ok((tally, left))
                })
            };
            pool::run(self.batch.options, "following paths", tasks.len(), work, |done| {
                for (task, result) in done {
                    match result {
                        Ok((part, left)) => {
                            tally.absorb(part);
                            waiting.extend(left.into_iter().map(|choices| (tasks[task].0, choices)));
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
        let input = (self.inputs)(*shape);
        let find = |explorer: &Explorer, worker: &mut _| Ok(explorer.example(worker, &input, choices.clone(), failing));
        story::ask(self.batch.options, self.loader(), find).ok()?
    }
}
