//! Objects: reading them, their members and elements, their addresses and sizes.

use retrocheck_program::source::{Field, SourceModel, Type, TypeId};

use super::types::{SIZE, Ty};
use super::{Checked, Operand, Storage, TypeChecker, Value, build};
use crate::diagnostics::{Message, Problem};
use crate::syntax::{Dialect, Form, Node, TypeName, Word};
use crate::typed::{Expr, Kind, Operator, Scalar, Sort};

impl TypeChecker<'_> {
    /// The value of an operand, as C takes it.
    pub(super) fn load(&mut self, operand: Operand, node: &Node) -> Checked<Value> {
        let Operand { mut ty, storage, state } = operand;
        let (address, scalar) = match (storage, &ty) {
            (Storage::Value(expr), _) => return Ok(Value { ty, expr }),
            (Storage::Text(elements), Ty::Array(element, _)) => {
                let width = self.size(element, node)? as usize;
                let bytes = elements.iter().flat_map(|each| each.to_le_bytes().into_iter().take(width)).collect();
                return Ok(Value { ty: Ty::Pointer(element.clone()), expr: build::pointer(Kind::Text(bytes)) });
            }
            (Storage::Memory { address }, Ty::Array(element, _)) => {
                return Ok(Value { ty: Ty::Pointer(element.clone()), expr: self.pointer_into(state, address)? });
            }
            (Storage::Memory { address }, Ty::Function(_)) => return Ok(Value { ty: ty.pointer(), expr: address }),
            (storage, _) => self.cell(storage, &ty, node)?,
        };
        // C promotes a bit-field by its width, whatever its type.
        if let (Dialect::C, Scalar::BitField { bits: bits @ ..=32, signed, .. }) = (self.dialect, scalar) {
            ty = Ty::Int { bytes: 4, signed: signed || bits < 32 };
        }
        let is_errno = matches!(&address.kind, Kind::Global(symbol) if symbol == "__errno");
        let text = if is_errno { "errno".to_owned() } else { self.text(node) };
        let read =
            |address: Expr| Expr { sort: sort_of(scalar), kind: Kind::Load { address: address.into(), scalar, text } };
        let expr = match state.filter(|state| *state != self.now.state) {
            None => read(address),
            Some(state) if build::is_timeless(&address) => build::at(state, read(address)),
            Some(state) => self.share(address, |_, address| Ok(build::at(state, read(address))))?,
        };
        Ok(Value { ty, expr })
    }

    /// Where and how a number or a pointer lies in memory.
    pub(super) fn cell(&self, storage: Storage, ty: &Ty, node: &Node) -> Checked<(Expr, Scalar)> {
        match (storage, ty) {
            (Storage::BitField { address, shift, bits }, _) if shift + bits <= 128 => {
                let signed = matches!(ty, Ty::Int { signed: true, .. });
                Ok((address, Scalar::BitField { bytes: (shift + bits).div_ceil(8), shift, bits, signed }))
            }
            (Storage::BitField { .. }, _) => Err(Problem::unsupported(self.span(node), "a bit-field this wide")),
            (Storage::Memory { address }, _) => Ok((address, self.scalar(ty, node)?)),
            _ => Err(self.no_address(node)),
        }
    }

    pub(super) fn scalar(&self, ty: &Ty, node: &Node) -> Checked<Scalar> {
        ty.scalar().ok_or_else(|| match ty {
            Ty::Opaque { name, .. } => Problem::unsupported(self.span(node), format_args!("a value of type `{name}`")),
            _ => self.mismatch(node, "a number or a pointer", ty),
        })
    }

    pub(super) fn no_address(&self, node: &Node) -> Problem {
        Problem::Type(Message::new(self.span(node), format!("`{}` has no address", self.text(node))))
    }

    pub(super) fn dereference(&mut self, node: &Node) -> Checked<Operand> {
        let operand = self.operand(node)?;
        self.element(operand, node, build::integer(0))
    }

    pub(super) fn index(&mut self, left: &Node, right: &Node) -> Checked<Operand> {
        let first = self.operand(left)?;
        let second = self.offsets(&first, right)?;
        let mut sides = [(first, left), (second, right)];
        if sides.iter().position(|(operand, _)| matches!(operand.ty, Ty::Pointer(_) | Ty::Array(..))) == Some(1) {
            sides.reverse();
        }
        let [(base, base_node), (index, index_node)] = sides;
        let index = self.load(index, index_node)?;
        let index = self.integer(index, index_node)?;
        self.element(base, base_node, index)
    }

    pub(super) fn element(&mut self, base: Operand, node: &Node, index: Expr) -> Checked<Operand> {
        if let (Ty::Array(element, _), Storage::Text(elements)) = (&base.ty, &base.storage) {
            let kind = Kind::Element { elements: elements.clone(), index: index.into() };
            return Ok(Operand::value(Ty::clone(element), Expr { sort: Sort::Integer, kind }));
        }
        let (Ty::Pointer(target) | Ty::Array(target, _)) = base.ty.clone() else {
            return match base.ty {
                Ty::Function(_) => Ok(base),
                Ty::Opaque { name, .. } => {
                    Err(Problem::unsupported(self.span(node), format_args!("indexing a `{name}`")))
                }
                other => Err(self.mismatch(node, "a pointer or an array", &other)),
            };
        };
        let stride = if build::is_zero(&index) { 0 } else { self.size(&target, node)? };
        let state = base.state.filter(|_| matches!(base.ty, Ty::Array(..)));
        let address = build::advance(self.load(base.without_array_state(), node)?.expr, index, stride);
        Ok(Operand { state, ..Operand::memory(Ty::clone(&target), address) })
    }

    pub(super) fn address_of(&mut self, node: &Node) -> Checked<Operand> {
        let Operand { ty, storage, state } = self.operand(node)?;
        match storage {
            Storage::Memory { address: address @ Expr { kind: Kind::Local(_), .. } }
                if state.is_some() && state == self.view.parameter_state =>
            {
                Ok(Operand::value(ty.pointer(), self.on_entry(address)))
            }
            Storage::Memory { address } => Ok(Operand::value(ty.pointer(), self.pointer_into(state, address)?)),
            Storage::Text(_) | Storage::Value(Expr { kind: Kind::Element { .. }, .. }) => {
                Err(Problem::unsupported(self.span(node), "the address of a string literal"))
            }
            Storage::BitField { .. } => Err(Problem::unsupported(self.span(node), "the address of a bit-field")),
            Storage::Value(_) => Err(self.no_address(node)),
        }
    }

    pub(super) fn member(&mut self, node: &Node, member: &Word, through_pointer: bool) -> Checked<Operand> {
        let operand = self.operand(node)?;
        let is_pointer = matches!(operand.ty, Ty::Pointer(_) | Ty::Array(..));
        if is_pointer != through_pointer {
            let expected = if through_pointer { "a pointer to a struct or union" } else { "a struct or union" };
            let message = self.mismatch(node, expected, &operand.ty).message().clone();
            return Err(Problem::Type(match operand.ty {
                Ty::Record(_) => message.help("did you mean `.`?"),
                Ty::Pointer(target) if matches!(*target, Ty::Record(_)) => message.help("did you mean `->`?"),
                _ => message,
            }));
        }
        let record = if through_pointer { self.element(operand, node, build::integer(0))? } else { operand };
        let (Ty::Record(id), Storage::Memory { address }) = (&record.ty, record.storage) else {
            let text = format!("{} has no members", record.ty.describe(self.model));
            return Err(Problem::Type(Message::new(self.word_span(member), text)));
        };
        Ok(Operand { state: record.state, ..self.part(address, &self.field(*id, member)?) })
    }

    /// A member of the record at `address`.
    pub(super) fn part(&self, address: Expr, field: &Field) -> Operand {
        let address = build::advance(address, build::integer(field.bit_offset / 8), 1);
        let storage = match field.bits {
            Some(bits) => Storage::BitField { address, shift: (field.bit_offset % 8) as u32, bits },
            None => Storage::Memory { address },
        };
        Operand { ty: Ty::of(self.model, field.ty), storage, state: None }
    }

    fn field(&self, record: TypeId, member: &Word) -> Checked<Field> {
        let fields = fields(self.model, record);
        fields.iter().find(|field| field.name == member.text).cloned().ok_or_else(|| {
            let (ty, name) = (Ty::Record(record), &member.text);
            let text = match ty.size(self.model) {
                Some(_) => format!("{} has no member `{name}`", ty.describe(self.model)),
                None => format!("the members of {} are not declared here", ty.describe(self.model)),
            };
            let message = Message::new(self.word_span(member), text);
            let message = message.suggest(name, fields.iter().map(|field| field.name.as_str()));
            Problem::Missing { name: name.clone(), message }
        })
    }

    pub(super) fn size(&self, ty: &Ty, node: &Node) -> Checked<u64> {
        ty.size(self.model).ok_or_else(|| match ty {
            Ty::Array(..) => {
                Problem::unsupported(self.span(node), "the size of an array of variable or unstated length")
            }
            Ty::Opaque { name, .. } => Problem::unsupported(self.span(node), format_args!("the size of a `{name}`")),
            Ty::Record(_) => {
                let text = format!("the size of {} is not known here", ty.describe(self.model));
                Problem::Type(Message::new(self.span(node), text))
            }
            _ => Problem::unsupported(self.span(node), "the size of a mathematical value"),
        })
    }

    pub(super) fn size_of(&self, ty: &Ty, node: &Node) -> Checked<Operand> {
        Ok(Operand::value(SIZE, build::integer(self.size(ty, node)?)))
    }

    pub(super) fn offset_of(&mut self, record: &TypeName, designator: &Node) -> Checked<Operand> {
        let (_, offset) = self.designated(&self.resolve(record)?, designator)?;
        Ok(Operand::value(SIZE, offset))
    }

    /// The type and the offset of what `designator` picks out of a `whole`.
    fn designated(&mut self, whole: &Ty, designator: &Node) -> Checked<(Ty, Expr)> {
        let invalid = Problem::Type(Message::new(self.span(designator), "`offsetof` cannot take this member"));
        let (ty, outer, inner) = match &designator.form {
            Form::Null => return Ok((whole.clone(), build::integer(0))),
            Form::Member { record, member, through_pointer: false } => {
                let (Ty::Record(id), outer) = self.designated(whole, record)? else { return Err(invalid) };
                let field = Some(self.field(id, member)?).filter(|field| field.bits.is_none()).ok_or(invalid)?;
                (Ty::of(self.model, field.ty), outer, build::integer(field.bit_offset / 8))
            }
            Form::Index(array, index) => {
                let (Ty::Array(element, _), outer) = self.designated(whole, array)? else { return Err(invalid) };
                let (value, stride) = (self.value(index)?, build::integer(self.size(&element, array)?));
                (Ty::clone(&element), outer, build::arithmetic(Operator::Multiply, self.integer(value, index)?, stride))
            }
            _ => return Err(invalid),
        };
        Ok((ty, build::arithmetic(Operator::Add, outer, inner)))
    }
}

fn sort_of(scalar: Scalar) -> Sort {
    match scalar {
        Scalar::Integer { .. } | Scalar::BitField { .. } => Sort::Integer,
        Scalar::Float(_) => Sort::Real,
        Scalar::Pointer => Sort::Pointer,
    }
}

/// A record's named members, with those of its anonymous members, by their offsets from its start.
pub fn fields(model: &SourceModel, record: TypeId) -> Vec<Field> {
    let Type::Record(record) = model.ty(record) else { return Vec::new() };
    let mut named = Vec::new();
    for field in &record.fields {
        if field.name.is_empty() {
            let inner = fields(model, field.ty).into_iter();
            named.extend(inner.map(|inner| Field { bit_offset: field.bit_offset + inner.bit_offset, ..inner }));
        } else {
            named.push(field.clone());
        }
    }
    named
}
