
; What the runtime is told before some calls. `hooks.rs` says which.

declare hidden void @__retrocheck_leaving() #0
declare hidden void @__retrocheck_aborting() #0
declare hidden void @__retrocheck_switching() #0
declare hidden void @__retrocheck_may_filter() #0
declare hidden void @__retrocheck_system_call(i64) #0
declare hidden void @__retrocheck_vfork(ptr) #1
declare hidden void @__retrocheck_context(ptr) #1

; Linking brings in only the declarations that something uses.
define void @rc.keep_hooks() {
  call void @__retrocheck_leaving()
  call void @__retrocheck_aborting()
  call void @__retrocheck_switching()
  call void @__retrocheck_may_filter()
  call void @__retrocheck_system_call(i64 0)
  call void @__retrocheck_vfork(ptr null)
  call void @__retrocheck_context(ptr null)
  ret void
}
