"""The program that runs toulbar2, which has global state, prints, and holds the interpreter until it is done.

Its arguments are the folder that holds pytoulbar2, a problem in the CFN format, and a limit on backtracks. It prints
its outcome as JSON. When its standard input closes, at a deadline or because the run has died, it gives up at once.
It imports little, so that it starts quickly.
"""

import json
import os
import signal
import sys
import time

GRACE_SECONDS = 0.05  # in which an interrupted solver can still report its bound


def solve(problem: str, backtracks: int) -> dict[str, object]:
    """A solution below the problem's upper bound if one was found, the backtracks taken, and a lower bound.

    That is infinite if the search is complete: nothing is left that could be better.
    """
    import pytoulbar2

    network = pytoulbar2.CFN()
    network.Option.backtrackLimit = backtracks
    try:
        network.Read(problem)
    except network.Contradiction:  # no solution is below the upper bound
        return {"states": None, "bound": float("inf"), "backtracks": 0}
    network.CFN.timer(0)  # sets no time, but lets SIGINT end the search in order
    found = network.Solve()
    bound = network.GetDDualBound() if network.Option.limited else float("inf")
    return {"states": found and found[0], "bound": bound, "backtracks": network.GetNbBacktracks()}


def end_with_input(solver: int) -> None:
    """Wait until the standard input closes, and end the solver's process then."""
    os.close(1)
    os.close(2)
    sys.stdin.read()
    os.kill(solver, signal.SIGINT)
    deadline = time.monotonic() + GRACE_SECONDS
    while not os.waitpid(solver, os.WNOHANG)[0]:
        if time.monotonic() > deadline:
            os.kill(solver, signal.SIGKILL)
        time.sleep(0.001)


if __name__ == "__main__":
    sys.path.append(sys.argv[1])
    if solver := os.fork():
        end_with_input(solver)
    else:
        print("\n" + json.dumps(solve(sys.argv[2], int(sys.argv[3]))), flush=True)
        os._exit(0)  # without freeing the solver's memory piece by piece
