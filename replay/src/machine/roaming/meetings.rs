//! Names the objects that a route took to be apart.

use std::ops::Range;

use super::Rover;
use crate::memory::{ObjectId, Party};
use crate::values::Value;

/// Two objects whose overlap could change the route. At least one belongs to the input.
pub type Meeting = [Side; 2];

pub struct Side {
    pub owner: Owner,
    /// Those that matter.
    pub bytes: Range<u64>,
    /// How many bytes it must have for this route.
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

impl Rover<'_, '_> {
    /// Once the route has ended.
    pub(super) fn note_meetings(&mut self) {
        for parties in self.machine.memory.unseparated() {
            let meeting =
                parties.map(|Party { object, bytes, reach }| Side { owner: self.owner(object), bytes, reach });
            self.route.meetings.push(meeting);
        }
        if self.machine.memory.meetings.has_met_a_number {
            self.route.gaps.insert("pointers that are only numbers, such as `(void *)-1`".to_owned());
        }
    }

    fn owner(&self, object: ObjectId) -> Owner {
        let memory = &self.machine.memory;
        match memory.global_at(Value::pointer(object, 0)) {
            Some(global) => Owner::Global {
                name: self.machine.program.global(global).name.clone(),
                bytes: memory.layout(object).1.unwrap_or(u64::MAX),
            },
            None => Owner::Input(self.inputs.iter().position(|&id| id == object).expect("nothing else can meet")),
        }
    }
}
