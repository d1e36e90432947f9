#include "fuse/vacancies.h"

#include <stdio.h>
#include <string.h>

void vacancies_add(struct vacancies *vacancies, struct fs_name name)
{
    vacancies_take(vacancies, name);
    struct vacancy *vacancy = &vacancies->at[vacancies->next++ % VACANCIES];
    vacancy->directory = name.directory;
    snprintf(vacancy->name, sizeof vacancy->name, "%s", name.text);
}

bool vacancies_take(struct vacancies *vacancies, struct fs_name name)
{
    for (unsigned i = 0; i < VACANCIES && i < vacancies->next; i++) {
        struct vacancy *vacancy = &vacancies->at[i];
        if (vacancy->directory == name.directory && strcmp(vacancy->name, name.text) == 0) {
            *vacancy = (struct vacancy){0};
            return true;
        }
    }
    return false;
}
