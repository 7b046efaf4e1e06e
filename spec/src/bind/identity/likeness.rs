//! Token similarity of two pieces of code: by *text*, as written, and by *form*, with names ignored.

use crate::c::{CFile, Function, Shingles, Token};

/// Functions at least this alike are versions of one another, and those below `UNLIKE` show no sign of it.
pub const ALIKE: f32 = 0.6;
pub const UNLIKE: f32 = 0.3;
/// Unrelated code has much of its form in common, so form alone must agree further.
const ALIKE_IN_FORM: f32 = 0.8;

pub struct Likeness {
    text: Shingles,
    form: Shingles,
}

impl Likeness {
    pub fn new(tokens: &[Token]) -> Self {
        Self { text: Shingles::new(tokens), form: Shingles::of_form(tokens) }
    }

    pub fn of(code: &CFile, function: &Function) -> Self {
        Self::new(&code.tokens[function.body.clone()])
    }

    pub fn of_text(&self, other: &Self) -> f32 {
        self.text.likeness(&other.text)
    }

    /// A sort key for similarity: by form first, and then by text.
    pub fn rank(&self, other: &Self) -> (f32, f32) {
        (self.form.likeness(&other.form), self.of_text(other))
    }

    /// Whether their text is that alike, or would be but for their names.
    pub fn may_be(&self, other: &Self, threshold: f32) -> bool {
        self.of_text(other) >= threshold || self.form.likeness(&other.form) >= ALIKE_IN_FORM
    }
}
