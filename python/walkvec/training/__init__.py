"""The numpy trainers: on counts for small graphs, and on a stream of walks for large ones."""
