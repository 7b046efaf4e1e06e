//! The functions of libclang that we call.
//!
//! clang-sys gives the types. Its own loader can be pointed at a library only through the environment, and
//! searches the disk otherwise, so the functions are looked up here.

use std::ffi::{c_char, c_int, c_longlong, c_uint, c_ulonglong};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use clang_sys::*;
use libloading::Library;

use crate::error::RecorderError;

const LIBRARY_NAMES: [&str; 3] = ["libclang-22.so.1", "libclang.so.22.1", "libclang.so.22"];

macro_rules! functions {
    ($($name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case)]
        pub struct Api {
            $(pub $name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
            _library: Library,
        }

        impl Api {
            fn open(path: &Path) -> Result<Self, libloading::Error> {
                // SAFETY: libclang's initialisers ask nothing of the caller. The signatures are those of
                // clang-c/Index.h, and the library stays loaded for as long as the pointers into it.
                unsafe {
                    let library = Library::new(path)?;
                    Ok(Self { $($name: *library.get(stringify!($name).as_bytes())?,)* _library: library })
                }
            }
        }
    };
}

functions! {
    clang_createIndex(c_int, c_int) -> CXIndex;
    clang_disposeIndex(CXIndex);
    clang_parseTranslationUnit2FullArgv(
        CXIndex, *const c_char, *const *const c_char, c_int, *mut CXUnsavedFile, c_uint, CXTranslationUnit_Flags,
        *mut CXTranslationUnit
    ) -> CXErrorCode;
    clang_disposeTranslationUnit(CXTranslationUnit);
    clang_getTranslationUnitCursor(CXTranslationUnit) -> CXCursor;
    clang_getCString(CXString) -> *const c_char;
    clang_disposeString(CXString);

    clang_getNumDiagnostics(CXTranslationUnit) -> c_uint;
    clang_getDiagnostic(CXTranslationUnit, c_uint) -> CXDiagnostic;
    clang_getDiagnosticSeverity(CXDiagnostic) -> CXDiagnosticSeverity;
    clang_formatDiagnostic(CXDiagnostic, CXDiagnosticDisplayOptions) -> CXString;
    clang_disposeDiagnostic(CXDiagnostic);

    clang_getFile(CXTranslationUnit, *const c_char) -> CXFile;
    clang_getFileName(CXFile) -> CXString;
    clang_getFileUniqueID(CXFile, *mut CXFileUniqueID) -> c_int;
    clang_getFileContents(CXTranslationUnit, CXFile, *mut usize) -> *const c_char;
    clang_getInclusions(CXTranslationUnit, CXInclusionVisitor, CXClientData);
    clang_getAllSkippedRanges(CXTranslationUnit) -> *mut CXSourceRangeList;
    clang_disposeSourceRangeList(*mut CXSourceRangeList);
    clang_tokenize(CXTranslationUnit, CXSourceRange, *mut *mut CXToken, *mut c_uint);
    clang_getTokenKind(CXToken) -> CXTokenKind;
    clang_getTokenExtent(CXTranslationUnit, CXToken) -> CXSourceRange;
    clang_disposeTokens(CXTranslationUnit, *mut CXToken, c_uint);

    clang_getRange(CXSourceLocation, CXSourceLocation) -> CXSourceRange;
    clang_getRangeStart(CXSourceRange) -> CXSourceLocation;
    clang_getRangeEnd(CXSourceRange) -> CXSourceLocation;
    clang_getLocationForOffset(CXTranslationUnit, CXFile, c_uint) -> CXSourceLocation;
    clang_getExpansionLocation(CXSourceLocation, *mut CXFile, *mut c_uint, *mut c_uint, *mut c_uint);
    clang_getSpellingLocation(CXSourceLocation, *mut CXFile, *mut c_uint, *mut c_uint, *mut c_uint);
    clang_getFileLocation(CXSourceLocation, *mut CXFile, *mut c_uint, *mut c_uint, *mut c_uint);
    clang_getPresumedLocation(CXSourceLocation, *mut CXString, *mut c_uint, *mut c_uint);
    clang_Location_isInSystemHeader(CXSourceLocation) -> c_int;

    clang_visitChildren(CXCursor, CXCursorVisitor, CXClientData) -> c_uint;
    clang_equalCursors(CXCursor, CXCursor) -> c_uint;
    clang_hashCursor(CXCursor) -> c_uint;
    clang_getCursorSpelling(CXCursor) -> CXString;
    clang_getCursorLocation(CXCursor) -> CXSourceLocation;
    clang_getCursorExtent(CXCursor) -> CXSourceRange;
    clang_getCursorType(CXCursor) -> CXType;
    clang_getCursorLinkage(CXCursor) -> CXLinkageKind;
    clang_isCursorDefinition(CXCursor) -> c_uint;
    clang_Cursor_hasAttrs(CXCursor) -> c_uint;
    clang_Cursor_getMangling(CXCursor) -> CXString;
    clang_Cursor_getStorageClass(CXCursor) -> CX_StorageClass;
    clang_Cursor_getNumArguments(CXCursor) -> c_int;
    clang_Cursor_getArgument(CXCursor, c_uint) -> CXCursor;
    clang_Cursor_getOffsetOfField(CXCursor) -> c_longlong;
    clang_getFieldDeclBitWidth(CXCursor) -> c_int;
    clang_getEnumConstantDeclValue(CXCursor) -> c_longlong;
    clang_getEnumConstantDeclUnsignedValue(CXCursor) -> c_ulonglong;
    clang_getEnumDeclIntegerType(CXCursor) -> CXType;
    clang_getDeclObjCTypeEncoding(CXCursor) -> CXString;

    clang_getCanonicalType(CXType) -> CXType;
    clang_getUnqualifiedType(CXType) -> CXType;
    clang_getTypeSpelling(CXType) -> CXString;
    clang_getTypeDeclaration(CXType) -> CXCursor;
    clang_getPointeeType(CXType) -> CXType;
    clang_getArrayElementType(CXType) -> CXType;
    clang_getArraySize(CXType) -> c_longlong;
    clang_getResultType(CXType) -> CXType;
    clang_getNumArgTypes(CXType) -> c_int;
    clang_getArgType(CXType, c_uint) -> CXType;
    clang_isFunctionTypeVariadic(CXType) -> c_uint;
    clang_Type_getSizeOf(CXType) -> c_longlong;
    clang_Type_getValueType(CXType) -> CXType;
    clang_Type_visitFields(CXType, CXFieldVisitor, CXClientData) -> CXVisitorResult;
}

static API: OnceLock<Api> = OnceLock::new();

/// Loads the library that is installed beside the clang in `binaries`, or else the system's.
pub fn load(binaries: &Path) -> Result<(), RecorderError> {
    let beside = LIBRARY_NAMES.iter().map(|name| binaries.join("../lib").join(name));
    let mut first_failure = None;
    for path in beside.filter(|path| path.exists()).chain(LIBRARY_NAMES.iter().map(PathBuf::from)) {
        if API.get().is_some() {
            break;
        }
        match Api::open(&path) {
            Ok(api) => drop(API.set(api)),
            Err(error) => drop(first_failure.get_or_insert(error.to_string())),
        }
    }
    API.get().map(drop).ok_or_else(|| RecorderError::MissingLibclang(first_failure.unwrap_or_default()))
}

pub fn api() -> &'static Api {
    API.get().expect("every libclang value comes from a unit, and parsing one loads the library")
}

/// Calls a function of libclang on values that it gave us.
macro_rules! call {
    ($name:ident($($argument:expr),* $(,)?)) => {
        // SAFETY: each wrapper borrows the unit that its handle came from, so the handle is live. Pointers are null
        // where libclang allows it, or else point at locals of the caller that outlive the call.
        unsafe { ($crate::source_index::libclang::api::api().$name)($($argument),*) }
    };
}
pub(super) use call;
