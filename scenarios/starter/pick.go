package starter

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// supporting matches the images that stand beside a service, and are seldom the one to scale.
var supporting = regexp.MustCompile(`(^|[/-])(` +
	`postgres(ql)?|postgis|pgvector|timescaledb|pgbouncer|mysql|mariadb|mongo(db)?|redis|valkey|memcached|` +
	`rabbitmq|kafka|zookeeper|nats|elasticsearch|opensearch|minio|` +
	`nginx|traefik|haproxy|caddy|adminer|pgadmin4|mailhog|mailpit|prometheus|grafana` +
	`)([:@]|$)`)

// narrow keeps the names that pass, unless none does.
func narrow(names []string, passes func(string) bool) []string {
	kept := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !passes(name) })
	if len(kept) > 0 {
		return kept
	}
	return names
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
