; The start of this executable or shared library, and an address beyond its code.
@__ehdr_start = extern_weak hidden global i8
@rc.beyond_code = internal global i8 0

declare hidden preserve_mostcc i32 @__retrocheck_is_in_module(ptr) nounwind

; Whether a function begins with the signature. Code outside the process's recorded modules is not looked at: it may be
; unreadable, or record through another version of the runtime.
define i1 @rc.takes_jumps(ptr %target) alwaysinline nounwind null_pointer_is_valid {
  %above = icmp ugt ptr %target, @__ehdr_start
  %below = icmp ult ptr %target, @rc.beyond_code
  %inside = and i1 %above, %below
  br i1 %inside, label %look, label %ask
ask:
  %answer = call preserve_mostcc i32 @__retrocheck_is_in_module(ptr %target)
  %known = icmp ne i32 %answer, 0
  br i1 %known, label %look, label %foreign
look:
  ; An aligned word never reaches into another page.
  %aligned = call ptr @llvm.ptrmask(ptr %target, i64 -8)
  %start = load i64, ptr %aligned
  %signed = icmp eq i64 %start, $SIGNATURE
  ret i1 %signed
foreign:
  ret i1 false
}
