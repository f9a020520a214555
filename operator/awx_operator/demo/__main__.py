"""Run the demo. It exits with 1 if a step did not happen."""

import signal
import sys

from awx_operator.demo.display import Display
from awx_operator.demo.tour import give_tour
from kube_sandbox import SandboxError


def main() -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    display = Display()
    try:
        give_tour(display)
    except KeyboardInterrupt:
        display.say("\nInterrupted. The operator, the cluster and their files are gone.")
        return 130
    except (SandboxError, OSError) as error:
        display.say(f"✗ {error}", "red")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
