{% import "parts.c" as macros %}
{% set kinds = parts | map(attribute="kind") | list %}
{% set sentinels = steps.sentinels.shape[1] %}
#include "{{ stem }}.h"

#include <math.h>
#include <stdint.h>

#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#error "Missing values are NAN, so compile this file without -ffast-math."
#endif

enum { FEATURES = {{ card.features | length }}, CLASSES = {{ card.classes | length or 1 }} };{{ " /* The one class is the number. */" if not card.classes else "" }}

const char *const {{ name }}_input_names[{{ NAME }}_INPUTS] = {
{% for input in card.inputs %}
    {{ input.name | text }},
{% endfor %}
};

{% if card.classes %}
const char *const {{ name }}_class_names[{{ NAME }}_CLASSES] = {
{% for label in card.classes %}
    {{ label | text }},
{% endfor %}
};

{% endif %}
/* How each feature is made from an input. A category of -1 is none. */
static const struct step {
    int32_t input, category;
    double fill, centre, scale;
{% if sentinels %}
    double means_missing[{{ sentinels }}];
{% endif %}
} steps[FEATURES] = {
{% for feature in card.features %}
    { {{- feature.input }}, {{ -1 if feature.category is none else feature.category }}, {{ steps.fills[loop.index0] | double }}, {{ feature.centre | double }}, {{ feature.scale | double }}{{ ", " ~ steps.sentinels[loop.index0] | doubles if sentinels }}},
{% endfor %}
};
{% if card.classes %}

static int likeliest(const double *shares)
{
    int best = 0;
    for (int c = 1; c < CLASSES; c++)
        if (shares[c] > shares[best]) best = c;
    return best;
}
{% endif %}
{% if "bayes" in kinds or "linear" in kinds %}

static void softmax(double *scores)
{
    double highest = scores[likeliest(scores)], total = 0;
    for (int c = 0; c < CLASSES; c++) total += scores[c] = exp(scores[c] - highest);
    for (int c = 0; c < CLASSES; c++) scores[c] /= total;
}
{% endif %}
{% for part in parts %}

static void part{{ loop.index0 }}(const double *features, double *shares)
{
{{ macros[part.kind](**part.tables) -}}
}
{% endfor %}

{% if card.classes %}
int {{ name }}_predict(const double inputs[{{ NAME }}_INPUTS], double *shares)
{% else %}
double {{ name }}_predict(const double inputs[{{ NAME }}_INPUTS])
{% endif %}
{
    double features[FEATURES], own_shares[CLASSES];
    for (int f = 0; f < FEATURES; f++) {
        const struct step *step = &steps[f];
        double value = inputs[step->input];
{% if sentinels %}
        for (int m = 0; m < {{ sentinels }}; m++)
            if (value == step->means_missing[m]) value = NAN;
{% endif %}
        if (!isfinite(value)) value = step->fill;
        if (step->category >= 0) value = value == step->category;
{% if card.needs_every_input %}
        if (isnan(value)) return {{ "-1" if card.classes else "NAN" }};
{% endif %}
        features[f] = (value - step->centre) / step->scale;
    }
{% if card.classes %}
    if (!shares) shares = own_shares;
    part{{ parts | length - 1 }}(features, shares);
    return likeliest(shares);
{% else %}
    part{{ parts | length - 1 }}(features, own_shares);
    return own_shares[0];
{% endif %}
}
