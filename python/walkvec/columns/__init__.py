"""What a column's name means, for files, DataFrames and graph attributes alike."""
