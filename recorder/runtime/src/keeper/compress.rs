//! zstd, from C.

use alloc::boxed::Box;

use super::effort::SearchEffort;
use super::matches::{Finder, Sequence};
use crate::format::log::MAX_BODY_BYTES;
use crate::nibbles;

/// zstd's numbers for its parameters, each with our value: level 1, a window that holds a whole block, the least hash
/// table since its own search is not used, Huffman codes for literals, and sequences that say where its blocks end.
const PARAMETERS: [(i32, i32); 5] = [(100, 1), (101, 19), (102, 6), (1002, 1), (1008, 1)];
/// `ZSTD_reset_session_and_parameters`, without which a context that has failed would stay so.
const RESET_ALL: i32 = 3;
/// Anything shorter fits one disk block with the rest of its log, and is not worth zstd's page faults.
const MIN_COMPRESSED_BYTES: usize = 1024;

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
}

/// Its memory is allocated for the first block that is worth compressing.
#[derive(Default)]
pub struct Compressor(Option<Box<Workspace>>);

#[repr(C)]
struct Workspace {
    context: *mut u8,
    finder: Finder,
    nibbles: [u8; MAX_BODY_BYTES],
    output: [u8; MAX_BODY_BYTES],
    /// More than zstd needs for these parameters.
    tables: [u8; 1 << 20],
}

impl Compressor {
    /// Bytes that do not shrink are left as they are.
    pub fn pack<'a>(&'a mut self, bytes: &'a [u8], effort: &mut SearchEffort) -> &'a [u8] {
        if bytes.len() < MIN_COMPRESSED_BYTES {
            return bytes;
        }
        // SAFETY: zeros are a valid workspace.
        let workspace = self.0.get_or_insert_with(|| unsafe { Box::new_zeroed().assume_init() });
        let size = workspace.compress(bytes, effort);
        effort.note(bytes.len(), size.min(bytes.len()));
        // zstd's errors are the largest sizes.
        workspace.output.get(..size).filter(|_| size < bytes.len()).unwrap_or(bytes)
    }
}

impl Workspace {
    fn compress(&mut self, block: &[u8], effort: &mut SearchEffort) -> usize {
        let Self { context, finder, nibbles, output, tables } = self;
        let (prefix, block) = match effort.try_nibbles(|| nibbles::pack(block, nibbles)) {
            Some(length) => (&nibbles::MAGIC[..], &nibbles[..length]),
            None => (&[][..], block),
        };
        let (head, frame) = output.split_at_mut(prefix.len());
        head.copy_from_slice(prefix);
        // SAFETY: zstd stays within the sizes that it is given, if the sequences are true.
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
            let found = if effort.skims() { finder.skim(block) } else { finder.search(block) };
            let (to, room) = (frame.as_mut_ptr(), frame.len());
            ZSTD_compressSequences(*context, to, room, found.as_ptr(), found.len(), block.as_ptr(), block.len())
                .saturating_add(prefix.len())
        }
    }
}
