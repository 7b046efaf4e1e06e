//! Assembling one function: operands become registers, labels become positions, and directives become ops or nothing.
//!
//! `None` from any step means that the archive refers to a register, a label or a symbol that it does not have.

use rustc_hash::FxHashMap;

use super::scope::{ConstantPool, UnitScope};
use super::{PartMarks, calls};
use crate::archive::{Operand, UnitArgument, UnitFunction, UnitLocal, UnitOp, UnitPart, UnitSwitch};
use crate::ir::{Argument, CallSite, Constant, Function, LocalStorage, MarkKind, Op, Part, Reg, Switch};

pub fn assemble(unit: &UnitScope, pool: &mut ConstantPool, function: &UnitFunction) -> Option<Function> {
    let name = unit.name(function.symbol)?;
    let out = Function {
        name: name.to_owned(),
        unit: unit.id,
        address: unit.symbols.definition(unit.id, function.symbol)?,
        open: function.open,
        parameters: Vec::new(),
        variadic: function.variadic,
        results: function.results.iter().map(|part| with_register(part, Reg::local(0))).collect(),
        callback_logs: function.callback_logs.clone(),
        run_logs: function.run_logs.clone(),
        register_count: function.register_count,
        code: Vec::new(),
        calls: Vec::new(),
        switches: Vec::new(),
        lists: Vec::new(),
        unsupported: Vec::new(),
        locals: Vec::new(),
        writable_locals: function.writable_locals.clone(),
        lines: Vec::new(),
        statements: Vec::new(),
    };
    let mut assembler = Assembler {
        unit,
        pool,
        name,
        out,
        labels: FxHashMap::default(),
        last_label: None,
        own_registers: function.register_count,
        marked: Vec::new(),
    };
    assembler.out.parameters = assembler.arguments(&function.parameters)?;
    assembler.out.locals = function.locals.iter().map(|&local| assembler.local(local)).collect::<Option<_>>()?;
    assembler.add_all(&function.code)?;
    assembler.resolve_labels()
}

struct Assembler<'a> {
    unit: &'a UnitScope<'a>,
    pool: &'a mut ConstantPool,
    name: &'a str,
    /// Until the end, its targets are labels.
    out: Function,
    /// The position in the code of each label so far.
    labels: FxHashMap<u32, u32>,
    /// That of the latest one.
    last_label: Option<usize>,
    /// How many registers the archived code has. Those for marked pointers come after them.
    own_registers: u32,
    /// What each [`Operand::Marked`] stands for at this point of the code.
    marked: Vec<Reg>,
}

impl Assembler<'_> {
    fn add_all(&mut self, ops: &[UnitOp]) -> Option<()> {
        ops.iter().try_for_each(|op| self.add(op))
    }

    fn add(&mut self, op: &UnitOp) -> Option<()> {
        /// An op that keeps its name, with the fields that are operands and those that stay as they are.
        macro_rules! same {
            ($name:ident { $($operand:ident),* $(; $($field:ident),*)? }) => {
                self.out.code.push(Op::$name { $($operand: self.register($operand)?,)* $($($field),*)? })
            };
        }
        use UnitOp::*;
        match *op {
            Label(label) => self.place_label(label),
            Line { file, line } => {
                self.unit.code.files.get(file as usize)?;
                self.out.lines.push((self.out.code.len() as u32, self.unit.first_file + file, line));
            }
            Place { marker } => {
                let is_explored = self.unit.part_marks == PartMarks::With;
                self.out.statements.extend(is_explored.then_some(self.out.code.len() as u32));
                self.visit(Some(marker));
            }
            Mark { number, base, displacement, bytes, kind } => {
                let base = self.register(base)?;
                self.mark(number, (base, displacement), bytes, kind)?;
            }
            UnlessReplaced { ref routine, ref ops, ref otherwise } => {
                self.add_all(if self.unit.symbols.replaced.has_own(routine) { otherwise } else { ops })?;
            }

            Move { to, from } => same!(Move { to, from }),
            Unknown { to, width } => same!(Unknown { to; width }),
            Join { to, low, high, width } => same!(Join { to, low, high; width }),
            Binary { to, operator, left, right, width } => same!(Binary { to, left, right; operator, width }),
            Unary { to, operator, from, width } => same!(Unary { to, from; operator, width }),
            Compare { to, comparison, left, right, width } => same!(Compare { to, left, right; comparison, width }),
            Resize { to, from, old, new, signed } => same!(Resize { to, from; old, new, signed }),
            Select { to, condition, if_true, if_false, width } => {
                same!(Select { to, condition, if_true, if_false; width });
            }
            Float { to, operator, left, right, format, strict } => {
                same!(Float { to, left, right; operator, format, strict });
            }
            FloatUnary { to, operator, from, format } => same!(FloatUnary { to, from; operator, format }),
            FloatCompare { to, predicate, left, right, format } => {
                same!(FloatCompare { to, left, right; predicate, format });
            }
            Convert { to, from, old, new, strict } => same!(Convert { to, from; old, new, strict }),
            SetFloatMode => self.out.code.push(Op::SetFloatMode),

            Offset { to, base, index, scale } => same!(Offset { to, base, index; scale }),
            Load { to, at, displacement, bytes, observed } => same!(Load { to, at; displacement, bytes, observed }),
            Store { from, at, displacement, bytes } => same!(Store { from, at; displacement, bytes }),
            LoadShared { to, at, bytes, logged } => same!(LoadShared { to, at; bytes, logged }),
            LoadVolatile { to, at, bytes } => same!(LoadVolatile { to, at; bytes }),
            HavocShared { at, bytes, unless_alone } => same!(HavocShared { at; bytes, unless_alone }),
            Synchronise => self.out.code.push(Op::Synchronise),
            OccupyX87 if self.unit.uses_long_double => self.give_up("MMX code in a program with `long double`"),
            OccupyX87 => {}
            Allocate { to, size, count, alignment, address_use } => {
                same!(Allocate { to, count; size, alignment, address_use })
            }
            BeginLifetime { variable, size, alignment, address_use } => {
                same!(BeginLifetime { variable; size, alignment, address_use })
            }
            EndLifetime { variable } => same!(EndLifetime { variable }),
            StackSave { to } => same!(StackSave { to }),
            StackRestore { from } => same!(StackRestore { from }),
            Restrict { variable, restriction } => same!(Restrict { variable; restriction }),
            Copy { to, from, length, may_overlap } => same!(Copy { to, from, length; may_overlap }),
            Set { at, byte, length } => same!(Set { at, byte, length }),
            VaStart { list } => same!(VaStart { list }),
            RunUnknown(ref values) => self.add_with_list(values, |list| Op::RunUnknown { list })?,

            Jump { target } => self.out.code.push(Op::Jump { target }),
            Decide { condition, threshold, below, if_true, if_false } => {
                same!(Decide { condition; threshold, below, if_true, if_false });
            }
            Follow { threshold, if_true, if_false } => self.out.code.push(Op::Follow { threshold, if_true, if_false }),
            Branch { condition, if_true, if_false } => same!(Branch { condition; if_true, if_false }),
            // One that writes nothing matters only at a loop head, where it lets replay leave an endless loop.
            Cut { writes } => self.out.code.extend((writes || self.is_at_label()).then_some(Op::Cut { writes })),
            Commit => self.out.code.push(Op::Commit),
            Iterate => self.out.code.push(Op::Cut { writes: false }),
            Switch(ref switch) => self.switch(switch)?,
            Call(ref call) => match calls::target(self.unit, &call.target, |callee| self.register(callee))? {
                Ok(target) => {
                    let (arguments, results) = (self.arguments(&call.arguments)?, self.parts(&call.results)?);
                    self.out.code.push(Op::Call { site: self.out.calls.len() as u32 });
                    self.out.calls.push(CallSite { target, arguments, results, cleanup: call.cleanup });
                }
                Err(calls::NoRow) => self.give_up("this use of LLVM's `call`"),
            },
            Return(ref values) => {
                self.visit(None);
                self.add_with_list(values, |list| Op::Return { list })?;
            }
            Unreachable => self.out.code.push(Op::Unreachable),
            Unsupported(ref why) => self.give_up(why),

            Logged { to, width } => same!(Logged { to; width }),
            Learn { value, width } => same!(Learn { value; width }),
            LearnAddress { value, slot } => same!(LearnAddress { value; slot }),
            LearnBytes { at, length } => same!(LearnBytes { at, length }),
            Observe { at } => same!(Observe { at }),
            ObserveCopy { to, from } => same!(ObserveCopy { to, from }),
            BeginObserving => self.out.code.push(Op::BeginObserving),
            Ticket => self.out.code.push(Op::Ticket),
            Rebase { to, at, old, new, bytes } => same!(Rebase { to, at, old, new; bytes }),
        }
        Some(())
    }

    fn register(&self, operand: Operand) -> Option<Reg> {
        match operand {
            Operand::Register(index) => (index < self.own_registers).then(|| Reg::local(index)),
            Operand::Constant(index) => self.unit.constants.get(index as usize).copied(),
            Operand::Marked(number) => self.marked.get(number as usize).copied(),
        }
    }

    fn parts(&self, parts: &[UnitPart]) -> Option<Vec<Part>> {
        parts.iter().map(|part| Some(with_register(part, self.register(part.register)?))).collect()
    }

    fn arguments(&self, arguments: &[UnitArgument]) -> Option<Vec<Argument>> {
        let argument = |&UnitArgument { ref parts, class, size, alignment }| {
            Some(Argument { parts: self.parts(parts)?, class, size, alignment })
        };
        arguments.iter().map(argument).collect()
    }

    fn local(&self, local: UnitLocal) -> Option<LocalStorage> {
        Some(match local {
            UnitLocal::NotFound => LocalStorage::NotFound,
            UnitLocal::Register(register, width) => LocalStorage::Register(self.register(register)?, width),
            UnitLocal::Address(register) => LocalStorage::Address(self.register(register)?),
            UnitLocal::Static(symbol) => LocalStorage::Global(self.unit.global(symbol)?),
        })
    }

    /// For the marker of a place, or else a return.
    fn visit(&mut self, marker: Option<u32>) {
        self.out.code.extend(self.unit.watches.get(&(self.name, marker)).map(|&watch| Op::Visit { watch }));
    }

    /// Without marks, the marked operand is just `base`. With them it is a copy that has been through [`Op::Confine`].
    fn mark(&mut self, number: u32, (base, displacement): (Reg, i64), bytes: u32, kind: MarkKind) -> Option<()> {
        // Each block numbers its marks from 0.
        self.marked.truncate(number as usize);
        (self.marked.len() == number as usize).then_some(())?;
        if self.unit.part_marks == PartMarks::Without {
            self.marked.push(base);
            return Some(());
        }
        let index = self.own_registers.checked_add(number)?;
        let copy = Reg::local(index);
        self.out.register_count = self.out.register_count.max(index.checked_add(1)?);
        let mut displace = |base, bytes: i64| match bytes {
            0 => Op::Move { to: copy, from: base },
            _ => Op::Offset { to: copy, base, index: self.pool.register(Constant::Number(bytes as u64)), scale: 1 },
        };
        self.out.code.extend([displace(base, displacement), Op::Confine { start: copy, bytes, kind }]);
        self.out.code.extend((displacement != 0).then(|| displace(copy, displacement.wrapping_neg())));
        self.marked.push(copy);
        Some(())
    }

    fn add_with_list(&mut self, values: &[Operand], op: impl FnOnce(u32) -> Op) -> Option<()> {
        let list = values.iter().map(|&value| self.register(value)).collect::<Option<_>>()?;
        self.out.code.push(op(self.out.lists.len() as u32));
        self.out.lists.push(list);
        Some(())
    }

    fn switch(&mut self, switch: &UnitSwitch) -> Option<()> {
        let subject = match switch.subject {
            Some((subject, width)) => Some((self.register(subject)?, width)),
            None => None,
        };
        let labels = switch.labels.iter().map(|&label| self.unit.global(label)).collect::<Option<_>>()?;
        let UnitSwitch { how, targets, cases, .. } = switch.clone();
        self.out.code.push(Op::Switch { table: self.out.switches.len() as u32 });
        self.out.switches.push(Switch { how, targets, subject, cases, labels });
        Some(())
    }

    fn give_up(&mut self, why: &str) {
        self.out.code.push(Op::Unsupported { why: self.out.unsupported.len() as u32 });
        self.out.unsupported.push(why.to_owned());
    }

    fn is_at_label(&self) -> bool {
        self.last_label == Some(self.out.code.len())
    }

    /// Drops a jump to the very next op.
    fn place_label(&mut self, label: u32) {
        if !self.is_at_label() && matches!(self.out.code.last(), Some(&Op::Jump { target }) if target == label) {
            self.out.code.pop();
        }
        self.labels.insert(label, self.out.code.len() as u32);
        self.last_label = Some(self.out.code.len());
    }

    /// Going straight to where a jump leads skips the empty blocks of unoptimised code.
    fn resolve_labels(mut self) -> Option<Function> {
        let past_jump = |label: u32| match self.out.code.get(*self.labels.get(&label)? as usize)? {
            &Op::Jump { target } => Some(target),
            _ => Some(label),
        };
        let resolved = |&label: &u32| Some((label, *self.labels.get(&past_jump(past_jump(label)?)?)?));
        let positions: FxHashMap<u32, u32> = self.labels.keys().map(resolved).collect::<Option<_>>()?;
        let switch_targets = self.out.switches.iter_mut().flat_map(|switch| &mut switch.targets);
        let cleanups = self.out.calls.iter_mut().flat_map(|call| &mut call.cleanup);
        for target in self.out.code.iter_mut().flat_map(Op::targets).chain(switch_targets).chain(cleanups) {
            *target = *positions.get(target)?;
        }
        Some(self.out)
    }
}

fn with_register(&UnitPart { width, is_float, offset, .. }: &UnitPart, register: Reg) -> Part {
    Part { register, width, is_float, offset }
}
