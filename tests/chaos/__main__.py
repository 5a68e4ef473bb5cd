"""Write and erase memories and drive desks under faults, then account for every receipt."""

import argparse
import shutil
import signal
import sys
import tempfile
from functools import partial
from pathlib import Path

from tests.chaos.plan import Plan
from tests.chaos.rig import AbortedError
from tests.chaos.run import run

_SHOWN = 5

say = partial(print, flush=True)


def parse():
    parser = argparse.ArgumentParser("python -m tests.chaos", description=__doc__)
    for name, least, meaning in (
        ("seed", 0, "fixes the texts, the calls and the order of faults"),
        ("writes", 1, "the least number of memories"),
        ("faults", 0, "how many, taking the kinds in turn"),
        ("producers", 2, "how many; one writes on while another is dead"),
        ("workers", 1, "how many"),
        ("seconds", 1, "the run fails if it has not drained by then"),
    ):
        default = getattr(Plan, name)
        parser.add_argument(
            f"--{name}", type=_at_least(least), default=default, metavar="N", help=f"{meaning} ({default:,})"
        )
    parser.add_argument(
        "--no-persistence", dest="persistence", action="store_false", help="shows that the run can fail"
    )
    return Plan(**vars(parser.parse_args()))


def _at_least(least):
    def number(text):
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"must be at least {least}")
        return int(text)

    return number


def show(report):
    for table in (report.faults, report.figures):
        say("", *(f"{name:<32}{number:>8,}" for name, number in table.items()), sep="\n")
    say()
    for check, problems in report.problems.items():
        say(f"FAILED  {check} ({len(problems):,})" if problems else f"ok      {check}")
        for problem in problems[:_SHOWN]:
            say(f"          {problem}")


def main():
    plan = parse()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder = Path(tempfile.mkdtemp(prefix="memdesk-chaos-"))
    say(f"Seed {plan.seed}, in {folder}")
    try:
        show(report := run(folder, plan, say))
    except AbortedError as error:
        say(f"FAILED  {error}")
    except KeyboardInterrupt:
        say("Interrupted.")
    else:
        if report.passed:
            shutil.rmtree(folder)
            return 0
    say(f"The journals, logs and data are kept in {folder}")
    return 1


if __name__ == "__main__":
    sys.exit(main())
