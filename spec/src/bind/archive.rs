//! A build's files as tokens, each lexed once however many units and builds hold it.

use std::path::Path;
use std::rc::Rc;

use retrocheck_program::source::{FileId, SourceFile, SourceModel};
use retrocheck_program::{Build, UnitId};
use rustc_hash::FxHashMap;

use crate::c::CFile;

/// One version of one file.
pub struct OldFile<'a> {
    pub path: &'a Path,
    pub text: &'a [u8],
    pub code: Rc<CFile>,
    is_system: bool,
    pub inclusions: Vec<Inclusion<'a>>,
}

/// A file as one unit compiled it.
#[derive(Clone, Copy)]
pub struct Inclusion<'a> {
    pub unit: UnitId,
    pub model: &'a SourceModel,
    pub id: FileId,
    pub file: &'a SourceFile,
}

/// The source files that one build archived, as tokens.
pub struct LexedBuild<'a> {
    pub build: &'a Build,
    /// The main files, and the headers that define functions.
    pub files: Vec<OldFile<'a>>,
    /// The archived headers that define no function.
    pub headers: Vec<OldFile<'a>>,
    /// The indexes of the files that define each function, by its key.
    definers: FxHashMap<u64, Vec<usize>>,
}

impl<'a> LexedBuild<'a> {
    pub fn all(builds: &[&'a Build]) -> Vec<Self> {
        let mut lexed = FxHashMap::default();
        builds.iter().map(|build| Self::new(build, &mut lexed)).collect()
    }

    fn new(build: &'a Build, lexed: &mut FxHashMap<&'a [u8], Rc<CFile>>) -> Self {
        let mut archive = Self { build, files: Vec::new(), headers: Vec::new(), definers: FxHashMap::default() };
        let mut indexes = FxHashMap::default();
        for (unit, model) in build.units.iter().map(|unit| &unit.source).enumerate() {
            for (id, file) in model.files.iter().enumerate() {
                let code = lexed.entry(&file.text).or_insert_with(|| Rc::new(CFile::new(&file.text)));
                let inclusion = Inclusion { unit: UnitId(unit as u32), model, id: FileId(id as u32), file };
                let has_code = model.has_code(inclusion.id);
                let key = (&file.path, Rc::as_ptr(code), has_code);
                let index = *indexes.entry(key).or_insert_with(|| archive.add(inclusion, code, has_code));
                let files = if has_code { &mut archive.files } else { &mut archive.headers };
                files[index].inclusions.push(inclusion);
            }
        }
        archive
    }

    fn add(&mut self, Inclusion { model, id, file, .. }: Inclusion<'a>, code: &Rc<CFile>, has_code: bool) -> usize {
        let is_system = id.0 > 0 && model.functions.iter().any(|function| function.file == id && function.is_system);
        let old = OldFile {
            path: Path::new(&file.path),
            text: &file.text,
            code: code.clone(),
            is_system,
            inclusions: Vec::new(),
        };
        if !has_code {
            self.headers.push(old);
            return self.headers.len() - 1;
        }
        let index = self.files.len();
        for function in &code.functions {
            let definers = self.definers.entry(function.key).or_default();
            if definers.last() != Some(&index) {
                definers.push(index);
            }
        }
        self.files.push(old);
        index
    }

    pub fn definers(&self, key: u64) -> impl Iterator<Item = &OldFile<'a>> {
        self.definers.get(&key).into_iter().flatten().map(|&index| &self.files[index])
    }

    /// All archived files but the system's headers.
    pub fn own_files(&self) -> impl Iterator<Item = &OldFile<'a>> {
        self.files.iter().filter(|old| !old.is_system).chain(&self.headers)
    }

    pub fn has_macro(&self, name: &str) -> bool {
        self.models().flat_map(|model| &model.macros).any(|it| it.name == name && it.definition.is_some())
    }

    pub fn models(&self) -> impl Iterator<Item = &'a SourceModel> {
        self.build.units.iter().map(|unit| &unit.source)
    }
}
