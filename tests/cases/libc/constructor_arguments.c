// glibc gives constructors the arguments of `main`.
// RUN word => kept=~violated
static char **saved;

__attribute__((constructor)) static void save(int argc, char **argv) { saved = argv; }

int main(int argc, char **argv) {
    argv[1][0] = 'a';
    saved[1][0] = 'b';
    //@ assert kept: argv[1][0] == 'a';
}
