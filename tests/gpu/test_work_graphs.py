"""Work graphs give the same results on a GPU."""

import test_graphs
from gpus import CUDA, needs_cuda


@needs_cuda
class GraphsOnCuda(test_graphs.Examples, test_graphs.Features, test_graphs.Faults):
    options = ("--device", CUDA)
