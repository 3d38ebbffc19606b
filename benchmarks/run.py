"""Times splitkeep beside its peers. Each job and size runs in a process of its own."""

import argparse
import compileall
import importlib
import json
import os
import pkgutil
import subprocess
import sys
import tempfile
from pathlib import Path

import jobs
import report
from harness import JOBS, SIZES, measure

import splitkeep


def main() -> int:
    for module in pkgutil.iter_modules(jobs.__path__):
        importlib.import_module(f"jobs.{module.name}")
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"Jobs: {', '.join(JOBS)}")
    parser.add_argument("jobs", nargs="*", help="the starts of job names (default: all)")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument("--data", type=Path, help="a folder of public data, for the balance and near jobs")
    parser.add_argument("--json", type=Path, help="write the results here")
    parser.add_argument("--chart", type=Path, help="draw the speed-ups here, as .png or .svg")
    parser.add_argument("--child", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        return _child(options.jobs[0], options.sizes[0], options.child)
    if unknown := [start for start in options.jobs if not any(name.startswith(start) for name in JOBS)]:
        parser.error(f"no job starts with {', '.join(unknown)}")
    chosen = [job for name, job in JOBS.items() if name.startswith(tuple(options.jobs) or "")]
    if options.data:
        os.environ["SPLITKEEP_BENCH_DATA"] = str(options.data.resolve())
    elif skipped := [job for job in chosen if job.name.startswith(("balance", "near"))]:
        print(f"Skipping {', '.join(job.name for job in skipped)}, which need --data.")
        chosen = [job for job in chosen if job not in skipped]
    compileall.compile_dir(splitkeep.__path__[0], quiet=1)  # as pip has done for the peers
    print(report.machine())
    results = []
    for job in chosen:
        for size in (size for size in options.sizes if size in job.rows):
            facts = {"job": job.name, "title": job.title, "size": size, "rows": job.rows[size]}
            results.append(
                facts | {"must": job.must, "aim": job.aim, "contenders": _in_child(job.name, size)}
            )
            print(report.as_text(results[-1]), flush=True)
    if options.json:
        options.json.write_text(json.dumps({"machine": report.machine(), "results": results}, indent=1))
    if options.chart:
        report.draw(results, options.chart)
    return int(not all(result["contenders"] for result in results))


def _in_child(name: str, size: str) -> list[dict[str, object]]:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, __file__, name, "--sizes", size, "--child", folder]
        child = subprocess.run(command, capture_output=True, text=True)
        if child.returncode:
            print(child.stderr[-3000:], file=sys.stderr)
            return []
        return list(json.loads(Path(folder, "result.json").read_text()))


def _child(name: str, size: str, folder: Path) -> int:
    job, scratch = JOBS[name], folder / "scratch"
    scratch.mkdir()
    (folder / "result.json").write_text(json.dumps(measure(job.prepare(job.rows[size], scratch))))
    return 0


if __name__ == "__main__":
    sys.exit(main())
