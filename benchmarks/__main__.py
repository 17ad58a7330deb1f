"""Run every benchmark, or those named, each in a process of its own."""

import subprocess
import sys
from pathlib import Path

from benchmarks.harness import parser

scripts = sorted(file.stem for file in Path(__file__).parent.glob("[a-z]*.py") if '"__main__"' in file.read_text())
arguments = parser(__doc__)
arguments.add_argument("names", nargs="*", metavar="NAME", help=", ".join(scripts))
options = arguments.parse_args()
failed = []
for name in options.names or scripts:
    print(f"\n## {name}", flush=True)
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", "--data", options.data]).returncode:
        failed.append(name)
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
