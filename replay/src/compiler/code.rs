//! From Cranelift's IR to machine code that can be called.

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use memmap2::{Mmap, MmapMut};

use super::context::{Context, Outcome};
use super::translate::{Source, translate};
use crate::value::Value;

/// It takes the registers of its call, and the number of the entry to begin at. Entry 0 is the function's first op.
pub(super) type NativeFunction = unsafe extern "C" fn(*mut Context, *mut Value, u32) -> Outcome;

pub(super) struct Backend {
    isa: OwnedTargetIsa,
    compilation: cranelift_codegen::Context,
    building: FunctionBuilderContext,
}

impl Backend {
    /// `None` on a processor that Cranelift has no code for.
    pub fn new() -> Option<Self> {
        let mut flags = settings::builder();
        for (name, value) in [
            // The translator has saved most of what the optimiser would, and that takes a tenth of the time.
            ("opt_level", "none"),
            ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
            ("unwind_info", "false"),
            ("enable_probestack", "true"),
            ("probestack_strategy", "inline"),
        ] {
            flags.set(name, value).ok()?;
        }
        let isa = cranelift_native::builder().ok()?.finish(settings::Flags::new(flags)).ok()?;
        Some(Self { isa, compilation: cranelift_codegen::Context::new(), building: FunctionBuilderContext::new() })
    }

    pub fn compile(&mut self, source: &Source<'_>) -> Option<Code> {
        source.is_well_formed().then_some(())?;
        self.compilation.clear();
        let mut builder = FunctionBuilder::new(&mut self.compilation.func, &mut self.building);
        let entries = translate(source, &mut builder);
        builder.seal_all_blocks();
        builder.finalize(self.isa.frontend_config());

        let compiled = self.compilation.compile(&*self.isa, &mut ControlPlane::default());
        debug_assert!(compiled.is_ok(), "{:?}", compiled.as_ref().err());
        // On an old processor, Cranelift may want to call a library for what it has no instruction for.
        let bytes = compiled.ok().filter(|it| it.buffer.relocs().is_empty())?.code_buffer();
        let mut memory = MmapMut::map_anon(bytes.len()).ok()?;
        memory.copy_from_slice(bytes);
        Some(Code { memory: memory.make_exec().ok()?, entries })
    }
}

pub(super) struct Code {
    memory: Mmap,
    /// The op of each entry, in rising order.
    entries: Vec<u32>,
}

/// A way into compiled code. It is good until its function is compiled again.
pub(crate) struct Entry(NativeFunction, u32);

impl Code {
    pub fn function(&self) -> NativeFunction {
        // SAFETY: the memory holds a function of that signature, in the C convention.
        unsafe { std::mem::transmute::<*const u8, NativeFunction>(self.memory.as_ptr()) }
    }

    pub fn entries(&self) -> &[u32] {
        &self.entries
    }

    #[inline]
    pub fn entry(&self, op: usize) -> Option<Entry> {
        Some(Entry(self.function(), self.entries.binary_search(&(op as u32)).ok()? as u32))
    }
}

impl Entry {
    /// # Safety
    /// The context must describe the replay's present state, and `frame` must be the registers of a call of this
    /// function, all within the context's.
    #[inline]
    pub unsafe fn run(self, context: *mut Context, frame: *mut Value) -> Outcome {
        // SAFETY: the code checks each further address by what those two say.
        unsafe { self.0(context, frame, self.1) }
    }
}
