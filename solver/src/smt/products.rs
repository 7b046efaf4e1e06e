//! Products of two unknowns, said in linear arithmetic.
//!
//! Z3 4.8.12 calls some non-linear formulas impossible that have a solution, such as that of its issue 5036. The fault
//! is in nlsat, which also gets non-linear problems over integers. So where a proof is sought, a product is a new
//! unknown of which Z3 is told a few true things.

use z3::ast::{Bool, Int};

/// `value` stands for `left * right`.
#[derive(Clone)]
pub(super) struct Product {
    pub left: Int,
    pub right: Int,
    pub value: Int,
}

impl Product {
    fn swapped(&self) -> Self {
        Self { left: self.right.clone(), right: self.left.clone(), value: self.value.clone() }
    }

    /// Lemmas that order it against the `earlier` products, and against one factor times the `bounds` of the other.
    pub fn lemmas(&self, bounds: [[i128; 2]; 2], earlier: &[Self]) -> Vec<Bool> {
        let mut lemmas = Vec::new();
        for (product, [low, high]) in [self.clone(), self.swapped()].into_iter().zip(bounds) {
            let multiples = [low, 0, high].map(Int::from_i128).map(|left| {
                let value = Int::mul(&[&left, &product.right]);
                Self { left, right: product.right.clone(), value }
            });
            for other in multiples.into_iter().chain(earlier.iter().flat_map(|it| [it.clone(), it.swapped()])) {
                let order = Bool::and(&[product.is_below(&other), other.is_below(&product)]);
                lemmas.push(product.right.eq(&other.right).implies(order));
            }
        }
        lemmas
    }

    /// What follows if its left factor is at most the other's, and their right factors are equal.
    fn is_below(&self, other: &Self) -> Bool {
        let (zero, one) = (Int::from_i64(0), Int::from_i64(1));
        let (steps, next) = (Int::sub(&[&other.left, &self.left]), Int::add(&[&self.value, &self.right]));
        Bool::and(&[
            steps.eq(&zero).implies(self.value.eq(&other.value)),
            steps.eq(&one).implies(next.eq(&other.value)),
            Bool::and(&[steps.gt(&one), self.right.ge(&zero)]).implies(next.le(&other.value)),
            Bool::and(&[steps.gt(&one), self.right.le(&zero)]).implies(next.ge(&other.value)),
        ])
    }
}
