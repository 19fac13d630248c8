"""Every constant that was chosen by measurement.

None depends on the machine, so that a seed means the same everywhere.
"""

# The choice of trainer. Costs are nanoseconds on two threads.
ALWAYS_COUNTS = 1000
MOST_NODES_ON_COUNTS = 8192
COUNT_COST = 0.02
STREAM_COST = 2.4
COUNTS_MAY_BE_SLOWER_BY = 1.5

# Training on counts.
COUNT_WORK = 2e10
COUNT_STEPS = 8, 30
PSEUDO_COUNT = 10
SMOOTHING = 0.05, 3
COUNT_DECAY = 0.05, 0.5
COUNT_RATE = 1.55
ADAM_BETAS = 0.8, 0.95

# Training on a stream, at 128 dimensions and window 10.
FEWEST_STEPS = 500
STREAM_RATE = 0.27
WARM_RATE_FACTOR = 0.4
STREAM_DECAY = 0.0035
DECAY_VISITS = 800
ADAGRAD_PRIOR = 30
START_SPREAD = 0.35

# An epoch of LINE draws each edge this often on average, counting a least number for each node.
LINE_DRAWS_PER_EDGE = 25
LINE_FEWEST_EDGES_PER_NODE = 20

# Factorization of the edges alone.
EDGE_PASSES_PER_EPOCH = 20
EDGE_RATE = 0.4
EDGE_START_SPREAD = 0.1
EDGE_ADAGRAD_PRIOR = 0.01
