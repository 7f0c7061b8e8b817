package process

import (
	"time"

	"github.com/prometheus/procfs"

	"github.com/setpoint/setpoint/internal/units"
)

const countsEndedChildren = true

// readRows counts the CPU of ended children with their parent, so that a server
// that forks for each request does not look idle.
func readRows() (map[int]row, error) {
	const tick = 10 * time.Millisecond // Linux's unit in /proc: USER_HZ is 100
	procs, err := procfs.AllProcs()
	rows := map[int]row{}
	for _, p := range procs {
		if s, err := p.Stat(); err == nil {
			ticks := int(s.UTime+s.STime) + s.CUTime + s.CSTime
			rows[p.PID] = row{parent: s.PPID, cpu: time.Duration(ticks) * tick, memory: units.Bytes(s.ResidentMemory())}
		}
	}
	return rows, err
}
