"""One long TPE study of a cheap objective (one holdout fit), without the mirror.

The driver's CPU time and memory are sampled from outside while it runs. Then `status` is timed, and a resume: from the
command's start until it has stored one more trial.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from benchmarks import cheap
from benchmarks.harness import parser, show
from paratope.tracking.store import StudyStore


def progress(folder):
    if not (folder / "study.db").exists():
        return 0
    with StudyStore(folder) as store:
        return 0 if store.is_empty else store.next_number(0)


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--trials", type=int, default=100_000)
    trials = arguments.parse_args().trials
    with tempfile.TemporaryDirectory() as workspace:
        folder, file = Path(workspace, "studies/cheap"), Path(workspace, "study.yaml")
        file.write_text(json.dumps(cheap.study(trials) | {"validation": {"method": "holdout"}}))
        paratope = [sys.executable, "-m", "paratope"]
        run = [*paratope, "run", file, "--workspace", workspace, "--no-sync"]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        start, driver, samples = time.perf_counter(), psutil.Popen(run, **quiet), []
        while (done := progress(folder)) < trials and driver.poll() is None:
            samples.append((done, sum(driver.cpu_times()[:2]), driver.memory_info().rss))
            time.sleep(0.2)
        assert driver.wait() == 0
        whole, (done, cpu, memory) = time.perf_counter() - start, np.array(samples).T

        def milliseconds(first, last):
            return float(1000 * np.diff(np.interp([first, last], done, cpu))[0] / (last - first))

        start = time.perf_counter()
        subprocess.run([*paratope, "status", "cheap", "--workspace", workspace], check=True, **quiet)
        status, start = time.perf_counter() - start, time.perf_counter()
        with subprocess.Popen([*run, "--trials", str(trials + 1)], **quiet) as resumed:
            while progress(folder) == trials and resumed.poll() is None:
                time.sleep(0.02)
            resume = time.perf_counter() - start
        assert resumed.returncode == 0
        row = {
            "whole study, s": whole,
            "driver ms/trial at 400–600": milliseconds(400, 600),
            "in the last 1,000": milliseconds(done[-1] - 1000, done[-1]),
            "driver MB": memory.max() / 1e6,
            "store MB": (folder / "study.db").stat().st_size / 1e6,
            "status, s": status,
            "resume, s": resume,
        }
    show(f"{trials:,} trials", [row])


if __name__ == "__main__":
    main()
