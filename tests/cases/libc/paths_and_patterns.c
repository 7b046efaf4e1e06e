// Functions on paths, patterns, users and wide text keep what they do not write.
// RUN => folder=holds dot=holds name=holds matched=possible/holds copied=holds widened=possible/holds converted=possible/holds moved=holds user=possible/holds found=holds kept=holds
#include <dirent.h>
#include <glob.h>
#include <iconv.h>
#include <libgen.h>
#include <nss.h>
#include <pwd.h>
#include <regex.h>
#include <stdlib.h>
#include <wchar.h>

int untouched;

int main(void) {
    // So that no daemon is asked.
    __nss_configure_lookup("passwd", "files");
    untouched = 1;

    char path[] = "/usr/lib", bare[] = "lib", slashed[] = "a/b/";
    char *folder = dirname(path), *dot = dirname(bare), *name = basename(slashed);
    //@ assert folder: folder == path && path[3] == 'r' && path[4] == 0;
    //@ assert dot: dot[0] == '.' && bare[0] == 'l';
    //@ assert name: name[0] == 'b' && name[1] == 0;

    regex_t pattern;
    regmatch_t match;
    if (regcomp(&pattern, "s.", 0) || regexec(&pattern, path, 1, &match, 0)) return 1;
    regfree(&pattern);
    //@ assert matched: match.rm_so == 2;

    wchar_t wide[8], widened[8];
    wcscat(wcscpy(wide, L"ab"), L"c");
    //@ assert copied: wide[2] == 'c' && wide[3] == 0;
    if (mbstowcs(widened, bare, 8) != 3) return 1;
    //@ assert widened: widened[1] == 'i';

    char output[16] = "", *from = bare, *to = output;
    size_t left = 3, room = sizeof output;
    iconv_t converter = iconv_open("UCS-4LE", "ASCII");
    if (iconv(converter, &from, &left, &to, &room) || iconv_close(converter)) return 1;
    //@ assert converted: output[4] == 'i';
    //@ assert moved: to == output + 12 && room == 4 && left == 0 && output[12] == 0;

    struct passwd user, *found;
    char texts[1024];
    if (getpwuid_r(0, &user, texts, sizeof texts, &found)) return 1;
    //@ assert user: user.pw_uid == 0 && user.pw_name[0] == 'r';
    //@ assert found: found == &user;

    glob_t paths;
    struct dirent **entries;
    if (glob(".*", 0, NULL, &paths) || scandir(".", &entries, NULL, alphasort) < 2) return 1;
    globfree(&paths);
    //@ assert kept: untouched == 1;
}
