//! What a contract on a function could speak of: its parameters, its result, what they point to, and its globals.

use retrocheck_program::source::{FloatFormat, Meaning, SourceFunction, SourceModel, Type, TypeId};
use retrocheck_spec::{Access, mentions, token_spans};
use rustc_hash::FxHashSet;

use super::atlas::{Atlas, Function};

const MAX_GAUGES: usize = 40;
/// Of one parameter or global, so that a large struct leaves room for the others.
const MAX_OF_ONE: usize = 16;

#[derive(Clone)]
pub struct Panel<'a> {
    pub source: &'a SourceModel,
    pub function: &'a SourceFunction,
    pub gauges: Vec<Gauge<'a>>,
}

#[derive(Clone, PartialEq)]
pub struct Gauge<'a> {
    /// As an annotation writes it.
    pub text: String,
    pub sort: Sort,
    /// Of a scalar, or of an array's elements.
    pub ty: TypeId,
    /// The gauge of the pointer that it lies behind.
    pub behind: Option<usize>,
    /// Whether the caller sees it change.
    pub is_memory: bool,
    /// A variable, or else the result.
    pub(super) root: Option<&'a Meaning>,
    pub(super) accesses: Vec<Access>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sort {
    Truth,
    Integer {
        signed: bool,
    },
    Real,
    Pointer,
    /// Of numbers. What a pointer points to has no length.
    Array {
        length: Option<u64>,
    },
}

impl Gauge<'_> {
    pub fn is_of_result(&self) -> bool {
        self.root.is_none()
    }
}

impl<'a> Atlas<'a> {
    /// One for each function.
    pub fn panels(&self) -> Vec<Panel<'a>> {
        self.functions.iter().map(Panel::of).collect()
    }
}

impl<'a> Panel<'a> {
    fn of(&Function { source, id, .. }: &Function<'a>) -> Self {
        let function = &source.functions[id.0 as usize];
        let mut panel = Self { source, function, gauges: Vec::new() };
        let named = FxHashSet::from_iter(mentions(panel.body()).into_iter().map(|mention| mention.name));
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
            let most = (panel.gauges.len() + MAX_OF_ONE).min(MAX_GAUGES);
            panel.add(Gauge { text, sort: Sort::Pointer, ty, behind: None, is_memory, root, accesses }, most);
        }
        panel
    }

    pub fn body(&self) -> &'a [u8] {
        let (text, body) = (&self.source.files[self.function.file.0 as usize].text, self.function.body);
        text.get(body.start as usize..body.end as usize).unwrap_or_default()
    }

    fn is_indexed(&self, name: &str) -> bool {
        let (body, tokens) = (self.body(), token_spans(self.body()));
        tokens.windows(2).any(|pair| body[pair[0].clone()] == *name.as_bytes() && body[pair[1].start] == b'[')
    }

    /// `char` is text, unless it stands alone.
    fn is_element(&self, ty: TypeId) -> bool {
        match self.source.ty(ty) {
            Type::Integer { name, bytes, .. } => name != "char" && *bytes <= 8,
            other => matches!(other, Type::Float(FloatFormat::Single | FloatFormat::Double)),
        }
    }

    /// Adds the scalars and arrays of an object. A struct is looked into behind a parameter or the result only.
    fn add(&mut self, object: Gauge<'a>, most: usize) {
        if self.gauges.len() >= most {
            return;
        }
        let step =
            |text, access, ty| Gauge { text, ty, accesses: [&object.accesses[..], &[access]].concat(), ..object };
        match *self.source.ty(object.ty) {
            Type::Bool => self.gauges.push(Gauge { sort: Sort::Truth, ..object }),
            Type::Integer { signed, bytes: ..=8, .. } => {
                self.gauges.push(Gauge { sort: Sort::Integer { signed }, ..object })
            }
            Type::Float(FloatFormat::Single | FloatFormat::Double) => {
                self.gauges.push(Gauge { sort: Sort::Real, ..object })
            }
            Type::Array { element, length } if self.is_element(element) => self.gauges.push(Gauge {
                sort: Sort::Array { length },
                ..step(object.text.clone(), Access::Dereference, element)
            }),
            Type::Record(ref record) => {
                let owner = object.text.strip_prefix('*').map_or(format!("{}.", object.text), |it| format!("{it}->"));
                for field in record.fields.iter().filter(|field| !field.name.is_empty()) {
                    self.add(
                        step(format!("{owner}{}", field.name), Access::Member(field.name.clone()), field.ty),
                        most,
                    );
                }
            }
            Type::Pointer(target) => {
                let behind = Some(self.gauges.len());
                self.gauges.push(Gauge { sort: Sort::Pointer, ..object.clone() });
                let target =
                    Gauge { behind, is_memory: true, ..step(format!("*{}", object.text), Access::Dereference, target) };
                if self.is_element(target.ty) {
                    self.gauges.push(Gauge {
                        sort: Sort::Array { length: None },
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
                        self.gauges.push(Gauge { sort: Sort::Pointer, ..target })
                    } else {
                        self.add(target, most)
                    }
                }
            }
            _ => {}
        }
    }
}
