from setuptools import find_packages, setup

# setup.cfg cannot combine package discovery with the data folders that package_dir maps into the package.
DATA = [f"es_psych_concepts.{folder}" for folder in ("assets", "configs", "corpus")]
setup(packages=find_packages("components") + DATA)
