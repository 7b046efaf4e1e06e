//! A safe face on libclang. Nothing outside this folder calls it.

mod api;
mod cursor;

use std::ffi::{CStr, CString, OsStr, OsString, c_int, c_uint};
use std::marker::PhantomData;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::ptr::null_mut;

use clang_sys::*;
use retrocheck_program::source::Span;

use crate::clang::Installation;
use crate::error::RecorderError;
use api::call;
pub use cursor::{CType, Cursor, Kind, Shape};

/// Set in the encoding of a location that is inside a macro's expansion (`SourceLocation::MacroIDBit`).
const MACRO_BIT: c_uint = 1 << 31;

/// A parsed translation unit.
pub struct Ast {
    index: CXIndex,
    unit: CXTranslationUnit,
    main: CString,
}

/// A file, however often and by whichever name it is included.
#[derive(Clone, Copy)]
pub struct File<'a> {
    raw: CXFile,
    identity: [u64; 3],
    ast: PhantomData<&'a Ast>,
}

/// Tells the inclusions of one file apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inclusion(u32);

/// A point in a file. For a token of a macro's expansion, it is where the outermost macro is named.
#[derive(Clone, Copy)]
pub struct Position<'a> {
    pub file: File<'a>,
    pub offset: u32,
    /// `None` inside a macro's expansion.
    pub inclusion: Option<Inclusion>,
}

pub struct RawToken {
    pub span: Span,
    pub is_comment: bool,
}

fn bytes(string: CXString) -> Vec<u8> {
    let pointer = call!(clang_getCString(string));
    // SAFETY: a CXString that is not null is a C string until it is disposed of.
    let bytes = if pointer.is_null() { Vec::new() } else { unsafe { CStr::from_ptr(pointer) }.to_bytes().to_vec() };
    call!(clang_disposeString(string));
    bytes
}

fn text(string: CXString) -> String {
    String::from_utf8_lossy(&bytes(string)).into_owned()
}

/// # Safety
/// Unless it is null, `start` must point at `length` values that last for `'a`.
unsafe fn slice<'a, T>(start: *const T, length: usize) -> &'a [T] {
    // SAFETY: the caller's promise.
    if start.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(start, length) } }
}

impl Ast {
    /// Parses `file`, or `contents` under that name. Any error in the source is a failure.
    pub fn parse(
        installation: &Installation,
        file: &Path,
        contents: Option<&[u8]>,
        arguments: &[OsString],
    ) -> Result<Self, RecorderError> {
        api::load(&installation.binaries)?;
        let failure = |detail: String| RecorderError::Index { file: file.to_owned(), detail };
        let c_string = |word: &OsStr| CString::new(word.as_bytes()).map_err(|error| failure(error.to_string()));

        let mut words = vec![installation.binaries.join("clang").into_os_string()];
        words.extend(installation.resources.iter().flat_map(|folder| ["-resource-dir".into(), folder.into()]));
        words.extend(arguments.iter().cloned().chain([file.into()]));
        let words = words.iter().map(|word| c_string(word)).collect::<Result<Vec<_>, _>>()?;
        let pointers: Vec<_> = words.iter().map(|word| word.as_ptr()).collect();

        let main = c_string(file.as_os_str())?;
        let mut unsaved = Vec::from_iter(contents.map(|contents| CXUnsavedFile {
            Filename: main.as_ptr(),
            Contents: contents.as_ptr().cast(),
            Length: contents.len() as _,
        }));
        let mut ast = Self { index: call!(clang_createIndex(0, 0)), unit: null_mut(), main };
        let code = call!(clang_parseTranslationUnit2FullArgv(
            ast.index,
            std::ptr::null(),
            pointers.as_ptr(),
            pointers.len() as c_int,
            unsaved.as_mut_ptr(),
            unsaved.len() as c_uint,
            CXTranslationUnit_DetailedPreprocessingRecord,
            &mut ast.unit,
        ));
        if code != CXError_Success {
            return Err(failure(format!("libclang gave up with code {code}")));
        }
        match ast.first_error() {
            Some(error) => Err(failure(error)),
            None => Ok(ast),
        }
    }

    fn first_error(&self) -> Option<String> {
        (0..call!(clang_getNumDiagnostics(self.unit))).find_map(|index| {
            let diagnostic = call!(clang_getDiagnostic(self.unit, index));
            let is_error = call!(clang_getDiagnosticSeverity(diagnostic)) >= CXDiagnostic_Error;
            let message = text(call!(clang_formatDiagnostic(diagnostic, CXDiagnostic_DisplaySourceLocation)));
            call!(clang_disposeDiagnostic(diagnostic));
            is_error.then_some(message)
        })
    }

    pub fn root(&self) -> Cursor<'_> {
        Cursor::new(call!(clang_getTranslationUnitCursor(self.unit)))
    }

    pub fn main_file(&self) -> Option<File<'_>> {
        File::new(call!(clang_getFile(self.unit, self.main.as_ptr())))
    }

    /// Each file that was read, once for each time.
    pub fn inclusions(&self) -> Vec<File<'_>> {
        extern "C" fn visit(file: CXFile, _: *mut CXSourceLocation, _: c_uint, files: CXClientData) {
            // SAFETY: this is the vector below, which nothing else touches during the visit.
            unsafe { &mut *files.cast::<Vec<CXFile>>() }.push(file);
        }
        let mut files: Vec<CXFile> = Vec::new();
        call!(clang_getInclusions(self.unit, visit, (&raw mut files).cast()));
        files.into_iter().filter_map(File::new).collect()
    }

    /// Where each range that `#if` left out starts, and the offset of its end.
    pub fn skipped(&self) -> Vec<(Position<'_>, u32)> {
        let list = call!(clang_getAllSkippedRanges(self.unit));
        // SAFETY: libclang always gives a list, which lasts until it is disposed of.
        let ranges = unsafe { slice((*list).ranges, (*list).count as usize) };
        let ends = |&range| Some((Position::start(range)?, Position::end(range)?.offset));
        let skipped = ranges.iter().filter_map(ends).collect();
        call!(clang_disposeSourceRangeList(list));
        skipped
    }

    pub fn contents(&self, file: File<'_>) -> &[u8] {
        let mut length = 0;
        let start = call!(clang_getFileContents(self.unit, file.raw, &mut length));
        // SAFETY: the unit keeps the buffer.
        unsafe { slice(start.cast(), length) }
    }

    /// The file's tokens before any preprocessing.
    pub fn tokens(&self, file: File<'_>) -> Vec<RawToken> {
        let at = |offset| call!(clang_getLocationForOffset(self.unit, file.raw, offset));
        let (start, end) = (at(0), at(self.contents(file).len() as c_uint));
        let whole = call!(clang_getRange(start, end));
        let (mut first, mut count) = (null_mut(), 0);
        call!(clang_tokenize(self.unit, whole, &mut first, &mut count));
        let convert = |&token: &CXToken| {
            let extent = call!(clang_getTokenExtent(self.unit, token));
            // Locations in one inclusion count bytes.
            let offset = |encoding: c_uint| encoding - start.int_data;
            let span = Span { start: offset(extent.begin_int_data), end: offset(extent.end_int_data) };
            RawToken { span, is_comment: call!(clang_getTokenKind(token)) == CXToken_Comment }
        };
        // SAFETY: the tokens last until they are disposed of.
        let tokens = unsafe { slice(first, count as usize) }.iter().map(convert).collect();
        call!(clang_disposeTokens(self.unit, first, count));
        tokens
    }
}

impl Drop for Ast {
    fn drop(&mut self) {
        call!(clang_disposeTranslationUnit(self.unit));
        call!(clang_disposeIndex(self.index));
    }
}

impl File<'_> {
    fn new(raw: CXFile) -> Option<Self> {
        let mut id = CXFileUniqueID { data: [0; 3] };
        (call!(clang_getFileUniqueID(raw, &mut id)) == 0).then_some(Self { raw, identity: id.data, ast: PhantomData })
    }

    /// As clang found it, so perhaps relative.
    pub fn path(self) -> PathBuf {
        OsString::from_vec(bytes(call!(clang_getFileName(self.raw)))).into()
    }
}

impl PartialEq for File<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.identity == other.identity
    }
}

impl Eq for File<'_> {}

impl std::hash::Hash for File<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.identity.hash(state);
    }
}

impl Position<'_> {
    fn new(location: CXSourceLocation) -> Option<Self> {
        let (mut file, mut offset) = (null_mut(), 0);
        call!(clang_getExpansionLocation(location, &mut file, null_mut(), null_mut(), &mut offset));
        // Clang gives each inclusion a range of encodings of its own, one for each byte.
        let inclusion = (location.int_data & MACRO_BIT == 0).then(|| Inclusion(location.int_data - offset));
        Some(Self { file: File::new(file)?, offset, inclusion })
    }

    fn start(range: CXSourceRange) -> Option<Self> {
        Self::new(call!(clang_getRangeStart(range)))
    }

    fn end(range: CXSourceRange) -> Option<Self> {
        Self::new(call!(clang_getRangeEnd(range)))
    }
}
