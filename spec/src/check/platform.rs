//! What a unit's flags made of C's types and literals, as its predefined macros show.

use retrocheck_program::source::{FloatFormat, SourceModel};

use super::types::{INT, Ty};
use super::{Checked, Operand, Storage, TypeChecker, build};
use crate::diagnostics::{Message, Problem};
use crate::syntax::literals::{Encoding, Literal};
use crate::syntax::{Dialect, Node};
use crate::typed::{Conversion, Expr, Kind, Sort};

/// The `__STDC_VERSION__` of C17, after which `u8` strings are unsigned and `true` is a `bool`.
const C17: u32 = 201_710;

#[derive(Clone, Copy)]
pub struct Platform {
    is_char_signed: bool,
    wchar_bytes: u32,
    is_wchar_signed: bool,
    pub long_double: FloatFormat,
    pub is_c23: bool,
    /// Whether C's `assert` may have left its condition out, as it does under `NDEBUG`.
    pub may_lack_asserts: bool,
}

impl Platform {
    pub fn of(model: &SourceModel) -> Self {
        let definitions = |name: &'static str| {
            model.macros.iter().filter(move |it| it.name == name).filter_map(|it| it.definition.as_deref())
        };
        // The compiler's own definition comes first.
        let number = |name| definitions(name).next()?.trim().trim_end_matches('L').parse::<u32>().ok();
        Self {
            is_char_signed: number("__CHAR_UNSIGNED__").is_none(),
            wchar_bytes: number("__SIZEOF_WCHAR_T__").filter(|bytes| [1, 2].contains(bytes)).unwrap_or(4),
            is_wchar_signed: number("__WCHAR_UNSIGNED__").is_none(),
            long_double: match number("__LDBL_MANT_DIG__") {
                Some(53) => FloatFormat::Double,
                Some(113) => FloatFormat::Quad,
                _ => FloatFormat::Extended,
            },
            is_c23: number("__STDC_VERSION__").is_some_and(|version| version > C17),
            may_lack_asserts: definitions("assert").any(|definition| !definition.contains("__assert")),
        }
    }

    pub fn char(self) -> Ty {
        Ty::Int { bytes: 1, signed: self.is_char_signed }
    }

    pub fn wchar(self) -> Ty {
        Ty::Int { bytes: self.wchar_bytes, signed: self.is_wchar_signed }
    }

    /// The size and the sign of each element of a literal.
    fn element(self, encoding: Encoding) -> (u32, bool) {
        match encoding {
            Encoding::Utf8 if self.is_c23 => (1, false),
            Encoding::Plain | Encoding::Utf8 => (1, self.is_char_signed),
            Encoding::Utf16 => (2, false),
            Encoding::Utf32 => (4, false),
            Encoding::Wide => (self.wchar_bytes, self.is_wchar_signed),
        }
    }
}

impl TypeChecker<'_> {
    pub(super) fn literal(&self, literal: &Literal, node: &Node) -> Checked<Operand> {
        let mistake = |text| Problem::Type(Message::new(self.span(node), text));
        Ok(match literal {
            Literal::Integer { value, bytes, signed } => {
                Operand::value(Ty::Int { bytes: *bytes, signed: *signed }, build::integer(value.clone()))
            }
            Literal::Real { value, format } => {
                let exact = Expr { sort: Sort::Real, kind: Kind::Real(value.clone()) };
                let format = match format {
                    Some(FloatFormat::Extended) => self.platform.long_double,
                    Some(format) => *format,
                    None if self.dialect == Dialect::C => FloatFormat::Double,
                    None => return Ok(Operand::value(Ty::Real, exact)),
                };
                Operand::value(Ty::Float(format), build::convert(Conversion::Round(format), exact))
            }
            Literal::Character(quoted) => {
                let (bytes, signed) = self.platform.element(quoted.encoding);
                let [value] = quoted.elements(bytes, signed).map_err(mistake)?[..] else {
                    return Err(mistake(format!("{} is not one character", self.text(node))));
                };
                let ty = if quoted.encoding == Encoding::Plain { INT } else { Ty::Int { bytes, signed } };
                Operand::value(ty, build::integer(value))
            }
            Literal::String(quoted) => {
                let (bytes, signed) = self.platform.element(quoted.encoding);
                let elements = [quoted.elements(bytes, signed).map_err(mistake)?, vec![0]].concat();
                let ty = Ty::Array(Ty::Int { bytes, signed }.into(), Some(elements.len() as u64));
                Operand { ty, storage: Storage::Text(elements), state: None }
            }
        })
    }
}
