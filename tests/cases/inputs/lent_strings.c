// The strings that a struct of libc's leads to are known without being loaded, until the next call reuses them.
// RUN => point=possible/holds name=possible/holds wrong_home=possible/violated reused=possible
#include <locale.h>
#include <pwd.h>
#include <stdio.h>

int main(void) {
    struct lconv *conventions = localeconv();
    //@ assert point: conventions->decimal_point[0] == '.' && conventions->thousands_sep[0] == 0;
    struct passwd *user = getpwuid(0);
    if (!user) return 1;
    const char *name = user->pw_name;
    //@ assert name: name[0] == 'r' && name[4] == 0;
    //@ assert wrong_home: user->pw_dir[0] != '/';
    if (getpwnam("no such user")) return 1;
    //@ assert reused: name[0] == 'r';
    return puts("done") < 0;
}
