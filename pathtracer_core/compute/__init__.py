"""How work is carried out: compiled kernels, threads, a Dask cluster and child processes."""
