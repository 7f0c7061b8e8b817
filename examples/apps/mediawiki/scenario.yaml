# MediaWiki, in PHP under Apache's forking server, on PostgreSQL.
name: mediawiki
service:
  image: setpoint-apps
  command: [apache2ctl, -D, FOREGROUND]
  volumes:
    - ./LocalSettings.php:/etc/mediawiki/LocalSettings.php:ro
    - ./prefork.conf:/etc/apache2/mods-available/mpm_prefork.conf:ro
    - ./setup:/setup:ro
  port: 80
  ready: /mediawiki/api.php?action=query&meta=siteinfo&format=json
  cpu: 500m
  memory: 512Mi
dependencies:
  db: {postgres: {maxConnections: 400}}
setup: [sh, /setup]
requests:
  - {path: "/mediawiki/index.php?title=Page_{{n}}", ranges: {n: 1..10}, weight: 6}
  - {path: "/mediawiki/index.php?title=Page_{{n}}&action=history", ranges: {n: 1..10}}
  - /mediawiki/index.php?title=Special:AllPages
slo: {latency: 1s}
timeout: 5s
autoscaler: {file: ../hpa.yaml}
loads:
  - {name: day, diurnal: {trough: 3x, peak: 12x}}
  - {name: launch, spike: {base: 8x, peak: 13x, at: 2m, hold: 5m, duration: 15m}, expect: recover}
