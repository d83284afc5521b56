"""Run the benchmarks, each in a fresh process: `python -m benchmarks [NAME…]`."""

import subprocess
import sys

NAMES = (
    *("engine", "runtimes", "scaling", "incremental", "typing_speed"),
    *("vocabulary", "large_vocabulary", "check", "diagnosis", "training"),
    *("corpus_speed", "corpus_memory", "chat_audit", "chat_mask", "startup"),
    *("classroom", "lecture_hall", "slow_work"),
)


def main() -> int:
    chosen = sys.argv[1:] or NAMES
    if unknown := set(chosen) - set(NAMES):
        sys.exit(f"There is no benchmark {unknown.pop()}. Choose from {', '.join(NAMES)}.")
    missed = []
    for name in chosen:
        print(f"\n== {name}", flush=True)
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"]).returncode:
            missed.append(name)
    print(f"\nMissed: {', '.join(missed)}" if missed else "\nEvery target is met.")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
