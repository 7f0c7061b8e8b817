// Package local runs a fleet on this machine, as containers or as processes.
package local

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/mem"

	"github.com/setpoint/setpoint/calibrate/live"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/targets"
	"github.com/setpoint/setpoint/targets/docker"
	"github.com/setpoint/setpoint/targets/process"
)

type environment struct {
	fleet      targets.Spec
	processes  *process.Backend
	containers *docker.Backend // nil until a program needs it
}

// New starts nothing.
func New(fleet targets.Spec) live.Environment {
	return &environment{fleet: fleet, processes: process.New()}
}

func (e *environment) Describe() (result.Runtime, *result.Machine) {
	m := &result.Machine{Cores: runtime.NumCPU(), OS: runtime.GOOS, Arch: runtime.GOARCH}
	if info, err := cpu.Info(); err == nil && len(info) > 0 {
		m.CPU = info[0].ModelName
	}
	if memory, err := mem.VirtualMemory(); err == nil {
		m.Memory = units.Bytes(memory.Total)
	}
	if e.fleet.Service.InContainer() {
		return result.Docker, m
	}
	return result.Processes, m
}

func (e *environment) Open(context.Context, live.Options) (live.Site, error) {
	return live.Site{
		Fleet:     e.fleet,
		Backends:  e.backend,
		Resources: spec.Resources{FreeMemory: freeMemory()},
		SetsCPU:   e.fleet.Service.InContainer(),
	}, nil
}

// freeMemory assumes a small machine when it cannot tell.
func freeMemory() units.Bytes {
	memory, err := mem.VirtualMemory()
	if err != nil {
		return 2 << 30
	}
	return units.Bytes(memory.Available)
}

func (e *environment) backend(ctx context.Context, p targets.Program) (targets.Backend, error) {
	if !p.InContainer() {
		return e.processes, nil
	}
	if e.containers != nil {
		return e.containers, nil
	}
	engine, err := docker.Connect(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w: start one, or give the scenario only commands so that it runs as local processes", err)
	}
	e.containers, err = engine.Open(ctx)
	return e.containers, err
}

func (e *environment) Close() error {
	if e.containers != nil {
		return errors.Join(e.containers.Close(), e.processes.Close())
	}
	return e.processes.Close()
}
