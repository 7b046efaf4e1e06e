// A call's past cannot have changed a global that nothing writes, even if the call never reads it.
// FLAGS --record-fn=serve
// RUN => fixed=holds changed=~violated
int limit = 5, served;

__attribute__((noinline)) void serve(void) {
    //@ assert fixed: limit == 5;
    //@ assert changed: served == 0;
}

int main(void) {
    served = limit;
    serve();
}
