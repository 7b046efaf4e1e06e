//! Reads a translation unit into a [`SourceModel`], and makes copies of its files with a marker at each place.
//!
//! The marked copies are what runs, so a marker never changes what the program means, and no line moves. Where that
//! is not certain there is no place, and an annotation there is `unknown`.

mod declarations;
mod files;
mod gaps;
mod libclang;
mod macros;
mod marks;
mod source;
mod statements;
#[cfg(test)]
mod tests;
mod tokens;
mod types;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use retrocheck_program::archive::HeaderCounts;
use retrocheck_program::source::{FileId, SourceFunction, SourceFunctionId, SourceModel};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::HEADER_FOLDER;
use crate::clang::{Clang, Installation};
use crate::error::{IoContext, RecorderError};
use crate::scratch::Scratch;
use declarations::Walk;
use libclang::Ast;
use macros::Macros;
use marks::{Form, Insertion, Marker};
use source::Copy;
pub use source::Source;
use tokens::Lexed;

/// The walk recurses as deeply as statements nest. Clang parsed them in 8 MiB, with larger frames than ours.
const WALK_STACK_BYTES: usize = 128 << 20;

/// The model of a C file, as clang reads it with `arguments`.
pub fn index_source(file: &Path, arguments: &[OsString]) -> Result<SourceModel, RecorderError> {
    let scratch = Scratch::new()?;
    let source = Source { path: file.to_owned(), piped: None, is_preprocessed: false, flags: arguments.to_vec() };
    let dry_run = Clang::new(&scratch).args(arguments).args(["-fsyntax-only", "-x", "c"]).arg(file).dry_run()?;
    if !dry_run.accepted {
        return Err(RecorderError::Index { file: file.to_owned(), detail: dry_run.diagnostics.join("\n") });
    }
    let index = SourceIndex::take(&source, &dry_run.installation)?;
    let macros = index.macros(&source, &scratch)?;
    Ok(index.into_model(macros, &Marking::default()))
}

pub struct SourceIndex {
    /// The model so far. It lacks the macros, which take another run of clang.
    model: SourceModel,
    pub header_counts: HeaderCounts,
    /// Every marker, at the position that is its number.
    markers: Vec<Marker>,
    /// What clang calls each of the model's files.
    names: Vec<PathBuf>,
    statics: Vec<String>,
    probed: Vec<Copy>,
}

/// What to leave out of the marked copies, if they do not compile whole.
#[derive(Clone, Default, PartialEq)]
pub struct Marking {
    pub without_functions: FxHashSet<SourceFunctionId>,
    /// Every marker but those that are statements of their own.
    pub without_prefixes: bool,
    pub without_markers: bool,
    pub without_unused_statics: bool,
}

impl SourceIndex {
    pub fn take(source: &Source, installation: &Installation) -> Result<Self, RecorderError> {
        std::thread::scope(|scope| {
            let builder = std::thread::Builder::new().stack_size(WALK_STACK_BYTES);
            let thread = builder.spawn_scoped(scope, || Self::walk(source, installation));
            thread.doing(|| "start a thread".into())?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    fn walk(source: &Source, installation: &Installation) -> Result<Self, RecorderError> {
        let mut arguments = source.flags.clone();
        arguments.extend(["-w", "-Qunused-arguments", "-x", source.language()].map(OsString::from));
        let ast = Ast::parse(installation, &source.path, source.piped.as_deref(), &arguments)?;
        let missing = || RecorderError::Index { file: source.path.clone(), detail: "libclang lost the file".into() };
        let unmarked = Vec::from_iter(installation.resources.as_deref().into_iter().chain([Path::new(HEADER_FOLDER)]));
        let mut walk = Walk::run(&ast, ast.main_file().ok_or_else(missing)?, &unmarked);
        let markers = number_markers(&mut walk);

        let files = walk.files.kept_or_holding(b"_macro");
        let mut names: Vec<_> = files.iter().map(|(file, _)| file.path()).collect();
        names[0].clone_from(&source.path);
        let mut probes = vec![Vec::new(); files.len()];
        for (number, marker) in markers.iter().enumerate() {
            probes[marker.file.0 as usize].push((marker.offset, macros::place_probe(number as u32)));
        }
        let ends: FxHashSet<_> = walk.model.places.iter().map(|place| (place.file.0 as usize, place.gap.end)).collect();
        for (file, offset) in ends {
            probes[file].push((offset, macros::end_probe(&walk.model.files[file].text[offset as usize..])));
        }
        let bodies: FxHashSet<_> = walk.model.functions.iter().map(|found| (found.file.0, found.body.start)).collect();
        for (file, offset) in bodies {
            probes[file as usize].push((offset, macros::body_probe(file, offset)));
        }
        let probed = files.into_iter().zip(probes).zip(&names).map(|(((file, has_pragmas), mut probes), name)| {
            let text = ast.contents(file);
            if has_pragmas {
                probes.extend(macros::pragma_probes(text, &Lexed::new(text, &ast.tokens(file))));
            }
            (name.clone(), marks::insert(text, probes))
        });
        let probed = probed.collect();
        names.truncate(walk.model.files.len());
        walk.model.files.extend(walk.files.defining_headers());
        Ok(Self { model: walk.model, header_counts: walk.header_counts, markers, names, statics: walk.statics, probed })
    }

    pub fn macros(&self, source: &Source, scratch: &Scratch) -> Result<Macros, RecorderError> {
        let clang = Clang::new(scratch).args(&source.flags).args(["-w", "-Qunused-arguments", "-E", "-dD", "-x", "c"]);
        let clang = source.feed(clang, &self.probed, scratch)?;
        Ok(Macros::read(&clang.product(|| format!("list the macros of {:?}", source.path))?))
    }

    /// Whether each marker is in the copies. The functions of a header that is included twice share markers.
    fn chosen(&self, marking: &Marking) -> Vec<bool> {
        let allows =
            |marker: &Marker| !(marking.without_markers || marking.without_prefixes && marker.form != Form::Statement);
        let mut chosen: Vec<_> = self.markers.iter().map(allows).collect();
        for place in self.model.places.iter().filter(|place| marking.without_functions.contains(&place.function)) {
            chosen[place.marker as usize] = false;
        }
        chosen
    }

    pub fn marked_copies(&self, marking: &Marking) -> Vec<Copy> {
        let mut insertions: Vec<Vec<Insertion>> = vec![Vec::new(); self.names.len()];
        for (number, (marker, is_chosen)) in self.markers.iter().zip(self.chosen(marking)).enumerate() {
            if is_chosen {
                insertions[marker.file.0 as usize].push((marker.offset, marker.form.text(number as u32)));
            }
        }
        if !marking.without_unused_statics && !self.statics.is_empty() {
            insertions[0].push((u32::MAX, marks::user_of_statics(&self.statics)));
        }
        let files = self.names.iter().zip(&self.model.files).zip(insertions);
        let changed = files.filter(|(_, insertions)| !insertions.is_empty());
        changed.map(|((name, file), insertions)| (name.clone(), marks::insert(&file.text, insertions))).collect()
    }

    /// The model so far, which lacks the macros.
    pub fn model(&self) -> &SourceModel {
        &self.model
    }

    /// A copy of the function's file, without markers, in which these statements come before its body.
    pub fn copies_with_prelude(&self, function: &SourceFunction, statements: &str) -> Vec<Copy> {
        let (file, body) = (function.file.0 as usize, function.body);
        let insertions = vec![(body.start, format!("{{ {statements} ")), (body.end, "}".into())];
        vec![(self.names[file].clone(), marks::insert(&self.model.files[file].text, insertions))]
    }

    /// The functions that hold the errors in clang's `diagnostics` of the marked copies.
    pub fn blamed(&self, diagnostics: &str) -> Vec<SourceFunctionId> {
        let errors = diagnostics.lines().filter_map(|line| line.split_once(": error: ")?.0.rsplit_once(':'));
        let mut blamed = Vec::new();
        for (name, line) in errors.filter_map(|(name, line)| Some((Path::new(name), line.parse::<usize>().ok()?))) {
            let Some(file) = self.names.iter().position(|known| known == name) else { continue };
            let mut lengths = self.model.files[file].text.split_inclusive(|&byte| byte == b'\n').map(<[u8]>::len);
            let start = lengths.by_ref().take(line.saturating_sub(1)).sum::<usize>() as u32;
            let end = start + lengths.next().unwrap_or(0) as u32;
            for (number, function) in self.model.functions.iter().enumerate() {
                if function.file == FileId(file as u32) && function.body.start < end && start < function.body.end {
                    blamed.push(SourceFunctionId(number as u32));
                }
            }
        }
        blamed
    }

    /// The model that goes with [`Self::marked_copies`] of the same `marking`.
    pub fn into_model(self, macros: Macros, marking: &Marking) -> SourceModel {
        let chosen = self.chosen(marking);
        let mut model = self.model;
        macros.fill(&mut model);
        model.places.retain(|place| chosen[place.marker as usize]);
        model
    }
}

/// Numbers the markers, and drops the places whose marker might change the program.
fn number_markers(walk: &mut Walk<'_>) -> Vec<Marker> {
    let mut uses = FxHashMap::<Marker, usize>::default();
    for &marker in &walk.markers {
        *uses.entry(marker).or_default() += 1;
    }
    let (mut numbered, mut numbers) = (Vec::new(), FxHashMap::default());
    for (mut place, &marker) in std::mem::take(&mut walk.model.places).into_iter().zip(&walk.markers) {
        // All inclusions of a header share one copy, so each that compiles the marker must have a place there.
        let is_always_a_place = uses[&marker] == walk.files.times_compiled(marker.file, marker.offset);
        if is_always_a_place && !marker.form.keywords().iter().any(|&word| walk.macro_names.contains(word)) {
            place.marker = *numbers.entry(marker).or_insert_with(|| {
                numbered.push(marker);
                numbered.len() as u32 - 1
            });
            walk.model.places.push(place);
        }
    }
    numbered
}
