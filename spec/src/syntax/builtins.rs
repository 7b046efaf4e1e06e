//! The words that open with a backslash.

use std::ops::RangeInclusive;

use super::parser::{Parsed, Parser};
use super::{Form, Word};
use crate::diagnostics::{Message, Problem};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    Result,
    Valid,
    ValidRead,
    Initialized,
    Separated,
    Freeable,
    BaseAddress,
    Offset,
    BlockLength,
    Subset,
    Sum,
    Product,
    Count,
    Minimum,
    Maximum,
    Absolute,
    Floor,
    Ceiling,
    IsFinite,
    IsInfinite,
    IsNan,
    IsPlusInfinity,
    IsMinusInfinity,
    PlusInfinity,
    MinusInfinity,
}

/// Each built-in function, with how many arguments it takes.
const BUILTINS: &[(&str, Builtin, RangeInclusive<usize>)] = &[
    ("\\result", Builtin::Result, 0..=0),
    ("\\valid", Builtin::Valid, 1..=1),
    ("\\valid_read", Builtin::ValidRead, 1..=1),
    ("\\initialized", Builtin::Initialized, 1..=1),
    ("\\separated", Builtin::Separated, 2..=usize::MAX),
    ("\\freeable", Builtin::Freeable, 1..=1),
    ("\\base_addr", Builtin::BaseAddress, 1..=1),
    ("\\offset", Builtin::Offset, 1..=1),
    ("\\block_length", Builtin::BlockLength, 1..=1),
    ("\\subset", Builtin::Subset, 2..=2),
    ("\\sum", Builtin::Sum, 3..=3),
    ("\\product", Builtin::Product, 3..=3),
    ("\\numof", Builtin::Count, 3..=3),
    ("\\min", Builtin::Minimum, 1..=3),
    ("\\max", Builtin::Maximum, 1..=3),
    ("\\abs", Builtin::Absolute, 1..=1),
    ("\\floor", Builtin::Floor, 1..=1),
    ("\\ceil", Builtin::Ceiling, 1..=1),
    ("\\is_finite", Builtin::IsFinite, 1..=1),
    ("\\is_infinite", Builtin::IsInfinite, 1..=1),
    ("\\is_NaN", Builtin::IsNan, 1..=1),
    ("\\is_plus_infinity", Builtin::IsPlusInfinity, 1..=1),
    ("\\is_minus_infinity", Builtin::IsMinusInfinity, 1..=1),
    ("\\plus_infinity", Builtin::PlusInfinity, 0..=0),
    ("\\minus_infinity", Builtin::MinusInfinity, 0..=0),
];

/// The backslash words that have a syntax of their own.
const FORMS: &str =
    "\\true \\false \\null \\let \\forall \\exists \\lambda \\old \\at \\inside \\nothing \\empty \\union \\in";

/// ACSL's other backslash words, which are not supported.
const UNCHECKED: &str = "\\exit_status \\from \\with \\valid_function \\valid_index \\valid_range \\object_pointer \
    \\dangling \\allocable \\allocation \\fresh \\aligned \\automatic \\dynamic \\static \\register \\unallocated \\sqrt \
    \\pow \\exp \\log \\log10 \\truncate \\sin \\cos \\tan \\asin \\acos \\atan \\atan2 \\sinh \\cosh \\tanh \\hypot \\fmod \
    \\pi \\e \\sign \\NaN \\round_float \\round_double \\round_error \\total_error \\relative_error \\exact \\model \
    \\eq_float \\ne_float \\lt_float \\le_float \\gt_float \\ge_float \\eq_double \\ne_double \\lt_double \\le_double \
    \\gt_double \\ge_double \\inter \\Nil \\Cons \\nth \\length \\concat \\repeat \\list \\match \\typeof \\type \\ghost \
    \\pointer_comparable \\no_overflow_single \\no_overflow_double \\Up \\Down \\ToZero \\NearestAway \\NearestEven \
    \\Positive \\Negative";

impl Parser<'_> {
    pub(super) fn builtin(&mut self) -> Parsed<Form> {
        let (start, token) = (self.at, self.peek());
        let name = token.text.as_str();
        if self.at_end() {
            return Err(self.unexpected("an expression"));
        }
        self.at += 1;
        Ok(match name {
            "\\true" | "\\false" => Form::Bool(name == "\\true"),
            "\\null" => Form::Null,
            "\\nothing" | "\\empty" => Form::Union(Vec::new()),
            "\\union" => Form::Union(self.expect("(").and_then(|()| self.list(")", Self::expression))?),
            "\\inside" => Form::Inside(self.in_brackets(|parser| parser.word("a function's name"))?),
            "\\old" => Form::At(self.in_brackets(Self::expression)?.into(), Word { text: "Old".into(), token: start }),
            "\\at" => self.in_brackets(|parser| {
                let operand = parser.expression()?;
                parser.expect(",")?;
                Ok(Form::At(operand.into(), parser.word("a label")?))
            })?,
            _ => match BUILTINS.iter().find(|(spelling, ..)| *spelling == name) {
                Some((_, builtin, counts)) => self.applied(*builtin, counts)?,
                None if UNCHECKED.split(' ').any(|unchecked| unchecked == name) => {
                    return Err(Problem::unsupported(token.span.clone(), format_args!("`{name}`")));
                }
                None => {
                    let known = BUILTINS.iter().map(|(spelling, ..)| *spelling).chain(FORMS.split(' '));
                    let message = match name {
                        "\\in" => Message::new(token.span.clone(), "expected an expression, found `\\in`"),
                        _ => Message::new(token.span.clone(), format!("ACSL has no `{name}`"))
                            .suggest(name, known.chain(UNCHECKED.split(' '))),
                    };
                    return Err(Problem::Syntax(message));
                }
            },
        })
    }

    pub(super) fn in_brackets<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect("(")?;
        let parsed = parse(self)?;
        self.expect(")")?;
        Ok(parsed)
    }

    fn applied(&mut self, builtin: Builtin, counts: &RangeInclusive<usize>) -> Parsed<Form> {
        if *counts.end() == 0 {
            return Ok(Form::Builtin { builtin, label: None, arguments: Vec::new() });
        }
        let name = &self.tokens[self.at - 1];
        let mut labels = self.labels()?;
        self.expect("(")?;
        let arguments = self.list(")", Self::expression)?;
        let text = match (counts.start(), counts.end()) {
            _ if labels.len() > 1 => "one label at most".to_owned(),
            _ if counts.contains(&arguments.len()) => {
                return Ok(Form::Builtin { builtin, label: labels.pop(), arguments });
            }
            (1, 1) => "1 argument".to_owned(),
            (_, &usize::MAX) => "2 arguments or more".to_owned(),
            (least, most) if least == most => format!("{least} arguments"),
            (least, most) => format!("{least} to {most} arguments"),
        };
        Err(Problem::Syntax(Message::new(name.span.clone(), format!("`{}` takes {text}", name.text))))
    }
}
