package calibrate

import (
	"runtime"

	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/mem"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/scenarios"
)

// machineOf is where a scenario's replicas run.
func machineOf(s *scenarios.Scenario) *result.Machine {
	if s.Fleet != nil && s.Fleet.Cluster != nil {
		return &result.Machine{Cluster: s.Fleet.Cluster.Context}
	}
	m := &result.Machine{Cores: runtime.NumCPU(), OS: runtime.GOOS, Arch: runtime.GOARCH}
	if info, err := cpu.Info(); err == nil && len(info) > 0 {
		m.CPU = info[0].ModelName
	}
	if memory, err := mem.VirtualMemory(); err == nil {
		m.Memory = units.Bytes(memory.Total)
	}
	return m
}

// runsOn reports whether rates measured on a machine carry to a scenario's replicas.
func runsOn(s *scenarios.Scenario, m *result.Machine) bool {
	here := machineOf(s)
	return m != nil && m.Cluster == here.Cluster && m.CPU == here.CPU && m.Cores == here.Cores && m.OS == here.OS && m.Arch == here.Arch
}

// freeMemory assumes a small machine when it cannot tell.
func freeMemory() units.Bytes {
	memory, err := mem.VirtualMemory()
	if err != nil {
		return 2 << 30
	}
	return units.Bytes(memory.Available)
}
