package starter

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

type queue struct {
	List     text              `yaml:"list"`
	Redis    text              `yaml:"redis"`
	Database int               `yaml:"database,omitempty"`
	Jobs     []map[string]text `yaml:"jobs,flow"`
}

// frameworks say where each keeps a queue in Redis: under a prefix, and by a default name.
var frameworks = []struct{ command, prefix, queue string }{
	{"celery", "", "celery"}, {"sidekiq", "queue:", "default"}, {"resque", "resque:queue:", "default"},
	{"queue:", "queues:", "default"}, {"horizon", "queues:", "default"},
}

// namedQueue is the first that a command is told to read.
var namedQueue = regexp.MustCompile(`\s(?:-Q|-q|--queues?)[= ]([\w.-]+)`)

func (p project) list(command string) text {
	for _, f := range frameworks {
		if strings.Contains(command, f.command) {
			return text(f.prefix + cmp.Or(captured(namedQueue, command), f.queue))
		}
	}
	return p.variable("QUEUE")
}

func (d *draft) workerError() error {
	return fmt.Errorf("%s has no port and looks like a queue worker, whose scenario needs queue and slo.wait. "+
		"Those are written only for a compose service whose Redis has no password: "+
		"see docs/how-to/queues.md, or give --port if it does serve HTTP", d.name)
}

var (
	redisImage    = regexp.MustCompile(`(^|[/-])redis([:@]|$)`)
	redisDatabase = regexp.MustCompile(`redis://[^/\s]+/(\d{1,2})\b`)
)

// worker gives the scenario a queue, if one of its dependencies is a Redis that Setpoint can start.
func (p project) worker(s service) error {
	i := slices.IndexFunc(p.dependencies, func(dep dependency) bool {
		plain := len(dep.Command) == 0 && !strings.Contains(fmt.Sprint(dep.Args), "requirepass")
		return plain && redisImage.MatchString(p.resolved(string(dep.Image)))
	})
	if i < 0 {
		return p.workerError()
	}
	redis := &p.dependencies[i]
	redis.program = program{Image: redis.Image, Redis: &struct{}{}, CPU: redis.CPU, Memory: redis.Memory}
	p.queue = &queue{Redis: literal(redis.name), Jobs: []map[string]text{{"body": p.variable("JOB")}}}
	_, _ = fmt.Sscan(captured(redisDatabase, fmt.Sprint(s.env)), &p.queue.Database) // none is 0
	p.queue.List = p.list(p.commandOf(s))
	p.note("%s has no port and looks like a queue worker, so it is given jobs in the Redis list %s. Check that, "+
		"and set JOB to one real job, as `redis-cli LINDEX` shows it. If it does serve HTTP, give --port.",
		s.name, p.queue.List)
	return nil
}
