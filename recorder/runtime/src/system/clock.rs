//! The time of day, from the vDSO. The program may have a `clock_gettime` of its own, so we look the kernel's up.

use super::{c_string, glibc, syscall};
use crate::word::Word;

const SYS_CLOCK_GETTIME: usize = 228;
const CLOCK_REALTIME: i32 = 0;

const PT_LOAD: u32 = 1;
const PT_DYNAMIC: u32 = 2;
const DT_HASH: usize = 4;
const DT_STRTAB: usize = 5;
const DT_SYMTAB: usize = 6;

type ClockGettime = extern "C" fn(i32, &mut [u64; 2]) -> i32;

static CLOCK_GETTIME: Word = Word::new(0);

/// Saves [`nanoseconds`] a system call from now on.
pub fn use_vdso() {
    // SAFETY: the kernel mapped a whole ELF image there.
    CLOCK_GETTIME.set(unsafe { find_symbol(glibc::vdso(), b"__vdso_clock_gettime") }.unwrap_or(0));
}

/// Since 1970.
pub fn nanoseconds() -> u64 {
    let mut time = [0; 2];
    // SAFETY: `time` is a `struct timespec`, and the address is that of the vDSO's function.
    unsafe {
        match CLOCK_GETTIME.get() {
            0 => _ = syscall(SYS_CLOCK_GETTIME, [CLOCK_REALTIME as usize, time.as_mut_ptr() as usize]),
            address => _ = core::mem::transmute::<usize, ClockGettime>(address)(CLOCK_REALTIME, &mut time),
        }
    }
    time[0].wrapping_mul(1_000_000_000).wrapping_add(time[1])
}

#[repr(C)]
struct ElfHeader {
    before: [u64; 4],
    segments_offset: usize,
    between: [u64; 2],
    segment_count: u16,
}

#[repr(C)]
struct Segment {
    kind: u32,
    flags: u32,
    offset: usize,
    address: usize,
    rest: [u64; 4],
}

#[repr(C)]
struct Symbol {
    name: u32,
    attributes: u32,
    value: usize,
    size: u64,
}

/// # Safety
/// `image` must be 0, or the address of a whole ELF file.
unsafe fn find_symbol(image: usize, name: &[u8]) -> Option<usize> {
    // SAFETY: every address comes from the image's own headers.
    unsafe {
        let header = (image as *const ElfHeader).as_ref()?;
        let first_segment = (image + header.segments_offset) as *const Segment;
        let segments = core::slice::from_raw_parts(first_segment, header.segment_count.into());
        let segment = |kind| segments.iter().find(|segment| segment.kind == kind);
        let bias = segment(PT_LOAD).map(|load| (image + load.offset).wrapping_sub(load.address))?;
        let dynamic = (image + segment(PT_DYNAMIC)?.offset) as *const [usize; 2];
        let table = |tag| {
            let mut entries = (0..).map(|index| *dynamic.add(index)).take_while(|entry| entry[0] != 0);
            entries.find(|entry| entry[0] == tag).map(|entry| bias.wrapping_add(entry[1]))
        };
        let [_buckets, count] = *(table(DT_HASH)? as *const [u32; 2]);
        let symbols = core::slice::from_raw_parts(table(DT_SYMTAB)? as *const Symbol, count as usize);
        let names = table(DT_STRTAB)? as *const u8;
        let symbol = symbols.iter().find(|symbol| c_string(names.add(symbol.name as usize)) == name)?;
        Some(bias.wrapping_add(symbol.value))
    }
}
