//! A module with its own context: reading, writing, linking and running passes.

use std::ffi::{CStr, c_void};
use std::ptr::null_mut;

use llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use llvm_sys::bit_reader::LLVMParseBitcodeInContext2;
use llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer;
use llvm_sys::comdat::{LLVMGetOrInsertComdat, LLVMSetComdat};
use llvm_sys::core::*;
use llvm_sys::debuginfo::LLVMStripModuleDebugInfo;
use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage};
use llvm_sys::ir_reader::LLVMParseIRInContext2;
use llvm_sys::linker::LLVMLinkModules2;
use llvm_sys::prelude::*;
use llvm_sys::transforms::pass_builder::*;

use super::{Type, Value, c_string, lent_text, list, owned_text};

#[derive(Debug, thiserror::Error)]
#[error("LLVM: {0}")]
pub struct LlvmError(String);

pub struct Module {
    pub(super) context: LLVMContextRef,
    pub(super) raw: LLVMModuleRef,
}

/// Without a handler, LLVM ends the process on corrupt bitcode. The failing call reports it instead.
extern "C" fn log_diagnostic(diagnostic: LLVMDiagnosticInfoRef, _: *mut c_void) {
    tracing::debug!("LLVM: {}", owned_text(llvm!(LLVMGetDiagInfoDescription(diagnostic))));
}

fn buffer(bytes: &[u8]) -> LLVMMemoryBufferRef {
    llvm!(LLVMCreateMemoryBufferWithMemoryRangeCopy(bytes.as_ptr().cast(), bytes.len(), c"retrocheck".as_ptr()))
}

fn bitcode_of(module: LLVMModuleRef) -> Vec<u8> {
    // SAFETY: the module is live, and the buffer is copied before it is freed.
    unsafe {
        let buffer = LLVMWriteBitcodeToMemoryBuffer(module);
        let bytes = std::slice::from_raw_parts(LLVMGetBufferStart(buffer).cast(), LLVMGetBufferSize(buffer)).to_vec();
        LLVMDisposeMemoryBuffer(buffer);
        bytes
    }
}

impl Module {
    pub fn parse(bitcode: &[u8]) -> Result<Self, LlvmError> {
        let mut module = Self { context: llvm!(LLVMContextCreate()), raw: null_mut() };
        llvm!(LLVMContextSetDiagnosticHandler(module.context, Some(log_diagnostic), null_mut()));
        module.raw = module.read(bitcode)?;
        Ok(module)
    }

    /// A new module of this one's context.
    fn read(&self, bitcode: &[u8]) -> Result<LLVMModuleRef, LlvmError> {
        let (input, mut raw) = (buffer(bitcode), null_mut());
        let failed = llvm!(LLVMParseBitcodeInContext2(self.context, input, &mut raw)) != 0;
        llvm!(LLVMDisposeMemoryBuffer(input));
        if failed { Err(LlvmError("this is not bitcode that LLVM 22 can read".into())) } else { Ok(raw) }
    }

    pub fn bitcode(&self) -> Vec<u8> {
        bitcode_of(self.raw)
    }

    pub fn bitcode_without_debug_info(&self) -> Vec<u8> {
        let copy = llvm!(LLVMCloneModule(self.raw));
        llvm!(LLVMStripModuleDebugInfo(copy));
        let bytes = bitcode_of(copy);
        llvm!(LLVMDisposeModule(copy));
        bytes
    }

    pub fn strip_debug_info(&self) {
        llvm!(LLVMStripModuleDebugInfo(self.raw));
    }

    /// Adds the definitions and declarations in a piece of IR text.
    ///
    /// # Safety
    /// The linker frees each global that the text defines or appends to, so no handle to one may be used afterwards.
    pub unsafe fn link_text(&self, text: &str) -> Result<(), LlvmError> {
        let (input, mut other, mut message) = (buffer(text.as_bytes()), null_mut(), null_mut());
        let failed = llvm!(LLVMParseIRInContext2(self.context, input, &mut other, &mut message)) != 0;
        llvm!(LLVMDisposeMemoryBuffer(input));
        if failed {
            return Err(LlvmError(owned_text(message)));
        }
        // SAFETY: the caller vouches for its handles.
        unsafe { self.link(other) }
    }

    /// As [`Self::link_text`], for bitcode.
    ///
    /// # Safety
    /// The linker frees each declaration that the bitcode defines, so no handle to one may be used afterwards.
    pub unsafe fn link_bitcode(&self, bitcode: &[u8]) -> Result<(), LlvmError> {
        // SAFETY: the caller vouches for its handles.
        unsafe { self.link(self.read(bitcode)?) }
    }

    /// # Safety
    /// As for [`Self::link_text`]. `other` must be of this context, and is used up.
    unsafe fn link(&self, other: LLVMModuleRef) -> Result<(), LlvmError> {
        llvm!(LLVMSetDataLayout(other, LLVMGetDataLayoutStr(self.raw)));
        match llvm!(LLVMLinkModules2(self.raw, other)) {
            0 => Ok(()),
            _ => Err(LlvmError("the recorder's names clash with the program's".into())),
        }
    }

    /// Runs a pipeline in the syntax of `opt -passes`.
    pub fn run_passes(&mut self, pipeline: &CStr) -> Result<(), LlvmError> {
        with_pass_options(|options| llvm!(LLVMRunPasses(self.raw, pipeline.as_ptr(), null_mut(), options)))
    }

    /// Gives a variable to each value of a function that is used outside its block, so that no phi is left.
    ///
    /// # Safety
    /// No handle to one of the function's phis may be used again.
    pub unsafe fn demote_registers(&self, function: Value) -> Result<(), LlvmError> {
        with_pass_options(|options| {
            llvm!(LLVMRunPassesOnFunction(function.0, c"reg2mem".as_ptr(), null_mut(), options))
        })
    }

    pub fn verify(&self) -> Result<(), LlvmError> {
        let mut message = null_mut();
        let broken = llvm!(LLVMVerifyModule(self.raw, LLVMVerifierFailureAction::LLVMReturnStatusAction, &mut message));
        let text = owned_text(message);
        if broken == 0 { Ok(()) } else { Err(LlvmError(text)) }
    }

    pub fn functions(&self) -> Vec<Value<'_>> {
        list(llvm!(LLVMGetFirstFunction(self.raw)), LLVMGetNextFunction).map(Value::of).collect()
    }

    pub fn variables(&self) -> Vec<Value<'_>> {
        list(llvm!(LLVMGetFirstGlobal(self.raw)), LLVMGetNextGlobal).map(Value::of).collect()
    }

    pub fn aliases(&self) -> Vec<Value<'_>> {
        list(llvm!(LLVMGetFirstGlobalAlias(self.raw)), LLVMGetNextGlobalAlias).map(Value::of).collect()
    }

    pub fn ifuncs(&self) -> Vec<Value<'_>> {
        list(llvm!(LLVMGetFirstGlobalIFunc(self.raw)), LLVMGetNextGlobalIFunc).map(Value::of).collect()
    }

    pub fn function(&self, name: &str) -> Option<Value<'_>> {
        Value::new(llvm!(LLVMGetNamedFunctionWithLength(self.raw, name.as_ptr().cast(), name.len())))
    }

    pub fn variable(&self, name: &str) -> Option<Value<'_>> {
        Value::new(llvm!(LLVMGetNamedGlobalWithLength(self.raw, name.as_ptr().cast(), name.len())))
    }

    pub fn add_function(&self, name: &str, ty: Type) -> Value<'_> {
        Value::of(llvm!(LLVMAddFunction(self.raw, c_string(name).as_ptr(), ty.0)))
    }

    /// The function of that name, which is declared with these types if there is none.
    pub fn declare(&self, name: &str, result: Type, parameters: &[Type]) -> Value<'_> {
        let mut raw: Vec<_> = parameters.iter().map(|ty| ty.0).collect();
        let ty = Type::of(llvm!(LLVMFunctionType(result.0, raw.as_mut_ptr(), raw.len() as u32, 0)));
        self.function(name).unwrap_or_else(|| self.add_function(name, ty))
    }

    /// An intrinsic that is overloaded on one type.
    pub fn intrinsic(&self, name: &str, mut ty: Type) -> Value<'_> {
        let id = llvm!(LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()));
        Value::of(llvm!(LLVMGetIntrinsicDeclaration(self.raw, id, &mut ty.0, 1)))
    }

    /// A declaration that has a function's symbol in the object file, but that LLVM takes for another function.
    pub fn declare_again(&self, function: Value) -> Value<'_> {
        let symbol = function.symbol();
        let name = if function.name() == symbol { format!("\u{1}{symbol}") } else { symbol };
        self.function(&name).unwrap_or_else(|| {
            let declaration = self.add_function(&name, function.value_type());
            llvm!(LLVMSetFunctionCallConv(declaration.0, LLVMGetFunctionCallConv(function.0)));
            declaration
        })
    }

    /// Whether its code is not position-independent.
    pub fn has_fixed_addresses(&self) -> bool {
        let flag = "PIC Level";
        llvm!(LLVMGetModuleFlag(self.raw, flag.as_ptr().cast(), flag.len())).is_null()
    }

    /// Where a call of `callee` arrives. In code that is not position-independent, a function of a shared library
    /// has the address of a stub instead, unless it is declared as it would be elsewhere.
    pub fn true_address<'m>(&'m self, callee: Value<'m>) -> Value<'m> {
        if !(self.has_fixed_addresses() && callee.is_function() && callee.is_declaration()) {
            return callee;
        }
        let declaration = self.declare_again(callee);
        declaration.set_linkage(callee.linkage());
        declaration
    }

    /// The address of this very definition, whatever its symbol comes to stand for.
    pub fn local_alias(&self, function: Value) -> Value<'_> {
        let alias = Value::of(llvm!(LLVMAddAlias2(self.raw, function.value_type().0, 0, function.0, super::UNNAMED)));
        alias.set_name(&format!("{}.local", function.symbol()));
        alias.set_linkage(super::Linkage::LLVMPrivateLinkage);
        alias
    }

    /// All that stands outside functions.
    pub fn assembly(&self) -> String {
        lent_text(|length| llvm!(LLVMGetModuleInlineAsm(self.raw, length)))
    }

    pub fn clear_assembly(&self) {
        llvm!(LLVMSetModuleInlineAsm2(self.raw, c"".as_ptr(), 0));
    }

    pub fn append_assembly(&self, text: &str) {
        llvm!(LLVMAppendModuleInlineAsm(self.raw, text.as_ptr().cast(), text.len()));
    }

    /// A variable of another module's. One of this module's own that has the name gets another.
    pub fn import_variable(&self, name: &str) -> Value<'_> {
        match self.variable(name).or_else(|| self.function(name)) {
            Some(public) if !public.is_local_to_unit() => return public,
            Some(own) => own.set_name(&format!("{name}.own")),
            None => {}
        }
        Value::of(llvm!(LLVMAddGlobal(self.raw, self.integer_type(8).array(0).0, c_string(name).as_ptr())))
    }

    /// Whether the module's code uses the layout of `struct NAME`.
    pub fn has_struct(&self, name: &str) -> bool {
        !llvm!(LLVMGetTypeByName2(self.context, c_string(&format!("struct.{name}")).as_ptr())).is_null()
    }

    /// Puts a global into a COMDAT group. Of the groups with one name, the linker keeps only the first.
    pub fn set_comdat(&self, global: Value, name: &str) {
        llvm!(LLVMSetComdat(global.0, LLVMGetOrInsertComdat(self.raw, c_string(name).as_ptr())));
    }

    /// Adds a private constant that holds these bytes.
    pub fn add_bytes(&self, name: &str, bytes: &[u8]) -> Value<'_> {
        let contents = llvm!(LLVMConstStringInContext2(self.context, bytes.as_ptr().cast(), bytes.len(), 1));
        let variable = Value::of(llvm!(LLVMAddGlobal(self.raw, LLVMTypeOf(contents), c_string(name).as_ptr())));
        variable.set_initialiser(Value::of(contents));
        variable.set_linkage(super::Linkage::LLVMPrivateLinkage);
        llvm!(LLVMSetGlobalConstant(variable.0, 1));
        variable
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // The context owns the module.
        llvm!(LLVMContextDispose(self.context));
    }
}

fn with_pass_options(run: impl FnOnce(LLVMPassBuilderOptionsRef) -> LLVMErrorRef) -> Result<(), LlvmError> {
    let options = llvm!(LLVMCreatePassBuilderOptions());
    let error = run(options);
    llvm!(LLVMDisposePassBuilderOptions(options));
    if error.is_null() {
        return Ok(());
    }
    let message = llvm!(LLVMGetErrorMessage(error));
    let text = llvm!(CStr::from_ptr(message)).to_string_lossy().into_owned();
    llvm!(LLVMDisposeErrorMessage(message));
    Err(LlvmError(text))
}
