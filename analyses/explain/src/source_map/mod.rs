//! Maps each location that replay can watch to its source line and its role in the control flow.
//!
//! Files, functions, locations and loops are named throughout the crate by their indices in a [`SourceMap`].

mod branches;
mod file;

use std::ops::Range;
use std::path::Path;

use retrocheck_program::source::{
    FileId, Place, PlaceId, Role, Scope, SourceFunctionId, SourceModel, Span, StatementKind,
};
use retrocheck_program::{Build, UnitId, Watch};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

pub use self::branches::{Direction, TakenBranch};
pub use self::file::MappedFile;

/// A longer line of source is cut off when it is quoted.
const QUOTED_CHARACTERS: usize = 200;

pub struct SourceMap<'a> {
    pub files: Vec<MappedFile<'a>>,
    pub functions: Vec<MappedFunction<'a>>,
    pub locations: Vec<Location>,
    pub(crate) loops: Vec<MappedLoop>,
}

/// A function of one unit. One that a header defines appears once for each unit that includes it.
pub struct MappedFunction<'a> {
    pub name: &'a str,
    pub source: &'a SourceModel,
    pub unit: UnitId,
    pub id: SourceFunctionId,
    pub file: usize,
    /// Its first and last line.
    pub lines: [u32; 2],
}

/// A point that replay reports: a place between statements, or any return of one function.
pub struct Location {
    pub watch: Watch,
    pub function: usize,
    pub file: usize,
    pub line: u32,
    pub kind: LocationKind,
    /// Whether it is the first place of its function.
    pub is_entry: bool,
    /// The innermost loop that it is in.
    pub within: Option<usize>,
    /// The bytes of the file from here to the next place: the code that runs after this location.
    pub code: Range<usize>,
    /// The scope here, and the scope after that code, which also has what the code declares.
    pub scopes: [Scope; 2],
}

/// What the code after a location does to the control flow.
#[derive(Clone, Copy, PartialEq)]
pub enum LocationKind {
    Statement,
    /// Before a label or a `case`. Only code that falls through passes it, since a jump lands after the label.
    Label,
    /// Before an `if`, with the location that a true condition leads to.
    If(usize),
    /// Before a loop's test, with the location at which its body begins.
    Test(usize),
    Switch,
    /// The end of a block or an arm, where nothing runs.
    End,
    Return,
}

pub struct MappedLoop {
    pub parent: Option<usize>,
    pub depth: usize,
    /// Where a round begins. Each pass of the loop's head is a round, even if the test then fails.
    pub head: usize,
    /// Where an iteration begins, which is a round that enters the body.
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

impl<'a> SourceMap<'a> {
    /// Maps the build's own functions. Leaves out those of system headers, and those that a macro wrote.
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

    /// Adds the locations and loops of the function that was added last. `files` maps its unit's file ids to ours.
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

        // Outer loops come first, so the last one that contains a place is its innermost.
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

    /// What replay must watch to report every location, in the order of the locations.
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
}

fn starts_with_word(code: &[u8], word: &str) -> bool {
    code.strip_prefix(word.as_bytes()).is_some_and(|rest| rest.trim_ascii_start().starts_with(b"("))
}

/// Whether the code up to the next place is just `if (...)`, so that the next place begins the first arm. It is not if
/// a macro or a statement expression hides the arm.
fn is_head_of_if(code: &[u8]) -> bool {
    starts_with_word(code, "if") && retrocheck_spec::is_bare_head(code)
}

fn is_case(code: &[u8]) -> bool {
    let word = code.split(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_').next();
    matches!(word, Some(b"case" | b"default"))
}
