/* Prints a label for each line of comma-separated numbers on standard input. An empty cell is missing.
 *
 *     cc -std=c99 -O2 {{ stem }}.c {{ stem }}_example.c -lm -o {{ stem }}_example
 *     echo {{ card.inputs[:8] | map(attribute="median") | map("round", 4) | join(",") }}{{ ",..." if card.inputs | length > 8 }} | ./{{ stem }}_example
 */
#include "{{ stem }}.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char line[64 * {{ NAME }}_INPUTS + 2];

static int read_inputs(char *cell, double *inputs)
{
    for (int i = 0; i < {{ NAME }}_INPUTS; i++) {
        char *end;
        inputs[i] = strtod(cell, &end);
        if (end == cell) inputs[i] = NAN;
        end += strspn(end, " \t\r\n");
        if (*end != (i + 1 < {{ NAME }}_INPUTS ? ',' : '\0')) return 0;
        cell = end + 1;
    }
    return 1;
}

int main(void)
{
    double inputs[{{ NAME }}_INPUTS];
    for (long row = 1; fgets(line, sizeof line, stdin); row++) {
        int is_whole = strchr(line, '\n') || feof(stdin);
{% if card.classes %}
        int found = is_whole && read_inputs(line, inputs) ? {{ name }}_predict(inputs, NULL) : -1;
        if (found < 0) {
{% else %}
        double found = is_whole && read_inputs(line, inputs) ? {{ name }}_predict(inputs) : NAN;
        if (isnan(found)) {
{% endif %}
            fprintf(stderr, "Line %ld must hold these numbers, with commas between them:\n", row);
            for (int i = 0; i < {{ NAME }}_INPUTS; i++) fprintf(stderr, "  %s\n", {{ name }}_input_names[i]);
            return 2;
        }
{% if card.classes %}
        puts({{ name }}_class_names[found]);
{% else %}
        printf("%.10g\n", found);
{% endif %}
    }
    return 0;
}
