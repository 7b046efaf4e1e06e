// The programme's rules. Patients aged 50 to 70 are invited every three years, and those at high risk
// every year from 40 to 70. Nobody who opted out gets a letter.
#include "letters.h"

#include <retrocheck.h>

#define FIRST_AGE 50
#define FIRST_HIGH_RISK_AGE 40
#define LAST_AGE 70
#define ROUTINE_MONTHS 36
#define HIGH_RISK_MONTHS 12

static bool in_age_range(int age, int first) {
    return age >= first && age < LAST_AGE;
}

enum letter choose_letter(const char *patient, int age, int months_since_screening, bool high_risk, bool opted_out) {
    retrocheck_label(patient);

    enum letter letter = NO_LETTER;
    if (!opted_out && months_since_screening >= ROUTINE_MONTHS && in_age_range(age, FIRST_AGE)) {
        letter = ROUTINE_INVITATION;
    }
    if (high_risk && months_since_screening >= HIGH_RISK_MONTHS && in_age_range(age, FIRST_HIGH_RISK_AGE)) {
        letter = HIGH_RISK_INVITATION;
    }
    // The choice is final here.
    return letter;
}
