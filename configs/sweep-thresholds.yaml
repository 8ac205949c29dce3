# What does keeping rarer diseases cost? The seven thresholds of the paper: 35 trainings.
format_version: 2

# best/ is chosen within the first value.
min_examples: [61, 2, 10, 25, 50, 75, 100]
orders: [[], [type, site, severity]]
# Without a cap, so that the threshold alone decides.
max_classes: null

# The rest is as in paper.yaml.
encoder: PlanTL-GOB-ES/bsc-bio-ehr-es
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
