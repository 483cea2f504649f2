# Ding et al.'s four networks on SaYoPillow. Needs the `deep` extra.
# The embedding, dropout, optimiser, batch and epochs are the paper's. Its table of layers is lost, so the
# layers between the embedding and the output are our reading.
dataset: sayopillow
preprocess: {scale: none}
models:
  lstm: &network
    type: lstm
    embedding: {input_dim: 1000, output_dim: 100}
    dropout: 0.5
    batch_size: 8
    epochs: 100
  cnn: {<<: *network, type: cnn}
  rnn: {<<: *network, type: rnn}
  cnn_lstm: {<<: *network, type: cnn_lstm}
splits:
  paper: {type: kfold, folds: 5}   # five 80:20 splits that test every row once; the paper draws one
metrics: [accuracy, precision, recall, f1]
# The table names no people and repeats no row, so the paper's split is already strict.
reproduction: {paper: Ding et al. 2023, strict_split: paper}
published:
  - {model: lstm, split: paper, metric: accuracy, value: 0.99}
  - {model: cnn, split: paper, metric: accuracy, value: 0.99}
  - {model: rnn, split: paper, metric: accuracy, value: 0.99}
  - {model: cnn_lstm, split: paper, metric: accuracy, value: 0.99}
# Our own earlier results.
expect:
  - {model: lstm, split: paper, metric: accuracy, value: 0.992, tolerance: 0.01}
  - {model: cnn, split: paper, metric: accuracy, value: 0.992, tolerance: 0.01}
  - {model: rnn, split: paper, metric: accuracy, value: 0.992, tolerance: 0.01}
  - {model: cnn_lstm, split: paper, metric: accuracy, value: 0.992, tolerance: 0.01}
