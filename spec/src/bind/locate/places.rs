//! From a gap between an archived file's tokens to the places of one unit.

use retrocheck_program::source::{Place, PlaceId, Role, SourceFunctionId};

use crate::bind::archive::Inclusion;
use crate::c::{CFile, Directive, Function, Kind};

pub struct Located {
    pub place: PlaceId,
    /// How many of the unit's macro directives come before the annotation, if that is certain.
    pub macros: Option<usize>,
}

pub enum Nowhere {
    /// `#if` left the gap out of this unit.
    Skipped,
    /// The recorder could not mark the function.
    Unmarked,
    /// The function has places, but none here.
    NoPlace,
}

/// The places at the gap before token `gap`: one for each time that the unit compiled it.
pub fn locate(code: &CFile, gap: usize, role: Role, inclusion: Inclusion) -> Result<Vec<Located>, Nowhere> {
    let Inclusion { model, id, .. } = inclusion;
    let (before, after) = code.tokens.get(gap - 1).zip(code.tokens.get(gap)).ok_or(Nowhere::Unmarked)?;
    if is_skipped(code, gap, inclusion) {
        return Err(Nowhere::Skipped);
    }
    let functions = model.functions.iter().enumerate();
    let around =
        functions.filter(|(_, each)| each.file == id && each.body.start < before.end && after.start < each.body.end);
    let around: Vec<_> = around.map(|(index, _)| SourceFunctionId(index as u32)).collect();
    let places =
        model.places.iter().enumerate().filter(|(_, place)| place.file == id && around.contains(&place.function));
    if places.clone().next().is_none() {
        return Err(Nowhere::Unmarked);
    }
    let is_here = |place: &Place| place.role == role && place.gap.start <= before.end && after.start <= place.gap.end;
    let here: Vec<_> = places.filter(|(_, place)| is_here(place)).collect();
    if here.is_empty() {
        return Err(Nowhere::NoPlace);
    }
    let has_one_each = here.iter().map(|(_, place)| place.function).eq(around.iter().copied());
    // With several inclusions, `skipped` does not say which of them left out a gap between two directives.
    let touches_code = |place: &Place| place.gap.start == before.end || place.gap.end == after.start;
    if !has_one_each || (here.len() > 1 && !here.iter().all(|(_, place)| touches_code(place))) {
        return Err(Nowhere::Unmarked);
    }
    let located = |(index, place): (usize, &Place)| Located {
        place: PlaceId(index as u32),
        macros: macros_before(code, gap, place, inclusion),
    };
    Ok(here.into_iter().map(located).collect())
}

/// Whether `#if` left a whole function out.
pub fn is_left_out(code: &CFile, function: &Function, inclusion: Inclusion) -> bool {
    [function.body.start, function.body.end - 1].into_iter().all(|brace| is_skipped(code, brace, inclusion))
}

pub fn is_skipped(code: &CFile, gap: usize, inclusion: Inclusion) -> bool {
    let offset = code.tokens[gap].start;
    inclusion.file.skipped.iter().filter(|span| span.start < offset && offset < span.end).any(|span| {
        let first = code.tokens.partition_point(|token| token.start < span.start);
        !code.open_conditions(first.min(gap)..gap).is_empty()
    })
}

/// How many macro directives precede the annotation. A place counts those up to the end of its gap, and some of them
/// may follow the annotation.
fn macros_before(code: &CFile, gap: usize, place: &Place, inclusion: Inclusion) -> Option<usize> {
    let end = code.tokens.partition_point(|token| token.start < place.gap.end);
    let is_compiled = |index: &usize| !is_skipped(code, *index, inclusion);
    if (gap..end).filter(is_compiled).any(|index| code.tokens[index].kind == Kind::Directive(Directive::Include)) {
        return None;
    }
    let later =
        code.definitions.iter().rev().filter(|each| (gap..end).contains(&each.token) && is_compiled(&each.token));
    let mut count = place.macros as usize;
    for definition in later {
        count = count.checked_sub(1)?;
        inclusion.model.macros.get(count).filter(|directive| directive.name == definition.name)?;
    }
    Some(count).filter(|count| *count <= inclusion.model.macros.len())
}
