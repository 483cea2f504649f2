{# The body of a function from `features` to `shares`, for each kind of part in c_tables.py. #}
{% macro matrix(name, rows, width) %}
    static const double {{ name }}[{{ rows | length }}][{{ width }}] = {
{% for row in rows %}
        {{ row | doubles }},
{% endfor %}
    };
{%- endmacro %}

{% macro trees(nodes, roots, leaves, index) %}
    /* The mean of the trees' leaves. A child below zero is the leaf -1 - child. */
    static const struct node {
        float threshold;
        {{ index }} left, right;
        uint16_t feature;
        uint8_t gap_goes_left;
    } nodes[{{ nodes | length }}] = {
{% for threshold, left, right, feature, gap_goes_left in nodes %}
        { {{- threshold | single }}, {{ left }}, {{ right }}, {{ feature }}, {{ gap_goes_left }}},
{% endfor %}
    };
    static const {{ index }} roots[{{ roots | length }}] = { {{- roots | join(", ") }}};
{{ matrix("leaves", leaves, "CLASSES") }}
    float values[FEATURES];
    for (int f = 0; f < FEATURES; f++) values[f] = (float)features[f];
    for (int c = 0; c < CLASSES; c++) shares[c] = 0;
    for (int tree = 0; tree < {{ roots | length }}; tree++) {
        {{ index }} at = roots[tree];
        while (at >= 0) {
            const struct node *node = &nodes[at];
            float value = values[node->feature];
            at = (isnan(value) ? node->gap_goes_left : value <= node->threshold) ? node->left : node->right;
        }
        for (int c = 0; c < CLASSES; c++) shares[c] += leaves[-1 - at][c];
    }
    for (int c = 0; c < CLASSES; c++) shares[c] /= {{ roots | length }};
{% endmacro %}

{% macro bayes(offsets, means, variances) %}
    /* Gaussian naive Bayes. An offset is the log of the prior and of the densities' constants. */
    static const double offsets[CLASSES] = {{ offsets | doubles }};
{{ matrix("means", means, "FEATURES") }}
{{ matrix("variances", variances, "FEATURES") }}
    for (int c = 0; c < CLASSES; c++) {
        double squares = 0;
        for (int f = 0; f < FEATURES; f++) {
            double gap = features[f] - means[c][f];
            squares += gap * gap / variances[c][f];
        }
        shares[c] = offsets[c] - 0.5 * squares;
    }
    softmax(shares);
{% endmacro %}

{% macro linear(offsets, weights) %}
    /* A linear model. With two classes, the first scores zero. */
    enum { ROWS = {{ weights | length }}, FIRST = CLASSES - ROWS };
    static const double offsets[ROWS] = {{ offsets | doubles }};
{{ matrix("weights", weights, "FEATURES") }}
    shares[0] = 0;
    for (int row = 0; row < ROWS; row++) {
        double score = 0;
        for (int f = 0; f < FEATURES; f++) score += weights[row][f] * features[f];
        shares[FIRST + row] = score + offsets[row];
    }
    softmax(shares);
{% endmacro %}

{% macro vote(ballots, total, soft) %}
    /* A vote among the parts above. */
    double member[CLASSES];
    for (int c = 0; c < CLASSES; c++) shares[c] = 0;
{% for number, weight in ballots %}
    part{{ number }}(features, member);
{% if soft %}
    for (int c = 0; c < CLASSES; c++) shares[c] += {{ weight | double }} * member[c];
{% else %}
    shares[likeliest(member)] += {{ weight | double }};
{% endif %}
{% endfor %}
    for (int c = 0; c < CLASSES; c++) shares[c] /= {{ total | double }};
{% endmacro %}

{% macro dot(weights) %}
    static const double weights[FEATURES] = {{ weights | doubles }};
    double score = 0;
    for (int f = 0; f < FEATURES; f++) score += weights[f] * features[f];
{%- endmacro %}

{% macro line(offset, weights) %}
    /* A linear regression. */
{{ dot(weights) }}
    shares[0] = score + {{ offset | double }};
{% endmacro %}

{% macro ordinal(weights, thresholds) %}
    /* Proportional odds: the chance of each class or a lower one, less that of a lower one. */
    static const double thresholds[CLASSES - 1] = {{ thresholds | doubles }};
{{ dot(weights) }}
    double below = 0;
    for (int c = 0; c < CLASSES; c++) {
        shares[c] = (c + 1 < CLASSES ? 1 / (1 + exp(score - thresholds[c])) : 1) - below;
        below += shares[c];
    }
{% endmacro %}
