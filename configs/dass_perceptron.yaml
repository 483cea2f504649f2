# Sen et al.'s perceptron on the best 5 to 14 stress items of the DASS-42.
# Their survey is private, so as many public responses stand in for it. The paper gives no threshold, bins,
# learning rate or epochs: these are our choices.
dataset:
  type: dass42
  sample: 578
  target: {type: dass42, scale: stress, at_least: mild}
  keep_items: true   # the paper's task: the label is a threshold on the sum of the 14 inputs
models:
  mi:
    type: perceptron
    features: &items [Q1A, Q6A, Q8A, Q11A, Q12A, Q14A, Q18A, Q22A, Q27A, Q29A, Q32A, Q33A, Q35A, Q39A]
    selector: mutual_information
  nmf: {type: perceptron, features: *items, selector: {type: nmf, n_components: 3}}
  correlation: {type: perceptron, features: *items, selector: correlation}
  random: {type: perceptron, features: *items, selector: random}
  # The strict task: the label from the 28 items that it is not computed from.
  other_items:
    type: perceptron
    features: [Q2A, Q3A, Q4A, Q5A, Q7A, Q9A, Q10A, Q13A, Q15A, Q16A, Q17A, Q19A, Q20A, Q21A, Q23A, Q24A, Q25A,
               Q26A, Q28A, Q30A, Q31A, Q34A, Q36A, Q37A, Q38A, Q40A, Q41A, Q42A]
sweep:
  models.mi.selector.k: &counts [5, 6, 7, 8, 9, 10, 11, 12, 13, 14]
  models.nmf.selector.k: *counts
  models.correlation.selector.k: *counts
  models.random.selector.k: *counts
splits:
  paper: {type: holdout, test_size: 0.3, repeats: 10}   # the paper draws it once
metrics: [accuracy, mcc]
training_scores: true
reproduction:
  paper: Sen et al.
  stand_in: true
  strict_split: paper
  strict_models: {"mi[k=5]": other_items, "mi[k=14]": other_items, "nmf[k=5]": other_items, "nmf[k=14]": other_items}
published:
  - {model: "mi[k=5]", split: paper, metric: accuracy, value: 0.82}
  - {model: "mi[k=14]", split: paper, metric: accuracy, value: 0.87}
  - {model: "nmf[k=5]", split: paper, metric: accuracy, value: 0.82}
  - {model: "nmf[k=14]", split: paper, metric: accuracy, value: 0.87}
# Measured with a plain script, as means over other samples of 578.
expect:
  - {model: "mi[k=5]", split: paper, metric: accuracy, value: 0.910, tolerance: 0.03}
  - {model: "nmf[k=5]", split: paper, metric: accuracy, value: 0.912, tolerance: 0.03}
  - {model: "random[k=5]", split: paper, metric: accuracy, value: 0.915, tolerance: 0.03}
  - {model: "mi[k=14]", split: paper, metric: accuracy, value: 0.986, tolerance: 0.015}
