# Tomcat's own example pages, on the JVM.
name: tomcat
service:
  image: setpoint-apps
  command: [/usr/share/tomcat10/bin/catalina.sh, run]
  env: {CATALINA_BASE: /var/lib/tomcat10, JAVA_OPTS: -Xmx384m}
  port: 8080
  ready: /examples/index.html
  cpu: 500m
  memory: 768Mi
requests:
  - /examples/jsp/jsp2/el/basic-arithmetic.jsp
  - /examples/jsp/jsp2/el/functions.jsp?foo=Setpoint
  - /examples/jsp/jsp2/tagfiles/products.jsp
  - /examples/servlets/servlet/RequestInfoExample
slo: {latency: 500ms}
autoscaler: {file: ../hpa.yaml}
loads:
  - {name: day, diurnal: {trough: 3x, peak: 12x}}
  - {name: launch, spike: {base: 8x, peak: 13x, at: 2m, hold: 5m, duration: 15m}, expect: recover}
