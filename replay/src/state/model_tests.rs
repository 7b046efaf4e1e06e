//! Memory against a plain model: arrays of bytes, on which one real execution takes place.
//!
//! The state sees the same accesses, but some values and offsets are unknown to it until the end. Then the real
//! execution must still fit the path, and every load of bytes that were never forgotten must have just the real value.

use fastrand::Rng;
use retrocheck_solver::{Answer, Term};

use super::State;
use super::arithmetic::tests::with_state;
use crate::memory::{Kind, Snapshot};
use crate::stop::{MemoryError, Stop};
use crate::value::{ObjectId, Value, mask};

const ROUNDS: u64 = 200;
const STEPS: usize = 60;
/// The last spans pages, so that accesses cross their edges.
const SIZES: [u64; 4] = [8, 24, 40, 9000];

#[derive(Clone)]
struct PlainObject {
    id: ObjectId,
    /// Each with whether the state has to know it.
    bytes: Vec<(u8, bool)>,
    has_escaped: bool,
}

/// A value that the state holds, with the number that it really is.
struct Sighting {
    value: Value,
    width: u32,
    real: u64,
    must_be_known: bool,
}

/// An offset, as the state sees it and as it really is.
#[derive(Clone, Copy)]
struct Place {
    object: usize,
    pointer: Value,
    offset: usize,
}

struct Trial<'s, 'm> {
    state: &'s mut State<'m>,
    random: Rng,
    objects: Vec<PlainObject>,
    snapshots: Vec<(Snapshot, Vec<PlainObject>)>,
    /// The unknowns that the path pins at the end.
    inputs: Vec<Sighting>,
    loads: Vec<Sighting>,
}

impl<'s, 'm> Trial<'s, 'm> {
    fn new(state: &'s mut State<'m>, seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let objects = Vec::from_iter(SIZES.map(|size| {
            let (id, is_zeroed) = (state.memory.allocate(Kind::Static, Some(size), 8), random.u8(..4) > 0);
            if is_zeroed {
                state.memory.zero(id);
            }
            let bytes = (0..size).map(|_| if is_zeroed { (0, true) } else { (random.u8(..), false) }).collect();
            PlainObject { id, bytes, has_escaped: false }
        }));
        Self { state, random, objects, snapshots: Vec::new(), inputs: Vec::new(), loads: Vec::new() }
    }

    fn input(&mut self, real: u64, width: u32, (least, most): (u64, u64)) -> Value {
        let value = Value::of(self.state.solver.unknown_between(width, least.into(), most.into()));
        self.inputs.push(Sighting { value, width, real, must_be_known: true });
        value
    }

    fn number(&mut self, bytes: u8) -> (Value, u64) {
        let real = self.random.u64(..) & mask(bytes * 8);
        let is_known = self.random.bool();
        (if is_known { Value::known(real) } else { self.input(real, u32::from(bytes) * 8, (0, mask(bytes * 8))) }, real)
    }

    /// Room for so many bytes. In the large object, it is near the edge of a page.
    fn exact_place(&mut self, bytes: usize) -> Place {
        let object = self.random.usize(..self.objects.len());
        let last = self.objects[object].bytes.len() - bytes;
        let offset = if last > 4096 { self.random.usize(4080..4104) } else { self.random.usize(..=last) };
        Place { object, pointer: Value::pointer(self.objects[object].id, offset as u64), offset }
    }

    fn place(&mut self, bytes: usize) -> Place {
        let place = self.exact_place(bytes);
        if self.random.u8(..5) > 0 {
            return place;
        }
        let PlainObject { id, bytes: all, .. } = &self.objects[place.object];
        let (id, range) =
            (*id, (place.offset.saturating_sub(2) as u64, (place.offset + 2).min(all.len() - bytes) as u64));
        Place { pointer: self.input(place.offset as u64, 64, range).within(id), ..place }
    }

    fn size(&mut self) -> u8 {
        1 << self.random.u8(..4)
    }

    fn plain(&mut self, place: Place, bytes: usize) -> &mut [(u8, bool)] {
        &mut self.objects[place.object].bytes[place.offset..][..bytes]
    }

    fn step(&mut self) -> Result<(), Stop> {
        match self.random.u8(..20) {
            0..6 => self.store(),
            6..12 => self.load(),
            12 | 13 => self.copy(),
            14 => self.fill(),
            15 => self.havoc(),
            16 => self.store_through_wildcard(),
            17 => {
                let object = &mut self.objects[self.random.usize(..SIZES.len())];
                object.has_escaped = true;
                self.state.memory.escape(object.id);
                Ok(())
            }
            18 => {
                self.snapshots.push((self.state.memory.save(Vec::new(), false), self.objects.clone()));
                Ok(())
            }
            _ => {
                self.load_from_the_past();
                Ok(())
            }
        }
    }

    fn store(&mut self) -> Result<(), Stop> {
        let bytes = self.size();
        let (place, (value, real)) = (self.place(bytes.into()), self.number(bytes));
        self.plain(place, bytes.into()).iter_mut().zip(real.to_le_bytes()).for_each(|(it, byte)| *it = (byte, true));
        self.state.store(place.pointer, bytes, value)
    }

    fn load(&mut self) -> Result<(), Stop> {
        let bytes = self.size();
        let place = self.place(bytes.into());
        let value = self.state.load(place.pointer, bytes)?;
        let sighting = sighting(value, self.plain(place, bytes.into()));
        self.loads.push(sighting);
        Ok(())
    }

    fn copy(&mut self) -> Result<(), Stop> {
        let length = self.random.usize(1..=8);
        let (to, from) = (self.place(length), self.place(length));
        let copied = self.plain(from, length).to_vec();
        // A copy at an unknown offset goes in pieces, each of which is as unknown as its least known byte.
        let is_exact = to.pointer.as_exact().is_some() && from.pointer.as_exact().is_some();
        let are_all_known = copied.iter().all(|&(_, is_known)| is_known);
        for (target, (byte, is_known)) in self.plain(to, length).iter_mut().zip(copied) {
            *target = (byte, if is_exact { is_known } else { are_all_known });
        }
        self.state.copy(to.pointer, from.pointer, Value::known(length as u64))
    }

    fn fill(&mut self) -> Result<(), Stop> {
        let length = self.random.usize(1..=8);
        let (place, (byte, real)) = (self.exact_place(length), self.number(1));
        self.plain(place, length).fill((real as u8, true));
        self.state.fill(place.pointer, byte, Value::known(length as u64))
    }

    fn havoc(&mut self) -> Result<(), Stop> {
        let length = self.random.usize(1..=8);
        let (place, byte) = (self.exact_place(length), self.random.u8(..));
        self.plain(place, length).fill((byte, false));
        self.state.havoc(place.pointer, length as u64)
    }

    /// It really hits some escaped object, or none of them.
    fn store_through_wildcard(&mut self) -> Result<(), Stop> {
        let (place, byte) = (self.exact_place(1), self.random.u8(..));
        if self.objects[place.object].has_escaped {
            self.plain(place, 1)[0].0 = byte;
        }
        let escaped = self.objects.iter_mut().filter(|object| object.has_escaped);
        escaped.flat_map(|object| &mut object.bytes).for_each(|(_, is_known)| *is_known = false);
        let pointer = self.state.unknown(64);
        self.state.store(pointer, 1, Value::known(byte.into()))
    }

    fn load_from_the_past(&mut self) {
        let bytes = self.size();
        let place = self.exact_place(bytes.into());
        let Some((snapshot, objects)) = self.random.choice(&self.snapshots) else { return };
        let object = &objects[place.object];
        let version = self.state.memory.version(object.id, Some(*snapshot));
        let (value, fails) = self.state.inspect_version(version, place.pointer.offset(), bytes);
        assert_eq!(fails, Value::known(0));
        self.loads.push(sighting(value, &object.bytes[place.offset..][..bytes.into()]));
        self.state.end_visit();
    }

    /// Gives how many loads had to be known.
    fn judge(self, seed: u64) -> usize {
        let (must_be_known, others): (Vec<_>, Vec<_>) = self.loads.into_iter().partition(|it| it.must_be_known);
        for Sighting { value, width, real, .. } in self.inputs {
            self.state.assume_equal(value, real.into(), width).expect("the real inputs fit the path");
        }
        let mut differences = |loads: &[Sighting]| {
            let differences = loads.iter().map(|&Sighting { value, width, real, .. }| {
                let [value, real] = [value, Value::known(real)].map(|it| self.state.term(it, width));
                self.state.solver.compare(retrocheck_solver::Comparison::Ne, value, real)
            });
            let differences: Vec<Term> = differences.collect();
            self.state.solver.any(&differences)
        };
        assert_eq!(differences(&must_be_known), Answer::Never, "seed {seed} lost or changed a value");
        assert!(matches!(differences(&others), Answer::Never | Answer::Sometimes), "seed {seed} excludes the real run");
        must_be_known.len()
    }
}

fn sighting(value: Value, bytes: &[(u8, bool)]) -> Sighting {
    let real = bytes.iter().rev().fold(0, |high, &(byte, _)| high << 8 | u64::from(byte));
    Sighting { value, width: bytes.len() as u32 * 8, real, must_be_known: bytes.iter().all(|&(_, is_known)| is_known) }
}

#[test]
fn loads_give_what_plain_arrays_hold() {
    let known_loads = (0..ROUNDS).map(|seed| {
        with_state(|state| {
            let mut trial = Trial::new(state, seed);
            (0..STEPS).try_for_each(|_| trial.step()).expect("no access is faulty");
            trial.judge(seed)
        })
    });
    assert!(known_loads.sum::<usize>() > 1000);
}

#[test]
fn an_access_is_faulty_just_where_it_leaves_a_live_object() {
    let random = &mut Rng::with_seed(1);
    for _ in 0..ROUNDS {
        let (size, offset, bytes, is_freed) =
            (random.u64(..24), random.i64(-9..32), 1 << random.u8(..4), random.bool());
        let fault = with_state(|state| {
            let id = state.memory.allocate(Kind::Heap, Some(size), 8);
            if is_freed {
                state.free(Value::pointer(id, 0)).expect("it is a live block");
            }
            match state.load(Value::pointer(id, offset as u64), bytes) {
                Err(Stop::Memory(error)) => Some(error),
                _ => None,
            }
        });
        let is_outside = offset < 0 || offset as u64 + u64::from(bytes) > size;
        let expected =
            if is_freed { Some(MemoryError::Dangling) } else { is_outside.then_some(MemoryError::OutOfBounds) };
        assert_eq!(fault, expected, "{bytes} bytes at {offset} of {size}");
    }
}
