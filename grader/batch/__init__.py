"""Many exercises at once: remembered, in a pool, or on Dask."""
