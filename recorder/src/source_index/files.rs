//! The files of a unit, and what each inclusion of them left out.

use std::path::PathBuf;
use std::rc::Rc;

use retrocheck_program::source::{FileId, SourceFile, Span};
use rustc_hash::FxHashMap;

use super::libclang::{Ast, File, Inclusion, Position};
use super::tokens::{Lexed, Tokens, covers};

/// A larger header with no function is taken for embedded data, and is not archived.
const MAX_DEFINING_HEADER_BYTES: usize = 1 << 20;

#[derive(Default)]
struct Reading {
    count: usize,
    /// In order. An inclusion that left nothing out may be absent.
    skipped: FxHashMap<Inclusion, Vec<Span>>,
}

pub struct Files<'a> {
    ast: &'a Ast,
    readings: FxHashMap<File<'a>, Reading>,
    /// The files that the model holds, each at the position that is its [`FileId`].
    kept: Vec<File<'a>>,
    /// Those that define a type, a variable or a macro, in the order met.
    defining: Vec<File<'a>>,
    numbers: FxHashMap<File<'a>, FileId>,
    lexed: FxHashMap<File<'a>, Lexed>,
    tokens: FxHashMap<(File<'a>, Option<Inclusion>), Rc<Tokens<'a>>>,
}

impl<'a> Files<'a> {
    pub fn new(ast: &'a Ast, main: File<'a>) -> Self {
        let mut readings = FxHashMap::<File<'a>, Reading>::default();
        for file in ast.inclusions() {
            readings.entry(file).or_default().count += 1;
        }
        for (start, end) in ast.skipped() {
            if let Some(inclusion) = start.inclusion {
                let skipped = readings.entry(start.file).or_default().skipped.entry(inclusion).or_default();
                skipped.push(Span { start: start.offset, end });
            }
        }
        let (numbers, lexed, tokens) = Default::default();
        let mut files = Self { ast, readings, kept: Vec::new(), defining: Vec::new(), numbers, lexed, tokens };
        files.keep(main);
        files
    }

    pub fn keep(&mut self, file: File<'a>) -> FileId {
        *self.numbers.entry(file).or_insert_with(|| {
            self.kept.push(file);
            FileId(self.kept.len() as u32 - 1)
        })
    }

    pub fn note_definition(&mut self, file: File<'a>) {
        if self.defining.last() != Some(&file) && !self.defining.contains(&file) {
            self.defining.push(file);
        }
    }

    /// The headers that define no function. They show whether a constant, a type or a macro has changed since the
    /// build.
    pub fn defining_headers(&self) -> impl Iterator<Item = SourceFile> {
        let is_wanted = |file: &&File<'a>| {
            !self.numbers.contains_key(file)
                && (1..=MAX_DEFINING_HEADER_BYTES).contains(&self.ast.contents(**file).len())
        };
        self.defining.iter().filter(is_wanted).map(|&file| self.source(file, Vec::new()))
    }

    /// The tokens of the inclusion that holds `position`, if it is certain which one that is.
    pub fn tokens(&mut self, position: Position<'a>) -> Option<Rc<Tokens<'a>>> {
        let (file, reading) = (position.file, self.readings.get(&position.file)?);
        let inclusion =
            if reading.count == 1 { reading.skipped.keys().next().copied() } else { Some(position.inclusion?) };
        let tokens = self.tokens.entry((file, inclusion)).or_insert_with(|| {
            let text = self.ast.contents(file);
            let lexed = self.lexed.entry(file).or_insert_with(|| Lexed::new(text, &self.ast.tokens(file)));
            let skipped = inclusion.and_then(|inclusion| reading.skipped.get(&inclusion));
            Rc::new(Tokens::new(text, lexed, skipped.map_or(&[], Vec::as_slice)))
        });
        Some(tokens.clone())
    }

    /// How many inclusions of a file compile what stands at `offset`.
    pub fn times_compiled(&self, file: FileId, offset: u32) -> usize {
        self.readings.get(&self.kept[file.0 as usize]).map_or(0, |reading| {
            reading.count.saturating_sub(reading.skipped.values().filter(|spans| covers(spans, offset)).count())
        })
    }

    /// The kept files, then the other files that hold `word`.
    pub fn kept_or_holding(&self, word: &[u8]) -> Vec<(File<'a>, bool)> {
        let holds = |file| memchr::memmem::find(self.ast.contents(file), word).is_some();
        let others = self.readings.keys().filter(|&&file| !self.numbers.contains_key(&file) && holds(file));
        self.kept.iter().map(|&file| (file, holds(file))).chain(others.map(|&file| (file, true))).collect()
    }

    pub fn sources(&self) -> Vec<SourceFile> {
        (0..).zip(&self.kept).map(|(number, &file)| self.source(file, self.always_skipped(FileId(number)))).collect()
    }

    fn source(&self, file: File<'a>, skipped: Vec<Span>) -> SourceFile {
        let path = absolute(file.path()).to_string_lossy().into_owned();
        SourceFile { path, text: self.ast.contents(file).to_vec(), skipped }
    }

    fn always_skipped(&self, file: FileId) -> Vec<Span> {
        let Some(reading) = self.readings.get(&self.kept[file.0 as usize]) else { return Vec::new() };
        let mut edges: Vec<_> = reading.skipped.values().flatten().flat_map(|span| [span.start, span.end]).collect();
        edges.sort_unstable();
        edges.dedup();
        let mut skipped: Vec<Span> = Vec::new();
        for piece in edges.windows(2).filter(|piece| self.times_compiled(file, piece[0]) == 0) {
            match skipped.last_mut() {
                Some(last) if last.end == piece[0] => last.end = piece[1],
                _ => skipped.push(Span { start: piece[0], end: piece[1] }),
            }
        }
        skipped
    }
}

fn absolute(path: PathBuf) -> PathBuf {
    path.canonicalize().or_else(|_| std::path::absolute(&path)).unwrap_or(path)
}
