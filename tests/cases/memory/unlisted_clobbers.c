// Assembly writes to memory that its operands and clobbers do not show.
// RUN => by_number=~holds by_name=~holds hidden=~holds computed=holds
static int hidden = 1;
int named = 1;

static __attribute__((noinline)) void poke(unsigned long address) { __asm__ volatile("movl $9, (%0)" ::"r"(address)); }

int main(int argc, char **argv) {
    int local = 1;
    poke((unsigned long)&local);
    //@ assert by_number: local == 9;
    named = 2;
    __asm__ volatile("movq named@GOTPCREL(%%rip), %%rax; movl $5, (%%rax)" ::: "rax");
    //@ assert by_name: named == 5;
    hidden += argc;
    __asm__ volatile("movl $5, hidden(%%rip)" ::: "memory");
    //@ assert hidden: hidden == 5;
    named = 3;
    __asm__("bswap %0" : "+r"(argc));
    //@ assert computed: named == 3;
    return local + hidden;
}
