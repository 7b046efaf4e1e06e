#ifndef LETTERS_H
#define LETTERS_H

#include <stdbool.h>

enum letter { NO_LETTER, ROUTINE_INVITATION, HIGH_RISK_INVITATION };

enum letter choose_letter(const char *patient, int age, int months_since_screening, bool high_risk, bool opted_out);

#endif
