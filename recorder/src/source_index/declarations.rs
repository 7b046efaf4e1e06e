//! The walk over a unit's declarations, which builds its scopes.

use std::path::Path;

use retrocheck_program::archive::HeaderCounts;
use retrocheck_program::source::{
    Declaration, DeclarationId, Local, LocalId, Meaning, Scope, SourceFunction, SourceModel, Span, Type, TypeId,
};
use rustc_hash::FxHashSet;

use super::files::Files;
use super::gaps::{Body, last_token};
use super::libclang::{Ast, Cursor, File, Kind, Shape};
use super::marks::Marker;
use super::types::Types;

pub struct Walk<'a> {
    ast: &'a Ast,
    main: File<'a>,
    /// Folders whose functions are the tools' own, and get no places.
    unmarked: &'a [&'a Path],
    pub model: SourceModel,
    pub files: Files<'a>,
    pub types: Types,
    pub header_counts: HeaderCounts,
    pub scope: Scope,
    /// The marker of each place.
    pub markers: Vec<Marker>,
    /// Static variables and functions that clang would leave out if nothing used them.
    pub statics: Vec<String>,
    pub macro_names: FxHashSet<String>,
    /// libclang shows some nodes more than once: a struct, say, and again inside the variable declared with it.
    seen: FxHashSet<Cursor<'a>>,
    /// The types of the current function's parameters, as written.
    parameter_types: Vec<usize>,
    /// The text of the current function, if it can have places.
    pub body: Option<Body<'a>>,
    /// How many `if`, `switch` and loop statements enclose the current one.
    pub depth: u32,
}

impl<'a> Walk<'a> {
    pub fn run(ast: &'a Ast, main: File<'a>, unmarked: &'a [&'a Path]) -> Self {
        let mut walk = Self {
            ast,
            main,
            unmarked,
            model: SourceModel::default(),
            files: Files::new(ast, main),
            types: Types::default(),
            header_counts: HeaderCounts::default(),
            scope: None,
            markers: Vec::new(),
            statics: Vec::new(),
            macro_names: FxHashSet::default(),
            seen: FxHashSet::default(),
            parameter_types: Vec::new(),
            body: None,
            depth: 0,
        };
        for node in ast.root().children() {
            walk.declaration(node);
            if node.kind() != Kind::Macro && node.start().is_some_and(|start| start.file != main) {
                let (types, declarations) = (walk.types.all.len(), walk.model.declarations.len());
                walk.header_counts = HeaderCounts { types, declarations };
            }
            let defines = matches!(node.kind(), Kind::Variable | Kind::Typedef | Kind::Record | Kind::Enum);
            if ((defines && node.is_definition()) || node.kind() == Kind::Macro) && !node.is_in_system_header() {
                node.start().into_iter().for_each(|start| walk.files.note_definition(start.file));
            }
        }
        walk.model.file_scope = walk.scope;
        walk.model.types = std::mem::take(&mut walk.types.all);
        walk.model.files = walk.files.sources();
        walk.statics.sort_unstable();
        walk.statics.dedup();
        walk
    }

    fn declare(&mut self, name: String, meaning: Meaning) {
        if !name.is_empty() {
            self.model.declarations.push(Declaration { name, meaning, previous: self.scope });
            self.scope = Some(DeclarationId(self.model.declarations.len() as u32 - 1));
        }
    }

    pub fn declaration(&mut self, node: Cursor<'a>) {
        match node.kind() {
            Kind::Macro => drop(self.macro_names.insert(node.name())),
            Kind::Function => {
                let ty = self.global(node);
                if node.is_definition() {
                    self.function(node, ty);
                }
            }
            Kind::Variable if node.has_linkage() => {
                self.global(node);
                if node.has_internal_linkage() && node.is_declared_static() && !node.is_in_system_header() {
                    self.statics.push(node.name());
                }
            }
            Kind::Variable if self.seen.insert(node) => {
                let ty = self.declared_type(node);
                self.local(node, ty);
                self.expression(node);
            }
            Kind::Typedef => {
                let ty = self.declared_type(node);
                self.declare(node.name(), Meaning::Typedef(ty));
                self.expression(node);
            }
            Kind::Record | Kind::Enum if self.seen.insert(node) => self.tag(node),
            Kind::Enumerator => self.enumerator(node),
            _ => {}
        }
    }

    /// Finds the declarations and statements that hide in an expression or a declarator.
    pub fn expression(&mut self, node: Cursor<'a>) {
        let matters = |kind| {
            matches!(kind, Kind::StatementExpression | Kind::Record | Kind::Enum | Kind::Enumerator | Kind::Outlined)
        };
        let found = if node.kind() == Kind::StatementExpression { vec![node] } else { node.outermost(matters) };
        for inner in found {
            if inner.kind() != Kind::StatementExpression {
                self.declaration(inner);
            } else if self.seen.insert(inner) {
                inner.children().into_iter().for_each(|block| self.block(block, true));
            }
        }
    }

    fn declared_type(&mut self, node: Cursor<'a>) -> TypeId {
        let ty = node.ty();
        // `typeof` of a parameter is a pointer, though libclang gives the type as the parameter was written.
        let has_decayed = self.parameter_types.contains(&ty.identity())
            && match ty.shape() {
                Shape::Array { .. } => !node.is_array(),
                Shape::Function { .. } => node.kind() == Kind::Variable,
                _ => false,
            };
        if has_decayed { self.types.decayed(ty) } else { self.types.of(ty) }
    }

    fn global(&mut self, node: Cursor<'a>) -> TypeId {
        let ty = self.types.of(node.ty());
        self.declare(node.name(), Meaning::Global { symbol: node.symbol(), ty });
        ty
    }

    fn local(&mut self, node: Cursor<'a>, ty: TypeId) {
        let Some(function) = self.model.functions.last_mut() else { return };
        let local = LocalId(function.locals.len() as u32);
        function.locals.push(Local { name: node.name(), line: node.line(), is_static: node.is_declared_static() });
        self.declare(node.name(), Meaning::Local { local, ty });
    }

    fn tag(&mut self, node: Cursor<'a>) {
        // A struct with no tag borrows the name of its typedef, and its type is then spelled with no keyword.
        if node.ty().name().contains(' ') {
            let ty = self.types.of(node.ty());
            self.declare(node.name(), Meaning::Tag(ty));
        }
        self.expression(node);
    }

    fn enumerator(&mut self, node: Cursor<'a>) {
        let ty = self.types.of(node.ty());
        let meaning = match self.types.all[ty.0 as usize] {
            Type::Integer { bytes: ..=8, signed, .. } => {
                Meaning::Enumerator { value: node.enumerator_value(signed), ty }
            }
            Type::Bool => Meaning::Enumerator { value: node.enumerator_value(false), ty },
            // libclang cannot give so wide a value. The name must still hide outer ones, and have no value.
            _ => Meaning::Global { symbol: String::new(), ty },
        };
        self.declare(node.name(), meaning);
    }

    fn function(&mut self, node: Cursor<'a>, ty: TypeId) {
        let children = node.children();
        let Some(&block) = children.iter().rfind(|child| child.kind() == Kind::Block) else { return };
        let Some(open) = block.start() else { return };
        let path = open.file.path();
        if self.unmarked.iter().any(|folder| path.starts_with(folder)) {
            return;
        }
        if open.file == self.main && node.has_internal_linkage() {
            self.statics.push(node.name());
        }

        let tokens = self.files.tokens(open);
        let close = block.end().filter(|close| close.file == open.file && close.offset >= open.offset);
        let end = close.map_or(open.offset, |close| {
            let last = tokens.as_ref().and_then(|tokens| Some(tokens.span(last_token(tokens, close)?).end));
            last.unwrap_or(close.offset)
        });
        let start = node.start().filter(|start| start.file == open.file).map_or(open.offset, |start| start.offset);
        let (body, parameters, file_scope) = (Span { start: open.offset, end }, node.parameters(), self.scope);
        let number = self.model.functions.len();
        self.model.functions.push(SourceFunction {
            name: node.name(),
            symbol: node.symbol(),
            is_static: node.has_internal_linkage(),
            is_system: node.is_in_system_header(),
            ty,
            file: self.files.keep(open.file),
            span: Span { start: start.min(open.offset), end },
            body,
            scope: None,
            macros: 0,
            locals: Vec::new(),
            parameter_count: parameters.len() as u32,
        });
        for &parameter in &parameters {
            let ty = self.types.decayed(parameter.ty());
            self.parameter_types.push(parameter.ty().identity());
            self.local(parameter, ty);
        }
        parameters.into_iter().for_each(|parameter| self.expression(parameter));
        self.model.functions[number].scope = self.scope;

        let is_naked = children.iter().any(|&child| self.is_naked_attribute(child));
        self.body = tokens.filter(|_| !is_naked).map(|tokens| Body { file: open.file, tokens, span: body });
        self.block(block, false);
        self.body = None;
        self.parameter_types.clear();
        self.scope = file_scope;
    }

    fn is_naked_attribute(&self, node: Cursor<'a>) -> bool {
        let spellings = ["naked", "__naked__", "gnu::naked", "gnu::__naked__"];
        node.kind() == Kind::Attribute
            && spellings.iter().any(|word| node.spelled(self.ast).starts_with(word.as_bytes()))
    }
}
