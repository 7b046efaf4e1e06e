//! Which of today's words may be macros from a header that was not given. Such a macro may declare any name.

use std::path::PathBuf;
use std::rc::Rc;

use retrocheck_program::UnitId;
use rustc_hash::{FxHashMap, FxHashSet};

use super::targets::{Compiled, Locator};
use crate::bind::archive::OldFile;
use crate::c::{self, Directive, Kind};
use crate::read::Source;

/// The headers of C and POSIX. Their macros declare no name that a program may use.
const STANDARD_HEADERS: &str = "aio alloca assert complex ctype dirent dlfcn endian err errno fcntl fenv float fnmatch \
    getopt glob grp iconv inttypes iso646 langinfo libgen limits locale malloc math memory netdb poll pthread pwd \
    regex sched search semaphore setjmp signal spawn stdalign stdarg stdatomic stdbit stdbool stdckdint stddef stdint \
    stdio stdlib stdnoreturn string strings sysexits syslog termios tgmath threads time uchar unistd utime wchar wctype";
const STANDARD_FOLDERS: &[&str] = &["sys", "arpa", "net", "netinet", "linux"];
/// Where a project may keep its headers, within each folder above a source.
const USUAL_FOLDERS: &[&str] = &["", "include", "inc"];

/// The headers of one of today's files that were not given.
pub struct UnreadHeaders {
    are_included: bool,
    /// Files that may be among them.
    paths: FxHashSet<PathBuf>,
    /// The macros that the build's headers define and today's files do not, each with the units that had such a header.
    macros: FxHashMap<String, Vec<UnitId>>,
}

impl Locator<'_> {
    /// Whether a word that starts a statement in today's function may be such a macro. `old` is the build's function.
    pub fn may_be_unseen_macro(&self, file: usize, old: Compiled, word: &str) -> bool {
        let (today, hash) = (&self.spec.today, c::hash(word));
        let is_known = word.starts_with('_')
            || old.file.code.tokens[old.text.tokens()].iter().any(|token| token.hash == hash)
            || self.callable().contains(&hash)
            || today.definers.contains_key(&hash)
            || today.macro_names.contains(word)
            || old.inclusion.model.declarations.iter().any(|it| it.name == word);
        if is_known {
            return false;
        }
        let sources = today.with_included(today.source(&self.spec.files[file].canonical));
        if sources.iter().any(|source| source.code().declared_names(source.text.as_bytes()).any(|name| name == hash)) {
            return false;
        }
        // Flags may define a macro too, or include a header.
        let unread = self.unread_headers(file);
        c::looks_like_macro(word)
            || (unread.are_included && !unread.paths.iter().any(|path| self.evidence.is_declared_at(path, hash)))
    }

    /// Whether a macro of the unit may have come to declare a name, in a header that was not given: that header now
    /// defines it so, or cannot be found.
    pub fn may_have_come_to_declare(&self, file: usize, unit: UnitId, name: &str) -> bool {
        let is_lost = || self.is_of_unread_header(file, unit, name) && self.texts_on_disk(file, name).is_empty();
        self.old_macro(unit, name).is_some()
            && (self.rewritten_texts(file, unit, name).iter().any(|text| c::scopes::may_declare(text)) || is_lost())
    }

    /// Whether one of the project's headers defined the macro in the unit, and no file that was given does.
    pub fn is_of_unread_header(&self, file: usize, unit: UnitId, name: &str) -> bool {
        self.unread_headers(file).macros.get(name).is_some_and(|units| units.contains(&unit))
    }

    /// A macro's definitions in each header that was not given, and that no longer has the unit's among them.
    pub fn rewritten_texts(&self, file: usize, unit: UnitId, name: &str) -> Vec<String> {
        let old = self.old_macro(unit, name).filter(|_| !self.spec.today.macro_names.contains(name));
        let Some(old) = old else { return Vec::new() };
        let lacks_old = |texts: &Vec<String>| !texts.iter().any(|it| c::is_same_code(it.as_bytes(), old.as_bytes()));
        self.texts_on_disk(file, name).into_iter().filter(lacks_old).flatten().collect()
    }

    /// For each header that was not given and defines the macro, its definitions there.
    fn texts_on_disk(&self, file: usize, name: &str) -> Vec<Vec<String>> {
        let unread = self.unread_headers(file);
        unread.paths.iter().map(|path| self.evidence.macro_at(path, name)).filter(|it| !it.is_empty()).collect()
    }

    fn unread_headers(&self, file: usize) -> Rc<UnreadHeaders> {
        let new = || {
            let (today, own) = (&self.spec.today, &self.spec.files[file].canonical);
            let sources = today.with_included(today.source(own));
            let mut names = Vec::from_iter(sources.iter().copied().flat_map(includes));
            names.retain(|name| today.sources_named(name.as_ref()).next().is_none());
            let near = own.ancestors().skip(1).flat_map(|folder| USUAL_FOLDERS.iter().map(|name| folder.join(name)));
            let built = self.archive.own_files().filter_map(|old| Some(old.path.parent()?.to_owned()));
            let folders = FxHashSet::from_iter(near.chain(built));
            let found = names.iter().flat_map(|name| folders.iter().map(move |folder| folder.join(name)));
            let is_unread = |old: &&OldFile| {
                let is_included = sources.iter().any(|it| it.canonical.file_name() == old.path.file_name());
                old.inclusions[0].id.0 > 0 && today.source(old.path).is_none() && !is_included
            };
            let (mut paths, mut macros) = (FxHashSet::from_iter(found), FxHashMap::<_, Vec<_>>::default());
            for old in self.archive.own_files().filter(is_unread) {
                // It may have been included by a flag, or by another header that was not given.
                let name = old.path.file_name().filter(|_| today.sources_named(old.path).next().is_none());
                paths.extend(name.into_iter().flat_map(|name| folders.iter().map(move |folder| folder.join(name))));
                paths.extend((!names.is_empty()).then(|| old.path.to_owned()));
                for it in old.code.definitions.iter().filter(|it| !today.macro_names.contains(&it.name)) {
                    macros.entry(it.name.clone()).or_default().extend(old.inclusions.iter().map(|each| each.unit));
                }
            }
            paths.retain(|path| path.is_file());
            Rc::new(UnreadHeaders { are_included: !names.is_empty(), paths, macros })
        };
        self.versions.unread_headers.borrow_mut().entry(file).or_insert_with(new).clone()
    }
}

/// The headers that a file includes, less the standard ones. The name is empty where a macro stands for it.
fn includes(source: &Source) -> impl Iterator<Item = String> {
    let directives = source.code().tokens.iter().filter(|it| it.kind == Kind::Directive(Directive::Include));
    directives.map(|token| token.word(source.text.as_bytes())).filter_map(|directive| {
        let name = directive.split(['<', '>', '"']).nth(1).unwrap_or_default();
        let is_standard = match name.split_once('/') {
            Some((folder, _)) => STANDARD_FOLDERS.contains(&folder),
            None => STANDARD_HEADERS.split_whitespace().any(|stem| name.strip_suffix(".h") == Some(stem)),
        };
        (!is_standard || !directive.contains('<')).then(|| name.to_owned())
    })
}
