//! The inner loop: the ops that need no more than a frame's registers, memory at known places and the next path id.

use retrocheck_program::ir::Op;

use super::Machine;
use crate::memory::Memory;
use crate::values::{Value, known_binary, known_compare, mask, sign_extend};

impl Machine<'_> {
    /// Runs the ops of the top frame. Gives the first that needs more, and the position after it.
    pub(super) fn run_quickly(&mut self) -> (Op, usize) {
        if self.memory.is_spent() { self.run_frame::<true>() } else { self.run_frame::<false>() }
    }

    /// With `SPENT`, no terms are made any more, so whatever is computed from [`Value::ANY`] is that too.
    #[inline(never)]
    fn run_frame<const SPENT: bool>(&mut self) -> (Op, usize) {
        let frame = self.frame();
        let (code, base, mut next) = (&frame.function.code[..], frame.base, frame.next);
        let (registers, memory, reader) = (&mut self.registers[..], &mut self.memory, &mut self.reader);
        let mut path = self.path;
        let op = loop {
            let op = &code[next];
            next += 1;
            macro_rules! register {
                ($name:expr) => {
                    registers[$name.position(base)]
                };
            }
            macro_rules! quick {
                ($option:expr) => {
                    match $option {
                        Some(value) => value,
                        None => break op,
                    }
                };
            }
            // Sets `$to` from the known numbers in the operands, if `$result` can.
            macro_rules! compute {
                ($to:ident, |$($operand:ident),*| $result:expr) => {{
                    $(let $operand = register!($operand);)*
                    if $(let Some($operand) = $operand.as_known() &&)* let Some(bits) = $result {
                        register!($to) = Value::known(bits);
                    } else if SPENT && $($operand.object().is_none())&&* && ($($operand.is_any())||*) {
                        register!($to) = Value::ANY;
                    } else {
                        compute_in_general(op, memory, registers, base);
                    }
                }};
            }
            match *op {
                Op::Move { to, from } => register!(to) = register!(from),
                Op::Binary { to, operator, left, right, width: width @ ..=64 } => {
                    compute!(to, |left, right| known_binary(operator, left, right, width));
                }
                Op::Compare { to, comparison, left, right, width } => {
                    compute!(to, |left, right| Some(known_compare(comparison, left, right, width).into()));
                }
                Op::Resize { to, from, old, new: new @ ..=64, signed } => {
                    compute!(to, |from| Some(if signed { sign_extend(from, old) as u64 } else { from } & mask(new)));
                }
                Op::Float { to, operator, left, right, format } => {
                    compute!(to, |left, right| crate::float::ordinary_binary(operator, left, right, format));
                }
                Op::Offset { to, base: pointer, index, scale } => {
                    let (pointer, index) = (register!(pointer), register!(index));
                    match index.as_known().and_then(|index| pointer.moved_exactly(index.wrapping_mul(scale.into()))) {
                        Some(moved) => register!(to) = moved,
                        None if SPENT && let (Some(object), Value::ANY) = (pointer.object(), index) => {
                            register!(to) = Value::ANY.within(object);
                        }
                        None => _ = compute_in_general(op, memory, registers, base),
                    }
                }
                Op::Load { to, at, displacement, bytes } => {
                    let (at, displacement) = (register!(at), i64::from(displacement) as u64);
                    register!(to) = match memory.quick_load(at, displacement, bytes) {
                        Some(value) => value,
                        None if SPENT && memory.holds_nothing_known(at, displacement, bytes) => Value::ANY,
                        None => break op,
                    };
                }
                Op::Store { from, at, displacement, bytes } => {
                    quick!(memory.quick_store(register!(at), i64::from(displacement) as u64, bytes, register!(from)));
                }
                Op::Jump { target } => next = target as usize,
                Op::Branch { condition, if_true, if_false } => {
                    next = if quick!(register!(condition).as_known()) != 0 { if_true } else { if_false } as usize;
                }
                Op::Decide { condition, threshold, below, if_true, if_false } => {
                    let id = quick!(path.or_else(|| reader.path_id_at_hand()));
                    let (is_true, condition) = ((id < threshold.into()) == below, register!(condition));
                    path = Some(id);
                    if condition.as_known() != Some(is_true.into()) && !condition.is_any() {
                        break op;
                    }
                    path = Some(id.checked_sub(threshold.into()).unwrap_or(id));
                    next = if is_true { if_true } else { if_false } as usize;
                }
                Op::Cut { writes: true } => {
                    path = Some(quick!(path.or_else(|| reader.path_id_at_hand())));
                    path = quick!((path == Some(0)).then_some(None));
                }
                Op::Cut { writes: false } if reader.has_byte_at_hand() => {}
                Op::Call { .. } | Op::Return { .. } => break op,
                _ => quick!(compute_in_general(op, memory, registers, base)),
            }
        };
        self.path = path;
        (*op, next)
    }
}

/// `None` for an op that does more than compute.
#[inline(never)]
fn compute_in_general(op: &Op, memory: &mut Memory<'_>, registers: &mut [Value], base: usize) -> Option<()> {
    let (to, value) = memory.compute(*op, |register| registers[register.position(base)])?;
    registers[to.position(base)] = value;
    Some(())
}
