//! The executable and the libraries of this process, as they lie in memory.

use core::ops::Range;
use core::slice;

use super::c_string;

const PT_LOAD: u32 = 1;
const PT_DYNAMIC: u32 = 2;
const PT_NOTE: u32 = 4;
const DT_PLTRELSZ: usize = 2;
pub const DT_HASH: usize = 4;
pub const DT_STRTAB: usize = 5;
pub const DT_SYMTAB: usize = 6;
const DT_RELA: usize = 7;
const DT_RELASZ: usize = 8;
const DT_SYMBOLIC: usize = 16;
const DT_JMPREL: usize = 23;
const DT_FLAGS: usize = 30;
const DF_SYMBOLIC: usize = 2;
pub const DT_GNU_HASH: usize = 0x6fff_fef5;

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
    physical_address: usize,
    file_size: usize,
    size: usize,
    alignment: usize,
}

#[repr(C)]
pub struct Symbol {
    pub name: u32,
    /// Its binding, above four bits for its type.
    pub info: u8,
    visibility: u8,
    pub section: u16,
    value: usize,
    size: u64,
}

#[repr(C)]
struct Relocation {
    offset: usize,
    kind: u32,
    symbol: u32,
    addend: isize,
}

/// The start of `struct dl_phdr_info`.
#[repr(C)]
pub struct Object {
    bias: usize,
    name: *const u8,
    segments: *const Segment,
    segment_count: u16,
}

unsafe extern "C" {
    fn dl_iterate_phdr(visit: unsafe extern "C" fn(&Object, usize, *mut u8) -> i32, data: *mut u8) -> i32;
}

/// The executable comes first, and the libraries follow as they were loaded. None is unloaded meanwhile.
pub fn for_each_object<F: FnMut(&Object)>(mut visitor: F) {
    unsafe extern "C" fn visit<F: FnMut(&Object)>(object: &Object, _: usize, visitor: *mut u8) -> i32 {
        // SAFETY: it is the visitor that was passed below.
        (unsafe { &mut *visitor.cast::<F>() })(object);
        0
    }
    // SAFETY: glibc only passes the visitor on, and is done with it when it returns.
    unsafe { dl_iterate_phdr(visit::<F>, (&raw mut visitor).cast()) };
}

impl Object {
    fn segments(&self, kind: u32) -> impl Iterator<Item = &Segment> {
        // SAFETY: the loader gave us that many.
        let all = unsafe { slice::from_raw_parts(self.segments, self.segment_count.into()) };
        all.iter().filter(move |segment| segment.kind == kind)
    }

    /// Without its folder.
    pub fn file_name(&self) -> &[u8] {
        // SAFETY: the loader gave us a C string.
        unsafe { c_string(self.name) }.rsplit(|&byte| byte == b'/').next().unwrap_or_default()
    }

    /// From its first mapped byte to its last.
    pub fn extent(&self) -> Range<usize> {
        let start = self.segments(PT_LOAD).map(|segment| segment.address).min().unwrap_or(0);
        let end = self.segments(PT_LOAD).map(|segment| segment.address + segment.size).max().unwrap_or(0);
        self.bias.wrapping_add(start)..self.bias.wrapping_add(end)
    }

    /// The value of the entry of its dynamic section with that tag.
    fn dynamic_entry(&self, tag: usize) -> Option<usize> {
        let dynamic = self.bias.wrapping_add(self.segments(PT_DYNAMIC).next()?.address) as *const [usize; 2];
        // SAFETY: the section is mapped, and ends in an entry whose tag is 0.
        let mut entries = (0..).map(|index| unsafe { *dynamic.add(index) }).take_while(|entry| entry[0] != 0);
        entries.find(|entry| entry[0] == tag).map(|entry| entry[1])
    }

    /// Whether it was linked with `-Bsymbolic`, and so uses its own definitions whatever others have.
    pub fn binds_to_itself(&self) -> bool {
        self.dynamic_entry(DT_SYMBOLIC).is_some()
            || self.dynamic_entry(DT_FLAGS).is_some_and(|it| it & DF_SYMBOLIC != 0)
    }

    /// Where the entry with that tag points.
    pub fn dynamic_table(&self, tag: usize) -> Option<*const u32> {
        let address = self.dynamic_entry(tag)?;
        // glibc adds the bias in place, unless the section is read-only.
        Some(if self.extent().contains(&address) { address } else { self.bias.wrapping_add(address) } as *const u32)
    }

    /// The highest number of a symbol that the loader has to bind.
    pub fn last_bound_symbol(&self) -> u32 {
        let table = |(start, size)| {
            let (start, size) = (self.dynamic_table(start)?, self.dynamic_entry(size)?);
            // SAFETY: the loader has used the same table, of that size.
            Some(unsafe { slice::from_raw_parts(start.cast::<Relocation>(), size / size_of::<Relocation>()) })
        };
        let relocations = [(DT_RELA, DT_RELASZ), (DT_JMPREL, DT_PLTRELSZ)].into_iter().filter_map(table).flatten();
        relocations.map(|it| it.symbol).max().unwrap_or(0)
    }

    /// The contents of the first note that has this name, with its terminator, and type.
    pub fn note(&self, name: &[u8], kind: u32) -> Option<&[u8]> {
        let is_mapped = |notes: &&Segment| {
            let holds = |load: &Segment| load.address <= notes.address && notes.address < load.address + load.size;
            self.segments(PT_LOAD).any(holds)
        };
        self.segments(PT_NOTE).filter(is_mapped).find_map(|segment| {
            let (start, alignment) = (self.bias.wrapping_add(segment.address), segment.alignment.max(4));
            // SAFETY: the segment lies in one that is mapped.
            let mut notes = unsafe { slice::from_raw_parts(start as *const u8, segment.size) };
            loop {
                let header: &[[u8; 4]; 3] = notes.as_chunks().0.first_chunk()?;
                let [name_size, size, found] = header.map(|word| u32::from_le_bytes(word) as usize);
                let contents = (size_of_val(header) + name_size).next_multiple_of(alignment);
                if found == kind as usize && notes.get(size_of_val(header)..)?.get(..name_size)? == name {
                    return notes.get(contents..contents + size);
                }
                notes = notes.get((contents + size).next_multiple_of(alignment)..)?;
            }
        })
    }
}

/// # Safety
/// `image` must be 0, or the address of a whole ELF file.
pub unsafe fn find_symbol(image: usize, name: &[u8]) -> Option<usize> {
    // SAFETY: every address comes from the image's own headers.
    unsafe {
        let header = (image as *const ElfHeader).as_ref()?;
        let first_segment = (image + header.segments_offset) as *const Segment;
        let segments = slice::from_raw_parts(first_segment, header.segment_count.into());
        let segment = |kind| segments.iter().find(|segment| segment.kind == kind);
        let bias = segment(PT_LOAD).map(|load| (image + load.offset).wrapping_sub(load.address))?;
        let dynamic = (image + segment(PT_DYNAMIC)?.offset) as *const [usize; 2];
        let table = |tag| {
            let mut entries = (0..).map(|index| *dynamic.add(index)).take_while(|entry| entry[0] != 0);
            entries.find(|entry| entry[0] == tag).map(|entry| bias.wrapping_add(entry[1]))
        };
        let [_buckets, count] = *(table(DT_HASH)? as *const [u32; 2]);
        let symbols = slice::from_raw_parts(table(DT_SYMTAB)? as *const Symbol, count as usize);
        let names = table(DT_STRTAB)? as *const u8;
        let symbol = symbols.iter().find(|symbol| c_string(names.add(symbol.name as usize)) == name)?;
        Some(bias.wrapping_add(symbol.value))
    }
}
