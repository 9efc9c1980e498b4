# Debian 12's lavapipe has neither shader objects nor ray tracing. This one brings its own LLVM, so it stays apart.
name: spinir-lavapipe
channels:
  - conda-forge
  - nodefaults
dependencies:
  - mesa-lavapipe=26.2.3
