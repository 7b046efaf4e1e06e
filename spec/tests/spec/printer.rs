//! Typed trees as one line of text.

use retrocheck_program::source::SourceFunction;
use retrocheck_spec::typed::{Expr, Kind, Scalar};

pub fn print(expr: &Expr, function: &SourceFunction) -> String {
    let name = match &expr.kind {
        Kind::Bool(value) => return value.to_string(),
        Kind::Integer(value) => return value.to_string(),
        Kind::Real(value) => return format!("{value}r"),
        Kind::Null => return "null".to_owned(),
        Kind::Local(local) => return format!("&{}", function.locals[local.0 as usize].name),
        Kind::Global(symbol) => return format!("&::{symbol}"),
        Kind::Variable(variable) => return format!("${}", variable.0),
        Kind::Load { address, text, .. }
            if matches!(address.kind, Kind::Local(_)) && !text.contains(['.', '[', '*']) =>
        {
            return text.clone();
        }
        Kind::Load { scalar, text, .. } => {
            let sign = |signed: &bool| if *signed { "i" } else { "u" };
            let scalar = match scalar {
                Scalar::Integer { bytes, signed } => format!("{}{}", sign(signed), bytes * 8),
                Scalar::BitField { bytes, shift, bits, signed } => format!("{}{bits}@{shift}/{bytes}", sign(signed)),
                Scalar::Float(format) => format!("f{}", format.bits()),
                Scalar::Pointer => "ptr".to_owned(),
            };
            format!("`{text}`:{scalar}")
        }
        Kind::Element { elements, .. } => format!("{elements:?}"),
        Kind::Not(_) => "Not".to_owned(),
        Kind::Logic(connective, ..) => format!("{connective:?}"),
        Kind::Compare(relation, ..) => format!("{relation:?}"),
        Kind::Choose { .. } => "Choose".to_owned(),
        Kind::Negate(_) => "Negate".to_owned(),
        Kind::Arithmetic(operator, ..) => format!("{operator:?}"),
        Kind::Advance { stride, .. } => format!("Advance*{stride}"),
        Kind::Distance { stride, .. } => format!("Distance/{stride}"),
        Kind::Convert(conversion, _) => format!("{conversion:?}"),
        Kind::Let { variable, .. } => format!("Let${}", variable.0),
        Kind::Quantified { quantifier, variable, .. } => format!("{quantifier:?}${}", variable.id.0),
        other => return format!("{other:?}"),
    };
    let operands: Vec<String> = expr.operands().into_iter().map(|operand| print(operand, function)).collect();
    format!("{name}({})", operands.join(", "))
}
