package model

// The dials of a what-if, by their keys in an address.
const (
	DialTarget        = "target"
	DialMin           = "min"
	DialMax           = "max"
	DialWindow        = "window"
	DialScaleInWindow = "scaleInWindow"
	DialTolerance     = "tolerance"
	DialStartup       = "startup"
	DialSpike         = "spike"
	DialScheduleMin   = "scheduleMin"
	DialScheduleFrom  = "scheduleFrom"
	DialScheduleTo    = "scheduleTo"
	DialWarmPool      = "warmPool"
	DialWarmup        = "warmup"
	DialScaleInStep   = "scaleInStep"
	DialScaleOutStep  = "scaleOutStep"
	DialSustain       = "sustain"
)
