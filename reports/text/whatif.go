package text

import "github.com/setpoint/setpoint/internal/model"

// WhatIfLoadCut is the note on a load that is too long to play whole.
const WhatIfLoadCut = "This load is cut to its busiest week."

var dialWords = map[string]struct{ label, unit string }{
	model.DialTarget:        {"Target", ""}, // in its signal's unit
	model.DialMin:           {"Min", ""},
	model.DialMax:           {"Max", ""},
	model.DialWindow:        {"Metric window", "s"},
	model.DialTolerance:     {"Dead band", "%"},
	model.DialScaleInWindow: {"Scale-in window", "s"},
	model.DialStartup:       {"Start-up time", "s"},
	model.DialSpike:         {"Spike size", "×"},
	model.DialScheduleMin:   {"Schedule", "at least"},
	model.DialScheduleFrom:  {"From", "h UTC"},
	model.DialScheduleTo:    {"To", "h UTC"},
	model.DialWarmPool:      {"Warm pool", "replicas"},
}

var dialTargetUnits = map[model.Signal]string{
	model.RPS:         "/s",
	model.CPU:         "%",
	model.Concurrency: "in flight",
	model.Backlog:     "jobs",
}

// DialLabel is what stands beside a dial, in a what-if that scales on a signal.
func DialLabel(key string, signal model.Signal) (label, unit string) {
	words := dialWords[key]
	if key == model.DialTarget {
		return words.label, dialTargetUnits[signal]
	}
	return words.label, words.unit
}
