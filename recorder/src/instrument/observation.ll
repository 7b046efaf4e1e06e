; What a unit at `inputs` calls to observe its loads and to take tickets, before it is optimised.

declare i1 @rc.is_observing() nounwind willreturn nocallback memory(inaccessiblemem: read) "call-inline-cost"="0"
declare i1 @rc.logs_volatile() nounwind willreturn nocallback memory(inaccessiblemem: read) "call-inline-cost"="0"
declare void @rc.observe(ptr readnone captures(address), i64, i64) #7
declare void @rc.locate(ptr readnone captures(address)) #7
declare void @rc.handshake(ptr readnone captures(address)) #7
declare void @rc.relaxed() #7
declare void @rc.open(i32) #7
declare hidden void @__retrocheck_unmark(i64, i64) #7
declare hidden void @__retrocheck_mapped(i64, i64) #7

; It only reads the copy, but is declared to write it. Otherwise the optimiser may have it, or the program, read the source
; again instead, and another thread or process can have changed that meanwhile.
declare void @rc.observe_bytes(ptr readnone captures(address), ptr captures(none), i64) #8

; No access of the program's may move across a ticket.
declare void @rc.depart(i64) #9
declare i32 @rc.back_in_order(i32) #9
declare hidden void @__retrocheck_synchronise() nounwind willreturn "$TAKES_CURSOR"

; Linking brings in only the declarations that something uses.
define void @rc.keep_observation() {
  call i1 @rc.is_observing()
  call void @rc.observe(ptr null, i64 0, i64 0)
  call void @rc.locate(ptr null)
  call i1 @rc.logs_volatile()
  call void @rc.handshake(ptr null)
  call void @rc.relaxed()
  call void @rc.open(i32 0)
  call void @__retrocheck_mapped(i64 0, i64 0)
  call void @rc.depart(i64 0)
  call i32 @rc.back_in_order(i32 0)
  call void @__retrocheck_synchronise()
  ret void
}

define void @rc.observe_bytes_if(i1 %when, ptr %at, ptr %copy, i64 %length) #5 {
  br i1 %when, label %observe, label %done
observe:
  call void @rc.observe_bytes(ptr %at, ptr %copy, i64 %length)
  br label %done
done:
  ret void
}

define void @rc.unmark(i64 %at, i64 %length) #5 {
  %observing = call i1 @rc.is_observing()
  br i1 %observing, label %unmark, label %done
unmark:
  call void @__retrocheck_unmark(i64 %at, i64 %length)
  br label %done
done:
  ret void
}

attributes #7 = { nounwind willreturn nocallback memory(inaccessiblemem: readwrite) "call-inline-cost"="2" }
attributes #8 = { nounwind willreturn nocallback memory(argmem: readwrite, inaccessiblemem: readwrite) "call-inline-cost"="2" }
attributes #9 = { nounwind willreturn "call-inline-cost"="5" }
