//! The fast path: the ops that need no more than a frame's registers, memory at known places and the next path id.

use retrocheck_program::ir::{Comparison, IntOperator, Op, Reg};

use super::Replayer;
use crate::compiler::Profile;
use crate::interpreter;
use crate::reader::Reader;
use crate::state::{State, known_binary, known_compare};
use crate::value::{Value, mask, sign_extend};

impl<'a> Replayer<'a, '_> {
    /// Runs the top frame's ops up to the first that needs the full interpreter. Returns that op, with the frame moved
    /// past it. `None` if it has come to where compiled code may take over.
    #[inline]
    pub(super) fn run_fast_path(&mut self) -> Option<&'a Op> {
        if self.thread.state.is_out_of_terms() { self.run_frame::<true>() } else { self.run_frame::<false>() }
    }

    #[inline(never)]
    fn run_frame<const OUT_OF_TERMS: bool>(&mut self) -> Option<&'a Op> {
        let (image, may_run_compiled) = (self.thread.image, !OUT_OF_TERMS && self.may_run_compiled());
        let frame = self.thread.frames.last_mut().expect("an op runs in a frame");
        let (code, function) = (&frame.function.code[..], image.program.id_of(frame.function));
        let (constants, registers) = self.thread.registers.split_at_mut(frame.base);
        let mut runner = Runner::<OUT_OF_TERMS> {
            code,
            next: frame.next,
            constants,
            registers,
            state: &mut self.thread.state,
            profile: may_run_compiled.then(|| self.compiler.profile(image, function, self.at.reader.is_observing())),
            reader: &mut self.at.reader,
            path: self.at.path,
            is_handing_over: false,
        };
        if let Some(profile) = &mut runner.profile {
            profile.note_exit();
            profile.arrive(runner.next);
        }
        while runner.dispatch().is_some() {}
        let op = (!runner.is_handing_over).then(|| &code[runner.next]);
        if !matches!(op, None | Some(Op::Call { .. } | Op::Return { .. } | Op::Switch { .. } | Op::Cut { .. })) {
            runner.note_irregular();
        }
        if let Some(profile) = runner.profile.as_mut().filter(|_| op.is_some() && runner.reader.may_be_at_record()) {
            profile.note_records(runner.next);
        }
        (self.at.path, frame.next) = (runner.path, runner.next + usize::from(op.is_some()));
        op
    }
}

/// Each method that is named after an op runs the next op if it is of that kind, and does nothing if it is not. It
/// gives `None`, and stays at the op, if that needs more than the runner has.
///
/// With `OUT_OF_TERMS`, no terms are made any more, so whatever is computed from [`Value::ANY`] is that too.
struct Runner<'r, 'a, const OUT_OF_TERMS: bool> {
    code: &'a [Op],
    next: usize,
    constants: &'r [Value],
    registers: &'r mut [Value],
    state: &'r mut State<'a>,
    reader: &'r mut Reader,
    path: Option<u64>,
    /// `None` while compiled code cannot run.
    profile: Option<&'r mut Profile>,
    is_handing_over: bool,
}

impl<const OUT_OF_TERMS: bool> Runner<'_, '_, OUT_OF_TERMS> {
    /// A jump table costs more than most ops, so each op is followed by a test for those that usually come after it.
    #[inline(always)]
    fn dispatch(&mut self) -> Option<&mut Self> {
        match self.code[self.next] {
            Op::Move { .. } => self.moves()?.load(),
            Op::Binary { .. } => self.binary()?.jump()?.resize(),
            Op::Compare { .. } => self.compare()?.decide()?.branch()?.cut(),
            Op::Resize { .. } => self.resize()?.offset()?.load(),
            Op::Float { strict: false, .. } => self.float(),
            Op::Select { .. } => self.select(),
            Op::Offset { .. } => self.offset()?.load()?.resize(),
            Op::Load { .. } => self.load()?.resize()?.offset(),
            Op::Store { .. } => self.store()?.add()?.jump(),
            Op::Jump { .. } => self.jump()?.cut(),
            Op::Branch { .. } => self.branch(),
            Op::Decide { .. } => self.decide(),
            Op::Cut { .. } => self.cut(),
            Op::Observe { .. } | Op::ObserveCopy { .. } => self.observe(),
            Op::Call { .. } | Op::Return { .. } => None,
            _ => self.compute_in_general(),
        }
    }

    #[inline(always)]
    fn get(&self, register: Reg) -> Value {
        read(register, self.registers, self.constants)
    }

    #[inline(always)]
    fn go_on(&mut self) -> Option<&mut Self> {
        self.next += 1;
        Some(self)
    }

    #[inline(always)]
    fn go_to(&mut self, target: usize) -> Option<&mut Self> {
        self.next = target;
        if !OUT_OF_TERMS && self.profile.as_mut().is_some_and(|profile| profile.arrive(target)) {
            self.is_handing_over = true;
            return None;
        }
        Some(self)
    }

    #[inline(always)]
    fn note_irregular(&mut self) {
        if !OUT_OF_TERMS && let Some(profile) = &mut self.profile {
            profile.note_irregular(self.next);
        }
    }

    /// Stores an op's result and goes to the next op.
    #[inline(always)]
    fn give(&mut self, to: Reg, value: Value) -> Option<&mut Self> {
        self.registers[to.in_frame()] = value;
        self.go_on()
    }

    #[inline(always)]
    fn compute_in_general(&mut self) -> Option<&mut Self> {
        let (to, value) = compute_out_of_line(&self.code[self.next], self.state, self.registers, self.constants)?;
        self.note_irregular();
        if value.offset().as_known().is_none() {
            self.profile.iter_mut().for_each(|profile| profile.note_unknown());
        }
        self.give(to, value)
    }

    /// Ends an op with what `result` makes of known operands, if it can.
    #[inline(always)]
    fn compute(
        &mut self,
        to: Reg,
        (left, right): (Value, Value),
        result: impl FnOnce(u64, u64) -> Option<u64>,
    ) -> Option<&mut Self> {
        if let (Some(a), Some(b)) = (left.as_known(), right.as_known())
            && let Some(bits) = result(a, b)
        {
            self.give(to, Value::known(bits))
        } else if OUT_OF_TERMS
            && left.object().is_none()
            && right.object().is_none()
            && (left.is_any() || right.is_any())
        {
            self.give(to, Value::ANY)
        } else {
            self.compute_in_general()
        }
    }

    #[inline(always)]
    fn moves(&mut self) -> Option<&mut Self> {
        while let Op::Move { to, from } = self.code[self.next] {
            self.give(to, self.get(from));
        }
        Some(self)
    }

    #[inline(always)]
    fn binary(&mut self) -> Option<&mut Self> {
        let Op::Binary { to, operator, left, right, width } = self.code[self.next] else { return Some(self) };
        if width > 64 {
            return self.compute_in_general();
        }
        let operands = (self.get(left), self.get(right));
        self.compute(
            to,
            operands,
            #[inline(always)]
            |a, b| known_binary(operator, a, b, width),
        )
    }

    #[inline(always)]
    fn add(&mut self) -> Option<&mut Self> {
        if let Op::Binary { operator: IntOperator::Add, .. } = self.code[self.next] {
            self.binary()
        } else {
            Some(self)
        }
    }

    #[inline(always)]
    fn compare(&mut self) -> Option<&mut Self> {
        let Op::Compare { to, comparison, left, right, width } = self.code[self.next] else { return Some(self) };
        let (left, right) = (self.get(left), self.get(right));
        if left.as_known().is_none()
            && matches!(comparison, Comparison::Eq | Comparison::Ne)
            && let Some(equal) = self.state.fast_pointer_equality(left, right)
        {
            self.note_irregular();
            return self.give(to, Value::known((equal == (comparison == Comparison::Eq)).into()));
        }
        self.compute(to, (left, right), |a, b| Some(known_compare(comparison, a, b, width).into()))
    }

    #[inline(always)]
    fn resize(&mut self) -> Option<&mut Self> {
        let Op::Resize { to, from, old, new, signed } = self.code[self.next] else { return Some(self) };
        if new > 64 {
            return self.compute_in_general();
        }
        let resized = |bits, _| Some(if signed { sign_extend(bits, old) as u64 } else { bits } & mask(new));
        self.compute(to, (self.get(from), Value::NULL), resized)
    }

    #[inline(always)]
    fn float(&mut self) -> Option<&mut Self> {
        let Op::Float { to, operator, left, right, format, .. } = self.code[self.next] else { return Some(self) };
        let mode = self.state.float_mode;
        self.compute(to, (self.get(left), self.get(right)), |a, b| {
            crate::float::ordinary_binary(mode, operator, [a, b], format)
        })
    }

    #[inline(always)]
    fn select(&mut self) -> Option<&mut Self> {
        let Op::Select { to, condition, if_true, if_false, .. } = self.code[self.next] else { return Some(self) };
        match self.get(condition).as_known() {
            Some(bit) => self.give(to, self.get(if bit != 0 { if_true } else { if_false })),
            None => self.compute_in_general(),
        }
    }

    #[inline(always)]
    fn offset(&mut self) -> Option<&mut Self> {
        let Op::Offset { to, base, index, scale } = self.code[self.next] else { return Some(self) };
        let (pointer, index) = (self.get(base), self.get(index));
        match index.as_known().and_then(|index| pointer.moved_exactly(index.wrapping_mul(scale.into()))) {
            Some(moved) => self.give(to, moved),
            None if OUT_OF_TERMS && let (Some(object), Value::ANY) = (pointer.object(), index) => {
                self.give(to, Value::ANY.within(object))
            }
            None => self.compute_in_general(),
        }
    }

    #[inline(always)]
    fn load(&mut self) -> Option<&mut Self> {
        let Op::Load { to, at, displacement, bytes, observed } = self.code[self.next] else { return Some(self) };
        if observed && !self.reader.has_no_observation() {
            return None;
        }
        let (at, displacement) = (self.get(at), i64::from(displacement) as u64);
        let value = match self.state.memory.fast_load(at, displacement, bytes) {
            Some(value) => value,
            None if OUT_OF_TERMS && self.state.memory.holds_nothing_known(at, displacement, bytes) => Value::ANY,
            None => {
                let value = self.state.memory.fast_load_by_address(at, displacement, bytes)?;
                self.profile.iter_mut().for_each(|profile| profile.note_load_by_address(self.next));
                value
            }
        };
        if observed {
            self.reader.count_load();
        }
        self.give(to, value)
    }

    #[inline(always)]
    fn observe(&mut self) -> Option<&mut Self> {
        self.reader.has_no_observation().then(|| self.reader.count_load())?;
        self.go_on()
    }

    #[inline(always)]
    fn store(&mut self) -> Option<&mut Self> {
        let Op::Store { from, at, displacement, bytes } = self.code[self.next] else { return Some(self) };
        self.state.memory.fast_store(self.get(at), i64::from(displacement) as u64, bytes, self.get(from))?;
        self.go_on()
    }

    #[inline(always)]
    fn jump(&mut self) -> Option<&mut Self> {
        if let Op::Jump { target } = self.code[self.next] { self.go_to(target as usize) } else { Some(self) }
    }

    #[inline(always)]
    fn branch(&mut self) -> Option<&mut Self> {
        let Op::Branch { condition, if_true, if_false } = self.code[self.next] else { return Some(self) };
        self.go_to(if self.get(condition).as_known()? != 0 { if_true } else { if_false } as usize)
    }

    /// What is left of the current acyclic region's path id.
    #[inline(always)]
    fn path_id(&mut self) -> Option<u64> {
        self.path = self.path.or_else(|| self.reader.path_id_at_hand());
        self.path
    }

    #[inline(always)]
    fn decide(&mut self) -> Option<&mut Self> {
        let Op::Decide { condition, threshold, below, if_true, if_false } = self.code[self.next] else {
            return Some(self);
        };
        let id = self.path_id()?;
        let (is_true, condition) = ((id < threshold.into()) == below, self.get(condition));
        if condition.as_known() != Some(is_true.into()) && !condition.is_any() {
            return None;
        }
        self.path = Some(id.checked_sub(threshold.into()).unwrap_or(id));
        self.go_to(if is_true { if_true } else { if_false } as usize)
    }

    #[inline(always)]
    fn cut(&mut self) -> Option<&mut Self> {
        let Op::Cut { writes } = self.code[self.next] else { return Some(self) };
        match writes {
            true if self.path_id()? == 0 => self.path = None,
            false if self.reader.has_byte_at_hand() => {}
            _ => return None,
        }
        self.go_on()
    }
}

#[inline(always)]
fn read(register: Reg, registers: &[Value], constants: &[Value]) -> Value {
    *registers.get(register.in_frame()).unwrap_or_else(|| &constants[register.position(0)])
}

/// `None` for an op that does more than compute.
#[inline(never)]
fn compute_out_of_line(
    op: &Op,
    state: &mut State<'_>,
    registers: &[Value],
    constants: &[Value],
) -> Option<(Reg, Value)> {
    // The journal must see each step that may make an unknown.
    if state.memory.journal.is_some() {
        return None;
    }
    interpreter::compute(state, *op, |register| read(register, registers, constants))
}
