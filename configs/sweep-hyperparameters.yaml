# Which recipe suits the single model? A grid of ours that includes the paper's: 18 trainings.
format_version: 2

batch_size: [16, 32, 64]
learning_rate: [1.0e-3, 1.0e-4, 3.0e-5]
epochs: [5, 10]
orders: [[]]

# The rest is as in paper.yaml.
encoder: PlanTL-GOB-ES/bsc-bio-ehr-es
min_examples: 61
max_classes: 25
decoding: greedy
lowercase: false
freeze_embeddings: false
attention_dropout: 0.1
max_windows: 1
passages: false
lexical: false
temperature: false
calibration_size: 0
head_learning_rate: 1.0e-3
catalogue: none
titles: false
anonymize: strict
assertions: false
split: random
hide_context: 0
warm_start: false
pooling: last
heads_first: false
retries: 0
test_size: 0.15
validation_size: 0.1
