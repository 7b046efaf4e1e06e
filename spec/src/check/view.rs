//! What binding tells the checker of a unit, and of the point in it that a fragment is checked at.

use retrocheck_program::UnitId;
use retrocheck_program::source::{LocalId, Meaning, Scope, SourceFunctionId, SourceModel, TypeId};
use rustc_hash::FxHashMap;

use super::Checked;
use crate::Spec;
use crate::syntax::tokens::Token;
use crate::typed::{Function, StateLabel};

pub struct Unit<'a> {
    pub spec: &'a Spec,
    pub id: UnitId,
    pub model: &'a SourceModel,
    /// The expanded text of each definition, type invariant and global ghost declaration, by its clause. Those that
    /// `#if` leaves out of the unit are absent.
    pub shared: &'a FxHashMap<usize, Checked<Vec<Token>>>,
    /// The build's functions that are the one of that name, as one of today's files sees it.
    pub functions: &'a dyn Fn(&Token, usize) -> Checked<Vec<Function>>,
}

/// A state, with its scope if fewer variables may exist in it than at the fragment.
#[derive(Clone, Copy)]
pub struct Moment {
    pub state: StateLabel,
    pub scope: Option<Scope>,
}

/// A parameter by the name that a contract gives it.
#[derive(Clone)]
pub struct Parameter {
    pub name: String,
    /// `None` where it is not certain which one of the build it is.
    pub meaning: Option<(LocalId, TypeId)>,
}

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub scope: Scope,
    pub function: Option<SourceFunctionId>,
    /// These hide all other names of C.
    pub parameters: &'a [Parameter],
    /// The state that parameters are read in, if it is always the same.
    pub parameter_state: Option<StateLabel>,
    /// The type of `\result`, where there is one.
    pub result: Option<TypeId>,
    /// The state that the fragment is read in.
    pub start: Moment,
    /// The state of each label but `Here`. `None` for one that is not there.
    pub labels: &'a dyn Fn(&Token) -> Option<Checked<Moment>>,
}

impl From<StateLabel> for Moment {
    fn from(state: StateLabel) -> Self {
        Self { state, scope: None }
    }
}

impl View<'_> {
    /// Outside all functions.
    pub fn of_file(model: &SourceModel) -> Self {
        Self {
            scope: model.file_scope,
            function: None,
            parameters: &[],
            parameter_state: None,
            result: None,
            start: StateLabel::Here.into(),
            labels: &|_| None,
        }
    }

    pub(super) fn parameter(&self, name: &str) -> Option<&Parameter> {
        self.parameters.iter().find(|parameter| parameter.name == name)
    }
}

/// The parameters of a function that have names.
pub fn parameters(model: &SourceModel, function: SourceFunctionId) -> Vec<(&str, LocalId, TypeId)> {
    let function = &model.functions[function.0 as usize];
    let own = model.visible(function.scope).take_while(|each| !matches!(each.meaning, Meaning::Global { .. }));
    let parameters = own.filter_map(|each| match each.meaning {
        Meaning::Local { local, ty } => Some((each.name.as_str(), local, ty)),
        _ => None,
    });
    parameters.collect()
}
