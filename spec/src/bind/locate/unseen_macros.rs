//! Which of today's words may be macros from a header that was not given. Such a macro may declare any name.

use std::path::PathBuf;
use std::rc::Rc;

use retrocheck_program::UnitId;
use rustc_hash::FxHashSet;

use super::targets::{Compiled, Locator};
use crate::c::{self, Directive, Kind};
use crate::read::Source;
use crate::read::files::is_header;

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

    /// The unit's macros that a header which was not given has since defined otherwise, to declare a name.
    pub fn rewritten_macros(&self, file: usize, unit: UnitId) -> FxHashSet<String> {
        let is_rewritten = |name: &str, texts: &[String]| {
            let is_gone = |old: &str| !texts.iter().any(|text| c::is_same_code(text.as_bytes(), old.as_bytes()));
            !self.spec.today.macro_names.contains(name) && self.old_macro(unit, name).is_some_and(is_gone)
        };
        let unread = self.unread_headers(file);
        unread.paths.iter().flat_map(|path| self.evidence.declaring_macros(path, is_rewritten)).collect()
    }

    fn unread_headers(&self, file: usize) -> Rc<UnreadHeaders> {
        let new = || {
            let (today, own) = (&self.spec.today, &self.spec.files[file].canonical);
            let mut names = Vec::from_iter(today.with_included(today.source(own)).into_iter().flat_map(includes));
            names.retain(|name| today.sources_named(name.as_ref()).next().is_none());
            let near = own.ancestors().skip(1).flat_map(|folder| USUAL_FOLDERS.iter().map(|name| folder.join(name)));
            let built = self.archive.own_files().filter_map(|old| Some(old.path.parent()?.to_owned()));
            let folders = FxHashSet::from_iter(near.chain(built));
            let found = names.iter().flat_map(|name| folders.iter().map(move |folder| folder.join(name)));
            let kept = self.archive.own_files().filter(|old| is_header(old.path) && today.source(old.path).is_none());
            let kept = kept.filter(|_| !names.is_empty()).map(|old| old.path.to_owned());
            let paths = found.chain(kept).filter(|path| path.is_file()).collect();
            Rc::new(UnreadHeaders { are_included: !names.is_empty(), paths })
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
