package starter

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// supporting matches the images that stand beside a service, and are seldom the one to scale.
var supporting = regexp.MustCompile(`(^|[/-])(` +
	`postgres(ql)?|postgis|pgvector|timescaledb|pgbouncer|mysql(-server)?|mariadb|mongo(db)?|redis|valkey|memcached|` +
	`mssql/server|rabbitmq|kafka|zookeeper|nats|elasticsearch|opensearch|kibana|minio|meilisearch|localstack|` +
	`nginx|traefik|haproxy|caddy|adminer|phpmyadmin|pgadmin4|mailhog|mailpit|mailcatcher|flower|prometheus|grafana` +
	`)([:@]|$)`)

// supportingName matches what such a service is called where its image is built.
var supportingName = regexp.MustCompile(`^(db|database|proxy|nginx|traefik|caddy|postgres|mysql|redis|flower|docs)$`)

// workerWords are in the command or the name of a program that takes jobs from a queue, or schedules them.
var workerWords = regexp.MustCompile(`(?i)(^|[\s/_.:-])(worker|celeryworker|rqworker|consumer|consume|sidekiq|resque|` +
	`dramatiq|huey|queue:work|queue:listen|horizon|beat|celerybeat|scheduler|cron)($|[\s.:_]|-[a-z]+$)`)

// serverWords show that a command listens, whatever it calls its own workers.
var serverWords = regexp.MustCompile(`gunicorn|uvicorn|uwsgi|hypercorn|daphne|puma|runserver`)

func isWorker(name, command string) bool {
	return !serverWords.MatchString(command) && (workerWords.MatchString(name) || workerWords.MatchString(command))
}

// narrow keeps those that pass, unless none does.
func narrow[T any](all []T, passes func(T) bool) []T {
	kept := slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !passes(item) })
	if len(kept) > 0 {
		return kept
	}
	return all
}

// pick is the one that was asked for, or else the only likely one.
func pick(file, asked string, all, likely []string) (string, error) {
	switch {
	case slices.Contains(all, asked):
		return asked, nil
	case asked != "":
		return "", fmt.Errorf("--service is %q, and %s has %s", asked, file, strings.Join(all, ", "))
	case len(likely) != 1:
		return "", fmt.Errorf("%s has %s: say which to calibrate with --service", file, strings.Join(all, ", "))
	}
	return likely[0], nil
}

var (
	// sidePorts are those of debuggers, reloaders, metrics, SSH and TLS.
	sidePorts  = []int{22, 443, 2345, 5005, 5678, 5858, 8443, 9100, 9229, 9230, 24678, 35729, 40000}
	usualPorts = []int{80, 3000, 5000, 8000, 8080}
)

// pickPort takes the first hint that is one of a service's ports, or else the only one that is likely to serve.
// The port of a health check comes last, since it may be one for management. It is zero if there is none.
func (d *draft) pickPort(ports []int, checked int, hints ...int) (int, error) {
	if d.port != 0 {
		return d.port, nil
	}
	isUsual := func(port int) bool { return slices.Contains(usualPorts, port) }
	serving := slices.DeleteFunc(slices.Clone(ports), func(port int) bool { return slices.Contains(sidePorts, port) })
	if isUsual(checked) || !slices.ContainsFunc(serving, isUsual) {
		hints = append(hints, checked)
	}
	for _, hint := range hints {
		if hint != 0 && (len(serving) == 0 || slices.Contains(ports, hint)) {
			return hint, nil
		}
	}
	likely := narrow(serving, isUsual)
	switch {
	case len(ports) == 0:
		return 0, nil
	case len(likely) != 1:
		return 0, fmt.Errorf("%s has the ports %v: say which serves plain HTTP with --port", d.name, ports)
	case len(serving) > 1:
		d.note("Of the ports %v, %d is taken to serve, as it usually does. --port picks another.", ports, likely[0])
	}
	return likely[0], nil
}
