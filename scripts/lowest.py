"""Prints constraints that pin each of the product's dependencies to its lower bound in pyproject.toml."""

import re
import tomllib
from pathlib import Path

pyproject = Path(__file__).parents[1] / "pyproject.toml"
project = tomllib.loads(pyproject.read_text(encoding="utf-8"))["project"]
extras = project["optional-dependencies"]
for_users = re.findall(r"[\w-]+", extras["all"][0].partition("[")[2])

for requirement in (*project["dependencies"], *(each for name in for_users for each in extras[name])):
    if bound := re.match(r"([\w-]+).*?>=([\w.]+)", requirement):
        print(f"{bound[1]}=={bound[2]}")
