import os
import subprocess
import sys

import pytest

# In a process of its own, since the test runner's threads would rule a fork out.
OPENING = """
import os, time
from afterwit import cores
cores.count = lambda: 2
here, shared = os.getpid(), ["shared"]
"""


def printed(program):
    done = subprocess.run([sys.executable, "-c", OPENING + program], capture_output=True, text=True, timeout=60)
    return (done.stdout + done.stderr).split()


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="only Linux forks")
def test_work_on_another_core_gives_back_the_very_objects_that_were_shared():
    assert printed("""
with cores.meanwhile(lambda: (os.getpid(), shared, "x" * 10**6), [shared]) as result:
    there, same, long = result()
print(there != here, same is shared, len(long))
""") == ["True", "True", "1000000"]


@pytest.mark.parametrize("fault", ["os._exit(9)", "1 / 0", "(lambda: 'cannot be sent')"])
def test_work_that_fails_on_another_core_is_done_here(fault):
    assert printed(f"""
with cores.meanwhile(lambda: "done" if os.getpid() == here else {fault}, []) as result:
    print(result())
""") == ["done"]


def test_work_that_nobody_waits_for_is_ended():
    assert printed("""
with cores.meanwhile(lambda: time.sleep(600), []):
    print("left")
""") == ["left"]
