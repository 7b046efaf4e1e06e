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
    pub code: Rc<CFile>,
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

pub struct Archive<'a> {
    pub build: &'a Build,
    pub files: Vec<OldFile<'a>>,
    /// The indexes of the files that define each function, by its key.
    definers: FxHashMap<u64, Vec<usize>>,
}

impl<'a> Archive<'a> {
    pub fn all(builds: &[&'a Build]) -> Vec<Self> {
        let mut lexed = FxHashMap::default();
        builds.iter().map(|build| Self::new(build, &mut lexed)).collect()
    }

    fn new(build: &'a Build, lexed: &mut FxHashMap<&'a [u8], Rc<CFile>>) -> Self {
        let mut archive = Self { build, files: Vec::new(), definers: FxHashMap::default() };
        let mut indexes = FxHashMap::default();
        for (unit, model) in build.units.iter().map(|unit| &unit.source).enumerate() {
            for (id, file) in model.files.iter().enumerate() {
                let code = lexed.entry(&file.text).or_insert_with(|| Rc::new(CFile::new(&file.text)));
                let index = *indexes.entry((&file.path, Rc::as_ptr(code))).or_insert_with(|| archive.add(file, code));
                let inclusion = Inclusion { unit: UnitId(unit as u32), model, id: FileId(id as u32), file };
                archive.files[index].inclusions.push(inclusion);
            }
        }
        archive
    }

    fn add(&mut self, file: &'a SourceFile, code: &Rc<CFile>) -> usize {
        let index = self.files.len();
        for function in &code.functions {
            let definers = self.definers.entry(function.key).or_default();
            if definers.last() != Some(&index) {
                definers.push(index);
            }
        }
        self.files.push(OldFile { path: Path::new(&file.path), code: code.clone(), inclusions: Vec::new() });
        index
    }

    pub fn definers(&self, key: u64) -> impl Iterator<Item = &OldFile<'a>> {
        self.definers.get(&key).into_iter().flatten().map(|&index| &self.files[index])
    }

    pub fn models(&self) -> impl Iterator<Item = &'a SourceModel> {
        self.build.units.iter().map(|unit| &unit.source)
    }
}
