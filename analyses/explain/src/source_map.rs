//! Every place of a build that replay can watch, with its line and its part in the control flow.

use std::ops::Range;
use std::path::Path;

use retrocheck_monitor::inspect::function_of;
use retrocheck_program::source::{
    FileId, Place, PlaceId, Role, Scope, SourceFunctionId, SourceModel, Span, StatementKind,
};
use retrocheck_program::{Build, UnitId, Watch};
use retrocheck_spec::Bound;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

/// More of a line is not quoted.
const QUOTED_CHARACTERS: usize = 200;

pub struct SourceMap<'a> {
    pub files: Vec<MappedFile<'a>>,
    pub functions: Vec<MappedFunction<'a>>,
    pub locations: Vec<Location>,
    pub(crate) loops: Vec<MappedLoop>,
}

pub struct MappedFile<'a> {
    /// As it was on the machine that compiled it.
    pub path: &'a str,
    /// Without the folders that all the build's own files are in.
    pub name: &'a str,
    pub text: &'a [u8],
    line_starts: Vec<u32>,
}

pub struct MappedFunction<'a> {
    pub name: &'a str,
    pub source: &'a SourceModel,
    pub unit: UnitId,
    pub id: SourceFunctionId,
    pub file: usize,
    pub lines: [u32; 2],
}

/// A place, or the returns of a function.
pub struct Location {
    pub watch: Watch,
    pub function: usize,
    pub file: usize,
    pub line: u32,
    pub kind: LocationKind,
    pub is_entry: bool,
    /// The innermost loop that it is in.
    pub within: Option<usize>,
    /// The text that runs from here to the next place.
    pub code: Range<usize>,
    /// What is in sight here, and after that text.
    pub scopes: [Scope; 2],
}

#[derive(Clone, Copy, PartialEq)]
pub enum LocationKind {
    Statement,
    /// Only what falls through to a label passes this; a jump lands after it.
    Label,
    /// With the spot that a true condition leads to.
    If(usize),
    Test(usize),
    Switch,
    /// The end of a block or an arm, where nothing runs.
    End,
    Return,
}

pub struct MappedLoop {
    pub parent: Option<usize>,
    pub depth: usize,
    /// The spots at which a round and an iteration begin. A failed test is a round and no iteration.
    pub head: usize,
    pub body: usize,
    pub lines: [u32; 2],
}

/// A line of a build's source.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SourceLine {
    pub file: String,
    pub number: u32,
    pub function: String,
    pub code: String,
}

/// Which way a run went at a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    /// The function was called.
    Called,
    True,
    False,
    /// A `switch` led to the line.
    Chosen,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TakenBranch {
    pub line: SourceLine,
    #[serde(rename = "turn")]
    pub direction: Direction,
    /// How many statements before it in its function are on lines that read the same.
    pub repeat: u32,
    /// Whether an assertion is bound in its function.
    pub is_annotated: bool,
}

const DIRECTIONS: [Direction; 4] = [Direction::Called, Direction::True, Direction::False, Direction::Chosen];

impl<'a> SourceMap<'a> {
    /// Leaves out the functions of system headers, and those that a macro wrote.
    pub fn new(build: &'a Build) -> Self {
        let mut map = Self { files: Vec::new(), functions: Vec::new(), locations: Vec::new(), loops: Vec::new() };
        let mut numbers = FxHashMap::default();
        for (unit, source) in (0..).map(UnitId).zip(build.units.iter().map(|unit| &unit.source)) {
            let with_code = (0..).zip(&source.files).take_while(|(id, _)| source.has_code(FileId(*id)));
            let files = with_code.map(|(_, file)| {
                *numbers.entry((&file.path, &file.text)).or_insert_with(|| {
                    map.files.push(MappedFile::new(&file.path, &file.text));
                    map.files.len() - 1
                })
            });
            let files = Vec::from_iter(files);
            for (id, function) in (0..).map(SourceFunctionId).zip(&source.functions) {
                if let Some(entry) = source.entry_place(id).filter(|_| !function.is_system) {
                    let file = files[function.file.0 as usize];
                    let lines = map.files[file].lines_of(function.span);
                    map.functions.push(MappedFunction { name: &function.name, source, unit, id, file, lines });
                    map.add_locations(entry, &files);
                }
            }
        }
        let paths = Vec::from_iter(map.functions.iter().map(|function| Path::new(map.files[function.file].path)));
        let is_around_all = |folder: &&Path| paths.iter().all(|path| path.starts_with(folder));
        let root = paths.first().and_then(|path| path.ancestors().skip(1).find(is_around_all));
        for file in &mut map.files {
            let name = root.and_then(|root| Path::new(file.path).strip_prefix(root).ok()?.to_str());
            file.name = name.unwrap_or(file.path);
        }
        map
    }

    /// Of the latest function.
    fn add_locations(&mut self, entry: PlaceId, files: &[usize]) {
        let function = self.functions.len() - 1;
        let MappedFunction { source, id, file: home, lines, .. } = self.functions[function];
        let (first, places) = (self.locations.len(), Vec::from_iter(source.places_of(id)));
        let location_of = |place: PlaceId| first + (place.0 - places[0].0.0) as usize;
        let mut in_order = places.clone();
        in_order.sort_by_key(|(_, place)| (place.file, place.gap.start));
        let following = |place: &Place| {
            let after = in_order.partition_point(|(_, it)| (it.file, it.gap.start) <= (place.file, place.gap.end));
            in_order.get(after).copied().filter(|(_, it)| it.file == place.file)
        };

        // Outer loops come first.
        let mut loops: Vec<(&Place, Span, usize)> = Vec::new();
        let around = |loops: &[(&Place, Span, usize)], place: &Place| {
            loops.iter().rfind(|(before, span, _)| before.file == place.file && place.is_within(*span)).map(|it| it.2)
        };
        let mut bodies = FxHashMap::default();
        for &(id, place) in &in_order {
            let Some((marks, statement)) = source.loop_places(id).zip(place.next.as_ref()) else { continue };
            // Directives may put several places before one statement.
            if bodies.insert(marks.test, location_of(marks.iteration)).is_none() {
                let parent = around(&loops, place);
                loops.push((place, statement.span, self.loops.len()));
                self.loops.push(MappedLoop {
                    parent,
                    depth: parent.map_or(0, |parent| self.loops[parent].depth + 1),
                    head: location_of(marks.head),
                    body: location_of(marks.iteration),
                    lines: self.files[files[place.file.0 as usize]].lines_of(statement.span),
                });
            }
        }

        for &(id, place) in &places {
            let (file, next) = (files[place.file.0 as usize], following(place));
            let (text, start) = (self.files[file].text, place.gap.end as usize);
            let end = next.map_or(place.gap.end, |(_, next)| next.gap.start) as usize;
            let code = text.get(start..end).unwrap_or_default();
            let kind = match (place.role, &place.next) {
                (Role::Test(_), _) => bodies.get(&id).map_or(LocationKind::Statement, |&body| LocationKind::Test(body)),
                (Role::Step, _) => LocationKind::Statement,
                (Role::Written, Some(statement)) if statement.span.start == place.gap.end => match next {
                    _ if matches!(statement.kind, StatementKind::Label(_)) || is_case(code) => LocationKind::Label,
                    _ if starts_with_word(code, "switch") => LocationKind::Switch,
                    Some((arm, it)) if it.is_within(statement.span) && is_head_of_if(code) => {
                        LocationKind::If(location_of(arm))
                    }
                    _ => LocationKind::Statement,
                },
                _ => LocationKind::End,
            };
            self.locations.push(Location {
                watch: Watch::Place(id),
                function,
                file,
                line: self.files[file].line_of(place.gap.end),
                kind,
                is_entry: id == entry,
                within: around(&loops, place),
                code: if kind == LocationKind::End { 0..0 } else { start..start + code.len() },
                scopes: [place.scope, next.map_or(place.scope, |(_, next)| next.scope)],
            });
        }
        let scope = source.functions[id.0 as usize].scope;
        self.locations.push(Location {
            watch: Watch::Return(id),
            function,
            file: home,
            line: lines[1],
            kind: LocationKind::Return,
            is_entry: false,
            within: None,
            code: 0..0,
            scopes: [scope; 2],
        });
    }

    /// One for each spot.
    pub(crate) fn watches(&self) -> impl Iterator<Item = (UnitId, Watch)> {
        self.locations.iter().map(|location| (self.functions[location.function].unit, location.watch))
    }

    pub(crate) fn line(&self, location: usize) -> SourceLine {
        let Location { function, file, line, .. } = self.locations[location];
        self.line_in(function, file, line)
    }

    fn line_in(&self, function: usize, file: usize, number: u32) -> SourceLine {
        let file = &self.files[file];
        let code = String::from_utf8_lossy(file.line(number)).trim().chars().take(QUOTED_CHARACTERS).collect();
        SourceLine { file: file.name.to_owned(), number, function: self.functions[function].name.to_owned(), code }
    }

    /// The branch that a call took when it went from one spot to the next, as a spot and a turn.
    #[inline]
    pub(crate) fn direction(&self, from: usize, to: usize) -> Option<(usize, Direction)> {
        match self.locations[from].kind {
            LocationKind::If(arm) | LocationKind::Test(arm) => {
                Some((from, if to == arm { Direction::True } else { Direction::False }))
            }
            LocationKind::Switch => Some((to, Direction::Chosen)),
            _ => None,
        }
    }

    /// A number below four times that of the spots.
    pub(crate) fn branch_id(location: usize, direction: Direction) -> usize {
        location * DIRECTIONS.len() + direction as usize
    }

    /// What the marks of a [`crate::RunCoverage`] stand for.
    pub fn branch_decoder(&self, bound: &Bound) -> impl Fn(u32) -> TakenBranch {
        let sites = bound.bindings.iter().flat_map(|binding| binding.all_sites());
        let source_of = |unit| self.functions.iter().find(|function| function.unit == unit).map(|it| it.source);
        let annotated: FxHashSet<_> =
            sites.filter_map(|site| Some((site.unit, function_of(source_of(site.unit)?, site.point)?))).collect();
        move |branch_id| {
            let (location, direction) =
                (branch_id as usize / DIRECTIONS.len(), DIRECTIONS[branch_id as usize % DIRECTIONS.len()]);
            let index = self.locations[location].function;
            let MappedFunction { unit, id, file, lines, .. } = self.functions[index];
            let line =
                if direction == Direction::Called { self.line_in(index, file, lines[0]) } else { self.line(location) };
            let text = |location: &Location| self.files[location.file].line(location.line).trim_ascii();
            let earlier = self.locations[..location].iter().rev().take_while(|other| other.function == index);
            let is_alike =
                |other: &&Location| other.kind != LocationKind::End && text(other) == text(&self.locations[location]);
            let repeat = if direction == Direction::Called { 0 } else { earlier.filter(is_alike).count() as u32 };
            TakenBranch { line, direction, repeat, is_annotated: annotated.contains(&(unit, id)) }
        }
    }
}

impl<'a> MappedFile<'a> {
    fn new(path: &'a str, text: &'a [u8]) -> Self {
        let ends_line = |at: &usize| text[*at] == b'\n' || (text[*at] == b'\r' && text.get(at + 1) != Some(&b'\n'));
        let starts = (0..text.len()).filter(ends_line).map(|end| end as u32 + 1);
        Self { path, name: path, text, line_starts: [0].into_iter().chain(starts).collect() }
    }

    fn line_of(&self, offset: u32) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset) as u32
    }

    fn lines_of(&self, span: Span) -> [u32; 2] {
        [span.start, span.end.saturating_sub(1)].map(|offset| self.line_of(offset))
    }

    /// Counted from 1, with its end.
    pub fn line(&self, number: u32) -> &'a [u8] {
        let start = |index: usize| self.line_starts.get(index).map_or(self.text.len(), |&start| start as usize);
        &self.text[start((number as usize).saturating_sub(1))..start(number as usize)]
    }

    pub fn lines(&self) -> impl Iterator<Item = &'a [u8]> {
        (1..=self.line_starts.len() as u32).map(|number| self.line(number)).filter(|line| !line.is_empty())
    }
}

fn starts_with_word(code: &[u8], word: &str) -> bool {
    code.strip_prefix(word.as_bytes()).is_some_and(|rest| rest.trim_ascii_start().starts_with(b"("))
}

/// Whether the next place is that of the first arm. It is not if a macro or a statement expression hides the arm.
fn is_head_of_if(code: &[u8]) -> bool {
    starts_with_word(code, "if") && retrocheck_spec::is_bare_head(code)
}

fn is_case(code: &[u8]) -> bool {
    let word = code.split(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_').next();
    matches!(word, Some(b"case" | b"default"))
}
