//! What names and type names mean at the place.

use retrocheck_program::source::{Meaning, Type};

use super::types::{INT, Ty};
use super::{Checked, Checker, Operand, build};
use crate::diagnostics::{Message, Problem, Span};
use crate::syntax::{BaseType, Derivation, Form, Node, TypeName, Word};
use crate::typed::Kind;

/// These mean something wherever the program does not declare them itself.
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
    built_in_type(name).is_some() || built_in_value(name).is_some() || name.starts_with("__builtin_")
}

impl<'a> Checker<'a> {
    pub(super) fn meaning(&self, name: &str) -> Option<&'a Meaning> {
        let named = self.model.visible(self.scope).filter(|declaration| declaration.name == name);
        named.map(|declaration| &declaration.meaning).find(|meaning| !matches!(meaning, Meaning::Tag(_)))
    }

    fn missing(&self, span: Span, name: &str, text: String, fits: fn(&Meaning) -> bool) -> Problem {
        let bound = self.bound.iter().rev().map(|(name, _)| name.as_str()).filter(|name| !name.is_empty());
        let declared = self.model.visible(self.scope).filter(|declaration| fits(&declaration.meaning));
        let declared = declared.map(|declaration| declaration.name.as_str());
        let macros = self.model.macros.iter().rev().map(|directive| directive.name.as_str());
        let candidates = bound.chain(declared).chain(["integer"]).chain(macros);
        Problem::Missing { name: name.to_owned(), message: Message::new(span, text).suggest(name, candidates) }
    }

    pub(super) fn name(&self, name: &str, node: &Node) -> Checked<Operand> {
        if let Some((_, operand)) = self.bound.iter().rfind(|(bound, _)| bound == name) {
            return Ok(operand.clone());
        }
        let object = |ty, kind| Ok(Operand::memory(Ty::of(self.model, ty), build::pointer(kind)));
        match self.meaning(name) {
            Some(Meaning::Local { local, ty }) => object(*ty, Kind::Local(*local)),
            Some(Meaning::Global { symbol, ty }) => object(*ty, Kind::Global(symbol.clone())),
            Some(Meaning::Enumerator { value, ty }) => {
                Ok(Operand::value(Ty::of(self.model, *ty), build::integer(*value)))
            }
            Some(Meaning::Typedef(_) | Meaning::Tag(_)) => {
                Err(Problem::Type(Message::new(self.span(node), format!("expected a value, but `{name}` is a type"))))
            }
            None => built_in_value(name).ok_or_else(|| {
                let is_value = |meaning: &Meaning| !matches!(meaning, Meaning::Typedef(_) | Meaning::Tag(_));
                self.missing(self.span(node), name, format!("`{name}` is not declared here"), is_value)
            }),
        }
    }

    pub(super) fn call(&mut self, callee: &Node, node: &Node) -> Checked<Operand> {
        match &callee.form {
            // What glibc's and musl's `errno` expands to.
            Form::Name(name) if name == "__errno_location" => {
                return Ok(Operand::value(INT.pointer(), build::pointer(Kind::Global("__errno".to_owned()))));
            }
            Form::Name(name) if name.starts_with("__builtin_") => {}
            _ => match self.value(callee)?.ty {
                Ty::Pointer(target) if *target == Ty::Function => {}
                other => return Err(self.mismatch(callee, "a function", &other)),
            },
        }
        Err(Problem::unsupported(self.span(node), format_args!("calling `{}`", self.text(callee))))
    }

    pub(super) fn resolve(&self, name: &TypeName) -> Checked<Ty> {
        let base = match &name.base {
            BaseType::Void => Ty::Void,
            BaseType::Bool => Ty::Flag,
            BaseType::Integer { bytes, signed } => Ty::Int { bytes: *bytes, signed: *signed },
            BaseType::Float(format) => Ty::Float(*format),
            BaseType::Named(word) => self.typedef(word)?,
            BaseType::Tagged { keyword, tag } => self.tagged(keyword, tag)?,
        };
        Ok(name.derivations.iter().fold(base, |ty, derivation| match derivation {
            Derivation::Pointer => ty.pointer(),
            Derivation::Array(length) => Ty::Array(ty.into(), *length),
            Derivation::Function => Ty::Function,
        }))
    }

    fn typedef(&self, word: &Word) -> Checked<Ty> {
        let (name, span) = (&word.text, self.word_span(word));
        match (self.meaning(name), built_in_type(name)) {
            (Some(Meaning::Typedef(id)), _) => Ok(Ty::of(self.model, *id)),
            (_, Some(ty)) => Ok(ty),
            (Some(Meaning::Local { ty, .. } | Meaning::Global { ty, .. }), _)
                if matches!(Ty::of(self.model, *ty), Ty::Function | Ty::Pointer(_)) =>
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
        let found = self.model.visible(self.scope).find_map(|declaration| match declaration.meaning {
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
