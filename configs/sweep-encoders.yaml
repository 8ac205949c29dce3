# Does a clinical encoder beat a general Spanish one (BETO)? 10 trainings.
format_version: 2

encoder: [PlanTL-GOB-ES/bsc-bio-ehr-es, dccuchile/bert-base-spanish-wwm-cased]
orders: [[], [type, site, severity]]

# The rest is as in paper.yaml.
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
