// What recipes make their arguments from. Each file, socket and process is the trial's own.
#define LINES "12 apples,3.5\nsecond line\n\0after a NUL\nno end"
#define SET(at, type, ...) (*(type *)(at) = (type){__VA_ARGS__}, (at))
#define NEW(type, ...) (&(type){__VA_ARGS__})

// For what a recipe wants to use again after the call.
static char *p;
static FILE *f;
static int n, ends[2];

static inline char *put(char *to, const char *text) {
    int i = 0;
    do to[i] = text[i] + unknown;
    while (text[i++]);
    return to;
}

static inline wchar_t *put_wide(void *at, const wchar_t *text) {
    wchar_t *to = at;
    int i = 0;
    do to[i] = text[i] + unknown;
    while (text[i++]);
    return to;
}

static inline void *zeroed(void *at) { return memset(at, 0, 128); }
static inline char *block(void) { return p = put(malloc(24), "a block"); }
static inline char *pages(void) { return p = put(mmap(0, 8192, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), "pages"); }

static inline int segment(void) {
    int id = shmget(IPC_PRIVATE, 4096, 0600);
    p = shmat(id, 0, 0);
    shmctl(id, IPC_RMID, 0);
    return id;
}

static inline char *file(void) {
    int out = creat("file", 0600);
    write(out, LINES, sizeof LINES - 1), fsync(out), close(out);
    return "file";
}

static inline char *folder(void) { return mkdir("folder", 0700), "folder"; }
static inline char *alias(void) { return symlink(file(), "alias"), "alias"; }
static inline int opened(int flags) { return open(file(), flags); }
static inline int terminal(void) { return open("/dev/ptmx", O_RDWR | O_NOCTTY | O_NONBLOCK); }

// Reading from it fails once the text is used up.
static inline int piped(const char *text) {
    pipe2(ends, O_NONBLOCK), write(ends[1], text, strlen(text));
    return ends[0];
}

static inline struct sockaddr *named(const char *name) {
    struct sockaddr_un *address = calloc(1, sizeof *address);
    address->sun_family = AF_UNIX, strcpy(address->sun_path, name);
    return (void *)address;
}

static inline int new_socket(void) { return socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0); }

static inline int messaged(int type) {
    socketpair(AF_UNIX, type | SOCK_NONBLOCK, 0, ends);
    bind(ends[1], named("sender"), 16), write(ends[1], LINES, 20);
    return ends[0];
}

// Three buffers in `a`, with gaps between them.
static inline struct iovec *vectors(int first, int second, int third) {
    struct iovec *all = (void *)b;
    all[0] = (struct iovec){a, first + unknown}, all[1] = (struct iovec){a + 280, second}, all[2] = (struct iovec){a + 256, third};
    return all;
}

static inline struct msghdr *header(struct iovec *buffers, int name_room, int control_room) {
    struct msghdr *made = (void *)c;
    made->msg_iov = buffers, made->msg_iovlen = 3;
    made->msg_name = name_room < 0 ? 0 : c + 64, made->msg_namelen = abs(name_room);
    made->msg_control = control_room < 0 ? 0 : c + 256, made->msg_controllen = abs(control_room);
    return made;
}

// Its message comes with the sender's ids.
static inline int vouched(void) {
    socketpair(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0, ends);
    setsockopt(ends[0], SOL_SOCKET, SO_PASSCRED, NEW(int, 1), sizeof(int));
    bind(ends[1], named("sender"), 16), write(ends[1], LINES, 20);
    return ends[0];
}

static inline int listener(int callers) {
    int server = new_socket();
    bind(server, named("server"), 16), listen(server, 2);
    if (callers) connect(new_socket(), named("server"), 16);
    return server;
}

// Its filter has four instructions, of eight bytes each.
static inline int filtered(void) {
    static unsigned long accept_all[] = {0xffff00000006, 0xffff00000006, 0xffff00000006, 0xffff00000006};
    int fd = messaged(SOCK_DGRAM);
    setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, (long[]){4, (long)accept_all}, 16);
    return fd;
}

static inline int poller(void) {
    int fd = epoll_create1(0);
    epoll_ctl(fd, EPOLL_CTL_ADD, piped("x"), NEW(struct epoll_event, EPOLLIN, {.u64 = 7}));
    return fd;
}

static inline void *with_descriptor(void *set, int fd) {
    *(long *)zeroed(set) = 1L << fd;
    return set;
}

static inline int child(void) {
    int id = fork();
    if (!id) _exit(3);
    return id;
}

static inline void nothing(void) {}
static inline void *echo(void *value) { return value; }
static inline int first_bytes(const char *left, const char *right) { return *left - *right; }
static inline int is_visible(const struct dirent *entry) { return entry->d_name[0] != '.'; }
static inline pthread_t thread(void *value) { pthread_t id; return pthread_create(&id, 0, echo, value), id; }
static inline pthread_key_t key(void) { pthread_key_t made; return pthread_key_create(&made, 0), n = made; }
static inline void *semaphore(void *at, int count) { return sem_init(at, 0, count), at; }
static inline void *recursive(void *at) { return mtx_init(at, mtx_recursive | mtx_timed), at; }
static inline void *locked(void *at) { return pthread_mutex_lock(zeroed(at)), at; }

// From now on, a call that waits is soon interrupted.
static inline void interrupt(void) {
    sigaction(SIGALRM, NEW(struct sigaction, .sa_handler = (void *)nothing), 0);
    setitimer(ITIMER_REAL, NEW(struct itimerval, {0, 20000}, {0, 2000}), 0);
}

static inline void *signals(void *set) { return sigemptyset(set), sigaddset(set, SIGUSR1), set; }

static inline char **words(void *list, const char *first, const char *second, const char *third) {
    char **word = list;
    word[0] = "trial", word[1] = put(b, first), word[2] = put(b + 32, second), word[3] = put(b + 64, third);
    word[4] = 0;
    return word;
}

static inline struct option *options(void) {
    static struct option all[4] = {{"verbose", 0, 0, 'v'}, {"output", 1, 0, 'o'}, {"flag", 0, 0, 9}};
    all[2].flag = (int *)(c + 8);
    return all;
}

static inline regex_t *compiled(const char *pattern, int flags) {
    if (regcomp((void *)c, pattern, flags)) abort();
    return (void *)c;
}

// So that no daemon is asked.
static inline void use_local_files(void) {
    const char *databases[] = {"passwd", "group", "initgroups", "hosts", "services", "protocols"};
    for (int i = 0; i < 6; i++) __nss_configure_lookup(databases[i], "files");
}
