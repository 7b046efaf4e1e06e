// A call without a row costs only the globals that such code can name: libc's, and those in another unit's assembly.
// RUN => private=holds by_libc=~holds by_assembly=~holds
#ifdef SECOND_UNIT
__asm__(".globl bump\nbump: incl bumped(%rip)\nret");
#else
#include <error.h>
#include <sys/syscall.h>
#include <unistd.h>

void bump(void);
int wage = 11, bumped;
unsigned error_message_count;

int main(void) {
    wage++;
    syscall(SYS_getppid);
    bump();
    close(STDERR_FILENO);
    error(0, 0, "counted");
    //@ assert private: wage == 12;
    //@ assert by_libc: error_message_count == 1;
    //@ assert by_assembly: bumped == 1;
}
#endif
