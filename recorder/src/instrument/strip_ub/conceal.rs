//! Hiding a value from the optimiser.
//!
//! A concealed value passes through a function of which the optimiser knows only that it is pure. What it then infers
//! from a use, such as that a divisor is not zero, it infers of the result and not of the value.

use retrocheck_frontend::llvm::{Builder, Module, Opcode, Value};
use retrocheck_frontend::uses::{base_of, final_users};

use crate::instrument::helpers::Emitter;

/// Each type has a function whose name begins so.
const CONCEAL: &str = "rc.conceal";
/// `memory` without a value is `memory(none)`.
const PURE: &[&str] = &["memory", "nocallback", "nofree", "nosync", "nounwind", "speculatable", "willreturn"];

impl<'a> Emitter<'a> {
    pub(super) fn conceal(&self, value: Value<'a>) -> Value<'a> {
        let (ty, name) = (value.ty(), format!("{CONCEAL}.{}", value.ty().text()));
        let function = self.module.function(&name).unwrap_or_else(|| {
            let function = self.module.add_function(&name, Builder::function_type(ty, ty));
            PURE.iter().for_each(|attribute| function.add_attribute(attribute));
            function.set_string_attribute("call-inline-cost", "0");
            function
        });
        self.builder.call(function, &[value])
    }

    /// Lets the optimiser know the result of an instruction only if it can work it out entirely.
    pub(super) fn conceal_unless_constant(&self, instruction: Value<'a>) {
        let users = Vec::from_iter(instruction.users());
        let concealed = self.after(instruction).conceal(instruction);
        let is_constant =
            self.builder.call(self.module.intrinsic("llvm.is.constant", instruction.ty()), &[instruction]);
        let result = self.builder.select(is_constant, instruction, concealed);
        for user in users {
            let uses = (0..user.operand_count()).filter(|&operand| user.operand(operand) == instruction);
            uses.for_each(|operand| user.set_operand(operand, result));
        }
    }

    pub(super) fn conceal_operand(&self, instruction: Value<'a>, operand: u32) {
        instruction.set_operand(operand, self.before(instruction).conceal(instruction.operand(operand)));
    }
}

/// Once no pass is left to run, takes out the calls that conceal a value or pretend to write a variable.
pub fn reveal(module: &mut Module) {
    let build = Builder::new(module);
    for function in module.functions().into_iter().filter(|it| it.name().starts_with(CONCEAL)) {
        function.users().collect::<Vec<_>>().into_iter().for_each(|call| reveal_one(&build, call));
        // SAFETY: the module is borrowed exclusively, and the loop comes to each function once.
        unsafe { function.delete_function() };
    }
    // All that is left to assume came from concealed conditions.
    for function in ["rc.fill", "llvm.assume"].into_iter().filter_map(|name| module.function(name)) {
        function.users().collect::<Vec<_>>().into_iter().for_each(Value::erase);
        // SAFETY: the module is borrowed exclusively, and the loop comes to each function once.
        unsafe { function.delete_function() };
    }
}

/// Code generation makes a few of the optimiser's inferences too.
fn reveal_one(build: &Builder, call: Value) {
    let mut value = call.operand(0);
    for user in call.users().collect::<Vec<_>>() {
        if is_division(user) && value.is_constant() && !is_safe_divisor(value) {
            freeze(build, user);
        }
    }
    // It takes two variables to be apart, and a constant one never to change. But assembly may need a constant.
    let is_assembly = |(user, _): (Value, Value)| user.is_call() && user.callee().is_assembly();
    if base_of(value).is_global() && !value.is_function() && !final_users(call).into_iter().any(is_assembly) {
        value = build.before(call).through_assembly(value);
    }
    call.replace_with(value);
    call.erase();
}

pub(super) fn is_division(instruction: Value) -> bool {
    use Opcode::*;
    matches!(instruction.opcode(), Some(LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem))
}

/// Whether it is a constant other than 0 and -1.
pub(super) fn is_safe_divisor(divisor: Value) -> bool {
    divisor
        .integer()
        .zip(divisor.ty().scalar_bits())
        .is_some_and(|(bits, width)| bits != 0 && bits.count_ones() < width)
}

/// Gives a result that may be poison some one value.
pub(super) fn freeze(build: &Builder, value: Value) {
    let frozen = build.after(value).freeze(value);
    value.replace_with(frozen);
    frozen.set_operand(0, value);
}
