// Prints how many entries a code list has. A list looks like {"4217": [{...}, {...}]}, named after its ISO standard.
#define JSMN_STRICT
#define JSMN_PARENT_LINKS
#include <jsmn.h>
#include <stdio.h>

#define MAX_TOKENS 4096

static char text[1 << 20];
static jsmntok_t tokens[MAX_TOKENS];

static int count_entries(size_t size) {
    jsmn_parser parser;
    jsmn_init(&parser);
    int count = jsmn_parse(&parser, text, size, tokens, MAX_TOKENS);
    // The file is parsed here.
    return count > 2 && tokens[2].type == JSMN_ARRAY ? tokens[2].size : 0;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: catalogue FILE\n", stderr);
        return 2;
    }
    FILE *file = fopen(argv[1], "r");
    if (!file) {
        perror(argv[1]);
        return 1;
    }
    size_t size = fread(text, 1, sizeof text, file);
    fclose(file);
    printf("%d entries\n", count_entries(size));
    return 0;
}
