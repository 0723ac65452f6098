#!/usr/bin/env python3
"""Runs the shell steps of a GitHub or GitLab recipe in the current folder, as its service would.

Usage: recipe_steps.py RECIPE

The environment stands in for the service's expressions, and overrides the recipe's variables. The
exit code is that of the first step that fails.
"""

import os
import subprocess
import sys
from pathlib import Path

import yaml

recipe = yaml.safe_load(Path(sys.argv[1]).read_text())
if "jobs" in recipe:
    variables = recipe["env"]
    steps = [
        (step["run"], "cancelled()" in step.get("if", ""))
        for step in recipe["jobs"]["guard"]["steps"]
        if "run" in step
    ]
else:
    job = recipe["kernel-regression"]
    variables = job["variables"]
    steps = [("\n".join(job["script"]), False), ("\n".join(job["after_script"]), True)]

code = 0
for command, follows_failure in steps:
    if code == 0 or follows_failure:
        step_code = subprocess.call(["bash", "-ec", command], env=variables | dict(os.environ))
        code = code or step_code
sys.exit(code)
