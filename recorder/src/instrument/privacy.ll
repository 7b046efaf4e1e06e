
; What tells the runtime where secrets may be.

declare hidden void @__retrocheck_enter_private() #6
declare hidden void @__retrocheck_leave_private() #6
declare hidden void @__retrocheck_raise_privacy(i32) #6
declare hidden void @__retrocheck_issue_ticket(i64, i64) #6
declare hidden void @__retrocheck_redeem_ticket(i64, i64) #6

; Linking brings in only the declarations that something uses.
define void @rc.keep_privacy() {
  call void @__retrocheck_enter_private()
  call void @__retrocheck_leave_private()
  call void @__retrocheck_raise_privacy(i32 0)
  call void @__retrocheck_issue_ticket(i64 0, i64 0)
  ret void
}

define void @rc.redeem_ticket_if(i1 %when, i64 %routine, i64 %argument) #5 {
  br i1 %when, label %redeem, label %done
redeem:
  call void @__retrocheck_redeem_ticket(i64 %routine, i64 %argument)
  br label %done
done:
  ret void
}

attributes #6 = { nounwind willreturn nocallback memory(inaccessiblemem: readwrite) }
