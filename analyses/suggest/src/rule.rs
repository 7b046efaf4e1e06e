//! A rule as an annotation writes it and as Z3 reads it, and the comparisons that most rules are made of.

use crate::evidence::{Evidence, RuleStatus};
use crate::observe::{Interval, VariableSort};

/// In the order in which a contract has them.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ClauseKind {
    Requires,
    Assigns,
    Ensures,
}

/// From the least informative to the most. The number is a factor in a suggestion's score.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum RuleKind {
    /// A limit that only the data has. Breaking it means nothing.
    Extreme = 1,
    Bound,
    NonNull,
    Unchanged,
    Order,
    Conditional,
    Array,
    Linear,
}

#[derive(Clone)]
pub struct Rule {
    pub kind: RuleKind,
    pub clause: ClauseKind,
    pub premises: Vec<String>,
    pub conclusion: String,
    /// In SMT-LIB, over [`background`].
    pub formula: String,
    /// How it fares on the sample.
    pub status: RuleStatus,
}

impl ClauseKind {
    pub fn keyword(self) -> &'static str {
        ["requires", "assigns", "ensures"][self as usize]
    }
}

impl Rule {
    pub fn condition(&self) -> String {
        match self.premises.is_empty() {
            true => self.conclusion.clone(),
            false => format!("{} ==> {}", self.premises.join(" && "), self.conclusion),
        }
    }

    /// A rule with no premises that no sampled call breaks.
    pub fn plain(kind: RuleKind, clause: ClauseKind, conclusion: String, formula: String) -> Self {
        Self { kind, clause, premises: Vec::new(), conclusion, formula, status: RuleStatus::Unbroken }
    }

    pub fn of(evidence: &Evidence, kind: RuleKind, premises: &[Atom], conclusion: &Atom, status: RuleStatus) -> Self {
        let variables = Vec::from_iter(premises.iter().chain([conclusion]).flat_map(Atom::variables));
        let written = |clause| (conclusion.text(evidence, clause), conclusion.formula());
        Self::about(evidence, kind, &variables, premises, status, written)
    }

    /// A rule about these variables, with a premise for each pointer on the way to them that may be null. `written`
    /// gives the conclusion's text and formula.
    pub fn about(
        evidence: &Evidence,
        kind: RuleKind,
        variables: &[usize],
        premises: &[Atom],
        status: RuleStatus,
        written: impl Fn(ClauseKind) -> (String, String),
    ) -> Self {
        let all = || variables.iter().map(|&index| &evidence.variables[index]);
        let clause = if all().any(|variable| variable.is_after) { ClauseKind::Ensures } else { ClauseKind::Requires };
        let mut guards = Vec::from_iter(all().flat_map(|variable| variable.guards.iter().copied()));
        guards.sort_unstable();
        guards.dedup();
        let guards = Vec::from_iter(guards.into_iter().map(|pointer| Atom::with(pointer, CompareOp::Ne, 0.0)));
        let premises = || guards.iter().chain(premises.iter().filter(|premise| !guards.contains(premise)));
        let (conclusion, formula) = written(clause);
        let formula = format!("(=> (and true {}) {formula})", String::from_iter(premises().map(Atom::formula)));
        let premises = premises().map(|premise| premise.text(evidence, clause)).collect();
        Self { kind, clause, premises, conclusion, formula, status }
    }
}

/// Declares each variable, with what its type says.
pub fn background(evidence: &Evidence) -> String {
    let declarations = evidence.variables.iter().enumerate().map(|(index, variable)| match variable.info.sort {
        VariableSort::Real => format!("(declare-const v{index} Real)"),
        VariableSort::Truth | VariableSort::Pointer => {
            format!("(declare-const v{index} Int) (assert (<= 0 v{index} 1))")
        }
        VariableSort::Integer { signed: false } => format!("(declare-const v{index} Int) (assert (<= 0 v{index}))"),
        _ => format!("(declare-const v{index} Int)"),
    });
    let claims = ["frame", "unchanged", "valid", "sorted", "each", "some", "total"];
    declarations.chain(claims.map(|name| format!("(declare-fun {name} (Int Int Int) Bool)"))).collect()
}

/// The formula that says that a variable is the same on return as on entry.
pub fn unchanged(variable: usize) -> String {
    format!("(unchanged {variable} 0 0)")
}

/// A variable's text in a clause. `suffix` picks an element.
pub fn spell(evidence: &Evidence, variable: usize, suffix: &str, clause: ClauseKind) -> String {
    let variable = &evidence.variables[variable];
    let is_old = clause == ClauseKind::Ensures && variable.is_changed;
    if is_old { format!("\\old({}{suffix})", variable.info.text) } else { format!("{}{suffix}", variable.info.text) }
}

#[derive(Clone, Copy, PartialEq)]
pub enum CompareOp {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl CompareOp {
    pub fn symbol(self) -> &'static str {
        ["==", "!=", "<", "<=", ">", ">="][self as usize]
    }

    /// `<=` for `<`, and `>=` for `>`.
    pub fn loosened(self) -> Self {
        match self {
            Self::Lt => Self::Le,
            Self::Gt => Self::Ge,
            other => other,
        }
    }

    /// Compares two intervals. `None` if the result depends on which of their values are taken.
    pub fn decide(self, [a, b]: Interval, [c, d]: Interval) -> Option<bool> {
        let either = |surely: bool, never: bool| (surely || never).then_some(surely);
        match self {
            Self::Eq => either(a == d && b == c, b < c || a > d),
            Self::Ne => Self::Eq.decide([a, b], [c, d]).map(|is_equal| !is_equal),
            Self::Lt => either(b < c, a >= d),
            Self::Le => either(b <= c, a > d),
            Self::Gt => Self::Lt.decide([c, d], [a, b]),
            Self::Ge => Self::Le.decide([c, d], [a, b]),
        }
    }
}

/// A variable compared with a sum of multiples of others and a constant.
#[derive(Clone, PartialEq)]
pub struct Atom {
    pub left: usize,
    pub relation: CompareOp,
    pub terms: Vec<(f64, usize)>,
    pub constant: f64,
}

impl Atom {
    /// Compares a variable with a constant.
    pub fn with(left: usize, relation: CompareOp, constant: f64) -> Self {
        // Adding 0 turns -0 into 0.
        Self { left, relation, terms: Vec::new(), constant: constant + 0.0 }
    }

    /// Compares two variables.
    pub fn between(left: usize, relation: CompareOp, right: usize) -> Self {
        Self { left, relation, terms: vec![(1.0, right)], constant: 0.0 }
    }

    pub fn variables(&self) -> impl Iterator<Item = usize> {
        [self.left].into_iter().chain(self.terms.iter().map(|&(_, variable)| variable))
    }

    /// `None` if a variable cannot be read in that call, and `Some(None)` if the run leaves it open.
    pub fn truth(&self, evidence: &Evidence, call: usize) -> Option<Option<bool>> {
        let mut sum = [self.constant; 2];
        for &(factor, variable) in &self.terms {
            let [a, b] = evidence.variables[variable].at(call)?.map(|end| end * factor);
            sum = [sum[0] + a.min(b), sum[1] + a.max(b)];
        }
        Some(self.relation.decide(evidence.variables[self.left].at(call)?, sum))
    }

    pub fn is_surely_true(&self, evidence: &Evidence, call: usize) -> bool {
        self.truth(evidence, call) == Some(Some(true))
    }

    pub fn is_broken(&self, evidence: &Evidence, call: usize) -> Option<bool> {
        self.truth(evidence, call).map(|truth| truth == Some(false))
    }

    pub fn status(&self, evidence: &Evidence) -> Option<RuleStatus> {
        evidence.status(|call| self.is_broken(evidence, call))
    }

    pub fn text(&self, evidence: &Evidence, clause: ClauseKind) -> String {
        let (left, variable) = (spell(evidence, self.left, "", clause), &evidence.variables[self.left]);
        let name = variable.names.iter().find(|&&(value, _)| value == self.constant);
        let right = match (variable.info.sort, name) {
            _ if !self.terms.is_empty() => self.sum(evidence, clause),
            (VariableSort::Truth, _) if self.relation == CompareOp::Eq => return format!("!{left}"),
            (VariableSort::Truth, _) => return left,
            (VariableSort::Pointer, _) => "\\null".to_owned(),
            (_, Some((_, name))) => (*name).to_owned(),
            _ => self.constant.to_string(),
        };
        format!("{left} {} {right}", self.relation.symbol())
    }

    /// The right side as text, with what is added before what is subtracted.
    fn sum(&self, evidence: &Evidence, clause: ClauseKind) -> String {
        let terms =
            self.terms.iter().map(|&(factor, variable)| match (factor.abs(), spell(evidence, variable, "", clause)) {
                (1.0, name) => (factor < 0.0, name),
                (size, name) => (factor < 0.0, format!("{size} * {name}")),
            });
        let constant = (self.constant != 0.0).then(|| (self.constant < 0.0, self.constant.abs().to_string()));
        let mut parts = Vec::from_iter(terms.chain(constant));
        parts.sort_by_key(|&(is_negative, _)| is_negative);
        let parts = parts.into_iter().enumerate().map(|(index, (is_negative, part))| {
            format!("{}{part}", [["", "-"], [" + ", " - "]][index.min(1)][usize::from(is_negative)])
        });
        parts.collect()
    }

    pub fn formula(&self) -> String {
        let number = |value: f64| if value < 0.0 { format!("(- {})", -value) } else { value.abs().to_string() };
        let terms = String::from_iter(self.terms.iter().map(|&(factor, it)| format!(" (* {} v{it})", number(factor))));
        let relation = ["=", "distinct", "<", "<=", ">", ">="][self.relation as usize];
        format!("({relation} v{} (+ 0 {}{terms}))", self.left, number(self.constant))
    }
}
