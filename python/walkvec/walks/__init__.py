"""Random walks, and the forms in which trainers take them."""

from walkvec.walks.walker import Walker, random_walks

__all__ = ["Walker", "random_walks"]
