//! The files that differ between a build and one checkout of today's sources.
//!
//! The sources given may hold other programs and staged copies too, which say nothing of how this program has changed.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::counterparts::closeness;
use crate::bind::archive::{LexedBuild, OldFile};
use crate::bind::diff::rearrangements::{Callees, effects};
use crate::bind::lineage::Globals;
use crate::c::{CFile, Function};
use crate::read::{AnnotatedFile, Source, TodaysSources};

/// The folder that holds today's version of a build.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Checkout {
    root: PathBuf,
    /// Whether the build was made there. If not, what is still at the build's paths is a copy.
    is_in_place: bool,
}

impl Checkout {
    /// The checkout that `file` is part of.
    pub fn around(today: &TodaysSources, file: &AnnotatedFile, archive: &LexedBuild) -> Self {
        let folder = file.canonical.parent().unwrap_or(Path::new("/"));
        let nearest_old = |path: &Path| {
            archive.own_files().map(|old| (closeness(old.path, path), old.path)).max().filter(|it| it.0 > 0)
        };
        let neighbours = archive.own_files().flat_map(|old| today.source(&folder.join(old.path.file_name()?)));
        let mut paths = [&file.canonical].into_iter().chain(neighbours.map(|source| &source.canonical));
        let Some((path, (shared, old))) = paths.find_map(|path| Some((path, nearest_old(path)?))) else {
            // A file of contracts may be anywhere.
            let is_anywhere = file.code.functions.is_empty();
            let is_in_place = is_anywhere || archive.own_files().any(|old| old.path.starts_with(folder));
            return Self { root: if is_anywhere { Path::new("/") } else { folder }.to_owned(), is_in_place };
        };
        let holds_all = |folder: &Path| archive.own_files().all(|it| it.path.starts_with(folder));
        let height = old.ancestors().skip(1).position(holds_all).map_or(1, |height| height + 1).min(shared);
        Self { root: path.ancestors().nth(height).unwrap_or(Path::new("/")).to_owned(), is_in_place: old == path }
    }
}

pub struct Revision<'a> {
    /// Today's files that the changed ones have become.
    pub successors: Vec<&'a Source>,
    /// The build's files that are not in the checkout token for token.
    pub changed: Vec<&'a OldFile<'a>>,
    /// The functions of `successors`, by their keys.
    functions: FxHashMap<u64, Vec<(&'a CFile, &'a Function)>>,
    /// The paths of the `changed` files for which some successor was given.
    given: FxHashSet<&'a Path>,
    pub stable_callees: OnceCell<FxHashSet<u64>>,
    pub globals: OnceCell<Globals>,
    callees: OnceCell<[Callees; 2]>,
}

impl<'a> Revision<'a> {
    pub fn new(today: &'a TodaysSources, archive: &'a LexedBuild<'a>, checkout: &Checkout) -> Self {
        let built = FxHashSet::from_iter(archive.own_files().map(|old| old.path));
        let is_inside = |source: &&Source| {
            source.canonical.starts_with(&checkout.root)
                && (checkout.is_in_place || !built.contains(&*source.canonical))
        };
        let fingerprints = FxHashSet::from_iter(today.sources().filter(is_inside).map(|source| source.fingerprint));
        let (mut found, mut changed, mut given) = (Vec::new(), Vec::new(), FxHashSet::default());
        for old in archive.own_files() {
            let nearest = |sources: Vec<&'a Source>| {
                let best = sources.iter().map(|source| closeness(old.path, &source.canonical)).max();
                Vec::from_iter(
                    sources.into_iter().filter(|source| Some(closeness(old.path, &source.canonical)) == best),
                )
            };
            let mut candidates = nearest(today.sources_named(old.path).filter(is_inside).collect());
            let fingerprint = old.code.fingerprint;
            if candidates.iter().any(|successor| successor.fingerprint == fingerprint)
                || (candidates.is_empty() && fingerprints.contains(&fingerprint))
            {
                found.extend(candidates.into_iter().filter(|successor| successor.fingerprint == fingerprint));
                continue;
            }
            // Functions move between files.
            for function in &old.code.functions {
                let definers = today.definers.get(&function.key).map_or(&[][..], Vec::as_slice);
                if !candidates.iter().any(|successor| definers.contains(&successor.canonical)) {
                    candidates
                        .extend(nearest(definers.iter().filter_map(|it| today.source(it)).filter(is_inside).collect()));
                }
            }
            given.extend((!candidates.is_empty()).then_some(old.path));
            found.extend(candidates);
            changed.push(old);
        }
        // A file that is new, and has only functions that are new too, may hold the renamed ones.
        let is_new = |source: &&Source| {
            !source.functions.is_empty() && source.functions.iter().all(|key| archive.definers(*key).next().is_none())
        };
        found.extend(today.sources().filter(is_inside).filter(is_new).filter(|_| !given.is_empty()));
        // Declarations move between headers, and a build may be too old to have kept its headers.
        let kept = FxHashSet::from_iter(
            archive
                .own_files()
                .filter(|old| !changed.iter().any(|it| std::ptr::eq(*it, *old)))
                .map(|old| old.code.fingerprint),
        );
        let (mut seen, mut successors) = (FxHashSet::default(), Vec::new());
        while let Some(source) = found.pop() {
            if seen.insert(&source.canonical) {
                found.extend(today.included_by(source));
                successors.extend((!kept.contains(&source.fingerprint)).then_some(source));
            }
        }
        successors.sort_by_key(|source| &source.canonical);
        let mut functions = FxHashMap::<_, Vec<_>>::default();
        for code in successors.iter().map(|source| source.code()) {
            code.functions
                .iter()
                .for_each(|function| functions.entry(function.key).or_default().push((code, function)));
        }
        let (stable_callees, globals, callees) = Default::default();
        Self { successors, changed, functions, given, stable_callees, globals, callees }
    }

    /// The text and code of the files that differ: today's, then the build's.
    pub fn texts(&self) -> [Vec<(&'a [u8], &'a CFile)>; 2] {
        let today = Vec::from_iter(self.successors.iter().map(|source| (source.text.as_bytes(), source.code())));
        let mut seen = FxHashSet::default();
        let old = self.changed.iter().filter(|old| !today.is_empty() && seen.insert(old.code.fingerprint));
        let old = old.map(|old| (old.text, &*old.code)).collect();
        [today, old]
    }

    /// The effects of the functions that differ: today's, then the build's.
    pub fn callees(&self) -> &[Callees; 2] {
        self.callees.get_or_init(|| {
            let given = self.changed.iter().filter(|old| self.given.contains(old.path));
            let old = Vec::from_iter(given.flat_map(|old| old.code.functions.iter().map(|it| (&*old.code, it))));
            let today = Vec::from_iter(self.functions.values().flatten().copied());
            [(&today, &old), (&old, &today)].map(|(ours, theirs)| {
                let kept = FxHashSet::from_iter(theirs.iter().map(|(_, function)| function.fingerprint));
                let changed = ours.iter().filter(|(_, function)| !kept.contains(&function.fingerprint));
                changed.map(|(code, it)| (it.key, effects(&code.tokens[it.body.clone()]).collect())).collect()
            })
        })
    }

    pub fn has_changed(&self, old: &OldFile) -> bool {
        self.changed.iter().any(|it| std::ptr::addr_eq(*it, old))
    }

    /// Today's functions of that key, in the files that have changed.
    pub fn namesakes(&self, key: u64) -> &[(&'a CFile, &'a Function)] {
        self.functions.get(&key).map_or(&[], Vec::as_slice)
    }

    /// Whether a function of a file that has changed is still as it was.
    pub fn keeps(&self, function: &Function) -> bool {
        self.namesakes(function.key).iter().any(|(_, it)| it.fingerprint == function.fingerprint)
    }

    /// Whether each function of the build that names this one is still as it was, as far as today's are given.
    pub fn has_same_callers(&self, key: u64) -> bool {
        self.changed.iter().filter(|old| self.given.contains(old.path)).all(|old| {
            let calls =
                |it: &&Function| it.key != key && old.code.tokens[it.body.clone()].iter().any(|it| it.hash == key);
            old.code.functions.iter().filter(calls).all(|caller| self.keeps(caller))
        })
    }
}
