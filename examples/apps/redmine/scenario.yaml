# Redmine, in Ruby under Puma, on PostgreSQL.
name: redmine
service:
  image: setpoint-apps
  command: [puma, --dir, /usr/share/redmine, --port, "3000", --threads, "4:4", --quiet]
  env: {RAILS_ENV: production}
  volumes: ["./database.yml:/etc/redmine/default/database.yml:ro", "./seed.rb:/seed.rb:ro"]
  port: 3000
  ready: /robots.txt
  cpu: 1
  memory: 1Gi
dependencies:
  db: {postgres: {maxConnections: 400}}
setup: [sh, -c, "cd /usr/share/redmine && SCHEMA=/tmp/schema.rb bin/rake db:migrate && bin/rails runner /seed.rb"]
requests:
  - {path: "/issues/{{n}}", ranges: {n: 1..20}, weight: 4}
  - /projects/shop/issues
  - /projects/shop
  - /projects
slo: {latency: 500ms}
autoscaler: {file: ../hpa.yaml}
loads:
  - {name: day, diurnal: {trough: 3x, peak: 12x}}
  - {name: launch, spike: {base: 8x, peak: 13x, at: 2m, hold: 5m, duration: 15m}, expect: recover}
