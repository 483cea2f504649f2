/* What stressbench calls to check and to time a model. It is no part of an export. */
#define _POSIX_C_SOURCE 199309L

#include "{{ stem }}.h"

#include <stddef.h>
#include <time.h>

void label_rows(size_t rows, const double *inputs, double *labels, double *shares)
{
    (void)shares;
    for (size_t row = 0; row < rows; row++)
        labels[row] = {{ name }}_predict(inputs + row * {{ NAME }}_INPUTS{{ ", shares + row * %s_CLASSES" % NAME if card.classes else "" }});
}

void time_rows(size_t rows, const double *inputs, double *seconds)
{
    for (size_t row = 0; row < rows; row++) {
        struct timespec start, end;
        clock_gettime(CLOCK_MONOTONIC, &start);
        {{ name }}_predict(inputs + row * {{ NAME }}_INPUTS{{ ", NULL" if card.classes else "" }});
        clock_gettime(CLOCK_MONOTONIC, &end);
        seconds[row] = (double)(end.tv_sec - start.tv_sec) + 1e-9 * (double)(end.tv_nsec - start.tv_nsec);
    }
}
