package process

import (
	"os"
	"sync"
	"time"

	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/targets"
)

// table is a recent reading of the machine's processes.
type table struct {
	mu       sync.Mutex
	at       time.Time
	rows     map[int]row
	children map[int][]int
}

type row struct {
	parent int
	cpu    time.Duration
	memory units.Bytes
}

// tree adds up a process and its descendants, as read no earlier than fresh.
func (t *table) tree(root int, fresh time.Time) (targets.Sample, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.at.Before(fresh) {
		rows, err := readRows()
		if err != nil {
			return targets.Sample{}, err
		}
		t.at, t.rows, t.children = time.Now(), rows, map[int][]int{}
		for pid, r := range rows {
			t.children[r.parent] = append(t.children[r.parent], pid)
		}
	}
	if _, ok := t.rows[root]; !ok {
		return targets.Sample{}, os.ErrProcessDone
	}
	s := targets.Sample{At: t.at}
	for queue := []int{root}; len(queue) > 0; queue = queue[1:] {
		s.CPU += t.rows[queue[0]].cpu
		s.Memory += t.rows[queue[0]].memory
		queue = append(queue, t.children[queue[0]]...)
	}
	return s, nil
}
