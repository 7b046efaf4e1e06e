// Each coroutine has its own calls, locals and saved states, over one memory. They end by `uc_link`, also into a new one.
// RUN 3 => given=holds own=holds run.ensures=holds lent=holds chained=holds summed=holds turns=holds idle=violated used=~holds again=holds
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

struct task {
    ucontext_t context;
    int step, sum, is_done;
    int *latest;
    char stack[16384];
};

static ucontext_t scheduler, last;
static char last_stack[16384];
static int turns, has_chained;

static void yield(struct task *task) { swapcontext(&task->context, &scheduler); }

//@ ensures task->sum == \old(task->sum) + 3 * step;
static void run(struct task *task, int step) {
    //@ assert given: step == task->step;
    int total = 0;
    task->latest = &total;
    for (int round = 1; round <= 3; round++) {
        total += step;
        yield(task);
        //@ assert own: total == round * step;
    }
    task->sum += total;
    task->is_done = 1;
}

static void finish(int code) {
    //@ assert chained: code == 7;
    has_chained = 1;
}

static void prepare(ucontext_t *context, char *stack, ucontext_t *link) {
    getcontext(context);
    context->uc_stack = (stack_t){.ss_sp = stack, .ss_size = 16384};
    context->uc_link = link;
}

int main(int argc, char **argv) {
    struct task *tasks = calloc(2, sizeof *tasks);
    if (!tasks) return 1;
    prepare(&last, last_stack, &scheduler);
    makecontext(&last, (void (*)(void))finish, 1, 7);
    for (int i = 0; i < 2; i++) {
        tasks[i].step = i + 1;
        prepare(&tasks[i].context, tasks[i].stack, i ? &last : &scheduler);
        makecontext(&tasks[i].context, (void (*)(void))run, 2, &tasks[i], i + 1);
    }
    for (; !has_chained; turns++) {
        struct task *task = &tasks[turns % 2];
        swapcontext(&scheduler, &task->context);
        //@ assert lent: task->is_done || *task->latest == (turns / 2 + 1) * task->step;
    }
    //@ assert summed: tasks[0].sum == 3 && tasks[1].sum == 6;
    //@ assert turns: turns == 8;
    //@ assert idle: tasks[1].sum == 0;
    //@ assert used: \exists integer i; 16320 <= i < 16384 && last_stack[i] != 0;

    volatile int passes = 0;
    getcontext(&scheduler);
    if (++passes < 3) setcontext(&scheduler);
    //@ assert again: passes == 3;
}
