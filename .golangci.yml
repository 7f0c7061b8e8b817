version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocognit
    - gocritic
    - lll
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    gocognit:
      min-complexity: 20
    lll:
      line-length: 120
      tab-width: 1
    depguard:
      rules:
        model:
          files: ["**/internal/model/**", "**/internal/units/**", "**/internal/textfile/**", "**/internal/redact/**", "**/calibrate/result/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/setpoint/setpoint/internal/units
            - github.com/setpoint/setpoint/internal/model
            - github.com/setpoint/setpoint/internal/textfile
            - github.com/setpoint/setpoint/internal/redact
            - github.com/setpoint/setpoint/internal/cputime
            - github.com/setpoint/setpoint/internal/parallel
            - github.com/setpoint/setpoint/internal/lists
          deny:
            - pkg: github.com/setpoint/setpoint
              desc: imports run one way, as docs/development.md draws them
        loadgen:
          files: ["**/loadgen/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/setpoint/setpoint/internal/units
            - github.com/setpoint/setpoint/internal/model
            - github.com/setpoint/setpoint/internal/textfile
            - github.com/setpoint/setpoint/internal/redact
            - github.com/setpoint/setpoint/internal/cputime
            - github.com/setpoint/setpoint/internal/parallel
            - github.com/setpoint/setpoint/internal/lists
            - github.com/setpoint/setpoint/loadgen
          deny:
            - pkg: github.com/setpoint/setpoint
              desc: imports run one way, as docs/development.md draws them
        targets:
          files: ["**/targets/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/setpoint/setpoint/internal/units
            - github.com/setpoint/setpoint/internal/model
            - github.com/setpoint/setpoint/internal/textfile
            - github.com/setpoint/setpoint/internal/redact
            - github.com/setpoint/setpoint/internal/cputime
            - github.com/setpoint/setpoint/internal/parallel
            - github.com/setpoint/setpoint/internal/lists
            - github.com/setpoint/setpoint/targets
          deny:
            - pkg: github.com/setpoint/setpoint
              desc: imports run one way, as docs/development.md draws them
        controller:
          files: ["**/controller/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/setpoint/setpoint/internal/units
            - github.com/setpoint/setpoint/internal/model
            - github.com/setpoint/setpoint/internal/textfile
            - github.com/setpoint/setpoint/internal/redact
            - github.com/setpoint/setpoint/internal/cputime
            - github.com/setpoint/setpoint/internal/parallel
            - github.com/setpoint/setpoint/internal/lists
            - github.com/setpoint/setpoint/controller
          deny:
            - pkg: github.com/setpoint/setpoint
              desc: imports run one way, as docs/development.md draws them
        spec:
          files: ["**/internal/spec/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/setpoint/setpoint/internal/units
            - github.com/setpoint/setpoint/internal/model
            - github.com/setpoint/setpoint/internal/textfile
            - github.com/setpoint/setpoint/internal/redact
            - github.com/setpoint/setpoint/internal/cputime
            - github.com/setpoint/setpoint/internal/parallel
            - github.com/setpoint/setpoint/internal/lists
            - github.com/setpoint/setpoint/loadgen$
            - github.com/setpoint/setpoint/controller$
          deny:
            - pkg: github.com/setpoint/setpoint
              desc: imports run one way, as docs/development.md draws them
        history:
          files: ["**/history/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/setpoint/setpoint/internal/units
            - github.com/setpoint/setpoint/internal/model
            - github.com/setpoint/setpoint/internal/redact
            - github.com/setpoint/setpoint/internal/spec
            - github.com/setpoint/setpoint/loadgen$
            - github.com/setpoint/setpoint/loadgen/trace
            - github.com/setpoint/setpoint/controller$
            - github.com/setpoint/setpoint/history$
          deny:
            - pkg: github.com/setpoint/setpoint
              desc: imports run one way, as docs/development.md draws them
        scenarios:
          files: ["**/scenarios/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/setpoint/setpoint/internal/units
            - github.com/setpoint/setpoint/internal/model
            - github.com/setpoint/setpoint/internal/textfile
            - github.com/setpoint/setpoint/internal/redact
            - github.com/setpoint/setpoint/internal/cputime
            - github.com/setpoint/setpoint/internal/parallel
            - github.com/setpoint/setpoint/internal/lists
            - github.com/setpoint/setpoint/internal/spec
            - github.com/setpoint/setpoint/loadgen
            - github.com/setpoint/setpoint/controller
            - github.com/setpoint/setpoint/targets$
            - github.com/setpoint/setpoint/targets/process
            - github.com/setpoint/setpoint/history
            - github.com/setpoint/setpoint/scenarios$
            - github.com/setpoint/setpoint/scenarios/starter/examples
            - github.com/setpoint/setpoint/reports/text
            - github.com/setpoint/setpoint/calibrate/result
          deny:
            - pkg: github.com/setpoint/setpoint
              desc: imports run one way, as docs/development.md draws them
        reports:
          files: ["**/reports/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/setpoint/setpoint/internal/units
            - github.com/setpoint/setpoint/internal/model
            - github.com/setpoint/setpoint/internal/textfile
            - github.com/setpoint/setpoint/internal/redact
            - github.com/setpoint/setpoint/internal/cputime
            - github.com/setpoint/setpoint/internal/parallel
            - github.com/setpoint/setpoint/internal/lists
            - github.com/setpoint/setpoint/reports
            - github.com/setpoint/setpoint/calibrate/result
          deny:
            - pkg: github.com/setpoint/setpoint
              desc: imports run one way, as docs/development.md draws them
        verdict:
          files: ["**/calibrate/verdict/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/setpoint/setpoint/internal/units
            - github.com/setpoint/setpoint/internal/model
            - github.com/setpoint/setpoint/internal/textfile
            - github.com/setpoint/setpoint/internal/redact
            - github.com/setpoint/setpoint/internal/cputime
            - github.com/setpoint/setpoint/internal/parallel
            - github.com/setpoint/setpoint/internal/lists
            - github.com/setpoint/setpoint/calibrate/result
          deny:
            - pkg: github.com/setpoint/setpoint
              desc: imports run one way, as docs/development.md draws them
        simulation:
          files: ["**/calibrate/loop/**", "**/calibrate/score/**", "**/calibrate/twin/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/setpoint/setpoint/internal/units
            - github.com/setpoint/setpoint/internal/model
            - github.com/setpoint/setpoint/internal/textfile
            - github.com/setpoint/setpoint/internal/redact
            - github.com/setpoint/setpoint/internal/cputime
            - github.com/setpoint/setpoint/internal/parallel
            - github.com/setpoint/setpoint/internal/lists
            - github.com/setpoint/setpoint/internal/spec
            - github.com/setpoint/setpoint/loadgen$
            - github.com/setpoint/setpoint/controller$
            - github.com/setpoint/setpoint/reports/text
            - github.com/setpoint/setpoint/calibrate/result
            - github.com/setpoint/setpoint/calibrate/verdict
            - github.com/setpoint/setpoint/calibrate/loop
            - github.com/setpoint/setpoint/calibrate/score
          deny:
            - pkg: github.com/setpoint/setpoint
              desc: imports run one way, as docs/development.md draws them
        search:
          files: ["**/calibrate/tune/**", "**/calibrate/plan/**", "**/calibrate/whatif/**", "**/calibrate/rehearse/**", "**/calibrate/prove/**", "**/calibrate/diagnose/**", "**/calibrate/compare/**", "**/calibrate/backtest/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/setpoint/setpoint/history$
            - github.com/setpoint/setpoint/internal/units
            - github.com/setpoint/setpoint/internal/model
            - github.com/setpoint/setpoint/internal/textfile
            - github.com/setpoint/setpoint/internal/redact
            - github.com/setpoint/setpoint/internal/cputime
            - github.com/setpoint/setpoint/internal/parallel
            - github.com/setpoint/setpoint/internal/lists
            - github.com/setpoint/setpoint/internal/spec
            - github.com/setpoint/setpoint/loadgen$
            - github.com/setpoint/setpoint/controller
            - github.com/setpoint/setpoint/reports/text
            - github.com/setpoint/setpoint/calibrate/result
            - github.com/setpoint/setpoint/calibrate/loop
            - github.com/setpoint/setpoint/calibrate/score
            - github.com/setpoint/setpoint/calibrate/twin
            - github.com/setpoint/setpoint/calibrate/tune
            - github.com/setpoint/setpoint/calibrate/verdict
            - github.com/setpoint/setpoint/calibrate/rehearse
            - github.com/setpoint/setpoint/calibrate/measure
          deny:
            - pkg: github.com/setpoint/setpoint
              desc: imports run one way, as docs/development.md draws them
        measure:
          files: ["**/calibrate/measure/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/setpoint/setpoint/internal/units
            - github.com/setpoint/setpoint/internal/model
            - github.com/setpoint/setpoint/internal/textfile
            - github.com/setpoint/setpoint/internal/redact
            - github.com/setpoint/setpoint/internal/cputime
            - github.com/setpoint/setpoint/internal/parallel
            - github.com/setpoint/setpoint/internal/lists
            - github.com/setpoint/setpoint/loadgen$
            - github.com/setpoint/setpoint/targets$
            - github.com/setpoint/setpoint/reports/text
          deny:
            - pkg: github.com/setpoint/setpoint
              desc: imports run one way, as docs/development.md draws them
        live:
          files: ["**/calibrate/live/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/setpoint/setpoint/internal/units
            - github.com/setpoint/setpoint/internal/model
            - github.com/setpoint/setpoint/internal/textfile
            - github.com/setpoint/setpoint/internal/redact
            - github.com/setpoint/setpoint/internal/cputime
            - github.com/setpoint/setpoint/internal/parallel
            - github.com/setpoint/setpoint/internal/lists
            - github.com/setpoint/setpoint/internal/spec
            - github.com/setpoint/setpoint/loadgen
            - github.com/setpoint/setpoint/targets
            - github.com/setpoint/setpoint/controller$
            - github.com/setpoint/setpoint/reports/text
            - github.com/setpoint/setpoint/calibrate/result
            - github.com/setpoint/setpoint/calibrate/loop
            - github.com/setpoint/setpoint/calibrate/measure
            - github.com/setpoint/setpoint/calibrate/live
          deny:
            - pkg: github.com/setpoint/setpoint
              desc: imports run one way, as docs/development.md draws them
  exclusions:
    generated: disable
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable:
    - gofmt
