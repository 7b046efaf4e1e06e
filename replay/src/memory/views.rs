//! The addresses of mappings that may show the same bytes as each other, as two views of one file do.

use std::ops::Range;

use super::Memory;

/// The last one grows to cover any further ones.
const MAX_VIEWS: usize = 32;

#[derive(Default)]
pub(crate) struct Views {
    ranges: Vec<Range<u64>>,
    has_several: bool,
}

impl Memory<'_> {
    /// Notes a mapping that is shared or has a file behind it.
    pub(crate) fn note_view(&mut self, start: u64, length: u64) {
        let (Views { ranges, has_several }, view) = (&mut self.views, start..start.saturating_add(length));
        if view.is_empty() {
            return;
        }
        *has_several |= !ranges.is_empty();
        match ranges.get_mut(MAX_VIEWS - 1) {
            Some(last) => *last = last.start.min(view.start)..last.end.max(view.end),
            None => ranges.push(view),
        }
    }

    /// Whether a write to these addresses may change bytes at others too.
    pub(crate) fn may_have_other_view(&self, start: u64, end: u64) -> bool {
        self.views.has_several && self.views.ranges.iter().any(|view| view.start < end && start < view.end)
    }
}
