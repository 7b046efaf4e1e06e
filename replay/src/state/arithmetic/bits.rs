//! Counting and reordering bits.

use retrocheck_program::ir::IntUnary;
use retrocheck_solver::{Operator, Solver, Term};

use crate::state::State;
use crate::value::Value;

impl State<'_> {
    pub(crate) fn unary(&mut self, operator: IntUnary, value: Value, width: u8) -> Value {
        let (value, width) = (self.number(value), u32::from(width));
        match self.known_bits(value) {
            Some(bits) => self.bits(known(operator, bits, width), width),
            None => self.derive([(value, width)], |solver, [term]| symbolic(solver, operator, term, width)),
        }
    }
}

fn known(operator: IntUnary, bits: u128, width: u32) -> u128 {
    let unused = 128 - width;
    match operator {
        IntUnary::CountOnes => bits.count_ones().into(),
        IntUnary::LeadingZeros => (bits.leading_zeros() - unused).into(),
        IntUnary::TrailingZeros => bits.trailing_zeros().min(width).into(),
        IntUnary::SwapBytes => bits.swap_bytes() >> unused,
        IntUnary::ReverseBits => bits.reverse_bits() >> unused,
    }
}

fn symbolic(solver: &mut Solver, operator: IntUnary, term: Term, width: u32) -> Term {
    let step = if operator == IntUnary::SwapBytes { 8 } else { 1 };
    let mut pieces: Vec<Term> = (0..width / step).map(|index| solver.extract(term, index * step, step)).collect();
    match operator {
        IntUnary::SwapBytes | IntUnary::ReverseBits => {
            pieces.into_iter().reduce(|high, low| solver.concat(high, low)).unwrap_or(term)
        }
        IntUnary::CountOnes => pieces.into_iter().fold(solver.constant(width, 0), |sum, bit| {
            let bit = solver.zero_extend(bit, width);
            solver.binary(Operator::Add, sum, bit)
        }),
        IntUnary::LeadingZeros | IntUnary::TrailingZeros => {
            if operator == IntUnary::LeadingZeros {
                pieces.reverse();
            }
            pieces.into_iter().enumerate().rev().fold(solver.constant(width, width.into()), |later, (zeros, bit)| {
                let zeros = solver.constant(width, zeros as u128);
                solver.choose(bit, zeros, later)
            })
        }
    }
}
