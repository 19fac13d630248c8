"""cepy's interface on walkvec: change `import cepy as ce` to `from walkvec import cepy as ce`."""

from walkvec.cepy.files import get_example, get_examples_path, load_model
from walkvec.cepy.model import CE, align, similarity

__all__ = ["CE", "align", "get_example", "get_examples_path", "load_model", "similarity"]
