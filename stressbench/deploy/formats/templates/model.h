/* A {{ "classifier" if card.classes else "regressor" }} with its preprocessing, in C99. It uses no heap and keeps no state.
 * It labels one window at a time. {{ stem }}.card.md describes its inputs and how far to trust it. */
#ifndef {{ NAME }}_H_INCLUDED
#define {{ NAME }}_H_INCLUDED

#ifdef __cplusplus
extern "C" {
#endif

#define {{ NAME }}_INPUTS {{ card.inputs | length }}
{% if card.classes %}
#define {{ NAME }}_CLASSES {{ card.classes | length }}
{% endif %}

/* In UTF-8. */
extern const char *const {{ name }}_input_names[{{ NAME }}_INPUTS];
{% if card.classes %}
extern const char *const {{ name }}_class_names[{{ NAME }}_CLASSES];

/* Returns a position in {{ name }}_class_names{{ ", or -1 if an input is missing" if card.needs_every_input }}.
 * inputs: unscaled, in the order of {{ name }}_input_names. NAN is a missing value.
 * shares: NULL, or room for each class's {{ "probability" if card.gives_probabilities else "share of the votes" }}. */
int {{ name }}_predict(const double inputs[{{ NAME }}_INPUTS], double *shares);
{% else %}

/* Returns the predicted number{{ ", or NAN if an input is missing" if card.needs_every_input }}.
 * inputs: unscaled, in the order of {{ name }}_input_names. NAN is a missing value. */
double {{ name }}_predict(const double inputs[{{ NAME }}_INPUTS]);
{% endif %}

#ifdef __cplusplus
}
#endif

#endif
