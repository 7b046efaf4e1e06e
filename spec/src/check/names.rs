//! What names and type names mean at the place.

use retrocheck_program::source::{Meaning, Type};

use super::types::Ty;
use super::{Checked, Operand, TypeChecker, build};
use crate::diagnostics::{Message, Problem, Span};
use crate::syntax::{BaseType, Derivation, Dialect, Node, TypeName, Word};
use crate::typed::Kind;

/// The type names that need no declaration, unless the program declares them itself.
pub fn built_in_type(name: &str) -> Option<Ty> {
    Some(match name {
        "integer" => Ty::Integer,
        "real" => Ty::Real,
        "boolean" => Ty::Boolean,
        "bool" => Ty::Flag,
        "__int128_t" => Ty::Int { bytes: 16, signed: true },
        "__uint128_t" => Ty::Int { bytes: 16, signed: false },
        _ => return None,
    })
}

fn built_in_value(name: &str) -> Option<Operand> {
    Some(match name {
        "true" | "false" => Operand::boolean(build::boolean(name == "true")),
        "NULL" | "nullptr" => Operand::null(),
        _ => return None,
    })
}

pub fn is_built_in(name: &str) -> bool {
    built_in_type(name).is_some()
        || built_in_value(name).is_some()
        || name.starts_with("__builtin_")
        || super::libc::is_defined(name)
}

impl<'a> TypeChecker<'a> {
    pub(super) fn meaning(&self, name: &str) -> Option<&'a Meaning> {
        let named = self.model.visible(self.view.scope).filter(|declaration| declaration.name == name);
        named.map(|declaration| &declaration.meaning).find(|meaning| !matches!(meaning, Meaning::Tag(_)))
    }

    fn missing(&self, span: Span, name: &str, text: String, fits: fn(&Meaning) -> bool) -> Problem {
        let today = &self.unit.spec.today;
        if today.unchecked_words.contains(name) {
            let text = format!("`{name}` belongs to ghost code or a declaration that is not checked");
            return Problem::Unsupported(Message::new(span, text));
        }
        let mut definers = today.definitions.get(name).into_iter().flatten();
        if let Some(why) = definers.find_map(|&clause| self.unit.spec.written[clause].unsupported.as_ref()) {
            return Problem::Unsupported(Message::new(span, format!("in `{name}`, {why}")));
        }
        let mut logic = Vec::from_iter(today.definitions.keys().chain(today.ghosts.keys()).map(String::as_str));
        logic.sort_unstable();
        let parameters = self.view.parameters.iter().map(|parameter| parameter.name.as_str());
        let bound = self.bound.iter().rev().map(|(name, _)| name.as_str()).filter(|name| !name.is_empty());
        let declared = self.model.visible(self.view.scope).filter(|declaration| fits(&declaration.meaning));
        let declared = declared.map(|declaration| declaration.name.as_str());
        let macros = self.model.macros.iter().rev().map(|directive| directive.name.as_str());
        let candidates = bound.chain(parameters).chain(logic).chain(declared).chain(["integer"]).chain(macros);
        Problem::Missing { name: name.to_owned(), message: Message::new(span, text).suggest(name, candidates) }
    }

    /// Resolves a name, innermost first: bound variables, parameters, locals, what annotations declare, then C's
    /// globals.
    pub(super) fn name(&mut self, name: &str, node: &Node) -> Checked<Operand> {
        if let Some((_, operand)) = self.bound.iter().rfind(|(bound, _)| bound == name) {
            return Ok(operand.clone());
        }
        let model = self.model;
        let object = |ty, kind| Operand::memory(Ty::of(model, ty), build::pointer(kind));
        if let Some(parameter) = self.view.parameter(name) {
            let text = format!("which parameter `{name}` is in this build is not certain");
            let (local, ty) =
                parameter.meaning.ok_or_else(|| Problem::Unsupported(Message::new(self.span(node), text)))?;
            let Operand { ty, storage, .. } = object(ty, Kind::Local(local));
            let storage = if ty.is_aggregate() { storage.map(|address| self.on_entry(address)) } else { storage };
            return Ok(Operand { ty, storage, state: self.view.parameter_state });
        }
        let meaning = self.meaning(name);
        if !self.is_c_assert()
            && let Some(ghost) = self.ghost_variable(name, meaning, node)?
        {
            return Ok(ghost);
        }
        if !matches!(meaning, Some(Meaning::Local { .. })) && self.is_logic_constant(name, meaning.is_some()) {
            return self.apply(name, &[], &[], node);
        }
        match meaning {
            Some(Meaning::Local { local, ty }) => {
                self.check_alive(*local, node).map(|()| object(*ty, Kind::Local(*local)))
            }
            Some(Meaning::Global { symbol, ty }) => Ok(object(*ty, Kind::Global(symbol.clone()))),
            Some(Meaning::Enumerator { value, ty }) => Ok(Operand::value(Ty::of(model, *ty), build::integer(*value))),
            Some(Meaning::Typedef(_) | Meaning::Tag(_)) => {
                Err(Problem::Type(Message::new(self.span(node), format!("expected a value, but `{name}` is a type"))))
            }
            None if self.dialect == Dialect::C && self.platform.is_c23 && matches!(name, "true" | "false") => {
                Ok(Operand::value(Ty::Flag, build::integer(u8::from(name == "true"))))
            }
            None => built_in_value(name).ok_or_else(|| {
                let is_value = |meaning: &Meaning| !matches!(meaning, Meaning::Typedef(_) | Meaning::Tag(_));
                self.missing(self.span(node), name, format!("`{name}` is not declared here"), is_value)
            }),
        }
    }

    /// Of the clauses outside functions that declare a name, those that this unit compiles and this fragment means.
    /// A definition in another file of code does not hide what C calls by that name.
    pub(super) fn in_scope(&self, clauses: Option<&Vec<usize>>, is_of_c: bool) -> Vec<usize> {
        let spec = self.unit.spec;
        let clauses = clauses.filter(|_| !self.is_c_assert());
        let is_shared = |&index: &usize| {
            let file = spec.written[index].file;
            let is_far = file != self.fragment.file && !spec.files[file].code.functions.is_empty();
            self.unit.shared.contains_key(&index) && !(is_far && is_of_c)
        };
        clauses.into_iter().flatten().copied().filter(is_shared).collect()
    }

    /// How far a clause is from this fragment: in its file, in one that it includes, in a header, or in other code.
    pub(super) fn distance(&self, clause: usize) -> u8 {
        let spec = self.unit.spec;
        let (own, other) = (&spec.files[self.fragment.file], &spec.files[spec.written[clause].file]);
        match () {
            () if std::ptr::eq(own, other) => 0,
            () if own.code.includes.iter().any(|name| own.canonical.with_file_name(name) == other.canonical) => 1,
            () if own.code.includes.iter().any(|name| other.canonical.ends_with(name)) => 2,
            () if other.code.functions.is_empty() => 3,
            () => 4,
        }
    }

    pub(super) fn resolve(&self, name: &TypeName) -> Checked<Ty> {
        let base = match &name.base {
            BaseType::Void => Ty::Void,
            BaseType::Bool => Ty::Flag,
            BaseType::Char => self.platform.char(),
            BaseType::LongDouble => Ty::Float(self.platform.long_double),
            BaseType::Integer { bytes, signed } => Ty::Int { bytes: *bytes, signed: *signed },
            BaseType::Float(format) => Ty::Float(*format),
            BaseType::Named(word) => self.typedef(word)?,
            BaseType::Tagged { keyword, tag } => self.tagged(keyword, tag)?,
        };
        Ok(name.derivations.iter().fold(base, |ty, derivation| match derivation {
            Derivation::Pointer => ty.pointer(),
            Derivation::Array(length) => Ty::Array(ty.into(), *length),
            Derivation::Function => Ty::Function(None),
        }))
    }

    fn typedef(&self, word: &Word) -> Checked<Ty> {
        let (name, span) = (&word.text, self.word_span(word));
        match (self.meaning(name), built_in_type(name)) {
            (Some(Meaning::Typedef(id)), _) => Ok(Ty::of(self.model, *id)),
            (_, Some(ty)) => Ok(ty),
            (Some(Meaning::Local { ty, .. } | Meaning::Global { ty, .. }), _)
                if matches!(Ty::of(self.model, *ty), Ty::Function(_) | Ty::Pointer(_)) =>
            {
                Err(Problem::unsupported(span, format_args!("calling `{name}`")))
            }
            (Some(_), _) => Err(Problem::Type(Message::new(span, format!("`{name}` is not a type")))),
            (None, _) => {
                let is_type = |meaning: &Meaning| matches!(meaning, Meaning::Typedef(_));
                Err(self.missing(span, name, format!("the type `{name}` is not declared here"), is_type))
            }
        }
    }

    fn tagged(&self, keyword: &str, tag: &Word) -> Checked<Ty> {
        let found = self.model.visible(self.view.scope).find_map(|declaration| match declaration.meaning {
            Meaning::Tag(id) if declaration.name == tag.text => Some(id),
            _ => None,
        });
        match found.filter(|id| matches!(self.model.ty(*id), Type::Record(_)) == (keyword != "enum")) {
            Some(id) => Ok(Ty::of(self.model, id)),
            None => {
                let text = format!("`{keyword} {}` is not declared here", tag.text);
                Err(self.missing(self.word_span(tag), &tag.text, text, |meaning| matches!(meaning, Meaning::Tag(_))))
            }
        }
    }
}
