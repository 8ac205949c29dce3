# Which order of the relations is best? All 15 and the single model: 31 trainings.
format_version: 2

# With no `orders`, every one is tried. Give several seeds to measure the luck of a training.
seed: [0]

# The rest is as in paper.yaml.
encoder: PlanTL-GOB-ES/bsc-bio-ehr-es
min_examples: 61
max_classes: 25
batch_size: 64
epochs: 10
learning_rate: 1.0e-3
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
