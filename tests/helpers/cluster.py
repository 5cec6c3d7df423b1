"""A local Dask cluster."""

from contextlib import contextmanager


@contextmanager
def start_local_cluster():
    """Yield a Dask client with two worker processes on the loopback interface."""
    import dask
    from distributed import Client, LocalCluster

    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with (
        # Under load, the default timeout can expire before a killed worker has restarted.
        dask.config.set({"distributed.deploy.lost-worker-timeout": "10 minutes"}),
        LocalCluster(host="127.0.0.1", **options) as cluster,
        Client(cluster) as client,
    ):
        yield client
