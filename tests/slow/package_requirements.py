import time

from pip._vendor.packaging.requirements import Requirement

WANTED = "spam[eggs] >= 1.4, != 1.7.*, < 3; python_version > '3.8'"


def is_allowed(version):
    requirement = Requirement(WANTED)  # library: `Requirement(WANTED)` runs the code of pip
    return version in requirement.extras


start = time.process_time()
while time.process_time() < start + 1:
    [is_allowed(f"1.{minor}") for minor in range(200)]
