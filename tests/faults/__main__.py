"""The long fault-injection run: `python -m tests.faults`. Exits with status 1 if the audit fails."""

import argparse
import shutil
import sys
import tempfile
import time
from contextlib import redirect_stderr
from dataclasses import asdict
from pathlib import Path

from tests.faults import chaos

parser = argparse.ArgumentParser(prog="python -m tests.faults", description=chaos.__doc__)
parser.add_argument("--faults", type=int, default=300)
parser.add_argument("--reviews", type=int, default=1_000_000)
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--max-seconds", type=float, default=float("inf"), help="end the faults early")
options = parser.parse_args()

log_directory, start_time = Path(tempfile.mkdtemp(prefix="reviewpulse-faults-")), time.monotonic()
print(f"Logs are in {log_directory}, and are kept if the run fails.")
with (log_directory / "workers.log").open("w") as log_file, redirect_stderr(log_file):
    result = chaos.run_chaos_test(
        log_directory,
        seed=options.seed,
        fault_count=options.faults,
        review_count=options.reviews,
        max_seconds=options.max_seconds,
        report_progress=lambda line: print(f"{time.monotonic() - start_time:5.0f} s  {line}", flush=True),
    )
summary = {
    "seed": options.seed,
    "seconds": round(time.monotonic() - start_time),
    "faults": result.fault_counts.total(),
    **{f"  {fault_type}": result.fault_counts[fault_type] for fault_type in chaos.FAULT_WEIGHTS},
    "workers started": result.worker_count,
    "restarts from committed offsets": result.recovery_count,
    "inputs aborted upstream": result.aborted_count,
    "inputs sent": result.sent_count,
    **asdict(result.audit),
}
for name, value in summary.items():
    print(f"{name.replace('_', ' '):34}{value:>10,}")
if result.audit.violations or result.audit.input_count != result.sent_count:
    sys.exit("The audit failed: the outputs do not match the inputs.")
shutil.rmtree(log_directory)
