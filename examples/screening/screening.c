// The monthly batch job: reads the patient register as CSV, and prints a line for each letter to send.
#include <stdio.h>

#include "letters.h"

struct patient {
    char id[16];
    int age;
    int months_since_screening;
    int high_risk;
    int opted_out;
};

static bool parse_patient(const char *line, struct patient *patient) {
    return sscanf(line, "%15[^,],%d,%d,%d,%d", patient->id, &patient->age, &patient->months_since_screening,
                  &patient->high_risk, &patient->opted_out) == 5;
}

int main(void) {
    char line[256];
    int patients = 0, letters = 0;

    if (!fgets(line, sizeof line, stdin)) {
        fputs("screening: the register has no header line\n", stderr);
        return 1;
    }
    while (fgets(line, sizeof line, stdin)) {
        struct patient patient;
        if (!parse_patient(line, &patient)) {
            fprintf(stderr, "screening: line %d is not a patient record\n", patients + 2);
            return 1;
        }
        patients++;

        enum letter letter = choose_letter(patient.id, patient.age, patient.months_since_screening,
                                           patient.high_risk, patient.opted_out);
        if (letter != NO_LETTER) {
            printf("%s,%s\n", patient.id, letter == ROUTINE_INVITATION ? "routine" : "high-risk");
            letters++;
        }
    }
    fprintf(stderr, "%d patients, %d letters\n", patients, letters);
    return 0;
}
