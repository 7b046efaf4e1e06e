//! Splits off what a unit's headers contribute, as parts that other units are likely to have byte for byte.
//!
//! The linker keeps one copy of each such part. For two units to agree on a part, it must not depend on what came
//! before it. So lists are cut where an item's hash says (content-defined chunking), a type is named by a *key* that
//! follows from its spelling, and a declaration gives the distance to the one before.
//!
//! A reader only joins the parts and looks keys up, so where lists are cut and how keys are chosen is no part of the
//! format. Whatever is chosen, a unit decodes to exactly what was encoded.

use std::mem::take;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::Unit;
use super::encoding::{DecodeError, decode, encode};
use crate::source::{Declaration, DeclarationId, MacroDirective, Meaning, SourceModel, Type, TypeId};

/// One item in this many ends a part. Longer parts compress better, and shorter ones are more often shared.
const USUAL_PART_ITEMS: u64 = 256;
const MIN_PART_ITEMS: usize = 32;
/// Between the keys of types that are spelt alike. It is odd, so its multiples reach every key.
const KEY_STRIDE: u32 = 0x9e37_79b1;

/// How many of a unit's types and declarations there were after the last that a header gave. The lists are cut there
/// too, so that the unit's own items do not keep the last of its headers' from being shared.
#[derive(Clone, Copy, Debug, Default)]
pub struct HeaderCounts {
    pub types: usize,
    pub declarations: usize,
}

pub struct EncodedUnit {
    /// The [`Unit`], without what the shared parts hold.
    pub own: Vec<u8>,
    pub shared: Vec<Vec<u8>>,
}

/// Every [`TypeId`] in it, and in the rest of an encoded unit, is a key.
#[derive(Serialize, Deserialize)]
pub(super) enum SharedPart {
    /// The text of the next file after the main one.
    Header(#[serde(with = "serde_bytes")] Vec<u8>),
    Macros(Vec<MacroDirective>),
    /// Each after its own key.
    Types(Vec<(TypeId, Type)>),
    Declarations(Vec<SharedDeclaration>),
}

#[derive(Serialize, Deserialize)]
pub(super) struct SharedDeclaration {
    name: String,
    meaning: Meaning,
    /// How far back [`Declaration::previous`] is, or 0 if there is none.
    distance: u32,
}

impl Unit {
    pub fn encode(mut self, headers: HeaderCounts) -> EncodedUnit {
        let source = &mut self.source;
        let keys = type_keys(&source.types);
        type_ids(source).for_each(|id| *id = keys[id.0 as usize]);
        let types = keys.iter().copied().zip(take(&mut source.types));
        let declarations = (0..).zip(take(&mut source.declarations)).map(|(position, declaration)| {
            let Declaration { name, meaning, previous } = declaration;
            SharedDeclaration { name, meaning, distance: previous.map_or(0, |previous| position - previous.0) }
        });

        let mut parts =
            Vec::from_iter(source.files.iter_mut().skip(1).map(|it| SharedPart::Header(take(&mut it.text))));
        parts.extend(
            chunks(take(&mut source.macros), usize::MAX, |it| xxh3_64(it.name.as_bytes())).map(SharedPart::Macros),
        );
        parts.extend(chunks(types, headers.types, |(key, _)| key.0.into()).map(SharedPart::Types));
        parts.extend(
            chunks(declarations, headers.declarations, |it| xxh3_64(it.name.as_bytes())).map(SharedPart::Declarations),
        );
        EncodedUnit { own: encode(&self), shared: parts.iter().map(encode).collect() }
    }

    /// The inverse of [`Self::encode`].
    pub fn decode(own: &[u8], shared: &[impl AsRef<[u8]>]) -> Result<Self, DecodeError> {
        let unfit = || DecodeError("a unit's shared parts do not fit it".into());
        let mut unit: Self = decode(own)?;
        let SourceModel { files, types, declarations, macros, .. } = &mut unit.source;
        let (mut headers, mut positions) = (files.iter_mut().skip(1), FxHashMap::default());
        for part in shared {
            match decode(part.as_ref())? {
                SharedPart::Header(text) => headers.next().ok_or_else(unfit)?.text = text,
                SharedPart::Macros(more) => macros.extend(more),
                SharedPart::Types(more) => {
                    for (key, ty) in more {
                        positions.insert(key, TypeId(types.len() as u32));
                        types.push(ty);
                    }
                }
                SharedPart::Declarations(more) => {
                    for SharedDeclaration { name, meaning, distance } in more {
                        let previous = (declarations.len() as u32).checked_sub(distance).ok_or_else(unfit)?;
                        let previous = (distance > 0).then_some(DeclarationId(previous));
                        declarations.push(Declaration { name, meaning, previous });
                    }
                }
            }
        }
        for id in type_ids(&mut unit.source) {
            *id = *positions.get(id).ok_or_else(unfit)?;
        }
        Ok(unit)
    }
}

/// Cuts a list at `end_of_headers`, and before that after the items whose hash is a multiple of [`USUAL_PART_ITEMS`].
fn chunks<T>(
    items: impl IntoIterator<Item = T>,
    end_of_headers: usize,
    hash: impl Fn(&T) -> u64,
) -> impl Iterator<Item = Vec<T>> {
    let mut items = (1..).zip(items);
    std::iter::from_fn(move || {
        let mut chunk = Vec::new();
        for (count, item) in items.by_ref() {
            let may_end = count < end_of_headers && chunk.len() >= MIN_PART_ITEMS;
            let is_last = count == end_of_headers || may_end && hash(&item).is_multiple_of(USUAL_PART_ITEMS);
            chunk.push(item);
            if is_last {
                break;
            }
        }
        (!chunk.is_empty()).then_some(chunk)
    })
}

/// A different key for each type. It follows from the type's spelling, unless an earlier type has taken that one.
fn type_keys(types: &[Type]) -> Vec<TypeId> {
    let (mut hashes, mut taken) = (vec![None; types.len()], FxHashSet::default());
    let mut repeats_of = FxHashMap::<u32, u32>::default();
    let key = |position| {
        let hash = spelling_hash(TypeId(position), types, &mut hashes);
        let (mut key, repeats) = (hash, repeats_of.entry(hash).or_default());
        while !taken.insert(key) {
            *repeats += 1;
            key = hash.wrapping_add(repeats.wrapping_mul(KEY_STRIDE));
        }
        TypeId(key)
    };
    (0..types.len() as u32).map(key).collect()
}

/// A struct or union counts only by its name. That ends every cycle, and does not depend on whether it is complete.
fn spelling_hash(id: TypeId, types: &[Type], known: &mut [Option<u32>]) -> u32 {
    if let Some(hash) = known[id.0 as usize] {
        return hash;
    }
    let hash = match &types[id.0 as usize] {
        Type::Record(record) => xxh3_64(record.name.as_bytes()),
        other => {
            let mut spelt = other.clone();
            parts_of(&mut spelt).into_iter().for_each(|part| part.0 = spelling_hash(*part, types, known));
            xxh3_64(&encode(&spelt))
        }
    };
    *known[id.0 as usize].insert(hash as u32)
}

/// Every reference to a type in a model.
fn type_ids(source: &mut SourceModel) -> impl Iterator<Item = &mut TypeId> {
    let declared = source.declarations.iter_mut().map(|declaration| match &mut declaration.meaning {
        Meaning::Local { ty, .. } | Meaning::Global { ty, .. } | Meaning::Enumerator { ty, .. } => ty,
        Meaning::Typedef(ty) | Meaning::Tag(ty) => ty,
    });
    source.types.iter_mut().flat_map(parts_of).chain(declared).chain(source.functions.iter_mut().map(|it| &mut it.ty))
}

/// The types that a type is made from.
fn parts_of(ty: &mut Type) -> Vec<&mut TypeId> {
    match ty {
        Type::Pointer(only) | Type::Array { element: only, .. } => vec![only],
        Type::Record(record) => record.fields.iter_mut().map(|field| &mut field.ty).collect(),
        Type::Function { result, parameters, .. } => parameters.iter_mut().chain([result]).collect(),
        Type::Void | Type::Bool | Type::Integer { .. } | Type::Float(_) | Type::Other { .. } => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;
    use crate::source::{Field, Record, SourceFile};

    /// Adds what a header would. With few `names`, many types are spelt alike.
    fn include(source: &mut SourceModel, seed: u64, items: u32, names: u32) {
        let (mut random, first) = (Rng::with_seed(seed), source.types.len() as u32);
        source.files.push(SourceFile { path: format!("{seed}.h"), text: vec![seed as u8; 100], skipped: Vec::new() });
        for count in 0..items {
            let name = format!("name_{seed}_{}", random.u32(..names));
            let (any, earlier) = (TypeId(first + random.u32(..items)), TypeId(first + random.u32(..count.max(1))));
            let fields = vec![Field { name: "next".into(), ty: any, bit_offset: 0, bits: None }];
            source.types.push(match random.u8(..3) {
                0 if count > 0 => Type::Pointer(earlier),
                1 if count > 0 => Type::Function { result: earlier, parameters: vec![earlier], variadic: false },
                _ => Type::Record(Record { name: name.clone(), bytes: Some(8), fields }),
            });
            source.macros.push(MacroDirective { name: name.clone(), definition: random.bool().then(|| " 1".into()) });
            let previous = (source.declarations.len() as u32).checked_sub(random.u32(1..4)).map(DeclarationId);
            source.declarations.push(Declaration { name, meaning: Meaning::Typedef(any), previous });
        }
    }

    #[test]
    fn a_unit_decodes_to_what_was_encoded() {
        for seed in 0..50 {
            let (mut unit, mut random) = (Unit::default(), Rng::with_seed(seed));
            (0..random.u8(..4)).for_each(|_| include(&mut unit.source, random.u64(..3), random.u32(..600), 20));
            let EncodedUnit { own, shared } =
                unit.clone().encode(HeaderCounts { types: random.usize(..2000), declarations: random.usize(..2000) });
            assert!(encode(&Unit::decode(&own, &shared).unwrap()) == encode(&unit), "seed {seed}");
        }
    }

    #[test]
    fn a_header_is_mostly_shared_whatever_comes_before_it() {
        let [first, second] = [(1, 10), (2, 700)].map(|(seed, items)| {
            let mut unit = Unit::default();
            include(&mut unit.source, seed, items, u32::MAX);
            include(&mut unit.source, 9, 5000, u32::MAX);
            unit.encode(HeaderCounts { types: usize::MAX, declarations: usize::MAX }).shared
        });
        let size = |is_shared| first.iter().filter(|it| second.contains(it) == is_shared).map(Vec::len).sum::<usize>();
        assert!(size(true) > 4 * size(false), "{} bytes are shared, and {} are not", size(true), size(false));
    }

    #[test]
    fn parts_that_do_not_fit_are_refused() {
        let mut unit = Unit::default();
        (0..2).for_each(|seed| include(&mut unit.source, seed, 10, 5));
        let EncodedUnit { own, shared } = unit.encode(HeaderCounts::default());
        let [header, macros, _types, declarations] = &shared[..] else { panic!("{} parts", shared.len()) };
        assert!(Unit::decode(&own, &[header, macros, declarations]).is_err());
        assert!(Unit::decode(&own, &[header, header]).is_err());
    }
}
