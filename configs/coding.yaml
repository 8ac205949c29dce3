# Code every note: any code of the catalogue, and several to a note where the export has several.
#   cascade train configs/coding.yaml --data export.csv --out model

# cie10 follows your codes: WHO's edition, or all of CIE-10-ES (cie10es).
# For any other list, give the path of a table with a code and a title column.
catalogue: cie10

# auto learns every diagnosis of a note if any note brings several. one learns only the first.
diagnoses: auto

# The model suggests codes as deep as the training codes go. category cuts those to K02, L40...
label_from: code

# One encoder pass for each note. Add `encoder: none` for a words-only model: it needs no GPU.
architecture: fused

# A note keeps its part when more are added, so next month's model can be compared with this one.
split: stable

# They are fitted after the model is saved, and only for its report.
baselines: true
