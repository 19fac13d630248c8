from walkvec.graph import Graph
from walkvec.walks import Walker, random_walks
