name: Setpoint
description: Fail a pull request that makes the service scale worse.

inputs:
  base:
    description: The scenario in a checkout of the base branch, or its result.json.
    required: true
  new:
    description: The scenario in the pull request's checkout, or its result.json.
    required: true
  output:
    description: The folder for comparison.md, comparison.json and junit.xml.
    default: setpoint-out
  effort:
    description: quick, normal or thorough.
  tolerance:
    description: The change that counts as none, such as 10%.
  pairs:
    description: Measures each side on exactly this many new replicas.
  time:
    description: How long to go on while the answer is in doubt, such as 5m.
  seed:
    description: Fixes what is random.
  fail-on-inconclusive:
    description: true to fail the job when the evidence is too little to tell, false to warn.
    default: "false"

outputs:
  verdict:
    description: fine, regressed, inconclusive or error.
    value: ${{ steps.compare.outputs.verdict }}

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v6
      with:
        go-version: "1.26"
        cache: false

    - name: Build Setpoint
      shell: bash
      run: |
        CGO_ENABLED=0 go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -o "$RUNNER_TEMP/setpoint-bin/" ./cmd/setpoint
        echo "$RUNNER_TEMP/setpoint-bin" >>"$GITHUB_PATH"

    - name: Compare
      id: compare
      shell: bash
      # A scenario reads the environment too, so these keep out of its way.
      env:
        SETPOINT_BASE: ${{ inputs.base }}
        SETPOINT_NEW: ${{ inputs.new }}
        SETPOINT_OUTPUT: ${{ inputs.output }}
        SETPOINT_EFFORT: ${{ inputs.effort }}
        SETPOINT_TOLERANCE: ${{ inputs.tolerance }}
        SETPOINT_PAIRS: ${{ inputs.pairs }}
        SETPOINT_TIME: ${{ inputs.time }}
        SETPOINT_SEED: ${{ inputs.seed }}
        SETPOINT_STRICT: ${{ inputs.fail-on-inconclusive }}
      run: |
        if [[ $SETPOINT_STRICT != true && $SETPOINT_STRICT != false ]]; then
          echo "::error::fail-on-inconclusive must be true or false"
          exit 2
        fi
        output=${SETPOINT_OUTPUT:-setpoint-out}
        rm -f -- "$output/comparison.md" # an earlier step's must not pass for this one's

        code=0
        setpoint compare --output "$output" \
          ${SETPOINT_EFFORT:+--effort "$SETPOINT_EFFORT"} ${SETPOINT_TOLERANCE:+--tolerance "$SETPOINT_TOLERANCE"} \
          ${SETPOINT_PAIRS:+--pairs "$SETPOINT_PAIRS"} ${SETPOINT_SEED:+--seed "$SETPOINT_SEED"} \
          ${SETPOINT_TIME:+--time "$SETPOINT_TIME"} \
          -- "$SETPOINT_BASE" "$SETPOINT_NEW" || code=$?

        # With no comparison, nothing was measured: perhaps the service does not start.
        verdict=error
        if [[ -f $output/comparison.md ]]; then
          cat -- "$output/comparison.md" >>"$GITHUB_STEP_SUMMARY"
          case $code in
            0) verdict=fine ;;
            1) verdict=regressed ;;
            3) verdict=inconclusive ;;
          esac
        fi
        echo "verdict=$verdict" >>"$GITHUB_OUTPUT"

        if [[ $verdict == inconclusive && $SETPOINT_STRICT == false ]]; then
          echo "::warning::The comparison is inconclusive. The job summary says what would settle it."
          exit 0
        fi
        exit "$code"
