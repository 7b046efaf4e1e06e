// Keeps the trace of a busy wait short, and orders no threads.
#define DAWDLE() __asm__ volatile("mov $20000, %%ecx; 1: pause; dec %%ecx; jnz 1b" ::: "ecx", "cc")
