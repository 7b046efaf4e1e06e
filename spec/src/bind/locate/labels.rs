//! The states that labels name inside a function: C's labels, ghost labels, and those of the loop around.

use retrocheck_program::source::{PlaceId, Role, StatementKind};

use super::places;
use super::targets::{Compiled, Locator, Target};
use crate::bind::diff::follow::{self, Seek};
use crate::c::{self, Kind};
use crate::check::{Checked, Moment};
use crate::diagnostics::{Message, Problem};
use crate::read::written::{Clause, Written};
use crate::syntax::tokens::{self, Token};
use crate::typed::{Phase, Point, StateLabel};

impl Locator<'_> {
    /// `None` if today's function has no such label.
    pub fn label(&self, label: &Token, target: &Target, place: PlaceId) -> Option<Checked<Moment>> {
        let model = self.model(target.unit);
        let moment =
            |point, scope: PlaceId| Moment { state: StateLabel::Point(point), scope: Some(model.place(scope).scope) };
        let found = match label.text.as_str() {
            name @ ("LoopEntry" | "LoopCurrent") => {
                let before = self.loop_around(target, place)?;
                let phase = if name == "LoopEntry" { Phase::Entry } else { Phase::Head };
                model.loop_places(before).map(|places| moment(Point::Loop(before, phase), places.test))
            }
            _ => {
                let (gap, ghost) = self.written_label(&label.text, target)?;
                self.place_of(gap, target).and_then(|place| {
                    let point = ghost.map_or(Some(Point::Place(place)), |ghost| {
                        self.after_ghosts(ghost, &label.text, target, place)
                    })?;
                    Some(moment(point, place))
                })
            }
        };
        let text = format!("where `{}` is in this build is not certain", label.text);
        Some(found.ok_or_else(|| Problem::Unsupported(Message::new(label.span.clone(), text))))
    }

    /// The place before the innermost loop that the target is in or is about.
    fn loop_around(&self, target: &Target, place: PlaceId) -> Option<PlaceId> {
        if self.spec.written[target.clause].clause.is_of_loop() {
            return Some(place);
        }
        let model = self.model(target.unit);
        let loops = model.places_of(model.place(place).function).filter_map(|(id, before)| {
            let next = before.next.as_ref().filter(|next| matches!(next.kind, StatementKind::Loop { .. }))?;
            (before.role == Role::Written && model.place(place).is_within(next.span)).then_some((next.span.start, id))
        });
        loops.max().map(|(_, id)| id)
    }

    /// The gap just after a label of today's function, and its clause if it is a ghost.
    fn written_label(&self, name: &str, target: &Target) -> Option<(usize, Option<&Written>)> {
        let ((file, function), _) = target.versions?;
        let ghosts =
            self.spec.today.ghost_labels.get(name).into_iter().flatten().map(|&clause| &self.spec.written[clause]);
        let mut ghosts = ghosts.filter(|ghost| (ghost.file, ghost.anchor.function()) == (file, Some(function)));
        let code = &self.spec.files[file].code;
        let body = code.functions[function].body.clone();
        let is_label = |three: &[c::Token]| {
            let follows_statement =
                matches!(three[0].kind, Kind::Punctuation(b';' | b'{' | b'}' | b':' | b')') | Kind::Directive(_));
            (follows_statement || three[0].is_word(&["else", "do"])) && three[1].is_word(&[name]) && three[2].is(b':')
        };
        let of_c = code.tokens[body.clone()].windows(3).position(is_label).map(|index| (body.start + index + 3, None));
        of_c.or_else(|| ghosts.next().map(|ghost| (ghost.gap, Some(ghost))))
    }

    /// Where another gap of the target's function is in the build.
    fn place_of(&self, gap: usize, target: &Target) -> Option<PlaceId> {
        let ((file, function), compiled @ Compiled { file: old, text, inclusion }) = target.versions?;
        let locals = self.locals((file, function), compiled);
        let (code, revision) = (&self.spec.files[file].code, self.revision(file));
        let today = (code, &code.functions[function]);
        let followed =
            follow::follow(today, &locals.translated, gap, (&old.code, text), Seek::Gap, || revision.callees())?;
        let located = places::locate(&old.code, followed.gap, followed.role, inclusion).ok()?;
        located
            .into_iter()
            .map(|each| each.place)
            .find(|&place| Some(inclusion.model.place(place).function) == target.function)
    }

    /// The point of a ghost label. A place has a state before its ghost code and one after it, so a label in between
    /// has none.
    fn after_ghosts(&self, ghost: &Written, name: &str, target: &Target, place: PlaceId) -> Option<Point> {
        let beside = self
            .spec
            .written
            .iter()
            .filter(|each| (each.clause, each.file, each.gap) == (Clause::Ghost, ghost.file, ghost.gap));
        let code: Vec<&Token> =
            beside.flat_map(Written::fragments).flat_map(|id| &self.spec.fragments[id].tokens).collect();
        let (before, after) = code.split_at(code.windows(2).position(|pair| pair[0].is(name) && pair[1].is(":"))?);
        let acts = |code: &[&Token]| {
            code.iter()
                .any(|token| token.kind == tokens::Kind::Symbol && ![":", ";", "*/"].contains(&token.text.as_str()))
        };
        let is_passed = self.model(target.unit).place(place).next.is_some() && target.place != Some(place);
        match (acts(before), acts(after)) {
            (false, _) => Some(Point::Place(place)),
            (true, false) if is_passed => Some(Point::Before(place)),
            (true, _) => None,
        }
    }
}
