# The whole cascade in one encoder pass: one model to train, store and run, in place of four.

architecture: fused
order: [type, site, severity]

# One query token is added to each note for each fork of the relation tree, up to this many.
# Further forks share their nearest ancestor's query. 0 gives each code a vector instead.
max_queries: 32
