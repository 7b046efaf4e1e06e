//! One function's sampled calls as columns of values, and how a claim fares on them.

use retrocheck_program::source::SourceModel;

use crate::observe::{Interval, ObservedFunction, ProgramPoint, SampledCall, VariableInfo, VariableSort};
use crate::{constants, slice};

/// A rule is rare if at most one in this many of the runs that it applies to break it.
pub const RARITY: usize = 10;
/// A rule that applies to fewer runs than this is never called rare.
pub const MIN_RUNS_FOR_RARITY: usize = 15;

/// An expression's values in all sampled calls, either on entry or on return.
pub struct ValueColumn<'a> {
    pub info: &'a VariableInfo<'a>,
    /// Whether the values are those on return.
    pub is_after: bool,
    /// For each call: one interval for a scalar, one for each element of an array, or none if it could not be read.
    pub readings: Vec<&'a [Interval]>,
    /// The pointers through which it is reached and that are sometimes null. A rule about it must exclude that.
    pub guards: Vec<usize>,
    /// All the values of a scalar lie in this.
    pub range: Interval,
    /// Whether every reading is a single value.
    pub is_exact: bool,
    /// Whether these are the values on entry, and some call changes them. An `ensures` then needs `\old`.
    pub is_changed: bool,
    /// The names of an enumeration's values.
    pub names: Vec<(f64, &'a str)>,
}

impl ValueColumn<'_> {
    pub fn at(&self, call: usize) -> Option<Interval> {
        self.readings[call].first().copied()
    }

    pub fn exactly(&self, call: usize) -> Option<f64> {
        self.at(call).filter(|[low, high]| low == high).map(|[value, _]| value)
    }

    pub fn is_number(&self) -> bool {
        matches!(self.info.sort, VariableSort::Integer { .. } | VariableSort::Real)
    }

    pub fn is_read(&self) -> bool {
        self.readings.iter().any(|reading| !reading.is_empty())
    }

    pub fn is_scalar(&self) -> bool {
        !matches!(self.info.sort, VariableSort::Array { .. })
    }

    pub fn varies(&self) -> bool {
        self.range[0] < self.range[1]
    }

    /// Whether it makes sense to compare it with others, and to add it to them.
    pub fn is_quantity(&self) -> bool {
        self.is_number() && self.varies() && self.names.is_empty()
    }

    /// The exact values that it takes, in order, unless there are more than `limit`.
    pub fn few_values(&self, limit: usize) -> Option<Vec<f64>> {
        let mut values = Vec::new();
        for value in (0..self.readings.len()).filter_map(|call| self.exactly(call)) {
            if !values.contains(&value) {
                (values.len() < limit).then(|| values.push(value))?;
            }
        }
        values.sort_by(f64::total_cmp);
        Some(values)
    }
}

pub struct Evidence<'a> {
    pub source: &'a SourceModel,
    /// The columns on entry, and then those on return. Memory that no call changes has none on return.
    pub variables: Vec<ValueColumn<'a>>,
    /// For each call: a run that stands for its trace, and how many runs have that trace.
    traces: Vec<(usize, usize)>,
    runs: usize,
    /// The calls that differ from all earlier ones.
    pub distinct: Vec<usize>,
    /// The numbers in the function's file.
    pub constants: Vec<f64>,
    /// How many of `constants` are in the function's own body.
    own_constants: usize,
    body: &'a [u8],
}

/// Why a rule is worth offering.
#[derive(Clone, Copy, PartialEq)]
pub enum RuleStatus {
    /// No call is known to break it.
    Unbroken,
    /// Nearly all runs keep it, and a few break it.
    Rare,
}

impl<'a> Evidence<'a> {
    pub fn new(observed: &'a ObservedFunction<'a>) -> Self {
        let ObservedFunction { point, traces } = observed;
        let calls = Vec::from_iter(traces.iter().flat_map(|(.., calls)| calls));
        let variables = variables(point, &calls);
        let mut seen = rustc_hash::FxHashSet::default();
        let bits = |call: usize| {
            let scalars =
                variables.iter().filter(|it| it.is_scalar()).map(|it| it.at(call).map(|it| it.map(f64::to_bits)));
            Vec::from_iter(scalars)
        };
        let (constants, own_constants) = constants::of(point);
        let mut evidence = Self {
            source: point.source,
            distinct: (0..calls.len()).filter(|&call| seen.insert(bits(call))).collect(),
            variables,
            traces: traces.iter().flat_map(|(run, runs, calls)| calls.iter().map(|_| (*run, *runs))).collect(),
            runs: traces.iter().map(|(_, runs, _)| runs).sum(),
            constants,
            own_constants,
            body: point.body(),
        };
        // `*p` is dropped where `p` is an array, whose rules cover it. With no readings, no rule speaks of it.
        for first in Vec::from_iter((0..evidence.variables.len()).filter(|&it| slice::is_first_element(&evidence, it)))
        {
            let variable = &mut evidence.variables[first];
            (variable.readings, variable.range) = (vec![&[][..]; calls.len()], [0.0; 2]);
        }
        evidence
    }

    pub fn own_constants(&self) -> &[f64] {
        &self.constants[..self.own_constants]
    }

    pub fn calls(&self) -> std::ops::Range<usize> {
        0..self.traces.len()
    }

    pub fn indices(&self, is_wanted: impl Fn(&ValueColumn) -> bool) -> Vec<usize> {
        (0..self.variables.len()).filter(|&index| is_wanted(&self.variables[index])).collect()
    }

    /// Whether one statement of the function names both variables, without which comparing them seldom means anything.
    pub fn share_a_statement(&self, one: usize, other: usize) -> bool {
        let name = |index: usize| self.variables[index].info.text.rsplit(['*', '>', '.']).next().unwrap_or_default();
        self.body.split(|byte| b";{}".contains(byte)).any(|statement| {
            let words = || statement.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
            [one, other].iter().all(|&index| words().any(|word| word == name(index).as_bytes()))
        })
    }

    /// How a claim fares on the sample, or `None` if too many runs break it. `is_broken` gives `None` for a call that
    /// the claim does not apply to.
    pub fn status(&self, is_broken: impl Fn(usize) -> Option<bool>) -> Option<RuleStatus> {
        let (mut behind, mut broken) = (RunCounter::default(), RunCounter::default());
        for (call, is_broken) in self.calls().filter_map(|call| Some((call, is_broken(call)?))) {
            behind.add(self.traces[call]);
            if is_broken {
                broken.add(self.traces[call]);
                (broken.runs * RARITY <= self.runs).then_some(())?;
            }
        }
        match broken.runs {
            0 => (behind.runs > 0).then_some(RuleStatus::Unbroken),
            runs => is_rare(runs, behind.runs).then_some(RuleStatus::Rare),
        }
    }
}

fn variables<'a>(point: &'a ProgramPoint<'a>, calls: &[&'a SampledCall]) -> Vec<ValueColumn<'a>> {
    let mut variables = Vec::<ValueColumn>::new();
    // For each of the program point's variables, the index of its latest column.
    let mut latest = vec![None::<usize>; point.variables.len()];
    for is_after in [false, true] {
        for (index, info) in point.variables.iter().enumerate() {
            let changes =
                |call: &&SampledCall| call.before[index] != call.after[index] || call.replaced.contains(&index);
            let is_changed = info.is_memory && !info.is_of_result() && calls.iter().any(changes);
            let exists = if is_after { is_changed || info.is_of_result() } else { !info.is_of_result() };
            let state = |call: &&'a SampledCall| &(if is_after { &call.after } else { &call.before })[index][..];
            let readings = Vec::from_iter(calls.iter().map(state));
            let pointer = info.behind.and_then(|pointer| latest[pointer]);
            // Memory that is freed or unwritten in some call is nothing to make rules about.
            let is_there = |call: usize| {
                let is_behind_null = pointer.is_some_and(|it| variables[it].exactly(call) != Some(1.0));
                !readings[call].is_empty() || is_behind_null || matches!(info.sort, VariableSort::Array { .. })
            };
            let all = || readings.iter().flat_map(|reading| reading.iter());
            if !exists || !(0..calls.len()).all(is_there) || all().next().is_none() {
                continue;
            }
            let mut guards = pointer.map_or(Vec::new(), |pointer| variables[pointer].guards.clone());
            guards.extend(pointer.filter(|&pointer| variables[pointer].range[0] == 0.0));
            latest[index] = Some(variables.len());
            variables.push(ValueColumn {
                info,
                is_after,
                guards,
                range: all().fold([f64::INFINITY, f64::NEG_INFINITY], |[a, b], it| [a.min(it[0]), b.max(it[1])]),
                is_exact: all().all(|it| it[0] == it[1]),
                is_changed: is_changed && !is_after,
                names: constants::names(point.source, info.ty),
                readings,
            });
        }
    }
    variables
}

/// Whether `broken` runs are few among the `behind` runs to which a rule applies.
pub fn is_rare(broken: usize, behind: usize) -> bool {
    behind >= MIN_RUNS_FOR_RARITY && broken * RARITY <= behind
}

/// Counts runs from calls, which come trace by trace.
#[derive(Default)]
struct RunCounter {
    latest: Option<usize>,
    runs: usize,
}

impl RunCounter {
    fn add(&mut self, (trace, runs): (usize, usize)) {
        self.runs += if self.latest.replace(trace) == Some(trace) { 0 } else { runs };
    }
}
