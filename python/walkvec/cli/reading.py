"""The flags that say how to read a graph."""

from walkvec.cli.options import FILE, option

READING = (
    option("--nodes", FILE, "A node table: names, or id, name, hemisphere, pair and network.")
    + option("--directed/--undirected", bool, "State the direction; by default the file shows it.")
    + option("--negative-weights", ("error", "clip", "abs"), "What to do with negative weights.")
    + option("--duplicates", ("sum", "mean", "max"), "How to combine repeated edges.")
    + option("--transform", ("log1p", "sqrt", "binary"), "Transform the weights.")
    + option("--density", float, "Keep this share of all possible links, the strongest first.")
    + option("--self-loops/--no-self-loops", bool, "Keep or drop self-loops.  [default: keep]")
    + option("--largest-component", bool, "Keep only the largest connected component.")
    + option("--transpose", bool, "Read columns as sources.")
    + option("--key", str, "The variable or sheet, in a file that holds several.")
    + option("--index", int, "The matrix in a stack, counted from 0.")
    + option("--layout", ("matrix", "edges", "sif"), "What the table is, if that is ambiguous.")
    + option("--header/--no-header", bool, "Whether the first row holds names, likewise.")
    + option("--source", str, "The column of sources, by name or by position from 0.")
    + option("--target", str, "The column of targets.")
    + option("--weight", str, "The column or attribute of weights.")
    + option("--unweighted", bool, "Ignore the weights.")
    + option("--delimiter", str, "The separator, if it is not found.")
    + option("--decimal", (".", ","), "The decimal mark, if it is ambiguous.", metavar="[.|,]")
    + option("--encoding", str, "The text encoding.  [default: UTF-8]")
)
