//! A whole run at once: how often each line ran. Its size is that of the program, however long the run.

use std::collections::BTreeMap;

use retrocheck_replay::{StateView, Worker};
use retrocheck_traces::Trace;
use serde::{Deserialize, Serialize};

use crate::call_stack::{CallStack, Moment};
use crate::source_map::LocationKind;
use crate::tracer::{Tracer, Visitor};

#[derive(Serialize, Deserialize)]
pub struct Overview {
    /// In the order of the source map's files.
    pub files: Vec<FileUse>,
    pub functions: Vec<FunctionUse>,
    pub statements: u64,
    pub calls: u64,
    /// Why replay did not follow the run to its end.
    pub stops: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct FileUse {
    pub name: String,
    /// The lines on which a statement starts.
    pub lines: Vec<LineUse>,
}

#[derive(Serialize, Deserialize)]
pub struct LineUse {
    pub number: u32,
    /// How often the most frequent statement on the line ran.
    pub count: u64,
    pub first: Option<Moment>,
}

#[derive(Serialize, Deserialize)]
pub struct FunctionUse {
    pub name: String,
    pub file: usize,
    pub lines: [u32; 2],
    pub calls: u64,
    pub first_call: Option<u64>,
}

struct VisitCounter {
    /// For each location: how often it was passed, and when first.
    visits: Vec<(u64, Option<Moment>)>,
    calls: u64,
}

impl Visitor for VisitCounter {
    fn visit(&mut self, stack: &CallStack, _: Option<usize>, _: &mut StateView<'_, '_>) {
        let top = stack.top();
        let (count, first) = &mut self.visits[top.location];
        *count += 1;
        first.get_or_insert(top.moment);
        self.calls = stack.calls;
    }
}

impl Tracer<'_> {
    pub fn overview(&self, worker: &mut Worker, trace: &Trace) -> Overview {
        let map = &self.map;
        let mut counter = VisitCounter { visits: vec![(0, None); map.locations.len()], calls: 0 };
        let outcome = self.replay(&mut worker.solver, trace, &mut counter);

        let functions = map.functions.iter().map(|function| FunctionUse {
            name: function.name.to_owned(),
            file: function.file,
            lines: function.lines,
            calls: 0,
            first_call: None,
        });
        let (mut functions, mut statements) = (Vec::from_iter(functions), 0);
        // A header's function has locations in each unit that includes it, so counts are added up by their position.
        let mut by_offset = BTreeMap::<(usize, u32, usize), (u64, Option<Moment>)>::new();
        for (location, &(count, first)) in map.locations.iter().zip(&counter.visits) {
            if location.is_entry {
                let function = &mut functions[location.function];
                (function.calls, function.first_call) = (count, first.map(|moment| moment.call));
            }
            if !matches!(location.kind, LocationKind::End | LocationKind::Return | LocationKind::Label) {
                statements += count;
                let total = by_offset.entry((location.file, location.line, location.code.start)).or_default();
                *total = (total.0 + count, total.1.or(first));
            }
        }
        let mut files = Vec::from_iter(map.files.iter().map(|it| FileUse { name: it.name.to_owned(), lines: vec![] }));
        for ((file, number, _), (count, first)) in by_offset {
            match files[file].lines.last_mut().filter(|line| line.number == number) {
                Some(line) => (line.count, line.first) = (line.count.max(count), line.first.or(first)),
                None => files[file].lines.push(LineUse { number, count, first }),
            }
        }
        let stops = outcome.stops.iter().map(ToString::to_string).collect();
        Overview { files, functions, statements, calls: counter.calls, stops }
    }
}
