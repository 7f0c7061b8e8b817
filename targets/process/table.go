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
	// ended is what its children had used when they were last seen, where cpu leaves that out.
	ended  time.Duration
	memory units.Bytes
}

// tree adds up a process and its descendants, as read no earlier than fresh.
func (t *table) tree(root int, fresh time.Time) (targets.Sample, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	pids, err := t.family(root, fresh)
	s := targets.Sample{At: t.at}
	for _, pid := range pids {
		s.CPU += t.rows[pid].cpu + t.rows[pid].ended
		s.Memory += t.rows[pid].memory
	}
	return s, err
}

// family lists a process and its descendants. The caller holds the lock.
func (t *table) family(root int, fresh time.Time) ([]int, error) {
	if t.at.Before(fresh) {
		rows, err := readRows()
		if err != nil {
			return nil, err
		}
		if !countsEndedChildren {
			carryEnded(t.rows, rows)
		}
		t.at = time.Now()
		t.rows = rows
		t.children = map[int][]int{}
		for pid, r := range rows {
			t.children[r.parent] = append(t.children[r.parent], pid)
		}
	}
	if _, ok := t.rows[root]; !ok {
		return nil, os.ErrProcessDone
	}
	pids := []int{root}
	for i := 0; i < len(pids); i++ {
		pids = append(pids, t.children[pids[i]]...)
	}
	return pids, nil
}

// carryEnded gives the CPU of each process that has ended to its nearest living ancestor, so that no tree's sum falls.
func carryEnded(before, now map[int]row) {
	for pid, was := range before {
		used := was.ended
		if _, alive := now[pid]; !alive {
			used += was.cpu
		}
		for range len(before) { // a bound, since the first process is its own parent
			if heir, alive := now[pid]; alive {
				heir.ended += used
				now[pid] = heir
				break
			}
			pid = before[pid].parent
		}
	}
}
