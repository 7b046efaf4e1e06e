//! Nodes of the syntax tree, and their types.

// The patterns are libclang's constants.
#![allow(non_upper_case_globals)]

use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::ptr::null_mut;

use clang_sys::*;
use retrocheck_program::source::FloatFormat;

use super::api::call;
use super::{Ast, File, Position, text};

#[derive(Clone, Copy)]
pub struct Cursor<'a>(CXCursor, PhantomData<&'a Ast>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Function,
    Variable,
    Typedef,
    Record,
    Enum,
    Enumerator,
    Attribute,
    Macro,
    Block,
    Declarations,
    If,
    Switch,
    /// `for` or `while`.
    Loop,
    Do,
    Label,
    /// `case` or `default`.
    Case,
    Null,
    /// A statement with an attribute or a pragma of its own.
    Attributed,
    StatementExpression,
    /// Code that clang moves into a function of its own: OpenMP regions and `^{}` blocks.
    Outlined,
    Other,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(raw: CXCursor) -> Self {
        Self(raw, PhantomData)
    }

    pub fn kind(self) -> Kind {
        match self.0.kind {
            CXCursor_FunctionDecl => Kind::Function,
            CXCursor_VarDecl => Kind::Variable,
            CXCursor_TypedefDecl => Kind::Typedef,
            CXCursor_StructDecl | CXCursor_UnionDecl => Kind::Record,
            CXCursor_EnumDecl => Kind::Enum,
            CXCursor_EnumConstantDecl => Kind::Enumerator,
            CXCursor_UnexposedAttr => Kind::Attribute,
            CXCursor_MacroDefinition => Kind::Macro,
            CXCursor_CompoundStmt => Kind::Block,
            CXCursor_DeclStmt => Kind::Declarations,
            CXCursor_IfStmt => Kind::If,
            CXCursor_SwitchStmt => Kind::Switch,
            CXCursor_ForStmt | CXCursor_WhileStmt => Kind::Loop,
            CXCursor_DoStmt => Kind::Do,
            CXCursor_LabelStmt => Kind::Label,
            CXCursor_CaseStmt | CXCursor_DefaultStmt => Kind::Case,
            CXCursor_NullStmt => Kind::Null,
            CXCursor_UnexposedStmt => Kind::Attributed,
            CXCursor_StmtExpr => Kind::StatementExpression,
            CXCursor_BlockExpr | CXCursor_OMPParallelDirective..CXCursor_TranslationUnit => Kind::Outlined,
            _ => Kind::Other,
        }
    }

    pub fn children(self) -> Vec<Self> {
        self.outermost(|_| true)
    }

    /// The descendants of a wanted kind that are inside no other such.
    pub fn outermost(self, wanted: fn(Kind) -> bool) -> Vec<Self> {
        type Search<'a> = (fn(Kind) -> bool, Vec<Cursor<'a>>);
        extern "C" fn visit(raw: CXCursor, _: CXCursor, search: CXClientData) -> CXChildVisitResult {
            // SAFETY: this is the search below, which nothing else touches during the visit.
            let (wanted, found) = unsafe { &mut *search.cast::<Search<'_>>() };
            if !wanted(Cursor::new(raw).kind()) {
                return CXChildVisit_Recurse;
            }
            found.push(Cursor::new(raw));
            CXChildVisit_Continue
        }
        let mut search: Search<'a> = (wanted, Vec::new());
        call!(clang_visitChildren(self.0, visit, (&raw mut search).cast()));
        search.1
    }

    /// Empty for something with no name.
    pub fn name(self) -> String {
        let name = text(call!(clang_getCursorSpelling(self.0)));
        // libclang describes such a thing instead: "struct (unnamed at a.c:1:1)".
        if name.contains('(') { String::new() } else { name }
    }

    /// The name in the object file, which an attribute such as `asm("name")` may change.
    pub fn symbol(self) -> String {
        if self.has_attributes() { text(call!(clang_Cursor_getMangling(self.0))) } else { self.name() }
    }

    pub fn has_attributes(self) -> bool {
        call!(clang_Cursor_hasAttrs(self.0)) != 0
    }

    pub fn start(self) -> Option<Position<'a>> {
        Position::start(call!(clang_getCursorExtent(self.0)))
    }

    /// Just past the last token, or past the macro that gave it. If a macro's argument gave it, this is where that
    /// macro is named, and counts as inside the expansion.
    pub fn end(self) -> Option<Position<'a>> {
        Position::end(call!(clang_getCursorExtent(self.0)))
    }

    fn location(self) -> CXSourceLocation {
        call!(clang_getCursorLocation(self.0))
    }

    /// The text from where the name is written, perhaps in a macro's definition, to the end of that file.
    pub fn spelled(self, ast: &'a Ast) -> &'a [u8] {
        let (location, mut file, mut offset) = (self.location(), null_mut(), 0);
        call!(clang_getSpellingLocation(location, &mut file, null_mut(), null_mut(), &mut offset));
        File::new(file).and_then(|file| ast.contents(file).get(offset as usize..)).unwrap_or_default()
    }

    /// The line that debug information gives for a declaration.
    pub fn line(self) -> u32 {
        // That is the line of a macro's argument, but libclang applies `#line` only to that of the macro's name.
        let (location, mut presumed, mut named, mut written) = (self.location(), 0, 0, 0);
        call!(clang_getPresumedLocation(location, null_mut(), &mut presumed, null_mut()));
        call!(clang_getExpansionLocation(location, null_mut(), &mut named, null_mut(), null_mut()));
        call!(clang_getFileLocation(location, null_mut(), &mut written, null_mut(), null_mut()));
        presumed.wrapping_add(written).wrapping_sub(named)
    }

    pub fn is_in_system_header(self) -> bool {
        let location = self.location();
        call!(clang_Location_isInSystemHeader(location)) != 0
    }

    pub fn is_definition(self) -> bool {
        call!(clang_isCursorDefinition(self.0)) != 0
    }

    pub fn has_linkage(self) -> bool {
        call!(clang_getCursorLinkage(self.0)) > CXLinkage_NoLinkage
    }

    pub fn has_internal_linkage(self) -> bool {
        call!(clang_getCursorLinkage(self.0)) == CXLinkage_Internal
    }

    pub fn is_declared_static(self) -> bool {
        call!(clang_Cursor_getStorageClass(self.0)) == CX_SC_Static
    }

    pub fn parameters(self) -> Vec<Self> {
        let count = call!(clang_Cursor_getNumArguments(self.0)).max(0) as u32;
        (0..count).map(|index| Self::new(call!(clang_Cursor_getArgument(self.0, index)))).collect()
    }

    /// For a parameter, and for `typeof` of one, this is the array or function as written, before it decays.
    pub fn ty(self) -> CType<'a> {
        CType::new(call!(clang_getCursorType(self.0)))
    }

    /// Whether a declaration with a complete type is really an array, whatever [`Self::ty`] says.
    pub fn is_array(self) -> bool {
        text(call!(clang_getDeclObjCTypeEncoding(self.0))).trim_start_matches('r').starts_with('[')
    }

    pub fn bit_offset(self) -> Option<u64> {
        call!(clang_Cursor_getOffsetOfField(self.0)).try_into().ok()
    }

    pub fn bit_width(self) -> Option<u32> {
        call!(clang_getFieldDeclBitWidth(self.0)).try_into().ok()
    }

    /// The value of an enumerator whose type has at most 64 bits.
    pub fn enumerator_value(self, signed: bool) -> i128 {
        if signed {
            call!(clang_getEnumConstantDeclValue(self.0)).into()
        } else {
            call!(clang_getEnumConstantDeclUnsignedValue(self.0)).into()
        }
    }
}

impl PartialEq for Cursor<'_> {
    fn eq(&self, other: &Self) -> bool {
        call!(clang_equalCursors(self.0, other.0)) != 0
    }
}

impl Eq for Cursor<'_> {}

impl Hash for Cursor<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        call!(clang_hashCursor(self.0)).hash(state);
    }
}

/// A type with no typedefs and no outer qualifiers.
#[derive(Clone, Copy)]
pub struct CType<'a>(CXType, PhantomData<&'a Ast>);

pub enum Shape<'a> {
    Void,
    Bool,
    Integer { signed: bool },
    Float(FloatFormat),
    Enum { underlying: CType<'a> },
    Atomic(CType<'a>),
    Pointer(CType<'a>),
    Array { element: CType<'a>, length: Option<u64> },
    Record,
    Function { result: CType<'a>, parameters: Vec<CType<'a>>, variadic: bool },
    Other,
}

impl<'a> CType<'a> {
    fn new(raw: CXType) -> Self {
        if raw.kind == CXType_Invalid {
            return Self(raw, PhantomData);
        }
        let canonical = call!(clang_getCanonicalType(raw));
        Self(call!(clang_getUnqualifiedType(canonical)), PhantomData)
    }

    /// Equal for equal types, as clang keeps one copy of each.
    pub fn identity(self) -> usize {
        self.0.data[0].addr()
    }

    pub fn name(self) -> String {
        text(call!(clang_getTypeSpelling(self.0)))
    }

    pub fn bytes(self) -> Option<u64> {
        call!(clang_Type_getSizeOf(self.0)).try_into().ok()
    }

    pub fn shape(self) -> Shape<'a> {
        let raw = self.0;
        match raw.kind {
            CXType_Void => Shape::Void,
            CXType_Bool => Shape::Bool,
            CXType_Char_U..=CXType_UInt128 => Shape::Integer { signed: false },
            CXType_Char_S..=CXType_Int128 => Shape::Integer { signed: true },
            CXType_Half | CXType_Float16 => Shape::Float(FloatFormat::Half),
            CXType_Float => Shape::Float(FloatFormat::Single),
            CXType_Double => Shape::Float(FloatFormat::Double),
            CXType_LongDouble => Shape::Float(FloatFormat::Extended),
            CXType_Float128 => Shape::Float(FloatFormat::Quad),
            CXType_Enum => {
                let declaration = call!(clang_getTypeDeclaration(raw));
                Shape::Enum { underlying: Self::new(call!(clang_getEnumDeclIntegerType(declaration))) }
            }
            CXType_Atomic => Shape::Atomic(Self::new(call!(clang_Type_getValueType(raw)))),
            CXType_Pointer => Shape::Pointer(Self::new(call!(clang_getPointeeType(raw)))),
            CXType_ConstantArray | CXType_IncompleteArray | CXType_VariableArray => Shape::Array {
                element: Self::new(call!(clang_getArrayElementType(raw))),
                length: call!(clang_getArraySize(raw)).try_into().ok(),
            },
            CXType_Record => Shape::Record,
            CXType_FunctionProto | CXType_FunctionNoProto => Shape::Function {
                result: Self::new(call!(clang_getResultType(raw))),
                parameters: (0..call!(clang_getNumArgTypes(raw)).max(0) as u32)
                    .map(|index| Self::new(call!(clang_getArgType(raw, index))))
                    .collect(),
                variadic: call!(clang_isFunctionTypeVariadic(raw)) != 0,
            },
            _ => Shape::Other,
        }
    }

    pub fn fields(self) -> Vec<Cursor<'a>> {
        extern "C" fn visit(field: CXCursor, fields: CXClientData) -> CXVisitorResult {
            // SAFETY: this is the vector below, which nothing else touches during the visit.
            unsafe { &mut *fields.cast::<Vec<CXCursor>>() }.push(field);
            CXVisit_Continue
        }
        let mut fields: Vec<CXCursor> = Vec::new();
        call!(clang_Type_visitFields(self.0, visit, (&raw mut fields).cast()));
        fields.into_iter().map(Cursor::new).collect()
    }
}
