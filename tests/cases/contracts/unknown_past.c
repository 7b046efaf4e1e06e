// A recorded call knows nothing of ghost variables, conditions, callers or extents from before it.
// FLAGS --record-fn=serve
// RUN => ghost=possible condition=possible caller=possible extent=possible own_ghost=holds itself=holds
//@ ghost int is_ready = 0;

void serve(int *request) {
    //@ assert ghost: is_ready;
    //@ assert condition: \false assuming <started>;
    //@ assert caller: \inside(main);
    //@ assert extent: \valid(request + 1);
    //@ ghost is_ready = 2;
    //@ assert own_ghost: is_ready == 2;
    //@ assert itself: \inside(serve);
    *request = 1;
}

int main(void) {
    int request[2];
    //@ started: \true;
    //@ ghost is_ready = 1;
    serve(request);
    return 0;
}
