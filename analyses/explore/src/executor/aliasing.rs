//! Reports the pairs of objects that a path assumed not to overlap, in terms that outlast its memory.

use std::ops::Range;

use retrocheck_replay::state::AliasExtent;
use retrocheck_replay::{ObjectId, Value};

use super::Executor;

/// Two objects whose overlap could change the path. At least one belongs to the input.
pub type PossibleAlias = [AliasSide; 2];

pub struct AliasSide {
    pub object: AliasedObject,
    /// The bytes whose overlap with the other object would matter.
    pub bytes: Range<u64>,
    /// The least size that the object needs for this path, by what was accessed or required.
    pub min_size: u64,
}

pub enum AliasedObject {
    /// An index into [`super::SymbolicInput::objects`].
    Input(usize),
    Global {
        name: String,
        bytes: u64,
    },
}

impl Executor<'_, '_> {
    /// Hands the path its possible aliases. Call it once the path has ended.
    pub(super) fn note_possible_aliases(&mut self) {
        for pair in self.thread.state.possible_aliases() {
            let alias = pair.map(|AliasExtent { object, bytes, min_size }| AliasSide {
                object: self.describe_object(object),
                bytes,
                min_size,
            });
            self.path.possible_aliases.push(alias);
        }
        if self.thread.state.aliasing.has_compared_with_number {
            self.path.gaps.insert("pointers that are only numbers, such as `(void *)-1`".to_owned());
        }
    }

    fn describe_object(&self, object: ObjectId) -> AliasedObject {
        let state = &self.thread.state;
        match state.memory.global_at(Value::pointer(object, 0)) {
            Some(global) => AliasedObject::Global {
                name: self.thread.program.global(global).name.clone(),
                bytes: state.memory.layout(object).1.unwrap_or(u64::MAX),
            },
            None if state.memory.errno().object() == Some(object) => {
                AliasedObject::Global { name: "errno".to_owned(), bytes: 4 }
            }
            None => AliasedObject::Input(
                self.inputs.iter().position(|&id| id == object).expect("only inputs and globals alias"),
            ),
        }
    }
}
