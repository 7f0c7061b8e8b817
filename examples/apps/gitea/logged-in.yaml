# Gitea through its own login form, with a flow that writes.
name: gitea, logged in
service:
  image: setpoint-apps
  command: [sh, /conf/run, web]
  # A session must be good on every replica.
  env: {MORE_CONFIG: "[session]\nPROVIDER = db"}
  volumes: ["./conf:/conf:ro"]
  port: 3000
  ready: /api/healthz
  cpu: 250m
  memory: 512Mi
dependencies:
  db: {postgres: {maxConnections: 400}, cpu: 8}
setup: [sh, /conf/setup]
login:
  users: 8
  csv: users.csv
  steps:
    - {path: /user/login, capture: {csrf: &csrf {regex: 'name="_csrf" value="([^"]+)"'}}}
    - method: POST
      path: /user/login
      headers: &form {Content-Type: application/x-www-form-urlencoded}
      body: "_csrf={{csrf}}&user_name={{name}}&password={{password}}"
      expect: 303
requests:
  - {path: /explore/repos, weight: 2, check: {contains: Sign Out}}
  - {path: "/user{{n}}", ranges: {n: 1..8}, weight: 2}
  - name: edit the profile
    steps:
      - {path: /user/settings, capture: {csrf: *csrf}}
      - method: POST
        path: /user/settings
        headers: *form
        body: "_csrf={{csrf}}&name={{name}}&description=Edited+{{uuid}}"
        expect: 303
      - {path: "/{{name}}", check: {contains: Edited}}
slo: {latency: 500ms}
autoscaler: {file: ../hpa.yaml}
loads:
  - {name: day, diurnal: {trough: 3x, peak: 12x}}
  - {name: launch, spike: {base: 8x, peak: 13x, at: 2m, hold: 5m, duration: 15m}, expect: recover}
