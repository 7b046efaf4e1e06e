//! Adding a function's plan to its code: path ids, logs and calls that leave the unit.

use retrocheck_frontend::library_calls::row_of_call;
use retrocheck_frontend::llvm::{Block, Builder, IntPredicate, Linkage, Opcode, Value};
use retrocheck_frontend::plan::{FunctionPlan, PlanStep, choices};
use retrocheck_traces::protocol::CALLEE_NONE;
use rustc_hash::FxHashMap;

use super::helpers::{Emitter, tag};
use super::hooks;
use super::strip_ub::may_be_rewritten;

/// The calls of defined functions that go straight to the body, without announcing themselves.
pub fn calls_within<'m>(instructions: &[Value<'m>], plan: &FunctionPlan) -> Vec<Value<'m>> {
    let leaves_unit = |position: u32| {
        let from = plan.steps.partition_point(|&(at, _)| at < position);
        plan.steps[from..]
            .iter()
            .take_while(|(at, _)| *at == position)
            .any(|(_, it)| matches!(it, PlanStep::CallOut { .. }))
    };
    let has_body = |call: Value| call.is_call() && call.callee().is_function() && !call.callee().is_declaration();
    (0..)
        .zip(instructions)
        .filter(|&(position, &it)| has_body(it) && !leaves_unit(position))
        .map(|(_, &it)| it)
        .collect()
}

/// How the path id leaves a block.
struct Exit<'m> {
    id: Value<'m>,
    /// What each choice adds.
    increments: FxHashMap<Block<'m>, u8>,
}

pub fn record(emitter: &Emitter, instructions: &[Value], plan: &FunctionPlan) {
    let (build, number) = (&emitter.builder, |value: u8| emitter.module.integer(64, value.into()));
    let blocks = instructions[0].block().function().blocks();

    // Phis take the place of code on edges, which not every kind of branch allows.
    let mut arrivals = FxHashMap::default();
    let mut exits = FxHashMap::from_iter([(blocks[0], Exit { id: number(0), increments: FxHashMap::default() })]);
    for &block in &blocks[1..] {
        let [so_far, added] = [(); 2].map(|()| build.phi(block, number(0).ty()));
        let id = build.before(block.first_insertion_point()).binary(Opcode::LLVMAdd, so_far, added);
        arrivals.insert(block, (so_far, added));
        exits.insert(block, Exit { id, increments: FxHashMap::default() });
    }

    for (position, step) in &plan.steps {
        let instruction = instructions[*position as usize];
        let Some(exit) = exits.get_mut(&instruction.block()) else { continue };
        match step {
            PlanStep::Cut { writes, long } => {
                if *writes {
                    emitter.before(instruction).call(if *long { "rc.long_id" } else { "rc.id" }, &[exit.id]);
                }
                exit.id = number(0);
            }
            PlanStep::Decide(starts) if instruction.is(Opcode::LLVMSelect) => {
                let added =
                    build.before(instruction).select(instruction.operand(0), number(starts[0]), number(starts[1]));
                exit.id = build.binary(Opcode::LLVMAdd, exit.id, added);
            }
            PlanStep::Decide(starts) => {
                exit.increments = choices(instruction).into_iter().zip(starts.iter().copied()).collect()
            }
            _ => log(emitter, instruction, step, instructions),
        }
    }

    for &block in &blocks {
        let exit = &exits[&block];
        for successor in block.terminator().successors() {
            let (so_far, added) = arrivals[&successor];
            so_far.add_incoming(exit.id, block);
            added.add_incoming(number(exit.increments.get(&successor).copied().unwrap_or(0)), block);
        }
    }
    hooks::before_assembly(emitter, instructions);
}

fn log(emitter: &Emitter, instruction: Value, step: &PlanStep, instructions: &[Value]) {
    let always = emitter.module.integer(1, 1);
    match step {
        PlanStep::LogChoice => emitter.log_value(always, choice_taken(emitter, instruction)),
        PlanStep::LogOperand(operand) => emitter.before(instruction).log_input(always, instruction.operand(*operand)),
        PlanStep::LogShape | PlanStep::LogOptimiserChoice | PlanStep::LogResult | PlanStep::LogRead => {
            emitter.after(instruction).log_input(always, instruction)
        }
        PlanStep::Hold => emitter.before(instruction).hold(instruction.operand(0)),
        PlanStep::LogAddress(slot) => {
            let slot = emitter.module.integer(64, (*slot).into());
            emitter.call("rc.address", &[emitter.after(instruction).builder.freeze(instruction), slot]);
        }
        PlanStep::Observe
        | PlanStep::Locate(_)
        | PlanStep::LogVariable { .. }
        | PlanStep::Volatile
        | PlanStep::BeginObserving
        | PlanStep::Tickets { .. } => emitter.observation_step(instruction, step, instructions),
        PlanStep::CallOut { errno, probes, private_probes } => {
            let callee = instruction.callee();
            let target = if may_be_rewritten(instruction) {
                // No function has this name, so the program's own is replayed as a callback, with what it really got.
                emitter.module.integer(64, tag("rewritten call"))
            } else if row_of_call(instruction).is_some() {
                // Its address would keep a call linked that the optimiser removes, and with it a library.
                emitter.module.integer(64, tag(&callee.symbol()))
            } else {
                emitter.before(instruction).widen(emitter.module.true_address(callee), false)
            };
            let early = probes.iter().filter(|probe| probe.is_early());
            early.for_each(|probe| emitter.before(instruction).log_probe(always, instruction, probe));
            emitter.before(instruction).note_privacy(instruction);
            if emitter.orders(instruction) {
                emitter.call("rc.depart", &[target]);
            }
            emitter.call("rc.out", &[target]);
            hooks::before_call(emitter, instruction);
            let outcome = emitter.after(instruction).come_back(instruction, *errno);
            emitter.log_late_probes(outcome, instruction, probes, private_probes.as_deref());
        }
        PlanStep::Cleanup(id) => {
            emitter.after(instruction).call("rc.unwound", &[]);
            emitter.log_value(always, emitter.module.integer(32, (*id).into()));
        }
        PlanStep::Commit => _ = emitter.before(instruction).call("rc.commit", &[]),
        PlanStep::Resume => {
            let nowhere = emitter.before(instruction).module.integer(64, CALLEE_NONE);
            if emitter.logs_inputs {
                emitter.call("rc.depart", &[nowhere]);
            }
            emitter.call("rc.out", &[nowhere]);
        }
        PlanStep::Setjmp => {
            let frame = emitter.frame(instruction.block().function());
            emitter.before(instruction).call("rc.setjmp", &[frame]);
            hooks::before_setjmp(emitter, instruction, frame);
            // Configure scripts declare it with another type.
            let result = emitter.after(instruction).builder.resize(instruction, emitter.module.integer_type(32), true);
            emitter.call("rc.landed", &[frame, result]);
        }
        PlanStep::Cut { .. } | PlanStep::Iteration | PlanStep::Decide(_) | PlanStep::LogSource => {}
    }
}

/// Computes, just before a terminator, the position of the choice that it will take.
fn choice_taken<'m>(emitter: &Emitter<'m>, terminator: Value<'m>) -> Value<'m> {
    let (build, subject) = (&emitter.builder, terminator.operand(0));
    let position = |index: usize| emitter.module.integer(32, index as u64);
    let blocks = choices(terminator);
    if !terminator.is(Opcode::LLVMSwitch) {
        build.before(terminator);
        return blocks.iter().enumerate().fold(position(0), |other, (index, block)| {
            build.select(build.compare(IntPredicate::LLVMIntEQ, subject, block.address()), position(index), other)
        });
    }
    let chooser = emitter.module.add_function("rc.choice", Builder::function_type(position(0).ty(), subject.ty()));
    chooser.set_linkage(Linkage::LLVMInternalLinkage);
    let entry = chooser.append_block();
    let mut answers = FxHashMap::default();
    for (index, &block) in blocks.iter().enumerate() {
        build.at_end(*answers.entry(block).or_insert(chooser.append_block())).leave(Some(position(index)));
    }
    let switch = build.at_end(entry).switch(chooser.parameters()[0], answers[&blocks[0]]);
    for (value, block) in terminator.case_values().into_iter().zip(terminator.successors().into_iter().skip(1)) {
        switch.add_case(value, answers[&block]);
    }
    build.before(terminator).call(chooser, &[subject])
}
