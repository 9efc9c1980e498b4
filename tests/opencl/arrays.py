"""Checks PyOpenCL's own kernels against NumPy, and prints the name of each part that is right."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cla
from pyopencl import algorithm, clmath, clrandom, scan

queue = cl.CommandQueue(cl.create_some_context(interactive=False))
host = np.random.default_rng(1).integers(-1000, 1000, 20_001).astype(np.int32)
ints = cla.to_device(queue, host)
floats = ints.astype(np.float32) / 100

np.testing.assert_array_equal((2 * ints[5:] - ints[:-5]).get(), 2 * host[5:] - host[:-5])
np.testing.assert_allclose(clmath.exp(floats).get(), np.exp(floats.get().astype(np.float64)), rtol=1e-6)
print("arrays")

assert cla.sum(ints).get() == host.sum()
assert (cla.min(ints).get(), cla.max(ints).get()) == (host.min(), host.max())
np.testing.assert_allclose(cla.dot(floats, floats).get(), np.sum((host / 100) ** 2), rtol=1e-5)
print("reductions")

np.testing.assert_array_equal(
    scan.InclusiveScanKernel(queue.context, np.int32, "a+b", "0")(ints.copy()).get(), host.cumsum()
)
kept, count, _ = algorithm.copy_if(ints, "ary[i] > 0")
np.testing.assert_array_equal(kept.get()[: int(count.get())], host[host > 0])
print("scans")


def philox(counter, key):
    """Philox 4x32 with ten rounds, by Salmon and others."""
    for _ in range(10):
        (high0, low0), (high1, low1) = divmod(0xD2511F53 * counter[0], 2**32), divmod(0xCD9E8D57 * counter[2], 2**32)
        counter = [high1 ^ counter[1] ^ key[0], low1, high0 ^ counter[3] ^ key[1], low0]
        key = [(key[0] + 0x9E3779B9) % 2**32, (key[1] + 0xBB67AE85) % 2**32]
    return counter


generator = clrandom.PhiloxGenerator(queue.context, key=[7], counter=[1, 2, 3, 4])
first = generator.uniform(queue, 4, np.float32).get()
np.testing.assert_allclose(first, np.array(philox([1, 2, 3, 4], [0, 7])) / 2**32, rtol=1e-6)
normal = generator.normal(queue, 40_000, np.float32).get()
assert abs(normal.mean()) < 0.02
assert abs(normal.std() - 1) < 0.02
print("random")
