// Shows a case's memory to replay. Each bit becomes a decision, so a model that wrote the wrong byte, or left one that
// libc changed, contradicts the trace and no assertion holds.
#include <errno.h>
#include <stddef.h>

static int ones;

static void see(const void *start, size_t length) {
    const unsigned char *bytes = start;
    for (size_t i = 0; i < length; i++)
        for (int bit = 0; bit < 8; bit++)
            if (bytes[i] >> bit & 1) ones++;
}

#define SEE(object) see(&(object), sizeof(object))
#define SEE_VALUE(expression) do { __typeof__(expression) value = (expression); SEE(value); SEE(errno); } while (0)
// Where a pointer lies in its buffer, since its address differs from run to run.
#define SEE_PLACE(pointer, buffer) do { const char *at = (pointer); SEE_VALUE(at ? at - (buffer) : -1); SEE(buffer); } while (0)
