; The start of this executable or shared library, and an address beyond its code.
@__ehdr_start = extern_weak hidden global i8
@rc.beyond_code = internal global i8 0

; Whether a function begins with the signature. Code elsewhere may be unreadable, or record through another runtime.
define i1 @rc.takes_jumps(ptr %target) alwaysinline nounwind null_pointer_is_valid {
  %above = icmp ugt ptr %target, @__ehdr_start
  %below = icmp ult ptr %target, @rc.beyond_code
  %inside = and i1 %above, %below
  br i1 %inside, label %look, label %foreign
look:
  ; An aligned word never reaches into another page.
  %aligned = call ptr @llvm.ptrmask(ptr %target, i64 -8)
  %start = load i64, ptr %aligned
  %signed = icmp eq i64 %start, $SIGNATURE
  ret i1 %signed
foreign:
  ret i1 false
}
