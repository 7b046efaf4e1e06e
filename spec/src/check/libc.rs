//! The predicates and logic functions that Frama-C's libc headers supply, such as `valid_string` and `strlen`.

use retrocheck_program::source::Meaning;

use super::states::in_state;
use super::types::Ty;
use super::{Checked, Operand, TypeChecker, Value, build, conversions};
use crate::c;
use crate::diagnostics::Problem;
use crate::syntax::{Dialect, Node, Word};
use crate::typed::{Connective, Expr, Extent, Kind, Operator, PointerFact, Relation, Requirement, Sort, StateLabel};

#[derive(Clone, Copy)]
pub struct Function {
    operation: Operation,
    /// A letter for each: `s` points to `char`, `w` to `wchar_t`, `c` is a character or number, and `n` a count.
    parameters: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    /// Up to and with the final 0. With a count, so many initialised elements will do instead.
    ValidString(Requirement),
    ValidStringOrNull,
    ValidOrEmpty(Requirement),
    EmptyBlock,
    Length,
    CompareText,
    CompareBytes,
    /// In a string or, with a count, in so many elements.
    Find,
    /// How far such a search goes.
    FindOffset,
    AllEqual,
    OfNumbers(Arithmetic),
    /// It is about something that no run records.
    Unchecked,
}

#[derive(Clone, Copy, PartialEq)]
enum Arithmetic {
    Minimum,
    Maximum,
    BitTest,
}

impl Arithmetic {
    fn of(self, left: Expr, right: Expr) -> Value {
        let is_less = build::compare(Relation::Less, left.clone(), right.clone());
        match self {
            Self::Minimum => Value { ty: Ty::Integer, expr: build::choose(is_less, left, right) },
            Self::Maximum => Value { ty: Ty::Integer, expr: build::choose(is_less, right, left) },
            Self::BitTest => {
                let bit = build::arithmetic(Operator::ShiftLeft, build::integer(1), right);
                Value { ty: Ty::Boolean, expr: build::truth(build::arithmetic(Operator::BitAnd, left, bit)) }
            }
        }
    }
}

const FUNCTIONS: &[(&str, &str, Operation)] = &[
    ("valid_string", "s", Operation::ValidString(Requirement::Writable)),
    ("valid_wstring", "w", Operation::ValidString(Requirement::Writable)),
    ("valid_read_string", "s", Operation::ValidString(Requirement::Readable)),
    ("valid_read_wstring", "w", Operation::ValidString(Requirement::Readable)),
    ("valid_read_nstring", "sn", Operation::ValidString(Requirement::Readable)),
    ("valid_read_nwstring", "wn", Operation::ValidString(Requirement::Readable)),
    ("valid_string_or_null", "s", Operation::ValidStringOrNull),
    ("valid_wstring_or_null", "w", Operation::ValidStringOrNull),
    ("valid_or_empty", "sn", Operation::ValidOrEmpty(Requirement::Writable)),
    ("valid_read_or_empty", "sn", Operation::ValidOrEmpty(Requirement::Readable)),
    ("empty_block", "s", Operation::EmptyBlock),
    ("strlen", "s", Operation::Length),
    ("strnlen", "sn", Operation::Length),
    ("wcslen", "w", Operation::Length),
    ("strcmp", "ss", Operation::CompareText),
    ("strncmp", "ssn", Operation::CompareText),
    ("wcscmp", "ww", Operation::CompareText),
    ("wcsncmp", "wwn", Operation::CompareText),
    ("memcmp", "ssn", Operation::CompareBytes),
    ("strchr", "sc", Operation::Find),
    ("wcschr", "wc", Operation::Find),
    ("memchr", "scn", Operation::Find),
    ("wmemchr", "wcn", Operation::Find),
    ("memchr_off", "scn", Operation::FindOffset),
    ("wmemchr_off", "wcn", Operation::FindOffset),
    ("memset", "scn", Operation::AllEqual),
    ("minimum", "cn", Operation::OfNumbers(Arithmetic::Minimum)),
    ("maximum", "cn", Operation::OfNumbers(Arithmetic::Maximum)),
    ("bit_test", "cn", Operation::OfNumbers(Arithmetic::BitTest)),
    ("format_length", "s", Operation::Unchecked),
    ("wformat_length", "w", Operation::Unchecked),
    ("is_open_pipe", "s", Operation::Unchecked),
    ("non_escaping", "sn", Operation::Unchecked),
    ("is_allocable", "n", Operation::Unchecked),
    ("valid_clock_id", "n", Operation::Unchecked),
    ("abs_clock_in_range", "ns", Operation::Unchecked),
];

/// C's functions of these names mean the same as Frama-C's, and a report can show the value of a call.
const SAME_IN_C: [&str; 3] = ["strlen", "strcmp", "strchr"];

/// Whether Frama-C's libc defines the name. A word such as `maximum` is left out, as more likely a misspelt variable.
pub fn is_defined(name: &str) -> bool {
    FUNCTIONS.iter().any(|(each, _, operation)| *each == name && !matches!(operation, Operation::OfNumbers(_)))
}

/// The elements that a pointer leads to, in one state.
struct Array {
    start: Expr,
    element: Ty,
    bytes: u64,
    /// The state that the expression around it is read in, and its own.
    states: (StateLabel, StateLabel),
    text: String,
}

impl Array {
    fn in_its_state(&self, expr: Expr) -> Expr {
        in_state(self.states.0, self.states.1)(expr)
    }

    fn address(&self, index: &Expr) -> Expr {
        build::advance(self.start.clone(), index.clone(), self.bytes)
    }

    fn get(&self, index: &Expr) -> Expr {
        let scalar = self.element.scalar().expect("a character is a scalar");
        let kind = Kind::Load { address: self.address(index).into(), scalar, text: format!("{}[..]", self.text) };
        self.in_its_state(Expr { sort: Sort::Integer, kind })
    }

    fn ends_at(&self, index: &Expr) -> Expr {
        build::compare(Relation::Equal, self.get(index), build::integer(0))
    }

    /// Whether the first `count` elements meet the requirement.
    fn meets(&self, requirement: Requirement, count: Expr) -> Expr {
        let bytes = build::arithmetic(Operator::Multiply, count, build::integer(self.bytes));
        let extent = Extent { start: self.start.clone().into(), bytes: bytes.into() };
        self.in_its_state(Expr { sort: Sort::Bool, kind: Kind::Meets(requirement, extent) })
    }

    fn is_empty_block(&self) -> Expr {
        let is_zero = |fact| {
            let value = Expr { sort: Sort::Integer, kind: Kind::Pointer(fact, self.start.clone().into()) };
            build::compare(Relation::Equal, self.in_its_state(value), build::integer(0))
        };
        build::succeeds(build::logic(Connective::And, is_zero(PointerFact::BlockLength), is_zero(PointerFact::Offset)))
    }
}

/// The arguments of one application. Each is bound to a variable, so that it may be used many times.
#[derive(Default)]
struct Arguments {
    arrays: Vec<Array>,
    character: Option<Expr>,
    count: Option<Expr>,
}

impl Arguments {
    /// Whether an index is past the count, if there is one.
    fn is_past(&self, index: &Expr) -> Option<Expr> {
        self.count.clone().map(|count| build::compare(Relation::GreaterOrEqual, index.clone(), count))
    }
}

fn any(tests: impl IntoIterator<Item = Option<Expr>>) -> Expr {
    build::join(Connective::Or, tests.into_iter().flatten().collect())
}

impl TypeChecker<'_> {
    /// The function of that name, unless the user means one of their own, or C's will do.
    pub(super) fn logic_of_libc(&self, name: &str, labels: &[Word], callee: &Node) -> Option<Function> {
        let &(_, parameters, operation) = FUNCTIONS.iter().find(|(each, ..)| *each == name)?;
        let today = &self.unit.spec.today;
        if self.dialect == Dialect::C || today.is_logic_name(name) || self.view.parameter(name).is_some() {
            return None;
        }
        let is_programs = || {
            let found = (self.unit.functions)(&self.tokens[callee.tokens.start], self.fragment.file);
            today.definers.contains_key(&c::hash(name)) || found.is_ok_and(|functions| !functions.is_empty())
        };
        let is_in_c_library = !name.contains('_') && !matches!(operation, Operation::OfNumbers(_));
        let is_hidden = match self.meaning(name) {
            _ if !labels.is_empty() => false,
            Some(Meaning::Global { .. }) if is_in_c_library => SAME_IN_C.contains(&name) || is_programs(),
            Some(_) => true,
            None => is_programs(),
        };
        (!is_hidden).then_some(Function { operation, parameters })
    }

    pub(super) fn apply_of_libc(
        &mut self,
        Function { operation, parameters }: Function,
        name: &str,
        labels: &[Word],
        nodes: &[Node],
        node: &Node,
    ) -> Checked<Operand> {
        let wanted_labels = if operation == Operation::CompareBytes { 2 } else { 1 };
        if operation == Operation::Unchecked {
            return Err(Problem::unsupported(self.span(node), format_args!("`{name}`")));
        } else if nodes.len() != parameters.len() {
            return Err(self.miscounted(name, parameters.len(), "argument", nodes.len(), node));
        } else if labels.len() > wanted_labels {
            return Err(self.miscounted(name, wanted_labels, "label", labels.len(), node));
        }
        let (mut arguments, mut values) = (Arguments::default(), Vec::new());
        for (letter, node) in parameters.chars().zip(nodes) {
            let (value, id) = (self.value(node)?, self.new_variable());
            let value = match letter {
                's' | 'w' => {
                    let label = labels.get(arguments.arrays.len()).or(labels.first());
                    let state = label.map_or(Ok(self.now), |label| self.moment(label))?.state;
                    let (element, start) = self.characters(operation, letter == 'w', value, node)?;
                    let (bytes, text, states) = (self.size(&element, node)?, self.text(node), (self.now.state, state));
                    let array = Array { start: build::variable(id, Sort::Pointer), element, bytes, states, text };
                    arguments.arrays.push(array);
                    start
                }
                _ => {
                    let slot = if letter == 'c' { &mut arguments.character } else { &mut arguments.count };
                    *slot = Some(build::variable(id, Sort::Integer));
                    self.integer(value, node)?
                }
            };
            values.push((id, value));
        }
        let Value { ty, expr } = self.operate(operation, &arguments, self.meaning(name).is_some());
        Ok(Operand::value(ty, values.into_iter().rfold(expr, |body, (id, value)| build::let_in(id, value, body))))
    }

    /// The type that the characters behind a pointer are read as, and the pointer.
    fn characters(&self, operation: Operation, is_wide: bool, value: Value, node: &Node) -> Checked<(Ty, Expr)> {
        let element = match operation {
            _ if is_wide => self.platform.wchar(),
            // As C orders them.
            Operation::CompareText | Operation::CompareBytes => Ty::Int { bytes: 1, signed: false },
            _ => self.platform.char(),
        };
        Ok((element, self.address(value, node)?.1))
    }

    /// Where C declares the function too, a search gives C's pointer, which is true where Frama-C's boolean is.
    fn operate(&mut self, operation: Operation, arguments: &Arguments, is_declared: bool) -> Value {
        let count = || arguments.count.clone().unwrap_or(build::integer(0));
        let character = || arguments.character.clone().unwrap_or(build::integer(0));
        if let Operation::OfNumbers(arithmetic) = operation {
            return arithmetic.of(character(), count());
        }
        let array = &arguments.arrays[0];
        let is_wanted = |index: &Expr| {
            build::compare(Relation::Equal, array.get(index), conversions::fit(character(), &array.element))
        };
        let expr = match operation {
            Operation::ValidString(requirement) => {
                let is_filled = arguments.count.clone().map(|count| array.meets(Requirement::Initialised, count));
                any([is_filled, Some(self.valid_string(array, requirement))])
            }
            Operation::ValidStringOrNull => {
                let is_null = build::not(build::truth(array.start.clone()));
                any([is_null, self.valid_string(array, Requirement::Writable)].map(Some))
            }
            Operation::ValidOrEmpty(requirement) => {
                let is_object =
                    any([array.meets(Requirement::Readable, build::integer(1)), array.is_empty_block()].map(Some));
                build::logic(Connective::And, is_object, array.meets(requirement, count()))
            }
            Operation::EmptyBlock => array.is_empty_block(),
            Operation::Length => {
                self.search(|index| any([arguments.is_past(index), Some(array.ends_at(index))]), Expr::clone)
            }
            Operation::CompareText | Operation::CompareBytes => {
                self.order(arguments, operation == Operation::CompareText)
            }
            Operation::Find => {
                let is_last = |index: &Expr| arguments.count.is_none().then(|| array.ends_at(index));
                let ends = |index: &Expr| any([arguments.is_past(index), Some(is_wanted(index)), is_last(index)]);
                self.search(ends, |index| {
                    let is_found = arguments.is_past(index).map_or_else(|| is_wanted(index), build::not);
                    match is_declared {
                        true => build::choose(is_found, array.address(index), build::pointer(Kind::Null)),
                        false => is_found,
                    }
                })
            }
            Operation::FindOffset => self.search(
                |index| any([arguments.is_past(index), Some(is_wanted(index))]),
                |index| {
                    let last = build::arithmetic(Operator::Subtract, count(), build::integer(1));
                    build::choose(any([arguments.is_past(index)]), last, index.clone())
                },
            ),
            Operation::AllEqual => {
                let differs = |index: &Expr| build::compare(Relation::NotEqual, array.get(index), character());
                self.search(
                    |index| any([arguments.is_past(index), Some(differs(index))]),
                    |index| any([arguments.is_past(index)]),
                )
            }
            Operation::OfNumbers(_) | Operation::Unchecked => unreachable!("these have been dealt with"),
        };
        let ty = match expr.sort {
            Sort::Bool => Ty::Boolean,
            Sort::Pointer => array.element.clone().pointer(),
            Sort::Integer | Sort::Real => Ty::Integer,
        };
        Value { ty, expr }
    }

    /// The `result` for the least index at which the search `ends`.
    fn search(&mut self, ends: impl FnOnce(&Expr) -> Expr, result: impl FnOnce(&Expr) -> Expr) -> Expr {
        let [tried, least] = [self.new_variable(), self.new_variable()];
        let found = ends(&build::variable(tried, Sort::Integer)).into();
        let search = Expr { sort: Sort::Integer, kind: Kind::Search { variable: tried, found } };
        build::let_in(least, search, result(&build::variable(least, Sort::Integer)))
    }

    fn valid_string(&mut self, array: &Array, requirement: Requirement) -> Expr {
        let with_end = |length: &Expr| build::arithmetic(Operator::Add, length.clone(), build::integer(1));
        build::succeeds(self.search(|index| array.ends_at(index), |length| array.meets(requirement, with_end(length))))
    }

    /// The result of `strcmp` or `memcmp`, of which C specifies only the sign.
    fn order(&mut self, arguments: &Arguments, is_text: bool) -> Expr {
        let [left, right] = [&arguments.arrays[0], &arguments.arrays[1]];
        let is = |relation, index: &Expr| build::compare(relation, left.get(index), right.get(index));
        let ends = |index: &Expr| {
            any([arguments.is_past(index), Some(is(Relation::NotEqual, index)), is_text.then(|| left.ends_at(index))])
        };
        self.search(ends, |index| {
            let positive = || Expr { sort: Sort::Integer, kind: Kind::AnyPositive };
            let signed = build::choose(is(Relation::Less, index), build::negate(positive()), positive());
            build::choose(any([arguments.is_past(index), Some(is(Relation::Equal, index))]), build::integer(0), signed)
        })
    }
}
