; What instrumented code calls before it is optimised. The markers are defined in lowered.ll.

declare void @rc.id(i64) #0
declare void @rc.long_id(i64) #0
declare void @rc.number(i64) #0
declare void @rc.input(i64) #0
declare void @rc.address(i64, i64) #0
declare i1 @rc.holds_secrets() #0
declare void @rc.out(i64) #0
declare i32 @rc.back(i32) #0
declare void @rc.unwound() nounwind willreturn
declare void @rc.commit() nounwind willreturn
declare void @rc.setjmp(ptr) #1
; These may take a ticket, across which no access of the program's may move.
declare i1 @rc.enter(i64, i64, ptr captures(none), i32) nounwind willreturn
declare void @rc.leave(i1, ptr captures(none)) nounwind willreturn
declare void @rc.landed(ptr, i32) nounwind willreturn
declare void @rc.pin(ptr) #1
declare void @rc.barrier() nounwind willreturn "call-inline-cost"="0"

; This only pretends to write a variable. Its calls are erased when no pass is left to run.
declare void @rc.fill(ptr captures(none)) nounwind willreturn nocallback memory(argmem: write) "call-inline-cost"="0"
declare void @llvm.trap()

@rc.unit = external hidden global i8

declare hidden void @__retrocheck_bytes(ptr readonly captures(none), i64) #2
declare hidden void @__retrocheck_strings(ptr readonly captures(none), i32) #3
declare hidden i32 @__retrocheck_begin_call(ptr captures(none), ptr, i32) #4
declare hidden void @__retrocheck_end_call(ptr captures(none)) #4
declare hidden void @__retrocheck_begin_label(i64) nounwind
declare hidden i64 @__retrocheck_length(ptr captures(none)) nounwind willreturn memory(argmem: read)

; Linking brings in only the declarations that something uses.
define void @rc.keep() {
  call void @rc.id(i64 0)
  call void @rc.long_id(i64 0)
  call void @rc.address(i64 0, i64 0)
  call void @rc.out(i64 0)
  call i32 @rc.back(i32 0)
  call void @rc.unwound()
  call void @rc.commit()
  call i1 @rc.enter(i64 0, i64 0, ptr null, i32 0)
  call void @rc.leave(i1 0, ptr null)
  call void @rc.setjmp(ptr null)
  call void @rc.landed(ptr null, i32 0)
  call void @rc.pin(ptr null)
  call void @rc.barrier()
  call void @rc.fill(ptr null)
  call void @llvm.trap()
  call void @__retrocheck_end_call(ptr null)
  call void @__retrocheck_begin_label(i64 0)
  ret void
}

define i1 @rc.begin_call(ptr %frame, i32 %function) #5 {
  %begun = call i32 @__retrocheck_begin_call(ptr %frame, ptr @rc.unit, i32 %function)
  %result = icmp ne i32 %begun, 0
  ret i1 %result
}

define void @rc.number_if(i1 %when, i64 %number) #5 {
  br i1 %when, label %log, label %done
log:
  call void @rc.number(i64 %number)
  br label %done
done:
  ret void
}

define void @rc.hold(i1 %when, i64 %number) #5 {
  call void asm sideeffect "", "r"(i64 %number) #0
  ret void
}

define void @rc.bytes_if(i1 %when, ptr %at, i64 %length) #5 {
  br i1 %when, label %log, label %done
log:
  call void @__retrocheck_bytes(ptr %at, i64 %length)
  br label %done
done:
  ret void
}

define void @rc.input_if(i1 %when, i64 %number) #5 {
  br i1 %when, label %log, label %done
log:
  call void @rc.input(i64 %number)
  br label %done
done:
  ret void
}

; What is withheld is their count.
define void @rc.input_bytes_if(i1 %when, ptr %at, i64 %length) #5 {
  %private = call i1 @rc.holds_secrets()
  %privately = and i1 %when, %private
  %openly = xor i1 %when, %privately
  call void @rc.input_if(i1 %privately, i64 0)
  call void @rc.bytes_if(i1 %openly, ptr %at, i64 %length)
  ret void
}

define void @rc.strings_if(i1 %when, ptr %list, i32 %with_bytes) #5 {
  br i1 %when, label %log, label %done
log:
  call void @__retrocheck_strings(ptr %list, i32 %with_bytes)
  br label %done
done:
  ret void
}

define i64 @rc.length_if(i1 %when, ptr %text) #5 {
  %safe = select i1 %when, ptr %text, ptr null
  %length = call i64 @__retrocheck_length(ptr %safe)
  ret i64 %length
}

; A marker costs about as much as the few instructions that it becomes.
attributes #0 = { nounwind willreturn nocallback memory(inaccessiblemem: readwrite) "call-inline-cost"="5" }
attributes #1 = { nounwind willreturn nocallback memory(argmem: readwrite, inaccessiblemem: readwrite) }
attributes #2 = { nounwind willreturn nocallback memory(argmem: read, inaccessiblemem: readwrite) "$TAKES_CURSOR" }
attributes #3 = { nounwind willreturn nocallback memory(read, inaccessiblemem: readwrite) "$TAKES_CURSOR" }
attributes #4 = { nounwind willreturn nocallback "$TAKES_CURSOR" }
attributes #5 = { alwaysinline nounwind null_pointer_is_valid }
