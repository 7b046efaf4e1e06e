/* Plays the part of instrumented code, by the rules of traces/src/protocol.rs.
 * The test defines ARCHIVE and HASH from a sealed unit, and may define UNIT_FLAGS and UNIT_STORE. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef UNIT_FLAGS
#define UNIT_FLAGS 0
#endif
#ifndef UNIT_STORE
#define UNIT_STORE 0
#endif

typedef uint64_t frame_t[6];
typedef unsigned char byte;

static const byte archive[] = {ARCHIVE};
__attribute__((used, section("retrocheck_units"))) static struct unit {
    uint32_t first_function, function_count;
    uint64_t flags;
    const byte *archive;
    uint64_t archive_length, hash[2];
    const char *store;
} unit = {0, 10, UNIT_FLAGS, archive, sizeof archive, {HASH}, UNIT_STORE};

#pragma GCC visibility push(hidden)
extern volatile intptr_t __retrocheck_state_offset;
__attribute__((preserve_most)) byte *__retrocheck_flush(byte *);
void __retrocheck_enter(frame_t, struct unit *, uint32_t);
void __retrocheck_leave(frame_t);
uint32_t __retrocheck_begin_call(frame_t, struct unit *, uint32_t);
void __retrocheck_end_call(frame_t);
void __retrocheck_returned(uint32_t);
void __retrocheck_number(uint64_t);
void __retrocheck_bytes(const void *, uint64_t);
uint64_t __retrocheck_length(const char *);
void __retrocheck_strings(char **, uint32_t);
void __retrocheck_setjmp(frame_t);
void __retrocheck_landed(frame_t, uint32_t);
void __retrocheck_label(const char *);
#pragma GCC visibility pop

#define CURSOR (*(byte *volatile __seg_fs *)__retrocheck_state_offset)
#define CALLEE (*(volatile uintptr_t __seg_fs *)(__retrocheck_state_offset + 8))
#define BUFFER_SIZE ((uintptr_t)16 << 10)
#define BUFFER_OFFSET 512

#define ENTER(function) frame_t entry; __retrocheck_enter(entry, &unit, function)
#define LEAVE() __retrocheck_leave(entry)

/* A call of unrecorded code. */
#define OUTSIDE(call) do { commit(); CALLEE = 2; call; __retrocheck_returned(0); } while (0)
#define CHECK(condition) do { if (!(condition)) { fputs("failed: " #condition "\n", stderr); _exit(99); } } while (0)

static inline void commit(void) {
    *(byte *volatile *)(((uintptr_t)CURSOR & -BUFFER_SIZE) + BUFFER_OFFSET) = CURSOR;
}

static inline byte *store(byte *cursor, byte value) {
    *(volatile byte *)cursor++ = value;
    return (uintptr_t)cursor & (BUFFER_SIZE - BUFFER_OFFSET) ? cursor : __retrocheck_flush(cursor);
}

static inline void put(const char *text) {
    byte *cursor = CURSOR;
    while (*text) cursor = store(cursor, *text++);
    CURSOR = cursor;
}

/* Part of a sequence in which a lost or doubled stretch shows. The cursor stays in a register meanwhile. */
static inline void pattern(uint64_t from, uint64_t count) {
    byte *cursor = CURSOR;
    for (uint64_t i = from; i < from + count; i++) cursor = store(cursor, i % 251 + i / 4099);
    CURSOR = cursor;
}

static inline void run_thread(void *(*body)(void *)) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, body, NULL) == 0);
    pthread_join(thread, NULL);
}

/* The first argument picks what a program does. */
#define CASE(name) if (!strcmp(argv[1], name))
