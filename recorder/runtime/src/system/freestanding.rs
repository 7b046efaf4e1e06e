//! What compiled Rust and zstd expect of a C library. The build makes these symbols local, so the program's own
//! functions of the same names, which may be recorded, are never called from here.

core::arch::global_asm!(
    r#"
    .pushsection .text.freestanding, "ax", @progbits
    .globl memcpy, memmove, memset, memcmp, bcmp, strlen, malloc, calloc, free

memmove:
    mov rax, rdi
    sub rax, rsi
    cmp rax, rdx
    jae memcpy
    mov rax, rdi
2:  mov cl, [rsi + rdx - 1]
    mov [rdi + rdx - 1], cl
    dec rdx
    jnz 2b
    ret

// Forwards, as memmove needs. `rep` takes longer to start than a short loop takes to finish.
memcpy:
    mov rax, rdi
    cmp rdx, 16
    jb 3f
    mov rcx, rdx
    rep movsb
    ret
2:  mov cl, [rsi]
    mov [rdi], cl
    inc rsi
    inc rdi
3:  sub rdx, 1
    jae 2b
    ret

memset:
    mov r8, rdi
    mov eax, esi
    mov rcx, rdx
    rep stosb
    mov rax, r8
    ret

memcmp:
bcmp:
    xor eax, eax
2:  sub rdx, 1
    jb 3f
    movzx eax, byte ptr [rdi]
    movzx ecx, byte ptr [rsi]
    inc rdi
    inc rsi
    sub eax, ecx
    jz 2b
3:  ret

strlen:
    mov rax, -1
2:  inc rax
    cmp byte ptr [rdi + rax], 0
    jne 2b
    ret

// zstd names these, but does not call them for a static context.
malloc:
calloc:
free:
    xor eax, eax
    ret
    .popsection
    "#
);

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: it only raises SIGILL.
    unsafe { core::arch::asm!("ud2", options(noreturn)) }
}
