package result

import "github.com/setpoint/setpoint/internal/model"

// The shared terms that a result holds.
type (
	// Profile is [model.Profile].
	Profile = model.Profile
	// SLO is [model.SLO].
	SLO = model.SLO
	// Signal is [model.Signal].
	Signal = model.Signal
	// Platform is [model.Platform].
	Platform = model.Platform
	// Settings is [model.Settings].
	Settings = model.Settings
	// Target is [model.Target].
	Target = model.Target
	// Schedule is [model.Schedule].
	Schedule = model.Schedule
	// Edit is [model.Edit].
	Edit = model.Edit
	// File is [model.File].
	File = model.File
	// Fault is [model.Fault].
	Fault = model.Fault
	// Retry is [model.Retry].
	Retry = model.Retry
	// Expect is [model.Expect].
	Expect = model.Expect
	// Expected is [model.Expected].
	Expected = model.Expected
	// Money is [model.Money].
	Money = model.Money
)

// The platforms, and what a load can expect.
const (
	Builtin  = model.Builtin
	HPA      = model.HPA
	KEDA     = model.KEDA
	Knative  = model.Knative
	EC2      = model.EC2
	ECS      = model.ECS
	GCP      = model.GCP
	CloudRun = model.CloudRun
	Hold     = model.Hold
	Recover  = model.Recover
)
