//! Where the variables end that clang gives no markers of their lifetime: compound literals, and variables whose
//! declaration a jump may pass over.
//!
//! Their scopes are read off the places of the source. A scope may come out too small, since replay only takes a
//! variable outside it to be *perhaps* dead.

use retrocheck_program::source::{LocalId, Meaning, Place, Role, SourceFunctionId, SourceModel};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::llvm::{Block, Opcode, Value};
use crate::uses::{is_address_taken, is_lifetime_marker, place_marker};

/// The statements that are blocks themselves, so that a literal in their head ends with them.
const BLOCK_KEYWORDS: [&[u8]; 4] = [b"if", b"for", b"while", b"switch"];

/// What changes at the marker of a place, or at a return.
#[derive(Default)]
pub struct Crossing<'m> {
    /// Each variable with whether it is out of scope from here on.
    pub before: Vec<(Value<'m>, bool)>,
    /// The literals of the statement that follows.
    pub begun_after: Vec<Value<'m>>,
}

pub type Crossings<'m> = FxHashMap<Value<'m>, Crossing<'m>>;

/// `locals` has the storage of each of the source function's.
pub fn crossings<'m>(
    source: &SourceModel,
    function: SourceFunctionId,
    locals: &[Option<Value<'m>>],
    instructions: &[Value<'m>],
) -> Crossings<'m> {
    let mut crossings = Crossings::default();
    let parameter_count = source.functions[function.0 as usize].parameter_count as usize;
    let fixed = instructions.iter().copied().take_while(|it| it.is(Opcode::LLVMAlloca));
    let unmarked: Vec<Value> = fixed
        .filter(|&it| !it.users().any(is_lifetime_marker) && is_address_taken(it))
        .filter(|&it| !locals.iter().take(parameter_count).any(|&parameter| parameter == Some(it)))
        .collect();
    if unmarked.is_empty() {
        return crossings;
    }
    let by_marker: FxHashMap<u32, &Place> = source.places_of(function).map(|(_, it)| (it.marker, it)).collect();
    let markers: Vec<(Value, &Place)> =
        instructions.iter().filter_map(|&it| Some((it, *by_marker.get(&place_marker(it)?)?))).collect();
    let written =
        markers.iter().filter(|(_, it)| it.role == Role::Written).map(|&(_, it)| (it.gap.start, it)).collect();
    let (earlier, first_uses) = (earlier_markers(&markers), first_uses(&unmarked, &markers, instructions));
    let returns: Vec<Value> = instructions.iter().copied().filter(|it| it.is(Opcode::LLVMRet)).collect();

    for variable in unmarked {
        let local = locals.iter().position(|&it| it == Some(variable)).map(|index| LocalId(index as u32));
        let made_at = first_uses.get(&variable).copied().filter(|_| local.is_none());
        let inside: Vec<bool> = match (local, made_at) {
            (Some(local), _) => markers.iter().map(|(_, place)| is_in_sight(source, place, local)).collect(),
            (None, Some(start)) => {
                let is_inside = literal_scope(source, markers[start].1, &written);
                markers.iter().enumerate().map(|(index, (_, place))| index == start || is_inside(place)).collect()
            }
            (None, None) => continue,
        };
        for (index, &(marker, _)) in markers.iter().enumerate() {
            if made_at == Some(index) {
                let crossing = crossings.entry(marker).or_default();
                crossing.before.push((variable, true));
                crossing.begun_after.push(variable);
            } else if earlier[index].iter().any(|&other| inside[other] != inside[index]) {
                crossings.entry(marker).or_default().before.push((variable, !inside[index]));
            }
        }
        returns.iter().for_each(|&it| crossings.entry(it).or_default().before.push((variable, true)));
    }
    crossings
}

pub fn is_in_sight(source: &SourceModel, place: &Place, wanted: LocalId) -> bool {
    source.visible(place.scope).any(|it| matches!(it.meaning, Meaning::Local { local, .. } if local == wanted))
}

/// Which places a literal lasts for, if the statement after `start` makes it. `written` is by the start of each gap.
fn literal_scope<'a>(
    source: &SourceModel,
    start: &'a Place,
    written: &FxHashMap<u32, &'a Place>,
) -> impl Fn(&Place) -> bool + use<'a> {
    let is_block = start.next.as_ref().is_some_and(|statement| {
        let text = source.files[start.file.0 as usize].text.get(statement.span.start as usize..).unwrap_or_default();
        let mut words = text.split(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_');
        !statement.in_block || words.next().is_some_and(|word| BLOCK_KEYWORDS.contains(&word))
    });
    let following = |place: &&'a Place| {
        let end = place.next.as_ref()?.span.end;
        written.get(&end).copied().filter(|_| end > place.gap.start)
    };
    let end_of_block = std::iter::successors(Some(start), following).last().unwrap_or(start).gap.start;
    move |place| match &start.next {
        Some(statement) if is_block => place.is_within(statement.span),
        _ => (start.gap.start + 1..=end_of_block).contains(&place.gap.start),
    }
}

/// For each variable, the position of the last marker before its first use.
fn first_uses<'m>(
    variables: &[Value<'m>],
    markers: &[(Value<'m>, &Place)],
    instructions: &[Value<'m>],
) -> FxHashMap<Value<'m>, usize> {
    let mut unused: FxHashSet<Value> = variables.iter().copied().collect();
    let (mut found, mut passed) = (FxHashMap::default(), 0);
    for &instruction in instructions {
        passed += usize::from(markers.get(passed).is_some_and(|&(marker, _)| marker == instruction));
        for variable in instruction.operands().filter(|it| unused.remove(it)) {
            found.extend(passed.checked_sub(1).map(|last| (variable, last)));
        }
    }
    found
}

/// For each marker, the markers from which control can reach it without passing another.
fn earlier_markers(markers: &[(Value, &Place)]) -> Vec<Vec<usize>> {
    let mut first_in_block = FxHashMap::<Block, usize>::default();
    for (index, (marker, _)) in markers.iter().enumerate() {
        first_in_block.entry(marker.block()).or_insert(index);
    }
    let mut earlier = vec![Vec::new(); markers.len()];
    for (index, (marker, _)) in markers.iter().enumerate() {
        if markers.get(index + 1).is_some_and(|(next, _)| next.block() == marker.block()) {
            earlier[index + 1].push(index);
            continue;
        }
        let (mut pending, mut seen) = (marker.block().terminator().successors(), FxHashSet::default());
        while let Some(block) = pending.pop() {
            match first_in_block.get(&block) {
                _ if !seen.insert(block) => {}
                Some(&next) => earlier[next].push(index),
                None => pending.extend(block.terminator().successors()),
            }
        }
    }
    earlier
}
