default:
  image:
    name: mambaorg/micromamba:debian12-slim
    docker:
      user: root
  before_script:
    - apt-get update -qq
    - apt-get install -qq --no-install-recommends g++ git
  cache:
    key: $CI_JOB_NAME
    paths:
      - .cache/spinir

variables:
  XDG_CACHE_HOME: $CI_PROJECT_DIR/.cache

lint:
  script: bin/lint

# Set SPINIR_CORPUS in the project's CI variables to add the corpus tests.
test:
  script: bin/test
  artifacts:
    when: always
    reports:
      junit: build/test/meson-logs/testlog.junit.xml

# Set SPINIR_GPU_RUNNER to the tag of a runner that has an NVIDIA GPU, its driver and Python to add these two jobs.
gpu-bundle:
  rules:
    - if: $SPINIR_GPU_RUNNER
  script: bin/gpu-ci bundle gpu-bundle
  artifacts:
    paths:
      - gpu-bundle
    expire_in: 1 day

gpu:
  rules:
    - if: $SPINIR_GPU_RUNNER
  tags:
    - $SPINIR_GPU_RUNNER
  needs:
    - gpu-bundle
  inherit:
    default: false
  variables:
    GIT_STRATEGY: empty
  timeout: 10 minutes
  script: gpu-bundle/bin/gpu-ci run gpu.junit.xml
  artifacts:
    when: always
    reports:
      junit: gpu.junit.xml
