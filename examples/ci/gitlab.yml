# Add to .gitlab-ci.yml. Here the scenario runs its service as local processes
# (command: [./shop, ...]). One that has an image or a build needs a shell runner
# with its own Docker engine: the docker:dind service is another machine.
scaling:
  image: golang:1.26
  timeout: 30m
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  script:
    # Pin this to a release.
    - go install github.com/setpoint/setpoint/cmd/setpoint@latest
    - base=$(mktemp -d)
    - git archive "$CI_MERGE_REQUEST_DIFF_BASE_SHA" | tar -x -C "$base"
    # Build the service on both sides.
    - make -C "$base"
    - make
    - setpoint compare "$base/scenario.yaml" scenario.yaml --effort quick
  # Inconclusive warns. Remove this to have it fail.
  allow_failure:
    exit_codes: 3
  artifacts:
    when: always
    paths: [setpoint-out/]
    reports:
      junit: setpoint-out/junit.xml
