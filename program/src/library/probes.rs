//! What must be logged to follow a row.

use super::{
    Content, Effect, Probe, Quantity, Returns, Row, Scatter, Search, Tokeniser, position_in_path, sides_overlap,
};
use crate::Level;

impl Row {
    /// What a call site logs at that level. `may_be_foreign` says whether an argument may point to memory whose
    /// contents replay does not know, and `may_alias` whether the first two may point into the same object.
    pub fn probes(&self, level: Level, may_be_foreign: impl Fn(u8) -> bool, may_alias: bool) -> Vec<Probe> {
        let mut probes = Probes { level, list: Vec::new() };
        probes.result(&self.returns);
        let comparison = self.effects.iter().find_map(|effect| match effect {
            Effect::Compares { limit, text: true, .. } => Some(limit),
            _ => None,
        });
        for effect in &self.effects {
            match effect {
                Effect::Reads { at, .. } | Effect::Copied { from: at, .. } if !may_be_foreign(*at) => {}
                &Effect::Reads { at, .. } if comparison.is_some() => {
                    let length = compared_length(at, comparison.cloned().flatten());
                    probes.effect(&Effect::Reads { at, length });
                }
                // Replay may not know how far apart they are. Only the copies of strings get garbled by glibc.
                Effect::Separates { written, read } if may_alias && *read != Quantity::Argument(2) => {
                    probes.number(&sides_overlap(written, read));
                }
                _ => probes.effect(effect),
            }
        }
        probes.list
    }
}

/// How much of a string that was compared is safe to read. One that differs need have no NUL, and may end with its page.
fn compared_length(argument: u8, limit: Option<Quantity>) -> Quantity {
    const PAGE_BYTES: i64 = 4096;
    let text = Quantity::Argument(argument);
    let rest_of_page = Quantity::from(PAGE_BYTES).minus(text.clone().bits(PAGE_BYTES - 1));
    let room = rest_of_page.plus(Quantity::Result.is_zero().then(i64::from(i32::MAX)));
    let room = limit.into_iter().fold(room, Quantity::at_most);
    text.length_within(room.clone()).plus(1).at_most(room)
}

struct Probes {
    level: Level,
    list: Vec<Probe>,
}

impl Probes {
    fn add(&mut self, probe: Probe) {
        if !self.list.contains(&probe) {
            self.list.push(probe);
        }
    }

    fn add_at_inputs(&mut self, probe: Probe) {
        if self.level == Level::Inputs {
            self.add(probe);
        }
    }

    fn follows(&self, quantity: &Quantity) -> bool {
        let is_logged = |probe: &Probe| match probe {
            Probe::Number(logged) => logged == quantity,
            _ => *probe == Probe::Result && *quantity == Quantity::Result,
        };
        self.list.iter().any(is_logged)
            || (quantity.is_arithmetic() && quantity.parts().into_iter().all(|part| self.follows(part)))
    }

    fn number(&mut self, quantity: &Quantity) {
        if !self.follows(quantity) {
            self.add(Probe::Number(quantity.clone()));
        }
    }

    fn address(&mut self, address: &Quantity) {
        match address {
            Quantity::Sum(base, offset) => {
                self.address(base);
                self.number(offset);
            }
            Quantity::Load(slot, _) => self.address(slot),
            _ => {}
        }
    }

    fn input(&mut self, shape: Quantity) {
        self.add_at_inputs(Probe::Result);
        self.number(&shape);
    }

    fn result(&mut self, returns: &Returns) {
        let result = Quantity::Result;
        if returns.is_located() {
            self.add_at_inputs(Probe::Result);
        }
        match returns {
            Returns::Nothing | Returns::Argument(_) | Returns::ErrnoLocation | Returns::Characters(_) => {}
            Returns::Shape => self.add(Probe::Result),
            Returns::Input | Returns::InputBetween(..) | Returns::Computed(_) => self.add_at_inputs(Probe::Result),
            Returns::ByteOrEof | Returns::InputOrFailure => self.input(result.equals(-1)),
            Returns::EchoOrEof | Returns::SharedMemory => self.number(&result.equals(-1)),
            Returns::Sign => self.input(result.sign()),
            Returns::ArgumentOrNull(_)
            | Returns::Handle
            | Returns::Foreign
            | Returns::Borrowed { .. }
            | Returns::Environment => self.number(&result.is_zero()),
            Returns::ArgumentOrHeap(argument) => {
                self.number(&result.is_zero());
                self.number(&Quantity::Argument(*argument).is_zero());
            }
            Returns::Inside(argument) => self.number(&result.position_in(Quantity::Argument(*argument))),
            Returns::PartOfPath => self.number(&position_in_path()),
            Returns::Heap { size, .. } | Returns::Resized { size } => {
                self.number(&result.is_zero());
                self.number(size);
            }
            Returns::Mapping => {
                self.number(&result.equals(-1));
                self.number(&Quantity::Argument(1));
            }
            Returns::Token(tokeniser) => {
                self.number(&tokeniser.position());
                self.number(&result.length());
                if *tokeniser != Tokeniser::Separating {
                    self.number(&Quantity::Argument(0).is_zero());
                }
                if *tokeniser == Tokeniser::Reentrant {
                    self.number(&Tokeniser::next_place());
                }
            }
        }
    }

    fn effect(&mut self, effect: &Effect) {
        match effect {
            Effect::Notes(quantity) | Effect::Allocates { size: quantity, .. } => self.number(quantity),
            Effect::Reads { at: at @ copy, length } | Effect::Copied { to: copy, from: at, length } => {
                self.add_at_inputs(Probe::Observed { at: *at, copy: *copy, length: length.clone() });
            }
            Effect::Fills { at, length, content } => {
                self.address(at);
                match (content, self.level) {
                    (Content::Shape, _) => self.add(Probe::Bytes { at: at.clone(), length: length.clone() }),
                    (Content::Opaque, _) | (_, Level::Path) => self.number(length),
                    (_, Level::Inputs) => self.add(Probe::Bytes { at: at.clone(), length: length.clone() }),
                }
            }
            Effect::Scatters(scatter) => {
                let Scatter { vectors, count, stored, touched, .. } = (**scatter).clone();
                [&count, &stored, &touched].into_iter().for_each(|quantity| self.number(quantity));
                self.add_at_inputs(Probe::Scattered { vectors, count, length: stored });
            }
            Effect::Aligns { boundary, .. } => self.number(boundary),
            Effect::OpensBuffer => self.number(&Quantity::Argument(1)),
            Effect::OpensGrowing { .. } | Effect::Flushes { .. } | Effect::PrintsWide(_) | Effect::Selects(_) => {}
            Effect::Havocs { at, length } | Effect::Sets { at, length, .. } => {
                self.address(at);
                self.number(length);
            }
            Effect::Copies { to, from, length } => {
                self.address(to);
                self.address(from);
                self.number(length);
            }
            Effect::Points { at, into, position } => {
                self.address(at);
                self.address(into);
                self.number(position);
            }
            Effect::Permutes { at, length } => self.add_at_inputs(Probe::Addresses { at: *at, length: length.clone() }),
            Effect::Passes(argument) | Effect::Keeps(argument) => self.add_at_inputs(Probe::Address(*argument)),
            Effect::Measures { at, length, limit } => {
                self.address(at);
                [length].into_iter().chain(limit).for_each(|quantity| self.number(quantity));
            }
            Effect::Compares { limit, .. } => limit.iter().for_each(|limit| self.number(limit)),
            Effect::Matches { .. } => {}
            Effect::Searches(Search::FirstByte | Search::LastByte) => self.number(&Quantity::Argument(2)),
            Effect::Unmaps | Effect::Advises => self.number(&Quantity::Argument(1)),
            Effect::Protects => [1, 2].into_iter().for_each(|index| self.number(&Quantity::Argument(index))),
            Effect::GrowsLine => {
                self.number(&Quantity::Argument(0).load(8).is_zero());
                self.number(&Quantity::Argument(1).load(8));
            }
            Effect::SetsFlag { word } => {
                self.number(&Quantity::Result.is_zero());
                self.address(word);
            }
            Effect::Echoes(_) | Effect::Searches(_) | Effect::Frees(_) | Effect::Extends | Effect::Controls => {}
            Effect::Shares(_) | Effect::Sends(_) | Effect::Calls(_) => {}
            Effect::Overwrites { .. } | Effect::Changes(_) | Effect::ChangesEnvironment | Effect::ChangesLocale => {}
            Effect::Initialises { .. } | Effect::Separates { .. } | Effect::Transfers { .. } | Effect::Opens(_) => {}
            Effect::Bounds { .. } | Effect::PrintsText(_) | Effect::ScansText | Effect::StirsGenerator => {}
            Effect::Prints(_) | Effect::Scans { .. } | Effect::RunsAnything | Effect::Jumps | Effect::Stops => {}
        }
    }
}
