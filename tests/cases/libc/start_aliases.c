// The arguments and the environment have other names than `argv` and `getenv`.
// RUN word => name=~violated others=holds variable=~violated
#define _GNU_SOURCE
#include <errno.h>
#include <stdlib.h>

int main(int argc, char **argv, char **envp) {
    argv[0][0] = argv[1][0] = 'a';
    program_invocation_name[0] = 'b';
    //@ assert name: argv[0][0] == 'a';
    //@ assert others: argv[1][0] == 'a';
    static char own[] = "OWN=1";
    char *first = envp[0];
    envp[0] = own;
    char *value = getenv("OWN");
    own[4] = '1';
    *value = '2';
    //@ assert variable: own[4] == '1';
    envp[0] = first;
}
