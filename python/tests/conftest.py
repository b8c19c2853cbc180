"""`SINEW_COMMAND` names the command that the binding is compared with."""

import os
import subprocess
from collections.abc import Callable

import pytest

Command = Callable[..., subprocess.CompletedProcess[str]]


@pytest.fixture
def command() -> Command:
    def run(*arguments: object) -> subprocess.CompletedProcess[str]:
        return subprocess.run([os.environ["SINEW_COMMAND"], *map(str, arguments)], capture_output=True, text=True)

    return run
