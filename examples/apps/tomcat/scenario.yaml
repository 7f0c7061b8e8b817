# Tomcat, on the JVM: its folder listings and an example servlet.
# Its example JSPs are left out. Each request to one opens a session, which fills the heap within minutes.
name: tomcat
service:
  image: setpoint-apps
  command: [/usr/share/tomcat10/bin/catalina.sh, run]
  env: {CATALINA_BASE: /var/lib/tomcat10, JAVA_OPTS: -Xmx384m}
  volumes: ["./files.xml:/etc/tomcat10/Catalina/localhost/files.xml:ro", "./web.xml:/conf/web.xml:ro"]
  port: 8080
  ready: /examples/index.html
  cpu: 500m
  memory: 768Mi
requests:
  - {path: /files/jsp2/el/, weight: 2}
  - /files/jsp2/simpletag/
  - /examples/servlets/servlet/RequestInfoExample
slo: {latency: 500ms}
autoscaler: {file: ../hpa.yaml}
loads:
  - {name: day, diurnal: {trough: 3x, peak: 12x}}
  - {name: launch, spike: {base: 8x, peak: 13x, at: 2m, hold: 5m, duration: 15m}, expect: recover}
