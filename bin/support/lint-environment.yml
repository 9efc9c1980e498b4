# What bin/lint needs beside environment.yml. It is large, so building and testing do without it.
name: spinir-lint
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - clang-format=22.1.0
  - clang-tools=22.1.0
  - clang-22=22.1.0  # The compiler's own headers, which clang-tidy reads.
  - ruff=0.16.9
  - mypy=1.20.0
  - sphinx=9.1.0
