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
