//! Names the objects that a path took to be apart.

use std::ops::Range;

use retrocheck_replay::state::Party;
use retrocheck_replay::{ObjectId, Value};

use super::Executor;

/// Two objects whose overlap could change the path. At least one belongs to the input.
pub type Meeting = [Side; 2];

pub struct Side {
    pub owner: Owner,
    /// Those that matter.
    pub bytes: Range<u64>,
    /// How many bytes it must have for this path.
    pub reach: u64,
}

pub enum Owner {
    /// An index into [`super::Input::objects`].
    Input(usize),
    Global {
        name: String,
        bytes: u64,
    },
}

impl Executor<'_, '_> {
    /// Once the path has ended.
    pub(super) fn note_meetings(&mut self) {
        for parties in self.thread.state.unseparated() {
            let meeting =
                parties.map(|Party { object, bytes, reach }| Side { owner: self.owner(object), bytes, reach });
            self.path.meetings.push(meeting);
        }
        if self.thread.state.meetings.has_met_a_number {
            self.path.gaps.insert("pointers that are only numbers, such as `(void *)-1`".to_owned());
        }
    }

    fn owner(&self, object: ObjectId) -> Owner {
        let state = &self.thread.state;
        match state.memory.global_at(Value::pointer(object, 0)) {
            Some(global) => Owner::Global {
                name: self.thread.program.global(global).name.clone(),
                bytes: state.memory.layout(object).1.unwrap_or(u64::MAX),
            },
            None => Owner::Input(self.inputs.iter().position(|&id| id == object).expect("nothing else can meet")),
        }
    }
}
