// `getopt_long` sets flags, points into the arguments and reorders them.
// RUN -a -n 5 file => flagged=violated operands=holds end=holds
// RUN file -n5 --verbose => flagged=holds operands=holds end=holds
// RUN -x --name=ada one --name bob two -an => flagged=violated operands=violated end=holds
// RUN => flagged=violated operands=violated end=holds
#include <getopt.h>
#include <see.h>
#include <string.h>

static int verbose;

int main(int argc, char **argv) {
    const struct option options[] = {{"verbose", no_argument, &verbose, 1}, {"name", required_argument, NULL, 'N'}, {0}};
    int index = -1;
    opterr = 0;
    for (int letter; (letter = getopt_long(argc, argv, "an:", options, &index)) != -1;) {
        SEE(letter), SEE(index), SEE(optind), SEE(optopt), SEE(verbose);
        if (optarg) see(optarg, strlen(optarg) + 1);
    }
    SEE(verbose);
    //@ assert flagged: verbose == 1;
    //@ assert operands: argc - optind == 1;
    for (int i = 1; i < argc; i++) see(argv[i], strlen(argv[i]) + 1);
    //@ assert end: optind >= 1;
    return 0;
}
