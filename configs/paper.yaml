# The recipe of Schaub Torre, Quirós and García Mieres 2024 (arXiv:2410.00616).
format_version: 2

encoder: PlanTL-GOB-ES/bsc-bio-ehr-es
architecture: chain
order: [type, site, severity]
decoding: greedy

# The 25 commonest diseases, among those with 61 notes or more.
min_examples: 61
max_classes: 25

batch_size: 64
epochs: 10
# A rate this high can collapse an encoder. If a stage is reported to predict one class, try 1e-4.
learning_rate: 1.0e-3
head_learning_rate: 1.0e-3

# Everything that this project adds to the method is off.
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
lowercase: false
freeze_embeddings: false
attention_dropout: 0.1
max_windows: 1
passages: false
lexical: false
temperature: false
calibration_size: 0
test_size: 0.15
validation_size: 0.1

# The paper's anonymizer needs the official lists (`cascade lists fetch`), and leaks more than the
# strict one. To use it all the same, replace `anonymize` above with:
# anonymize: paper
# lists: /path/to/lists
