//! The table by which compiled code calls a function, also one that is compiled later or again.

use retrocheck_program::ir::{Argument, CallSite, Class, Function, FunctionId, Part, Program, Reg};
use rustc_hash::FxHashMap;

use super::code::{Code, NativeFunction};
use super::context::MAX_RESULTS;
use crate::memory::Memory;
use crate::value::Value;

pub(crate) struct Callee {
    /// For a thread that does not observe its loads, and for one that does.
    pub(super) code: [Option<NativeFunction>; 2],
    /// The origin of a pointer to it, if the trace can announce a call of it. Otherwise one that no pointer has.
    pub(super) origin: u64,
    /// The size of its registers together.
    pub(super) frame_bytes: u64,
    /// The number of its [`Signature`], or 0 if only the interpreter can call it.
    pub(super) signature: u64,
}

/// The class, size and widths of each argument, and the width and kind of each result. Where a call and its function
/// agree on all that, values pass unchanged.
#[derive(PartialEq, Eq, Hash)]
struct Signature(Vec<(u8, u32, Vec<u8>)>, Vec<(u8, bool)>);

impl Signature {
    fn of(arguments: &[Argument], results: &[Part]) -> Option<Self> {
        let shape = |it: &Argument| (it.class as u8, it.size, it.parts.iter().map(|part| part.width).collect());
        let is_plain = results.len() <= MAX_RESULTS && arguments.iter().all(|it| it.class != Class::Copied);
        let results = results.iter().map(|part| (part.width, part.is_float)).collect();
        is_plain.then(|| Self(arguments.iter().map(shape).collect(), results))
    }
}

pub(super) struct Callees {
    /// By function.
    pub table: Vec<Callee>,
    signatures: FxHashMap<Signature, u64>,
}

impl Callees {
    pub fn of(program: &Program) -> Self {
        let mut signatures = FxHashMap::default();
        let callee = |function: &Function| {
            // A caller puts the arguments into the first registers.
            let parts = function.parameters.iter().flat_map(|parameter| &parameter.parts);
            let is_in_order = (0..).zip(parts).all(|(index, part)| part.register == Reg::local(index));
            let signature = Signature::of(&function.parameters, &function.results);
            let unused = signatures.len() as u64 + 1;
            let address = Value::pointer(Memory::global(function.address), 0);
            Callee {
                code: [None; 2],
                origin: if function.open { address.origin() } else { u32::MAX.into() },
                frame_bytes: u64::from(function.register_count) * size_of::<Value>() as u64,
                signature: (signature.filter(|_| is_in_order && !function.variadic))
                    .map_or(0, |signature| *signatures.entry(signature).or_insert(unused)),
            }
        };
        let table = program.functions.iter().map(callee).collect();
        Self { table, signatures }
    }

    /// The signature that a function must have for compiled code to call it from this site.
    pub fn signature_at(&self, site: &CallSite) -> Option<u64> {
        self.signatures.get(&Signature::of(&site.arguments, &site.results)?).copied()
    }

    pub fn get(&self, function: FunctionId) -> &Callee {
        &self.table[function.0 as usize]
    }

    pub fn set_code(&mut self, function: FunctionId, is_observing: bool, code: &Code) {
        self.table[function.0 as usize].code[usize::from(is_observing)] = Some(code.function());
    }
}
