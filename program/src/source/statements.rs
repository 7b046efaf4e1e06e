//! Statements, and the places that mark where they begin, repeat and end.

use serde::{Deserialize, Serialize};

use super::{FileId, Place, PlaceId, Role, SourceFunctionId, SourceModel, Span};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Statement {
    pub span: Span,
    pub kind: StatementKind,
    /// Whether another statement could follow it without braces being added.
    pub in_block: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum StatementKind {
    Loop { body: Span, test: LoopTest },
    Label(String),
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum LoopTest {
    BeforeBody,
    AfterBody,
    /// `for (;;)`.
    Absent,
}

/// Two or all of them may be one place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LoopPlaces {
    /// The earlier of the other two.
    pub head: PlaceId,
    /// Before each test of the condition. The variables that a `for` declares are in sight.
    pub test: PlaceId,
    /// The start of the body.
    pub iteration: PlaceId,
}

/// Each search gives `None` where the recorder could not mark the place, as inside a macro.
impl SourceModel {
    pub fn place(&self, id: PlaceId) -> &Place {
        &self.places[id.0 as usize]
    }

    pub fn places_of(&self, function: SourceFunctionId) -> impl Iterator<Item = (PlaceId, &Place)> {
        // A function's places are in a row, and the functions are in order.
        let first = self.places.partition_point(|place| place.function < function);
        (first as u32..).map(PlaceId).zip(&self.places[first..]).take_while(move |(_, it)| it.function == function)
    }

    fn find(&self, function: SourceFunctionId, is_wanted: impl Fn(&Place) -> bool) -> Option<PlaceId> {
        self.places_of(function).find(|(_, place)| is_wanted(place)).map(|(id, _)| id)
    }

    fn after_brace(&self, function: SourceFunctionId, file: FileId, brace: u32) -> Option<PlaceId> {
        (self.files[file.0 as usize].text.get(brace as usize) == Some(&b'{')).then_some(())?;
        self.find(function, |place| place.role == Role::Written && place.gap.start == brace + 1)
    }

    /// The start of a function's body.
    pub fn entry_place(&self, id: SourceFunctionId) -> Option<PlaceId> {
        let function = &self.functions[id.0 as usize];
        self.after_brace(id, function.file, function.body.start)
    }

    /// Where the statement that follows `before` comes to a normal end.
    pub fn end_place(&self, before: PlaceId) -> Option<PlaceId> {
        let before = self.place(before);
        let Statement { span, in_block, .. } = before.next.as_ref()?;
        let role = if *in_block { Role::Written } else { Role::EndOfBody(span.start) };
        self.find(before.function, |place| place.role == role && place.gap.start == span.end)
    }

    /// The start of the body of the loop that follows `before`.
    pub fn iteration_place(&self, before: PlaceId) -> Option<PlaceId> {
        let before = self.place(before);
        let Statement { span, kind: StatementKind::Loop { body, .. }, .. } = before.next.as_ref()? else { return None };
        // One macro may give both the loop and the start of its body.
        (body.start > span.start).then_some(())?;
        let without_braces = |place: &Place| place.role == Role::Written && place.gap.end == body.start;
        self.after_brace(before.function, before.file, body.start)
            .or_else(|| self.find(before.function, without_braces))
    }

    /// Of the loop that follows `before`.
    pub fn loop_places(&self, before: PlaceId) -> Option<LoopPlaces> {
        let (iteration, before) = (self.iteration_place(before)?, self.place(before));
        let StatementKind::Loop { body, test: when } = before.next.as_ref()?.kind else { return None };
        let test = match when {
            LoopTest::Absent => iteration,
            _ => self.find(before.function, |place| place.role == Role::Test(body.start))?,
        };
        Some(LoopPlaces { head: if when == LoopTest::BeforeBody { test } else { iteration }, test, iteration })
    }
}

impl Place {
    /// Whether it is a part of the statement that has this span.
    pub fn is_within(&self, statement: Span) -> bool {
        match self.role {
            Role::EndOfBody(start) if self.gap.start == statement.end => start > statement.start,
            Role::AbsentElse(start) if self.gap.start == statement.end => start >= statement.start,
            _ => statement.start < self.gap.start && self.gap.start < statement.end,
        }
    }
}
