//! zstd and its checksum, from C.

use core::arch::asm;

use crate::effort::Effort;
use crate::format::buffer;
use crate::matches::{Finder, Sequence};
use crate::system::SignalsBlocked;

/// zstd's numbers for its parameters, each with our value: level 1, a window that holds a whole buffer, the least hash
/// table since its own search is not used, Huffman codes for literals, and sequences that say where its blocks end.
const PARAMETERS: [(i32, i32); 5] = [(100, 1), (101, 19), (102, 6), (1002, 1), (1008, 1)];
/// `ZSTD_reset_session_and_parameters`, without which a context that has failed would stay so.
const RESET_ALL: i32 = 3;
/// Anything shorter fits one disk block with the rest of its log, and is not worth zstd's page faults.
const SHORTEST_COMPRESSED: usize = 1024;

unsafe extern "C" {
    fn ZSTD_initStaticCCtx(workspace: *mut u8, size: usize) -> *mut u8;
    fn ZSTD_CCtx_setParameter(context: *mut u8, parameter: i32, value: i32) -> usize;
    fn ZSTD_compressSequences(
        context: *mut u8,
        to: *mut u8,
        room: usize,
        sequences: *const Sequence,
        count: usize,
        from: *const u8,
        size: usize,
    ) -> usize;
    fn ZSTD_CCtx_reset(context: *mut u8, directive: i32) -> usize;
    fn ZSTD_XXH64(bytes: *const u8, length: usize, seed: u64) -> u64;
}

pub fn checksum(bytes: &[u8], seed: u64) -> u64 {
    // SAFETY: it reads the slice.
    unsafe { ZSTD_XXH64(bytes.as_ptr(), bytes.len(), seed) }
}

/// The body of a record.
pub struct Packed<'a> {
    pub stored: &'a [u8],
    pub length: usize,
    pub checksum: u64,
}

impl<'a> Packed<'a> {
    pub fn plain(bytes: &'a [u8]) -> Self {
        Self { stored: bytes, length: bytes.len(), checksum: checksum(bytes, 0) }
    }
}

/// All that compressing needs. It starts as zeros, which cost nothing until they are used.
#[repr(C, align(4096))]
pub struct Compressor {
    /// The thread may be on a small alternate stack.
    stack: [u8; 64 << 10],
    workspace: Workspace,
}

#[repr(C)]
struct Workspace {
    context: *mut u8,
    effort: Effort,
    finder: Finder,
    output: [u8; buffer::SIZE],
    /// More than zstd needs for these parameters.
    tables: [u8; 1 << 20],
}

impl Compressor {
    /// Bytes that do not shrink are left as they are.
    pub fn pack<'a>(&'a mut self, bytes: &'a [u8], _: &SignalsBlocked) -> Packed<'a> {
        if bytes.len() < SHORTEST_COMPRESSED {
            return Packed::plain(bytes);
        }
        let size: usize;
        // SAFETY: the stack is ours, and no handler can run on it. The callee keeps r12.
        unsafe {
            asm!(
                "mov r12, rsp", "mov rsp, {top}", "call {compress}", "mov rsp, r12",
                top = in(reg) self.stack.as_mut_ptr_range().end,
                compress = sym compress,
                in("rdi") &raw mut self.workspace, in("rsi") bytes.as_ptr(), in("rdx") bytes.len(),
                lateout("rax") size, out("r12") _,
                clobber_abi("C"),
            );
        }
        // zstd's errors are the largest sizes.
        match self.workspace.output.get(..size).filter(|_| size < bytes.len()) {
            Some(stored) => Packed { length: bytes.len(), ..Packed::plain(stored) },
            None => Packed::plain(bytes),
        }
    }
}

unsafe extern "C" fn compress(workspace: &mut Workspace, bytes: *const u8, length: usize) -> usize {
    let Workspace { context, effort, finder, output, tables } = workspace;
    // SAFETY: our caller passes a slice. zstd stays within the sizes that it is given, if the sequences are true.
    unsafe {
        if context.is_null() {
            *context = ZSTD_initStaticCCtx(tables.as_mut_ptr(), tables.len());
        }
        if context.is_null() {
            return usize::MAX;
        }
        ZSTD_CCtx_reset(*context, RESET_ALL);
        for (parameter, value) in PARAMETERS {
            ZSTD_CCtx_setParameter(*context, parameter, value);
        }
        let block = core::slice::from_raw_parts(bytes, length);
        let found = if effort.skims() { finder.skim(block) } else { finder.search(block) };
        let (to, room) = (output.as_mut_ptr(), output.len());
        let size = ZSTD_compressSequences(*context, to, room, found.as_ptr(), found.len(), bytes, length);
        effort.note(length, size.min(length));
        size
    }
}
