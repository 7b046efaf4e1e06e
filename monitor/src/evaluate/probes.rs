//! Evaluates an expression for a report, and not for a verdict.

use retrocheck_replay::{StateView, Value};
use retrocheck_solver::{Comparison, Solver, Term};
use retrocheck_spec::typed::{Expr, Kind, Passed, Scalar};
use retrocheck_spec::{Probe, Site};

use super::memory::Pointer;
use super::{Context, Evaluator, Operand};
use crate::limits::MAX_FIRST_UNROLL;
use crate::numbers::{Integer, Layout, Real};
use crate::sample::Sample;
use crate::{Knowledge, facts};

pub struct Probed {
    sample: Sample,
    arbitrary: Term,
    undefined: Term,
}

impl Probed {
    pub fn knowledge(&self, solver: &mut Solver) -> Knowledge {
        facts::knowledge(solver, &self.sample, self.arbitrary, self.undefined)
    }
}

pub fn probe<'a>(site: &Site, probe: &'a Probe, view: &mut StateView<'_, '_>, context: &mut Context<'a>) -> Probed {
    view.state.memory.set_in_assertion(true);
    let mut evaluator = Evaluator::new(site.unit, MAX_FIRST_UNROLL, view, context);
    let probed = match evaluator.scoped(|this| this.evaluate(&probe.value)) {
        Ok((operand, effects)) => {
            let sample = operand.map_or(Sample::Opaque, |operand| evaluator.sample_of(probe, operand));
            Probed { sample, arbitrary: effects.arbitrary, undefined: effects.undefined }
        }
        Err(_) => Probed { sample: Sample::Opaque, arbitrary: Term::FALSE, undefined: Term::FALSE },
    };
    view.state.memory.set_in_assertion(false);
    probed
}

impl Evaluator<'_, '_, '_, '_> {
    fn sample_of(&mut self, probe: &Probe, operand: Operand) -> Sample {
        match operand {
            Operand::Truth(truth) => Sample::Truth(truth),
            Operand::Pointer(Pointer::At { address, moved }) if self.wraps(&moved) == Term::FALSE => {
                // A string is read from current memory, which would be wrong under `\old` or `\at`.
                let is_text = probe.is_text && !probe.text.contains("\\old") && !probe.text.contains("\\at");
                let text = is_text.then(|| Sample::text(self.view, address, None)).flatten();
                text.unwrap_or_else(|| Sample::Pointer {
                    is_null: self.view.compare(Comparison::Eq, address, Value::NULL),
                })
            }
            Operand::Pointer(_) => Sample::Opaque,
            Operand::Integer(integer) => Sample::Integer(integer, scalar_of(&probe.value).and_then(layout_of)),
            Operand::Real(real) if let Some(Scalar::Float(format)) = scalar_of(&probe.value) => {
                let bits = real.bits(self.solver(), format);
                bits.map_or(Sample::Opaque, |bits| {
                    Sample::Float(Integer::from_term(self.solver(), bits, false), format)
                })
            }
            Operand::Real(Real::Known(exact)) => Sample::Real((*exact).clone()),
            Operand::Real(_) => Sample::Opaque,
        }
    }
}

/// The C type, where the value is just one read or call.
fn scalar_of(expr: &Expr) -> Option<Scalar> {
    match expr.kind {
        Kind::At { ref value, .. } | Kind::Let { body: ref value, .. } => scalar_of(value),
        Kind::Load { scalar, .. } | Kind::Call { result: Passed::Scalar(scalar), .. } => Some(scalar),
        _ => None,
    }
}

fn layout_of(scalar: Scalar) -> Option<Layout> {
    match scalar {
        Scalar::Integer { bytes, signed } => Some(Layout { width: bytes * 8, signed }),
        Scalar::BitField { bits, signed, .. } => Some(Layout { width: bits, signed }),
        Scalar::Float(_) | Scalar::Pointer => None,
    }
}
