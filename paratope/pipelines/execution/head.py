"""The head of a batch job's Ray: `python -m paratope.pipelines.execution.head IP CPUS FOLDER`.

Unlike `ray start --head`, it takes free ports, serves no dashboard and contacts nothing. It writes its address to
FOLDER/address, and runs until it is terminated.
"""

import logging
import signal
import sys
from pathlib import Path

import ray

from paratope.pipelines.execution.ray_hooks import without_api_server


def run_head(ip: str, cpus: int, folder: Path) -> None:
    quiet = {"include_dashboard": False, "log_to_driver": False, "logging_level": logging.ERROR}
    with without_api_server():
        context = ray.init("local", num_cpus=cpus, _node_ip_address=ip, _temp_dir=str(folder), **quiet)
    (folder / "address").write_text(context.address_info["gcs_address"])
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # Ray's would print a stack; its processes end with this one anyway
    while True:
        signal.pause()


if __name__ == "__main__":
    run_head(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]))
