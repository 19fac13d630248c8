import ast
from pathlib import Path

import walkvec

# A module may import only from those before it.
ORDER = [
    "_core", "_support", "presets", "columns", "graph", "io", "walks", "training", "embedding",
    "methods", "analysis", "cohort", "evaluate", "datasets", "plot", "report", "gensim", "sklearn",
    "torch", "cepy", "cli", "__main__",
]  # fmt: skip


def test_imports_run_one_way():
    root = Path(walkvec.__file__).parent
    for path in set(root.rglob("*.py")) - {root / "__init__.py"}:
        own = ORDER.index(path.relative_to(root).parts[0].removesuffix(".py"))
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("walkvec"):
                for name in node.module.split(".")[1:2] or [alias.name for alias in node.names]:
                    assert name == "__version__" or ORDER.index(name) <= own, (
                        f"{path} imports {name}"
                    )
