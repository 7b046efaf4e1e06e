//! Reads the gauges of some of a run's calls, as they begin and as they return.

use retrocheck_monitor::inspect::{Lens, Sample};
use retrocheck_replay::{StateView, Worker};
use retrocheck_traces::Trace;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_64;

use super::atlas::Kind;
use super::gauges::{Gauge, Panel, Sort};
use super::narrator::{Listener, Narrator};
use super::picture::{Object, Painter};
use super::tracker::Tracker;

/// No more of an array is read.
pub const MOST_ELEMENTS: usize = 32;

/// The least and the greatest value that the run allows.
pub type Interval = [f64; 2];
/// For each gauge: one interval or, for an array, several. None if it cannot be read.
pub type Readings = Vec<SmallVec<[Interval; 1]>>;

#[derive(Serialize, Deserialize)]
pub struct MeasuredCall {
    pub panel: usize,
    pub before: Readings,
    pub after: Readings,
    /// The gauges that are left with other unknown values, which intervals do not show.
    pub replaced: Vec<usize>,
}

type Samples = Vec<Vec<Sample>>;

struct OpenCall {
    number: u64,
    /// Which of the function's kept calls it will be.
    slot: usize,
    /// Found on entry, since the function may change its parameters.
    objects: Vec<Option<Object>>,
    before: Samples,
}

struct Measurer<'a> {
    panels: &'a [Option<&'a Panel<'a>>],
    most_calls: usize,
    counts: Vec<u64>,
    open: Vec<OpenCall>,
    kept: Vec<Vec<Option<[Samples; 2]>>>,
}

impl Measurer<'_> {
    /// Each call has the same chance to be among those kept in the end.
    fn slot(&mut self, function: usize) -> Option<usize> {
        self.counts[function] += 1;
        let (count, kept) = (self.counts[function], &mut self.kept[function]);
        if kept.len() < self.most_calls {
            kept.push(None);
            return Some(kept.len() - 1);
        }
        Some((xxh3_64(&count.to_le_bytes()) % count) as usize).filter(|&slot| slot < self.most_calls)
    }
}

impl Listener for Measurer<'_> {
    const NEEDS_VALUES: bool = true;
    const ASKS_WHAT_IS_WRITTEN: bool = true;

    fn hear(&mut self, tracker: &Tracker, previous: Option<usize>, view: &mut StateView<'_, '_>) {
        let (spot, number) = (&tracker.atlas.spots[tracker.top().spot], tracker.top().moment.call);
        let Some(Panel { gauges, function, .. }) = self.panels[spot.function].filter(|_| !view.is_inherited) else {
            return;
        };
        let mut painter = Painter::new(&tracker.atlas.functions[spot.function], view);
        if previous.is_none()
            && spot.is_entry
            && let Some(slot) = self.slot(spot.function)
        {
            let objects = Vec::from_iter(gauges.iter().map(|gauge| {
                let root = painter.object_of(gauge.root?)?;
                painter.follow(root, &gauge.accesses, function.scope)
            }));
            let before =
                gauges.iter().zip(&objects).map(|(gauge, &object)| read(&mut painter, gauge, object)).collect();
            self.open.push(OpenCall { number, slot, objects, before });
        }
        if spot.kind != Kind::Return {
            return;
        }
        // Those that `longjmp` left.
        while self.open.pop_if(|call| call.number > number).is_some() {}
        let Some(OpenCall { slot, objects, before, .. }) = self.open.pop_if(|call| call.number == number) else {
            return;
        };
        let result = painter.result_object();
        let after = gauges.iter().zip(objects).map(|(gauge, object)| {
            let object = match gauge.root {
                None => result.and_then(|result| painter.follow(result, &gauge.accesses, function.scope)),
                Some(_) => object.filter(|_| gauge.is_memory),
            };
            read(&mut painter, gauge, object)
        });
        self.kept[spot.function][slot] = Some([before, after.collect()]);
    }
}

fn read(painter: &mut Painter, gauge: &Gauge, object: Option<Object>) -> Vec<Sample> {
    let most = MOST_ELEMENTS as u64;
    let count = if let Sort::Array { length } = gauge.sort { length.unwrap_or(most).min(most) } else { 1 };
    (0..count).map_while(|index| painter.neighbour(object?, index).and_then(|it| painter.scalar(it))).collect()
}

impl Narrator<'_> {
    /// `panels` has those of [`super::Atlas::panels`] that are wanted. Of each, at most `most_calls` are measured.
    pub fn measure(
        &self,
        worker: &mut Worker,
        trace: &Trace,
        panels: &[Option<&Panel>],
        most_calls: usize,
    ) -> Vec<MeasuredCall> {
        let kept = panels.iter().map(|_| Vec::new()).collect();
        let mut measurer = Measurer { panels, most_calls, counts: vec![0; panels.len()], open: Vec::new(), kept };
        self.tell(&mut worker.solver, trace, &mut measurer);
        let (mut lens, mut calls) = (Lens::Quick(&mut worker.solver), Vec::new());
        for (panel, kept) in measurer.kept.into_iter().enumerate() {
            for states in kept.into_iter().flatten() {
                let terms = |state: usize, gauge: usize| states[state][gauge].iter().flat_map(Sample::terms);
                let replaced = (0..states[0].len()).filter(|&gauge| !terms(0, gauge).eq(terms(1, gauge))).collect();
                let [before, after] = states.map(|samples| {
                    samples.iter().map(|each| each.iter().map_while(|it| it.interval(&mut lens)).collect()).collect()
                });
                calls.push(MeasuredCall { panel, before, after, replaced });
            }
        }
        calls
    }
}
