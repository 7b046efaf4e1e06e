//! The variables that a function's contract could speak of: its parameters, its result, what they point to, and the
//! globals that it names. "Program point" and "variable" are Daikon's words, and a variable may be `p->count`.

use retrocheck_explain::{MappedFunction, SourceMap};
use retrocheck_program::source::{FloatFormat, Meaning, SourceFunction, SourceModel, Type, TypeId};
use retrocheck_spec::{Access, mentions, token_spans};
use rustc_hash::FxHashSet;

const MAX_VARIABLES: usize = 40;
/// The most that come from one parameter or global, so that a large struct leaves room for the others.
const MAX_VARIABLES_PER_ROOT: usize = 16;

/// A function, with the variables that are read at its entry and its return.
#[derive(Clone)]
pub struct ProgramPoint<'a> {
    pub source: &'a SourceModel,
    pub function: &'a SourceFunction,
    pub variables: Vec<VariableInfo<'a>>,
}

#[derive(Clone, PartialEq)]
pub struct VariableInfo<'a> {
    /// The expression, as an annotation writes it.
    pub text: String,
    pub sort: VariableSort,
    /// The type of a scalar, or of an array's elements.
    pub ty: TypeId,
    /// The index of the pointer variable through which it is reached.
    pub behind: Option<usize>,
    /// Whether the caller would see a change to it, as with a global or what a pointer leads to.
    pub is_memory: bool,
    /// The parameter or global that the expression starts from. `None` for the result.
    pub(super) root: Option<&'a Meaning>,
    /// The way from the root to the value.
    pub(super) accesses: Vec<Access>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum VariableSort {
    Truth,
    Integer {
        signed: bool,
    },
    Real,
    Pointer,
    /// An array of numbers. One that is reached through a pointer has no declared length.
    Array {
        length: Option<u64>,
    },
}

impl VariableInfo<'_> {
    pub fn is_of_result(&self) -> bool {
        self.root.is_none()
    }
}

impl<'a> ProgramPoint<'a> {
    /// One for each of the map's functions, in its order.
    pub(super) fn all(map: &SourceMap<'a>) -> Vec<Self> {
        map.functions.iter().map(Self::of).collect()
    }

    fn of(&MappedFunction { source, id, .. }: &MappedFunction<'a>) -> Self {
        let function = &source.functions[id.0 as usize];
        let mut point = Self { source, function, variables: Vec::new() };
        let named = FxHashSet::from_iter(mentions(point.body()).into_iter().map(|mention| mention.name));
        let mut seen = FxHashSet::default();
        let visible = source.visible(function.scope).filter(|it| !matches!(it.meaning, Meaning::Tag(_)));
        let variables = visible.filter(|it| seen.insert(&it.name)).filter_map(|it| match it.meaning {
            Meaning::Local { ty, .. } if !it.name.is_empty() => Some((false, it.name.as_str(), Some(&it.meaning), ty)),
            Meaning::Global { ty, .. } if named.contains(&it.name) => Some((true, &it.name, Some(&it.meaning), ty)),
            _ => None,
        });
        let mut roots = Vec::from_iter(variables);
        if let &Type::Function { result, .. } = source.ty(function.ty) {
            roots.insert(0, (false, "\\result", None, result));
        }
        roots.reverse();
        roots.sort_by_key(|&(is_global, ..)| is_global);
        for (is_memory, name, root, ty) in roots {
            let (text, accesses) = (name.to_owned(), Vec::new());
            let limit = (point.variables.len() + MAX_VARIABLES_PER_ROOT).min(MAX_VARIABLES);
            point.add(
                VariableInfo { text, sort: VariableSort::Pointer, ty, behind: None, is_memory, root, accesses },
                limit,
            );
        }
        point
    }

    pub fn body(&self) -> &'a [u8] {
        let (text, body) = (&self.source.files[self.function.file.0 as usize].text, self.function.body);
        text.get(body.start as usize..body.end as usize).unwrap_or_default()
    }

    /// Whether the function's body has that name followed by `[`.
    fn is_indexed(&self, name: &str) -> bool {
        let (body, tokens) = (self.body(), token_spans(self.body()));
        tokens.windows(2).any(|pair| body[pair[0].clone()] == *name.as_bytes() && body[pair[1].start] == b'[')
    }

    /// Whether an array of this type counts as an array of numbers. One of plain `char` is text, and does not.
    fn is_element(&self, ty: TypeId) -> bool {
        match self.source.ty(ty) {
            Type::Integer { name, bytes, .. } => name != "char" && *bytes <= 8,
            other => matches!(other, Type::Float(FloatFormat::Single | FloatFormat::Double)),
        }
    }

    /// Adds the scalars and arrays in an object, until there are `limit` variables. Of pointers to structs, only a
    /// parameter or the result is followed.
    fn add(&mut self, object: VariableInfo<'a>, limit: usize) {
        if self.variables.len() >= limit {
            return;
        }
        let step = |text, access, ty| VariableInfo {
            text,
            ty,
            accesses: [&object.accesses[..], &[access]].concat(),
            ..object
        };
        match *self.source.ty(object.ty) {
            Type::Bool => self.variables.push(VariableInfo { sort: VariableSort::Truth, ..object }),
            Type::Integer { signed, bytes: ..=8, .. } => {
                self.variables.push(VariableInfo { sort: VariableSort::Integer { signed }, ..object })
            }
            Type::Float(FloatFormat::Single | FloatFormat::Double) => {
                self.variables.push(VariableInfo { sort: VariableSort::Real, ..object })
            }
            Type::Array { element, length } if self.is_element(element) => self.variables.push(VariableInfo {
                sort: VariableSort::Array { length },
                ..step(object.text.clone(), Access::Dereference, element)
            }),
            Type::Record(ref record) => {
                let owner = object.text.strip_prefix('*').map_or(format!("{}.", object.text), |it| format!("{it}->"));
                for field in record.fields.iter().filter(|field| !field.name.is_empty()) {
                    self.add(
                        step(format!("{owner}{}", field.name), Access::Member(field.name.clone()), field.ty),
                        limit,
                    );
                }
            }
            Type::Pointer(target) => {
                let behind = Some(self.variables.len());
                self.variables.push(VariableInfo { sort: VariableSort::Pointer, ..object.clone() });
                let target = VariableInfo {
                    behind,
                    is_memory: true,
                    ..step(format!("*{}", object.text), Access::Dereference, target)
                };
                if self.is_element(target.ty) {
                    self.variables.push(VariableInfo {
                        sort: VariableSort::Array { length: None },
                        text: object.text.clone(),
                        ..target.clone()
                    });
                }
                let is_one = match self.source.ty(target.ty) {
                    Type::Integer { bytes: 1, .. } | Type::Array { .. } => false,
                    Type::Record(_) => !self.is_indexed(&object.text),
                    _ => true,
                };
                if is_one && object.accesses.is_empty() && !object.is_memory {
                    let is_pointer = matches!(self.source.ty(target.ty), Type::Pointer(_));
                    if is_pointer {
                        self.variables.push(VariableInfo { sort: VariableSort::Pointer, ..target })
                    } else {
                        self.add(target, limit)
                    }
                }
            }
            _ => {}
        }
    }
}
