//! From the points that annotations name to the watches that replay has.

use retrocheck_program::source::{PlaceId, Role, SourceFunctionId, SourceModel, Span, StatementKind};
use retrocheck_program::{Build, UnitId, Watch};
use retrocheck_spec::typed::{Phase, Point};

use super::Arrival;

/// Several points may share a watch. This is the order in which they then come.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Stage {
    Call,
    /// The end of the statement before.
    After,
    Outside,
    Entry,
    Arrival,
    Head,
    Iteration,
    Place,
    Before,
    Return,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct WatchPosition {
    pub unit: UnitId,
    pub watch: Watch,
    pub stage: Stage,
    pub only: Option<Arrival>,
}

impl WatchPosition {
    pub fn new(unit: UnitId, watch: Watch, stage: Stage) -> Self {
        Self { unit, watch, stage, only: None }
    }
}

pub fn model(build: &Build, unit: UnitId) -> &SourceModel {
    &build.units[unit.0 as usize].source
}

/// `Err` says what the build has not marked.
pub fn locate(build: &Build, unit: UnitId, point: Point) -> Result<Vec<WatchPosition>, String> {
    let source = model(build, unit);
    let at = |place: Option<PlaceId>, stage, what: &str| {
        let function = function_of(source, point).map_or("", |id| &source.functions[id.0 as usize].name);
        let place = place.ok_or_else(|| format!("this build did not mark {what} `{function}`, as inside a macro"))?;
        Ok::<_, String>(WatchPosition::new(unit, Watch::Place(place), stage))
    };
    Ok(vec![match point {
        Point::Place(place) => WatchPosition::new(unit, Watch::Place(place), Stage::Place),
        Point::Before(place) => WatchPosition::new(unit, Watch::Place(place), Stage::Before),
        Point::After(place) => at(source.end_place(place), Stage::After, "the end of that statement in")?,
        Point::Entry(function) => at(source.entry_place(function), Stage::Entry, "the start of")?,
        Point::Return(function) => WatchPosition::new(unit, Watch::Return(function), Stage::Return),
        Point::AnyReturn => return Ok(all_returns(build)),
        Point::Loop(place, phase) => {
            let head = source.loop_places(place).map(|places| places.head);
            let (found, stage, only) = match phase {
                Phase::Entry => (head, Stage::Arrival, Some(Arrival::First(place))),
                Phase::Repeat => (head, Stage::Arrival, Some(Arrival::Later(place))),
                Phase::Head => (head, Stage::Head, None),
                Phase::Iteration => (source.iteration_place(place), Stage::Iteration, None),
            };
            WatchPosition { only, ..at(found, stage, "that loop in")? }
        }
    }])
}

/// What a system header defines is libc's, though it was compiled with the program.
fn all_returns(build: &Build) -> Vec<WatchPosition> {
    let units = (0..).map(UnitId).zip(&build.units);
    let functions = units.flat_map(|(id, unit)| {
        let own = (0..).map(SourceFunctionId).zip(&unit.source.functions).filter(|(_, function)| !function.is_system);
        own.map(move |(function, _)| WatchPosition::new(id, Watch::Return(function), Stage::Return))
    });
    functions.collect()
}

pub fn function_of(source: &SourceModel, point: Point) -> Option<SourceFunctionId> {
    match point {
        Point::Place(place) | Point::Before(place) | Point::After(place) | Point::Loop(place, _) => {
            Some(source.place(place).function)
        }
        Point::Entry(function) | Point::Return(function) => Some(function),
        Point::AnyReturn => None,
    }
}

/// One execution of a block that is a statement.
pub struct BlockExtent {
    pub start: Point,
    /// The places at which the execution has certainly ended.
    pub outside: Vec<PlaceId>,
    /// For a loop, the place at the end of its body, just after which an iteration ends.
    pub last: Option<PlaceId>,
}

pub fn extent(source: &SourceModel, before: PlaceId) -> Option<BlockExtent> {
    let (function, statement) = (source.place(before).function, source.place(before).next.as_ref()?);
    let (span, start): (Span, _) = match statement.kind {
        StatementKind::Loop { body, .. } => (body, Point::Loop(before, Phase::Iteration)),
        _ => (statement.span, Point::Before(before)),
    };
    let is_loop = start != Point::Before(before);
    let last = source.places_of(function).filter(|_| is_loop).find(|(_, place)| match place.role {
        Role::Written => place.next.is_none() && place.gap.end + 1 == span.end && place.is_within(span),
        role => role == Role::EndOfBody(span.start),
    });
    let (first, last) = (source.iteration_place(before), last.map(|(id, _)| id));
    let outside = source.places_of(function).filter(|&(id, place)| Some(id) == first || !place.is_within(span));
    let outside = outside.map(|(id, _)| id).filter(|&id| Some(id) != last || Some(id) == first);
    Some(BlockExtent { start, outside: outside.collect(), last })
}
