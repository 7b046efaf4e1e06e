//! The function that is explored, as its source declares it.

use std::path::Path;

use anyhow::{Context, Result};
use retrocheck_program::source::{Meaning, SourceFunction, SourceFunctionId, SourceModel, Type, TypeId};

pub struct TargetFunction<'a> {
    pub model: &'a SourceModel,
    pub function: &'a SourceFunction,
    pub parameters: Vec<(&'a str, TypeId)>,
}

impl<'a> TargetFunction<'a> {
    pub fn find(model: &'a SourceModel, name: &str, file: &Path) -> Result<Self> {
        let function = model.functions.iter().find(|function| function.name == name);
        let function = function.with_context(|| format!("{} does not define a function `{name}`", file.display()))?;
        let parameters =
            function.locals[..function.parameter_count as usize].iter().zip(0..).map(|(parameter, number)| {
                let ty = model.visible(function.scope).find_map(|declaration| match declaration.meaning {
                    Meaning::Local { local, ty } if local.0 == number => Some(ty),
                    _ => None,
                });
                Ok((&*parameter.name, ty.with_context(|| format!("each parameter of `{name}` needs a name"))?))
            });
        Ok(Self { model, function, parameters: parameters.collect::<Result<_>>()? })
    }

    pub fn is(&self, id: SourceFunctionId) -> bool {
        self.model.functions.get(id.0 as usize).is_some_and(|function| function.name == self.function.name)
    }

    pub fn is_variadic(&self) -> bool {
        matches!(self.model.ty(self.function.ty), Type::Function { parameters, variadic: true, .. } if !parameters.is_empty())
    }
}
