//! Functions such as `ioctl`, which have a row for each request and none for a request that is not a constant.

use super::Row;
use crate::archive::ArgumentHint;

#[derive(Clone, Debug)]
pub struct Request {
    pub(super) conditions: Vec<Condition>,
    pub(super) row: Row,
}

/// That argument is a constant whose bits under `mask` are one of the `values`.
#[derive(Clone, Debug)]
pub(super) struct Condition {
    pub argument: u8,
    pub mask: i64,
    pub values: Vec<i64>,
}

impl Condition {
    /// The kernel takes a request as an `int`, however it was passed.
    pub fn among(argument: u8, values: &[i64]) -> Self {
        Self { argument, mask: u32::MAX.into(), values: values.into() }
    }

    fn is_met(&self, hints: &[ArgumentHint]) -> bool {
        let hint = hints.get(usize::from(self.argument));
        matches!(hint, Some(&ArgumentHint::Integer(given)) if self.values.contains(&(given as i64 & self.mask)))
    }
}

/// The row of the first request that a call is certain to make.
pub(super) fn select<'r>(requests: &'r [Request], signature: &str, hints: &[ArgumentHint]) -> Option<&'r Row> {
    let fits = |it: &&Request| it.row.accepts(signature) && it.conditions.iter().all(|it| it.is_met(hints));
    requests.iter().find(fits).map(|request| &request.row)
}
