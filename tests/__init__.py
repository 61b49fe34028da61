import os

# Before NumPy loads. On small matrices its idle threads only spin, at the cost of the tests beside them.
for _name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(_name, "1")
