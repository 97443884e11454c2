"""The one thing that pyproject.toml cannot say: find the packages, and add the top-level data/ as gdviz/data/."""

from setuptools import find_packages, setup

setup(packages=[*find_packages(include=["gdviz", "gdviz.*"]), "gdviz.data"], package_dir={"gdviz.data": "data"})
