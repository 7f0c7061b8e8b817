# Save as .github/workflows/scaling.yml. The scenario should build its service
# (build: .), so that each checkout measures its own code.
name: Scaling
on: pull_request
permissions:
  contents: read

jobs:
  compare:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
      - uses: actions/checkout@v5
        with:
          path: new

      # Pin this to a release or a commit.
      - uses: setpoint/setpoint@main
        id: setpoint
        with:
          base: base/scenario.yaml
          new: new/scenario.yaml
          effort: quick
          fail-on-inconclusive: false

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && steps.setpoint.outputs.verdict != 'error' }}
        with:
          name: setpoint
          path: setpoint-out
