"""Many seeded fault schedules against the oracle: python -m tests.benchmarks.faults"""

import argparse
from collections import Counter

from tests import schedules

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--simulated", type=int, default=2000)
    parser.add_argument("--real", type=int, default=50)
    for engine, count in vars(parser.parse_args()).items():
        verdicts = Counter()
        for seed in range(count):
            try:
                verdicts[getattr(schedules, engine)(seed)] += 1
            except Exception as error:
                error.add_note(f"in schedules.{engine}({seed})")
                raise
        print(f"{engine}: {count} schedules, {dict(verdicts)}")
