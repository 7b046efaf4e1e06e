//! Reads the variables of a sample of one run's calls, on entry and on return.

use retrocheck_explain::{CallStack, LocationKind, Tracer, TypedAddress, ValueReader, Visitor};
use retrocheck_monitor::inspect::{Precision, Sample};
use retrocheck_replay::{StateView, Worker};
use retrocheck_traces::Trace;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_64;

use super::program_point::{ProgramPoint, VariableInfo, VariableSort};

/// Only this many elements of an array are read.
pub const MAX_ELEMENTS: usize = 32;

/// The least and the greatest value that the run allows.
pub type Interval = [f64; 2];
/// For each variable: one interval for a scalar, one for each element of an array, or none if it cannot be read.
pub type Readings = Vec<SmallVec<[Interval; 1]>>;

#[derive(Serialize, Deserialize)]
pub struct SampledCall {
    /// The function's index among [`ProgramPoint::all`].
    pub point: usize,
    pub before: Readings,
    pub after: Readings,
    /// The variables that hold other terms on return than on entry. Their intervals may still be equal.
    pub replaced: Vec<usize>,
}

/// Like [`Readings`], but as terms, which the rest of the path may still narrow.
type Samples = Vec<Vec<Sample>>;

/// A sampled call that has not returned yet.
struct OpenCall {
    number: u64,
    /// Which of the function's kept calls it will be.
    slot: usize,
    /// The address of each variable, found on entry, since the function may change its parameters.
    objects: Vec<Option<TypedAddress>>,
    before: Samples,
}

struct CallSampler<'a> {
    points: &'a [Option<&'a ProgramPoint<'a>>],
    max_calls: usize,
    /// For each function, how often it has been called.
    counts: Vec<u64>,
    open: Vec<OpenCall>,
    /// For each function, its sampled calls' values on entry and on return. `None` until the call returns.
    kept: Vec<Vec<Option<[Samples; 2]>>>,
}

impl CallSampler<'_> {
    /// Reservoir sampling: gives the slot for a new call, or `None` to skip it. All calls are equally likely to be
    /// kept.
    fn slot(&mut self, function: usize) -> Option<usize> {
        self.counts[function] += 1;
        let (count, kept) = (self.counts[function], &mut self.kept[function]);
        if kept.len() < self.max_calls {
            kept.push(None);
            return Some(kept.len() - 1);
        }
        Some((xxh3_64(&count.to_le_bytes()) % count) as usize).filter(|&slot| slot < self.max_calls)
    }
}

impl Visitor for CallSampler<'_> {
    const NEEDS_VALUES: bool = true;
    const TRACKS_INITIALISATION: bool = true;

    fn visit(&mut self, stack: &CallStack, previous: Option<usize>, view: &mut StateView<'_, '_>) {
        let (location, number) = (&stack.map.locations[stack.top().location], stack.top().moment.call);
        let Some(ProgramPoint { variables, function, .. }) =
            self.points[location.function].filter(|_| !view.is_inherited)
        else {
            return;
        };
        let mut reader = ValueReader::new(&stack.map.functions[location.function], view);
        if previous.is_none()
            && location.is_entry
            && let Some(slot) = self.slot(location.function)
        {
            let objects = Vec::from_iter(variables.iter().map(|variable| {
                let root = reader.object_of(variable.root?)?;
                reader.follow(root, &variable.accesses, function.scope)
            }));
            let before =
                variables.iter().zip(&objects).map(|(variable, &object)| read(&mut reader, variable, object)).collect();
            self.open.push(OpenCall { number, slot, objects, before });
        }
        if location.kind != LocationKind::Return {
            return;
        }
        // Drops the calls that `longjmp` left without a return.
        while self.open.pop_if(|call| call.number > number).is_some() {}
        let Some(OpenCall { slot, objects, before, .. }) = self.open.pop_if(|call| call.number == number) else {
            return;
        };
        let result = reader.result_object();
        let after = variables.iter().zip(objects).map(|(variable, object)| {
            let object = match variable.root {
                None => result.and_then(|result| reader.follow(result, &variable.accesses, function.scope)),
                Some(_) => object.filter(|_| variable.is_memory),
            };
            read(&mut reader, variable, object)
        });
        self.kept[location.function][slot] = Some([before, after.collect()]);
    }
}

fn read(reader: &mut ValueReader, variable: &VariableInfo, object: Option<TypedAddress>) -> Vec<Sample> {
    let limit = MAX_ELEMENTS as u64;
    let count = if let VariableSort::Array { length } = variable.sort { length.unwrap_or(limit).min(limit) } else { 1 };
    (0..count).map_while(|index| reader.neighbour(object?, index).and_then(|it| reader.scalar(it))).collect()
}

/// Samples at most `max_calls` calls of each function. `points` is in the order of [`ProgramPoint::all`], with `None`
/// for each function that is not wanted.
pub fn sample_calls(
    tracer: &Tracer,
    worker: &mut Worker,
    trace: &Trace,
    points: &[Option<&ProgramPoint>],
    max_calls: usize,
) -> Vec<SampledCall> {
    let kept = points.iter().map(|_| Vec::new()).collect();
    let mut sampler = CallSampler { points, max_calls, counts: vec![0; points.len()], open: Vec::new(), kept };
    tracer.replay(&mut worker.solver, trace, &mut sampler);
    let (mut precision, mut calls) = (Precision::Ranges(&mut worker.solver), Vec::new());
    for (point, kept) in sampler.kept.into_iter().enumerate() {
        for states in kept.into_iter().flatten() {
            let terms = |state: usize, variable: usize| states[state][variable].iter().flat_map(Sample::terms);
            let replaced =
                (0..states[0].len()).filter(|&variable| !terms(0, variable).eq(terms(1, variable))).collect();
            let [before, after] = states.map(|samples| {
                samples.iter().map(|each| each.iter().map_while(|it| it.interval(&mut precision)).collect()).collect()
            });
            calls.push(SampledCall { point, before, after, replaced });
        }
    }
    calls
}
