version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocognit
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    gocognit:
      min-complexity: 40
    depguard:
      rules:
        # Imports run one way: these know only the leaves, and their own subpackages.
        parts:
          files:
            - "**/loadgen/**"
            - "**/targets/**"
            - "**/controller/**"
            - "**/reports/**"
            - "**/internal/units/**"
            - "**/calibrate/profile/**"
            - "**/calibrate/result/**"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/setpoint/setpoint/internal/units
            - github.com/setpoint/setpoint/calibrate/profile
            - github.com/setpoint/setpoint/calibrate/result
            - github.com/setpoint/setpoint/reports/plots
            - github.com/setpoint/setpoint/targets$
            - github.com/setpoint/setpoint/loadgen$
            - github.com/setpoint/setpoint/controller
          deny:
            - pkg: github.com/setpoint/setpoint
              desc: this package may import only the leaves
  exclusions:
    generated: disable
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable:
    - gofmt
