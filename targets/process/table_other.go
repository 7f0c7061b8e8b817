//go:build !linux

package process

import (
	"github.com/shirou/gopsutil/v4/process"

	"github.com/setpoint/setpoint/internal/units"
)

const countsEndedChildren = false

func readRows() (map[int]row, error) {
	procs, err := process.Processes()
	rows := map[int]row{}
	for _, p := range procs {
		parent, parentErr := p.Ppid()
		times, timesErr := p.Times()
		memory, memoryErr := p.MemoryInfo()
		if parentErr == nil && timesErr == nil && memoryErr == nil {
			cpu := units.Seconds(times.User + times.System).Duration()
			rows[int(p.Pid)] = row{parent: int(parent), cpu: cpu, memory: units.Bytes(memory.RSS)}
		}
	}
	return rows, err
}
