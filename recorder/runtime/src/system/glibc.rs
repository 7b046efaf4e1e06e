//! The little that only glibc can do for us. Where it has a reserved name for something, we use that.

use super::c_string;
use super::elf::Object;

const AT_BASE: usize = 7;
const AT_SECURE: usize = 23;
const AT_EXECFN: usize = 31;
const AT_SYSINFO_EHDR: usize = 33;

/// glibc allocates memory for the values of later keys.
const KEYS_WITHOUT_MALLOC: u32 = 32;

/// How the files begin that are libc between them, with the kernel's and the compiler's own.
#[rustfmt::skip]
const LIBRARIES: [&[u8]; 10] = [
    b"libc.so.", b"libm.so.", b"ld-linux-x86-64.so.", b"linux-vdso.so.", b"libpthread.so.", b"libdl.so.", b"librt.so.",
    b"libutil.so.", b"libmvec.so.", b"libgcc_s.so.",
];

// A link with `-nostartfiles` has none.
core::arch::global_asm!(".weak __dso_handle", ".hidden __dso_handle");

unsafe extern "C" {
    static mut __environ: *const *const u8;
    static __libc_stack_end: *const usize;
    static mut __libc_single_threaded: u8;
    static mut __curbrk: usize;
    static __dso_handle: u8;
    safe fn __sbrk(increment: isize) -> usize;
    safe fn __errno_location() -> *mut i32;
    safe fn __getauxval(kind: usize) -> usize;
    safe fn __cxa_atexit(handler: extern "C" fn(usize), argument: usize, module: usize) -> i32;
    safe fn __register_atfork(prepare: extern "C" fn(), parent: usize, child: extern "C" fn(), of: *const u8) -> i32;
    safe fn pthread_key_create(key: &mut u32, destructor: extern "C" fn(usize)) -> i32;
    safe fn pthread_key_delete(key: u32) -> i32;
    safe fn pthread_setspecific(key: u32, value: usize) -> i32;
}

pub fn owns(object: &Object) -> bool {
    LIBRARIES.iter().any(|name| object.file_name().starts_with(name))
}

pub fn errno_address() -> usize {
    __errno_location() as usize
}

pub fn errno() -> i32 {
    // SAFETY: it is this thread's `errno`.
    unsafe { *__errno_location() }
}

fn keeping_errno<T>(action: impl FnOnce() -> T) -> T {
    let saved = errno();
    let result = action();
    // SAFETY: it is this thread's `errno`.
    unsafe { *__errno_location() = saved };
    result
}

fn auxiliary(kind: usize) -> usize {
    keeping_errno(|| __getauxval(kind))
}

/// The program is setuid, setgid or has capabilities, so its environment cannot be trusted.
pub fn is_privileged() -> bool {
    auxiliary(AT_SECURE) != 0
}

/// Where the heap of `brk` ends now. It makes a system call only the first time in a process.
pub fn find_break() -> usize {
    keeping_errno(|| __sbrk(0))
}

/// The same without any call, or 0 before the first.
pub fn known_break() -> usize {
    // SAFETY: it is a word that glibc keeps, and any value that it has had will do.
    unsafe { (&raw const __curbrk).read_volatile() }
}

pub fn is_single_threaded() -> bool {
    // SAFETY: only the one thread ever changes it, as it starts a second.
    unsafe { __libc_single_threaded != 0 }
}

pub fn is_dynamic() -> bool {
    auxiliary(AT_BASE) != 0
}

pub fn vdso() -> usize {
    auxiliary(AT_SYSINFO_EHDR)
}

/// Where the main thread's stack began. The arguments and the environment lie above that.
pub fn first_stack() -> usize {
    // SAFETY: it is set before any constructor runs, and never again.
    unsafe { __libc_stack_end as usize }
}

pub fn program_name() -> &'static [u8] {
    // SAFETY: the kernel put the string on the first stack.
    unsafe { c_string(auxiliary(AT_EXECFN) as *const u8) }
}

/// The value after `prefix`, which ends in `=`, unless it is empty. It lasts until the environment is changed.
pub fn variable(prefix: &[u8]) -> Option<&'static [u8]> {
    // SAFETY: both lists end in null. The first stack holds `argc`, the arguments, null and then the environment.
    unsafe {
        let mut list = __environ;
        if list.is_null() {
            // Code in `.preinit_array` runs before glibc sets `environ`, unless the program is static.
            list = is_dynamic().then(|| __libc_stack_end.add(*__libc_stack_end + 2))?.cast();
        }
        let mut entries = (0..).map(|index| *list.add(index)).take_while(|entry| !entry.is_null());
        entries.find_map(|entry| c_string(entry).strip_prefix(prefix)).filter(|value| !value.is_empty())
    }
}

/// Tells whether `handler` will run. If `exit` is under way, it does when the current exit handler has returned.
pub fn at_exit(handler: extern "C" fn(usize)) -> bool {
    keeping_errno(|| __cxa_atexit(handler, 0, 0)) == 0
}

/// They run before each `fork` and in its child, until this module is unloaded.
pub fn at_fork(before: extern "C" fn(), in_child: extern "C" fn()) {
    let module = core::hint::black_box(&raw const __dso_handle);
    if !module.is_null() {
        keeping_errno(|| __register_atfork(before, 0, in_child, module));
    }
}

/// Has a function called when a thread ends.
#[derive(Clone, Copy)]
pub struct ThreadKey(pub u32);

impl ThreadKey {
    pub fn create(destructor: extern "C" fn(usize)) -> Option<Self> {
        let mut key = 0;
        if pthread_key_create(&mut key, destructor) != 0 {
            return None;
        }
        if key >= KEYS_WITHOUT_MALLOC {
            pthread_key_delete(key);
            return None;
        }
        Some(Self(key))
    }

    /// The destructor will get `value`, which is not 0.
    pub fn arm(self, value: usize) {
        pthread_setspecific(self.0, value);
    }

    pub fn delete(self) {
        pthread_key_delete(self.0);
    }
}
